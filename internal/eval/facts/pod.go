package facts

import (
	"context"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/kubernetes/pkg/util/parsers"

	"github.com/gitlint/gitlint/internal/admit/decode"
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

func (f *Revision) readPods() {
	for _, object := range f.Cluster.Objects {
		manifest := object.Stored()
		for _, path := range cluster.PodTemplatePaths(object.Ref, manifest) {
			if template, _ := path.Get(manifest); cluster.Applied(object) && model.Map(template, "spec") != nil {
				f.addPod(object, path, template)
			}
		}
	}
}

func (f *Revision) addPod(object *model.Object, path model.Path, template any) {
	pod := &Pod{
		Index: len(f.Pods), Object: f.Key(object), Kind: object.Kind, Namespace: object.Namespace, Name: object.Name,
		Workload: object,
	}
	if object.Hook != nil {
		pod.Hooks = object.Hook.Runs
	}
	pod.read(path, template, f.limitRanges[pod.Namespace])
	for _, container := range pod.Containers {
		container.Index = len(f.Containers)
		f.Containers = append(f.Containers, container)
	}
	f.Pods = append(f.Pods, pod)
	f.podsOf[object] = append(f.podsOf[object], pod)
	f.podsIn[pod.Namespace] = append(f.podsIn[pod.Namespace], pod)
}

// UnlistedPod reads a pod that no object of the cluster spells out. Key stands for its workload.
func (f *Revision) UnlistedPod(key, namespace string, spec map[string]any) *Pod {
	pod := &Pod{Object: key, Namespace: namespace}
	pod.read(nil, map[string]any{"spec": spec}, f.limitRanges[namespace])
	return pod
}

func (p *Pod) read(path model.Path, template any, ranges []LimitRange) {
	p.Path, p.Raw = path.With("spec"), model.Map(template, "spec")
	decoded, unreadable := decode.As[corev1.PodTemplateSpec](template)
	p.Labels, p.Annotations, p.Spec = decoded.Labels, decoded.Annotations, decoded.Spec
	p.HostNetwork = p.Spec.HostNetwork
	for _, field := range unreadable {
		p.Unreadable = append(p.Unreadable, path.With(field...))
	}
	p.addContainers("initContainers", p.Spec.InitContainers)
	p.addContainers("containers", p.Spec.Containers)
	p.resolveResources(ranges)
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

// Registry asks about images. judged is false where an image's registry did not say.
type Registry interface {
	HasImage(ctx context.Context, image string) (found, judged bool, err error)
	// ImageUser reads the USER of an image's config.
	ImageUser(ctx context.Context, image string) (user string, judged bool, err error)
}

// Security reads a field of the container's security context, or else of the pod's.
func (c *Container) Security(field string) (any, model.Path) {
	if value := model.Field(c.Raw, "securityContext", field); value != nil {
		return value, c.Path.With("securityContext", field)
	}
	return model.Field(c.Pod.Raw, "securityContext", field), c.Pod.Path.With("securityContext", field)
}

// ParseImage reads the image reference as the kubelet does. settled is false where something else
// will still write it.
func (c *Container) ParseImage(variablesPending bool) (settled bool, err error) {
	return c.Pod.ParseImage(c.Image, c.Path.With("image"), variablesPending)
}

// ParseImage is a Container's, for any image reference of the pod.
func (p *Pod) ParseImage(image string, path model.Path, variablesPending bool) (settled bool, err error) {
	undefined := slices.ContainsFunc(p.Workload.Variables, func(use model.VariableUse) bool { return use.Undefined && slices.Equal(use.Path, path) })
	// The API server refuses an empty image, and OpenShift's triggers fill a blank one.
	if undefined || strings.TrimSpace(image) == "" || (model.Pending{Variables: variablesPending}).In(image) {
		return false, nil
	}
	_, _, _, err = parsers.ParseImageName(image)
	return true, err
}

// ProcessOf gives a container the ConfigMaps and Secrets of its namespace, so that what it runs can be read.
func (f *Revision) ProcessOf(container *Container) shell.Container {
	return shell.Container{Pod: container.Pod.Raw, Spec: container.Raw, Find: func(kind, name string) map[string]any {
		if object := f.Find("", kind, container.Pod.Namespace, name); object != nil {
			return object.Stored()
		}
		return nil
	}}
}

// BuiltIn reports whether Kubernetes itself makes the pod. An operator may complete its template.
func (p *Pod) BuiltIn() bool { return !strings.Contains(p.Workload.Group(), ".") }
