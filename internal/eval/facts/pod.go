package facts

import (
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/gitlint/gitlint/internal/cluster"
	"github.com/gitlint/gitlint/internal/model"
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
	for _, template := range cluster.Pods(object) {
		pod := f.readPod(object, template.Path)
		pod.addContainers("initContainers", pod.Spec.InitContainers)
		pod.addContainers("containers", pod.Spec.Containers)
		pod.resolveResources(f.limitRanges[pod.Namespace])
		for _, container := range pod.Containers {
			container.Index = len(f.Containers)
			f.Containers = append(f.Containers, container)
		}
		f.Pods = append(f.Pods, pod)
		f.podsOf[object] = append(f.podsOf[object], pod)
		f.podsIn[pod.Namespace] = append(f.podsIn[pod.Namespace], pod)
	}
}

func (f *Revision) readPod(object *model.Object, path model.Path) *Pod {
	template, _ := path.Get(object.Manifest)
	pod := &Pod{
		Index: len(f.Pods), Object: f.Key(object), Kind: object.Kind, Namespace: object.Namespace, Name: object.Name,
		Path: path.With("spec"), Workload: object, Raw: model.Map(template, "spec"),
	}
	if object.Hook != nil {
		pod.Hooks = object.Hook.Runs
	}
	decoded, unreadable := Decode[corev1.PodTemplateSpec](template)
	pod.Labels, pod.Annotations, pod.Spec = decoded.Labels, decoded.Annotations, decoded.Spec
	pod.HostNetwork = pod.Spec.HostNetwork
	for _, field := range unreadable {
		pod.Unreadable = append(pod.Unreadable, path.With(field...))
	}
	return pod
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
