package references

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/gitlint/gitlint/internal/cluster"
	"github.com/gitlint/gitlint/internal/model"
)

// missingKeys lists the keys that a Secret or ConfigMap lacks, where Git gives all of them.
func (r *resolver) missingKeys(reference cluster.Reference, answer cluster.Existence) []Broken {
	if len(reference.Parts) == 0 || len(answer.Providers) == 0 || len(answer.Possible) > 0 || !slices.Contains(dataKinds, reference.To.GroupKind()) {
		return nil
	}
	all := r.keysOf(answer.Providers)
	var broken []Broken
	for _, part := range reference.Parts {
		keys := all
		if part.Sort == cluster.PartItem {
			keys = part.Among
		}
		if keys == nil || slices.Contains(keys, part.Name) || !cluster.Settled(part.Name) {
			continue
		}
		b, holder := r.broken(reference, part.Sort), answer.Providers[0].Object
		b.Path, b.Part, b.Has, b.Related = part.Path, part.Name, keys, r.place(holder, "has no such key", "metadata", "name")
		if near := slices.DeleteFunc(slices.Clone(keys), func(key string) bool { return !model.IsTypo(part.Name, key) }); len(near) == 1 {
			b.Near = &NearMiss{How: byTypo, Text: near[0], Set: []model.Setting{{Path: part.Path, Value: near[0]}}}
		}
		// A program of the release may add keys while it runs.
		resource := resourceOf(reference.To.Kind)
		writes := b.Near == nil && holder.Owner != nil && holder.Owner.Release != nil &&
			(mayWrite(holder.Owner, "update", resource) || mayWrite(holder.Owner, "patch", resource))
		b.Unknown = writes || lacksValues(holder) || lacksValues(reference.From)
		if part.Sort == cluster.PartItem { // The volume alone decides.
			b.Related, b.Unknown = nil, lacksValues(reference.From)
		}
		broken = append(broken, b)
	}
	return broken
}

// keysOf is nil unless Git gives every key.
func (r *resolver) keysOf(providers []cluster.Provider) []string {
	var keys []string
	for _, provider := range providers {
		own, object := provider.Keys, provider.Object
		// An object without data is a shell that something else fills, and a stand-in need not be whole.
		if !provider.Made && !cluster.IsFilled(object) && !r.IsExternal(object) && !sharedWithOthers(object) {
			own = slices.Collect(maps.Keys(cluster.Files(object.Stored())))
		}
		if len(own) == 0 || slices.ContainsFunc(own, func(key string) bool { return !cluster.Settled(key) }) {
			return nil
		}
		keys = append(keys, own...)
	}
	return model.Sorted(keys)
}

// sharedWithOthers reports whether Git tells Flux to leave what others write into an object.
func sharedWithOthers(object *model.Object) bool {
	return object.Owner != nil && object.Hook == nil && cluster.WritesWhenResumed(object) != cluster.WritesAlways
}

// missingPorts lists the ports that a Service lacks.
func (r *resolver) missingPorts(reference cluster.Reference, answer cluster.Existence) []Broken {
	to := reference.To
	service := r.Find("", "Service", to.Namespace, to.Name)
	if to.Kind != "Service" || to.Group != "" || len(answer.Providers) != 1 || service == nil {
		return nil
	}
	ports := model.List(service.Stored(), "spec", "ports")
	if len(ports) == 0 || model.Text(service.Stored(), "spec", "type") == "ExternalName" {
		return nil
	}
	var broken []Broken
	for _, part := range reference.Parts {
		with := func(key string) int {
			return slices.IndexFunc(ports, func(port any) bool { return fmt.Sprint(model.Field(port, key)) == part.Name })
		}
		target := with("targetPort")
		if with("port") >= 0 || with("name") >= 0 || !cluster.Settled(part.Name) || target >= 0 && r.takesTargetPort(reference.From) {
			continue
		}
		b := r.broken(reference, part.Sort)
		b.Path, b.Part, b.Related = part.Path, part.Name, r.place(service, "has no such port", "spec", "ports")
		b.Unknown = model.IsUnknown(ports) || lacksValues(service) || lacksValues(reference.From)
		key := "name"
		if _, err := strconv.Atoi(part.Name); err == nil {
			key = "port"
		}
		for _, port := range ports {
			b.Has = append(b.Has, strings.TrimSuffix(fmt.Sprintf("%v (%s)", model.Field(port, "port"), model.Text(port, "name")), " ()"))
		}
		if target >= 0 && model.Field(ports[target], key) != nil {
			meant := model.Field(ports[target], key)
			b.Near = &NearMiss{How: byTargetPort, Text: fmt.Sprint(meant)}
			if !slices.Equal(part.Path, reference.Path) { // The port has a field of its own.
				b.Near.Set = []model.Setting{{Path: part.Path, Value: meant}}
			}
		}
		broken = append(broken, b)
	}
	return broken
}

// takesTargetPort reports whether an Ingress may be served by ingress-nginx, which also matches a
// backend's port against targetPort (serviceEndpoints in its internal/ingress/controller/controller.go).
func (r *resolver) takesTargetPort(route *model.Object) bool {
	if !route.Is("networking.k8s.io", "Ingress") {
		return false
	}
	class := cmp.Or(model.Text(route.Stored(), "spec", "ingressClassName"), model.Text(route.Stored(), "metadata", "annotations", "kubernetes.io/ingress.class"))
	isNginx := func(owner *model.Owner) bool {
		return owner != nil && (owner.Release != nil && owner.Release.Chart.Name == "ingress-nginx" ||
			strings.Contains(strings.Join(namesOf(owner), " "), "ingress-nginx"))
	}
	// Each installation may choose its own value for the controller.
	if known := r.Find(route.Group(), "IngressClass", "", class); known != nil {
		controller := model.Text(known.Stored(), "spec", "controller")
		return strings.Contains(controller, "nginx") && !strings.HasPrefix(controller, "nginx.org/") || isNginx(known.Owner)
	}
	return slices.ContainsFunc(r.Cluster.Owners, isNginx)
}
