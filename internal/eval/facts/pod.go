package facts

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/kubernetes/pkg/util/parsers"

	"github.com/gitlint/gitlint/internal/admit/decode"
	"github.com/gitlint/gitlint/internal/cache"
	"github.com/gitlint/gitlint/internal/cluster"
	"github.com/gitlint/gitlint/internal/model"
	"github.com/gitlint/gitlint/internal/syntax/shell"
)

// Pod is a pod template, as admission would leave it.
type Pod struct {
	// Index is the pod's place in input.pods.
	Index int `json:"-"`
	// Object is the key of the workload; Kind, Namespace and Name are the workload's too.
	Object    string `json:"object"`
	Kind      string `json:"kind"`
	Namespace string `json:"namespace"`
	Name      string `json:"name"`
	// Path leads to the pod's spec.
	Path model.Path `json:"path"`
	// Hooks are the events on which Flux runs the pod. It is empty for all but hooks.
	Hooks       []string `json:"hooks"`
	HostNetwork bool     `json:"host_network"`
	// Requests and Limits are those set for the pod as a whole, in spec.resources.
	Requests map[string]Amount `json:"requests"`
	Limits   map[string]Amount `json:"limits"`
	// ResourcesKnown is false where a placeholder or a malformed quantity hides some resources.
	ResourcesKnown bool `json:"resources_known"`

	// Workload holds the template.
	Workload *model.Object `json:"-"`
	// Labels and Annotations are the template's.
	Labels      map[string]string `json:"-"`
	Annotations map[string]string `json:"-"`
	// Spec has the effective resources. Raw is the spec as rendered.
	Spec corev1.PodSpec `json:"-"`
	Raw  map[string]any `json:"-"`
	// Unreadable are the fields that Spec lacks because they do not fit their type, from the
	// object's top.
	Unreadable []model.Path `json:"-"`
	// Containers has the init containers first.
	Containers []*Container `json:"-"`

	revision *Revision
}

// The roles of a container.
const (
	RoleApp     = "app"
	RoleInit    = "init"
	RoleSidecar = "sidecar"
)

// Container is a container, an init container or a native sidecar.
type Container struct {
	// Index is the container's place in input.containers.
	Index int `json:"-"`
	// Object is the key of the workload.
	Object string `json:"object"`
	// PodIndex is the pod's place in input.pods.
	PodIndex int `json:"pod"`
	// Path leads to the container.
	Path  model.Path `json:"path"`
	Name  string     `json:"name"`
	Image string     `json:"image"`
	// Role is "app", "init" or "sidecar".
	Role string `json:"role"`
	// Hooks are the events on which Flux runs the container's pod.
	Hooks []string `json:"hooks"`
	// Requests and Limits are effective: after requests default to limits and LimitRanges fill in.
	Requests map[string]Amount `json:"requests"`
	Limits   map[string]Amount `json:"limits"`
	// UnknownRequests and UnknownLimits name the resources that are set, but to a placeholder or to
	// something that is no quantity. "*" stands for all.
	UnknownRequests []string `json:"unknown_requests"`
	UnknownLimits   []string `json:"unknown_limits"`

	Pod *Pod `json:"-"`
	// Spec points into Pod.Spec. Raw is the container as rendered.
	Spec *corev1.Container `json:"-"`
	Raw  map[string]any    `json:"-"`
}

// Readable reports whether Spec holds everything at, above and below path, which leads from the
// object's top.
func (p *Pod) Readable(path model.Path) bool {
	return !slices.ContainsFunc(p.Unreadable, func(bad model.Path) bool { return bad.HasPrefix(path) || path.HasPrefix(bad) })
}

func (f *Revision) addPods(object *model.Object) {
	for _, template := range f.PodTemplates(object) {
		pod := &Pod{
			Index: len(f.Pods), Object: f.Key(object), Kind: object.Kind, Namespace: object.Namespace,
			Name: object.Name, Workload: object, revision: f,
		}
		if object.Hook != nil {
			pod.Hooks = object.Hook.Runs
		}
		pod.read(template.Path, template.Spec, templateOf(template))
		for _, container := range pod.Containers {
			container.Index = len(f.Containers)
			f.Containers = append(f.Containers, container)
		}
		f.Pods = append(f.Pods, pod)
		f.podsOf[object] = append(f.podsOf[object], pod)
		f.podsIn[pod.Namespace] = append(f.podsIn[pod.Namespace], pod)
	}
}

// UnlistedPod reads a pod that no object of the cluster spells out. Key stands for its workload.
func (f *Revision) UnlistedPod(key, namespace string, spec map[string]any) *Pod {
	pod := &Pod{Object: key, Namespace: namespace, revision: f}
	pod.read(nil, spec, decodeTemplate(map[string]any{"spec": spec}))
	return pod
}

// decodedTemplate has the paths of its unreadable fields from the template's top.
type decodedTemplate struct {
	corev1.PodTemplateSpec
	unreadable []model.Path
	// from keeps another map from getting this one's address.
	from any
}

func decodeTemplate(template any) *decodedTemplate {
	decoded := &decodedTemplate{from: template}
	decoded.unreadable = decode.Into(template, &decoded.PodTemplateSpec)
	return decoded
}

var sharedTemplates = cache.NewShared[*decodedTemplate](32 << 20)

// templateOf decodes a template once for all clusters and revisions, whose equal manifests are one map.
func templateOf(pod cluster.PodTemplate) *decodedTemplate {
	const usualBytes = 32 << 10
	template, _ := pod.Path.Get(pod.Object.Stored())
	key := cache.KeyOf(fmt.Sprintf("%p", template))
	return sharedTemplates.Get(key, usualBytes, func() *decodedTemplate { return decodeTemplate(template) })
}

func (p *Pod) read(path model.Path, spec map[string]any, decoded *decodedTemplate) {
	p.Path, p.Raw = path.With("spec"), spec
	p.Labels, p.Annotations, p.Spec, p.HostNetwork = decoded.Labels, decoded.Annotations, decoded.Spec, decoded.Spec.HostNetwork
	// The template is shared, so copy what resolveResources writes to.
	p.Spec.InitContainers, p.Spec.Containers = slices.Clone(p.Spec.InitContainers), slices.Clone(p.Spec.Containers)
	p.Spec.Resources = p.Spec.Resources.DeepCopy()
	for _, field := range decoded.unreadable {
		p.Unreadable = append(p.Unreadable, path.With(field...))
	}
	p.addContainers("initContainers", p.Spec.InitContainers)
	p.addContainers("containers", p.Spec.Containers)
	p.resolveResources(p.revision.limitRanges[p.Namespace])
}

func (p *Pod) addContainers(list string, specs []corev1.Container) {
	for i := range specs {
		spec := &specs[i]
		raw, isMap := model.List(p.Raw, list)[i].(map[string]any)
		if !isMap {
			continue
		}
		role := RoleApp
		if list == "initContainers" {
			role = RoleInit
			if spec.RestartPolicy != nil && *spec.RestartPolicy == corev1.ContainerRestartPolicyAlways {
				role = RoleSidecar
			}
		}
		p.Containers = append(p.Containers, &Container{
			Object: p.Object, PodIndex: p.Index, Path: p.Path.With(list, i), Name: spec.Name, Image: spec.Image,
			Role: role, Hooks: p.Hooks, Pod: p, Spec: spec, Raw: raw,
		})
	}
}

// Security reads a field of the container's security context, or else of the pod's.
func (c *Container) Security(field string) (any, model.Path) {
	if value := model.Field(c.Raw, "securityContext", field); value != nil {
		return value, c.Path.With("securityContext", field)
	}
	return model.Field(c.Pod.Raw, "securityContext", field), c.Pod.Path.With("securityContext", field)
}

// ParseImage reads the image reference at a path as the kubelet does. settled is false where something else
// will still write it.
func (p *Pod) ParseImage(image string, path model.Path) (settled bool, err error) {
	// The API server refuses an empty image, and OpenShift's triggers fill a blank one.
	if strings.TrimSpace(image) == "" || !p.revision.IsFinal(p.Workload, path, image) {
		return false, nil
	}
	_, _, _, err = parsers.ParseImageName(image)
	return true, err
}

// Process gives the container the ConfigMaps and Secrets of its namespace, so that what it runs can be read.
func (c *Container) Process() shell.Container {
	return shell.Container{Pod: c.Pod.Raw, Spec: c.Raw, Find: func(kind, name string) map[string]any {
		if object := c.Pod.revision.Find("", kind, c.Pod.Namespace, name); object != nil {
			return object.Stored()
		}
		return nil
	}}
}

// PodsBehind lists the pods that a Service selects.
func (f *Revision) PodsBehind(service *model.Object) (pods []*Pod) {
	for _, template := range f.SelectedBy(service) {
		pods = append(pods, f.PodAt(template.Object, template.Path))
	}
	return pods
}

// PodAt finds the pod whose template lies at a path of an object, or returns nil.
func (f *Revision) PodAt(object *model.Object, template model.Path) *Pod {
	for _, pod := range f.podsOf[object] {
		if slices.Equal(pod.Path[:len(pod.Path)-1], template) {
			return pod
		}
	}
	return nil
}

// BuiltIn reports whether Kubernetes itself makes the pod. An operator may complete its template.
func (p *Pod) BuiltIn() bool { return !strings.Contains(p.Workload.Group(), ".") }

// Replicas counts a workload's pods. A count that Git does not show is taken as one.
func (f *Revision) Replicas(workload *model.Object) int64 {
	replicas, _ := decode.As[*int64](model.Field(workload.Stored(), "spec", "replicas"))
	floor, scaled := f.floors[cluster.ID{Kind: workload.Kind, Namespace: workload.Namespace, Name: workload.Name}]
	switch {
	case replicas != nil && *replicas <= 0:
		return 0
	case scaled:
		return floor
	case replicas != nil:
		return *replicas
	}
	return 1
}

// autoscalerFloors holds the fewest pods, but at least one, that an autoscaler leaves of each target.
func (f *Revision) autoscalerFloors() map[cluster.ID]int64 {
	floors := map[cluster.ID]int64{}
	read := func(scalers []*model.Object, field string) {
		for _, scaler := range scalers {
			target := model.Map(scaler.Stored(), "spec", "scaleTargetRef")
			floor, _ := decode.As[int64](model.Field(scaler.Stored(), "spec", field))
			name := cluster.ID{Kind: cmp.Or(model.Text(target, "kind"), "Deployment"), Namespace: scaler.Namespace, Name: model.Text(target, "name")}
			floors[name] = max(floor, 1)
		}
	}
	read(f.OfKind("autoscaling", "HorizontalPodAutoscaler"), "minReplicas")
	read(f.OfKind("keda.sh", "ScaledObject"), "minReplicaCount")
	return floors
}

// Strategy is how a workload replaces its pods, with the API server's defaults.
type Strategy struct {
	// Path leads to the field that holds it.
	Path model.Path
	Type string
	// Surge and Unavailable are how many pods a rolling update may add and lack. Both are 0 for
	// another type, and where one cannot be read.
	Surge, Unavailable int
}

// MustSurge reports whether a rollout has to start a pod before it may stop one.
func (s Strategy) MustSurge() bool { return s.Surge > 0 && s.Unavailable == 0 }

// StrategyOf gives the zero value for all but a Deployment, DaemonSet or StatefulSet.
func StrategyOf(workload *model.Object, replicas int64) Strategy {
	field, surge, unavailable := "updateStrategy", intstr.FromInt32(0), intstr.FromInt32(1)
	switch {
	case workload.Is("apps", "Deployment"):
		field, surge, unavailable = "strategy", intstr.FromString("25%"), intstr.FromString("25%")
	case !workload.Is("apps", "DaemonSet") && !workload.Is("apps", "StatefulSet"):
		return Strategy{}
	}
	fields := model.Map(workload.Stored(), "spec", field)
	strategy := Strategy{Path: model.PathOf("spec", field), Type: cmp.Or(model.Text(fields, "type"), "RollingUpdate")}
	pods := func(key string, fallback intstr.IntOrString, roundUp bool) (int, error) {
		written, _ := decode.As[*intstr.IntOrString](model.Field(fields, "rollingUpdate", key))
		return intstr.GetScaledValueFromIntOrPercent(cmp.Or(written, &fallback), int(replicas), roundUp)
	}
	more, surgeErr := pods("maxSurge", surge, true)
	fewer, unavailableErr := pods("maxUnavailable", unavailable, workload.Kind != "Deployment")
	if strategy.Type == "RollingUpdate" && surgeErr == nil && unavailableErr == nil {
		strategy.Surge, strategy.Unavailable = more, fewer
	}
	return strategy
}
