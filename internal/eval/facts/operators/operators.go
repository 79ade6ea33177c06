// Package operators describes the containers that Git does not spell out: those that an operator
// makes from a custom resource, those that a mesh injects, and those that a snapshot shows.
package operators

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/gitlint/gitlint/internal/admit/decode"
	"github.com/gitlint/gitlint/internal/cluster"
	"github.com/gitlint/gitlint/internal/eval/facts"
	"github.com/gitlint/gitlint/internal/model"
)

// Facts is input.internal.operators.
type Facts struct {
	// Sidecars lists the pods that are meant to end, and that a mesh injects.
	Sidecars []Sidecar `json:"sidecars"`
	// Sized lists the parts of custom resources that have both requests and limits, outside any pod template.
	Sized []Sized `json:"sized"`
}

// Sized is a mapping whose `resources` an operator hands to a container.
type Sized struct {
	Object   string                  `json:"object"`
	Path     model.Path              `json:"path"`
	Requests map[string]facts.Amount `json:"requests"`
	Limits   map[string]facts.Amount `json:"limits"`
	// Assumes is empty for a kind that the table knows.
	Assumes []model.Assumption `json:"assumes"`
}

// Pod is a pod that an operator makes or adds to, or one that is running.
type Pod struct {
	// Object is the key of what it is made from. It is absent for a running one.
	Object string `json:"object,omitempty"`
	// Maker is the operator's name, or for a running pod its workload's.
	Maker string `json:"maker"`
	// Assumes is empty where a snapshot shows the pod, and the change leaves its possible makers alone.
	Assumes []model.Assumption `json:"assumes"`
	// Sizes says for each container, by its name, where its resources are set.
	Sizes map[string]Size `json:"sizes"`

	Namespace string         `json:"-"`
	Spec      map[string]any `json:"-"`
}

// Size is what sets a container's resources.
type Size struct {
	Path   model.Path `json:"path"`
	Advice string     `json:"advice"`
}

func listOf(isInit bool) string {
	if isInit {
		return "initContainers"
	}
	return "containers"
}

func (p *Pod) add(name string, isInit bool, resources any, size Size) {
	list := listOf(isInit)
	p.Spec[list] = append(model.List(p.Spec, list), map[string]any{"name": name, "resources": resources})
	p.Sizes[name] = size
}

// Build prepares the family.
func Build(_ context.Context, source *facts.Source) (out Facts, err error) {
	operators, err := installations(source)
	inTable := map[schema.GroupKind]bool{}
	for _, operator := range operators {
		out.Sidecars = append(out.Sidecars, operator.sidecars()...)
		for _, kind := range operator.Kinds {
			inTable[schema.GroupKind{Group: operator.Group, Kind: kind}] = true
		}
	}
	for _, object := range source.Cluster.Objects {
		known := inTable[cluster.IDOf(object.Ref).GroupKind()]
		if (known || source.Head.MakesWorkloads(object)) && !source.Head.IsRepeat(object) {
			out.Sized = append(out.Sized, sizedIn(source.Head, object, known)...)
		}
	}
	return out, err
}

func sizedIn(rev *facts.Revision, object *model.Object, known bool) []Sized {
	var all []Sized
	for path, value := range cluster.Select(object.Stored(), "spec.**.resources") {
		resources, _ := decode.As[corev1.ResourceRequirements](value)
		inTemplate := slices.ContainsFunc(rev.PodsOf(object), func(pod *facts.Pod) bool { return path.HasPrefix(pod.Path) })
		if inTemplate || len(resources.Requests) == 0 || len(resources.Limits) == 0 || resources.Requests.Storage().Sign() != 0 {
			continue
		}
		sized := Sized{
			Object: rev.Key(object), Path: path[:len(path)-1],
			Requests: facts.AmountsOf(resources.Requests, facts.FromManifest), Limits: facts.AmountsOf(resources.Limits, facts.FromManifest),
		}
		maps.DeleteFunc(sized.Limits, func(_ string, limit facts.Amount) bool { return limit.Value == 0 }) // Some take that for none.
		if !known {
			sized.Assumes = []model.Assumption{{Kind: model.AssumesOutside, Text: "the operator hands both to its pods as they are"}}
		}
		all = append(all, sized)
	}
	return all
}

// Pods lists the pods of some namespaces that operators make or add to, and those that a snapshot shows.
func Pods(source *facts.Source, namespaces map[string]bool) (pods []*Pod, err error) {
	operators, err := installations(source)
	for _, operator := range operators {
		for pod, from := range operator.injected {
			if namespaces[pod.Namespace] && pod.Spec.Resources == nil {
				added := operator.pod(from)
				added.Spec["priorityClassName"] = pod.Raw["priorityClassName"]
				added.Spec["activeDeadlineSeconds"] = pod.Raw["activeDeadlineSeconds"]
				pods = append(pods, added)
			}
		}
		if operator.Injects == nil {
			pods = append(pods, operator.made(namespaces)...)
		}
	}
	return append(pods, running(source, namespaces)...), err
}

// made lists the pods that the operator makes from its resources in some namespaces.
func (i *installation) made(namespaces map[string]bool) (pods []*Pod) {
	for _, kind := range i.Kinds {
		for _, object := range i.rev.OfKind(i.Group, kind) {
			isExempt := i.Unless != "" && first(object.Stored(), i.Unless) != nil
			if !namespaces[object.Namespace] || i.rev.IsRepeat(object) || isExempt {
				continue
			}
			for path, value := range cluster.Select(object.Stored(), cmp.Or(i.At, "spec")) {
				from := part{object, path, value}
				isSet := func(s Setting) bool { return i.read(s, from) != nil }
				if len(i.OnlyWith) == 0 || slices.ContainsFunc(i.OnlyWith, isSet) {
					pods = append(pods, i.pod(from))
				}
			}
		}
	}
	return pods
}

// pod leaves out the containers that input.containers has already.
func (i *installation) pod(from part) *Pod {
	pod := &Pod{
		Object: i.rev.Key(from.object), Maker: i.Name, Sizes: map[string]Size{}, Namespace: from.object.Namespace,
		Spec: map[string]any{"priorityClassName": model.Field(from.value, "priorityClassName")},
		Assumes: []model.Assumption{{
			Kind: model.AssumesOutside,
			Text: i.Name + " sizes its containers as gitlint's table says; a snapshot (--live) shows the running pods",
		}},
	}
	listed := i.listed(from)
	for _, container := range i.Containers {
		own := listed[container.Name]
		delete(listed, container.Name)
		if !own.published && !i.before(container.Since) &&
			(container.When == "" || first(from.value, container.When) != nil) {
			pod.add(container.Name, container.Init, i.resources(container, from, own.value), i.size(container, from))
		}
	}
	for _, name := range model.SortedKeys(listed) {
		// An entry without an image patches a container that the table does not know.
		own := listed[name]
		path, resources := own.path.With("resources"), model.Map(own.value, "resources")
		isInit := slices.Contains(path, "initContainers")
		inherits := isInit && i.InheritsInit && len(resources) == 0
		if !own.published && !inherits && model.Text(own.value, "image") != "" {
			pod.add(name, isInit, model.Field(own.value, "resources"), Size{path, "set " + path.String()})
		}
	}
	return pod
}

type listedContainer struct {
	part
	published bool
}

// listed holds the containers that the object itself names, which the operator merges with its own.
func (i *installation) listed(from part) map[string]listedContainer {
	listed := map[string]listedContainer{}
	if i.Merges == nil {
		return listed
	}
	for _, list := range []string{"containers", "initContainers"} {
		for path, value := range cluster.Select(from.value, *i.Merges+"."+list+"[]") {
			path = from.path.With(path...)
			published := slices.ContainsFunc(i.rev.PodsOf(from.object), func(pod *facts.Pod) bool { return path.HasPrefix(pod.Path) && len(path) == len(pod.Path)+2 })
			listed[model.Text(value, "name")] = listedContainer{part{from.object, path, value}, published}
		}
	}
	return listed
}

func (i *installation) size(container Container, from part) Size {
	size := Size{Path: from.path}
	switch {
	case len(container.SizedBy) > 0:
		size.Path = from.path.With(cluster.FirstPath(container.SizedBy[0])...)
		size.Advice = "set " + size.Path.String()
	case len(container.Settings) > 0:
		example := container.Settings[0]
		for _, k := range slices.Backward(allKeys) {
			if filled, applies := example.forKey(k); applies {
				example = filled
				break
			}
		}
		size.Advice = fmt.Sprintf("set %s and its like", example)
	case i.Merges != nil:
		size.Path = from.path.With(cluster.FirstPath(*i.Merges)...).With(listOf(container.Init))
		size.Advice = fmt.Sprintf("list %s with resources under %s", container.Name, size.Path)
	}
	if i.mayLackDefaults(container) {
		size.Advice += fmt.Sprintf(" (from version %s the operator has defaults)", container.DefaultsSince)
	}
	return size
}

// running lists the pods of the snapshot's workloads that neither Git nor Flux holds.
func running(source *facts.Source, namespaces map[string]bool) []*Pod {
	if source.Cluster.Live == nil {
		return nil
	}
	changed := changedMakers(source)
	var pods []*Pod
	for _, workload := range source.Cluster.Live.Workloads {
		ref := workload.Ref()
		// ReplicaSets, Jobs and Pods in kubectl's output repeat the template of their controller.
		isController := ref.Is("batch", "CronJob") || ref.Group() == "apps" && ref.Kind != "ReplicaSet"
		held := func(rev *facts.Revision) bool { return rev != nil && rev.Get(cluster.IDOf(ref)) != nil }
		if !namespaces[ref.Namespace] || !isController || workload.PodResources ||
			held(source.Head) || held(source.Base) || slices.ContainsFunc(workload.Managers, isFlux) {
			continue
		}
		pod := &Pod{Maker: ref.String(), Sizes: map[string]Size{}, Namespace: ref.Namespace, Spec: map[string]any{}}
		if changed[ref.Namespace] {
			pod.Assumes = []model.Assumption{{
				Kind: model.AssumesOutside, Text: "the custom resources that the change edits do not size this pod",
			}}
		}
		for _, container := range workload.Containers {
			resources := map[string]any{"requests": amounts(container.Requests), "limits": amounts(container.Limits)}
			size := Size{Advice: "set them in whatever makes that " + ref.Kind}
			pod.add(container.Name, strings.HasSuffix(container.List, "initContainers"), resources, size)
		}
		pods = append(pods, pod)
	}
	return pods
}

// isFlux is true for the managers whose next apply may differ from what is running.
func isFlux(manager model.FieldManager) bool {
	return slices.Contains([]string{"kustomize-controller", "helm-controller", "flux-operator"}, manager.Name)
}

func amounts(live map[string]model.LiveQuantity) map[string]any {
	list := map[string]any{}
	for name, quantity := range live {
		list[name] = quantity.Value
	}
	return list
}

// changedMakers holds the namespaces in which the change edits or removes a custom resource, which
// may mend what the snapshot shows.
func changedMakers(source *facts.Source) map[string]bool {
	changed := map[string]bool{}
	if source.Base == nil {
		return changed
	}
	for _, before := range source.Base.Cluster.Objects {
		group := before.Group()
		if strings.Contains(group, ".") && !strings.HasSuffix(group, ".k8s.io") && !cluster.IsFluxGroup(group) {
			after := source.Head.Get(cluster.IDOf(before.Ref))
			changed[before.Namespace] = changed[before.Namespace] || after == nil ||
				!model.Equal(before.Manifest["spec"], after.Manifest["spec"])
		}
	}
	return changed
}

// Sidecar is a mesh's proxy in a pod that is meant to end.
type Sidecar struct {
	// Pod is the place in input.pods, and Path leads to its metadata.
	Pod  int        `json:"pod"`
	Path model.Path `json:"path"`
	Mesh string     `json:"mesh"`
	// Native is "yes", "no" or "unknown". The kubelet ends a native sidecar with the pod.
	Native string `json:"native"`
	// Stopped is true where one of the pod's containers ends the proxy.
	Stopped bool `json:"stopped"`
	// OptOut is what a pod template sets to stay without the proxy.
	OptOut string `json:"opt_out"`
}

// injected yields the pods to which a mesh adds its containers, each with its template. Other operators have none.
func (i *installation) injected(yield func(*facts.Pod, part) bool) {
	if i.Injects == nil {
		return
	}
	namespaces := map[string]metav1.ObjectMeta{}
	for _, object := range i.rev.OfKind("", "Namespace") {
		if !i.rev.IsRepeat(object) {
			namespaces[object.Name], _ = decode.As[metav1.ObjectMeta](object.Stored()["metadata"])
		}
	}
	for _, pod := range i.rev.Pods {
		if pod.HostNetwork || i.rev.IsRepeat(pod.Workload) || !i.Injects.covers(pod, namespaces[pod.Namespace]) {
			continue
		}
		from := part{object: pod.Workload, path: pod.Path[:len(pod.Path)-1]}
		from.value, _ = from.path.Get(pod.Workload.Stored())
		if !i.passesOver(pod, from) && !yield(pod, from) {
			return
		}
	}
}

func (i *installation) sidecars() (sidecars []Sidecar) {
	for pod, from := range i.injected {
		policy := pod.Spec.RestartPolicy
		if pod.BuiltIn() && (policy == corev1.RestartPolicyNever || policy == corev1.RestartPolicyOnFailure) {
			sidecars = append(sidecars, Sidecar{
				Pod: pod.Index, Path: from.path.With("metadata"), Mesh: i.Name, Native: i.native(from),
				Stopped: slices.ContainsFunc(pod.Containers, i.stops), OptOut: i.Injects.OptOut,
			})
		}
	}
	return sidecars
}

func (in *Injection) covers(pod *facts.Pod, namespace metav1.ObjectMeta) bool {
	matches := func(s Selector) bool {
		return s.NamespaceLabels.matches(namespace.Labels) && s.NamespaceAnnotations.matches(namespace.Annotations) &&
			s.PodLabels.matches(pod.Labels) && s.PodAnnotations.matches(pod.Annotations)
	}
	return slices.ContainsFunc(in.When, matches) && !slices.ContainsFunc(in.Unless, matches)
}

// passesOver reports whether the mesh's own settings leave a pod out.
func (i *installation) passesOver(pod *facts.Pod, from part) bool {
	if i.Injects.Never == nil || (&Injection{When: i.Injects.Asking}).covers(pod, metav1.ObjectMeta{}) {
		return false
	}
	set := labels.Set{}
	if pod.Kind == "Job" || pod.Kind == "CronJob" {
		set = cluster.LabelSet(cluster.JobLabels(pod.Workload.Name))
	}
	maps.Copy(set, pod.Labels)
	return slices.ContainsFunc(model.List(i.read(*i.Injects.Never, from)), func(fields any) bool {
		selector := cluster.ParseSelector(model.Map(fields))
		return selector != nil && !selector.Empty() && selector.Matches(set)
	})
}

func (i *installation) native(from part) string {
	answer := map[bool]string{true: "yes", false: "no"}
	for _, setting := range i.Injects.Native {
		if native, err := strconv.ParseBool(fmt.Sprint(i.read(setting, from))); err == nil {
			return answer[native]
		}
	}
	switch {
	case i.Injects.NativeSince == "":
		return "unknown"
	case i.before(i.Injects.NativeSince):
		return "no"
	}
	return answer[i.rev.Cluster.Kube.AtLeast(1, i.Injects.NativeKube, 0)]
}

func (i *installation) stops(container *facts.Container) bool {
	texts := slices.Collect(maps.Values(container.Process().Files()))
	texts = append(texts, fmt.Sprint(container.Raw["command"], container.Raw["args"], container.Raw["env"]))
	return slices.ContainsFunc(texts, func(text string) bool { return model.Mentions(text, i.Injects.StoppedBy...) })
}
