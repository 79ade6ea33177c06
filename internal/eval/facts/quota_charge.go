package facts

import (
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/apimachinery/pkg/runtime/schema"
	podresources "k8s.io/component-helpers/resource"
	"k8s.io/kubernetes/pkg/apis/core/v1/helper"

	"github.com/gitlint/gitlint/internal/model"
)

// charge is what the pods or claims of one template, or one other object, cost under the keys of a quota.
type charge struct {
	population
	object *model.Object
	unit   string
	each   map[string]resource.Quantity
	// pod is set for pods, and path for the rest.
	pod  *Pod
	path model.Path
}

func (c *charge) total(key string) resource.Quantity {
	total := c.each[key].DeepCopy()
	total.Mul(c.count)
	return total
}

// readCharges returns the charges of each namespace that has a quota.
func (f *Revision) readCharges(claims map[string][]volumeClaim) map[string][]*charge {
	charges := map[string][]*charge{}
	floors := f.autoscalerFloors()
	for _, quota := range f.OfKind("", "ResourceQuota") {
		if _, done := charges[quota.Namespace]; done {
			continue
		}
		var found []*charge
		for _, pod := range f.PodsIn(quota.Namespace) {
			found = append(found, &charge{population: f.populationOf(pod, floors), object: pod.Workload, unit: "pod", each: f.podCost(pod), pod: pod})
		}
		for _, claim := range claims[quota.Namespace] {
			if f.stays(claim.source) {
				found = append(found, claimCharge(claim, floors))
			}
		}
		charges[quota.Namespace] = found
	}
	for _, object := range f.Cluster.Objects {
		if found, limited := charges[object.Namespace]; limited && f.stays(object) {
			charges[object.Namespace] = append(found, &charge{
				population: population{count: 1}, object: object, unit: "object", each: objectCost(object), path: model.PathOf("metadata", "name"),
			})
		}
	}
	return charges
}

// stays is false for a hook, and for a second copy of an object.
func (f *Revision) stays(object *model.Object) bool { return object.Hook == nil && !f.isRepeat(object) }

func pieces(count int) resource.Quantity {
	return *resource.NewQuantity(int64(count), resource.DecimalSI)
}

func (f *Revision) podCost(pod *Pod) map[string]resource.Quantity {
	cost := map[string]resource.Quantity{"pods": pieces(1), "count/pods": pieces(1)}
	if !pod.ResourcesKnown {
		return cost
	}
	whole := &corev1.Pod{Spec: pod.Spec}
	if class := f.Find("node.k8s.io", "RuntimeClass", "", model.Text(pod.Raw, "runtimeClassName")); class != nil {
		whole.Spec.Overhead, _ = Decode[corev1.ResourceList](model.Field(class.Manifest, "overhead", "podFixed"))
	}
	for key, quantity := range podresources.PodRequests(whole, podresources.PodResourcesOptions{}) {
		name := string(key)
		if !strings.Contains(name, "/") {
			cost[name], cost["requests."+name] = quantity, quantity
		} else if helper.IsExtendedResourceName(corev1.ResourceName(name)) {
			cost["requests."+name] = quantity
		}
	}
	for name, quantity := range podresources.PodLimits(whole, podresources.PodResourcesOptions{}) {
		if name == corev1.ResourceCPU || name == corev1.ResourceMemory || name == corev1.ResourceEphemeralStorage {
			cost["limits."+string(name)] = quantity
		}
	}
	return cost
}

func claimCharge(claim volumeClaim, floors map[objectName]int64) *charge {
	c := &charge{population: population{count: 1}, object: claim.source, unit: "claim", path: claim.sizePath()}
	if claim.source.Kind == "StatefulSet" {
		c.count = replicasOf(claim.source, floors)
	}
	c.each = map[string]resource.Quantity{"count/persistentvolumeclaims": pieces(1)}
	for _, prefix := range []string{"", claim.class + ".storageclass.storage.k8s.io/"} {
		c.each[prefix+"persistentvolumeclaims"] = pieces(1)
		if claim.size != nil {
			c.each[prefix+"requests.storage"] = claim.size.Quantity
		}
	}
	return c
}

func objectCost(object *model.Object) map[string]resource.Quantity {
	plural, _ := meta.UnsafeGuessKindToResource(schema.FromAPIVersionAndKind(object.APIVersion, object.Kind))
	name := plural.GroupResource().String()
	switch name {
	case "pods", "persistentvolumeclaims", "resourcequotas", "limitranges": // Counted elsewhere, or made with the quota.
		return nil
	}
	cost := map[string]resource.Quantity{"count/" + name: pieces(1)}
	switch name {
	case "configmaps", "secrets", "replicationcontrollers":
		cost[name] = pieces(1)
	case "services":
		cost[name] = pieces(1)
		spec := object.Manifest["spec"]
		kind := model.Text(spec, "type")
		if kind == "LoadBalancer" {
			cost["services.loadbalancers"] = pieces(1)
		}
		if kind == "NodePort" || kind == "LoadBalancer" && model.Field(spec, "allocateLoadBalancerNodePorts") != false {
			cost["services.nodeports"] = pieces(len(model.List(spec, "ports")))
		}
	}
	return cost
}

// heaviestField is the written request or limit that adds most to a key.
func (c *charge) heaviestField(key string) model.Path {
	if c.pod == nil {
		return c.path
	}
	name, isLimit := strings.CutPrefix(key, "limits.")
	name = strings.TrimPrefix(name, "requests.")
	pick := func(holder model.Path, requests, limits map[string]Amount) (model.Path, Amount) {
		if isLimit || requests[name].From == FromLimit {
			return holder.With("resources", "limits", name), limits[name]
		}
		return holder.With("resources", "requests", name), requests[name]
	}
	if path, own := pick(c.pod.Path, c.pod.Requests, c.pod.Limits); own.From == FromManifest {
		return path
	}
	heaviest, most := c.pod.Path, 0.0
	for _, container := range c.pod.Containers {
		if path, amount := pick(container.Path, container.Requests, container.Limits); amount.Value > most {
			heaviest, most = path, amount.Value
		}
	}
	return heaviest
}
