package cluster

import (
	"fmt"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/gitlint/gitlint/internal/admit/decode"
	"github.com/gitlint/gitlint/internal/model"
)

// PodTemplate is a pod as a workload or a custom resource describes it.
type PodTemplate struct {
	Object *model.Object
	// Path leads to the mapping that holds metadata and spec.
	Path   model.Path
	Labels map[string]any
	Spec   map[string]any
}

// Pods lists the pod templates of an object.
func Pods(object *model.Object) []PodTemplate {
	var pods []PodTemplate
	for _, path := range PodTemplatePaths(object.Ref, object.Stored()) {
		template, _ := path.Get(object.Stored())
		if spec := model.Map(template, "spec"); spec != nil {
			pods = append(pods, PodTemplate{object, path, model.Map(template, "metadata", "labels"), spec})
		}
	}
	return pods
}

// PodTemplates is Pods, but searches each object of the cluster only once. The cluster must be whole.
func (x *Index) PodTemplates(object *model.Object) []PodTemplate {
	if pods, known := x.pods()[object]; known {
		return pods
	}
	return Pods(object)
}

func (x *Index) findPods() map[*model.Object][]PodTemplate {
	pods := make(map[*model.Object][]PodTemplate, len(x.Cluster.Objects))
	for _, object := range x.Cluster.Objects {
		pods[object] = Pods(object)
	}
	return pods
}

// containers yields the init containers and then the others, each with its path from the object's top.
func (p PodTemplate) containers(yield func(model.Path, any) bool) {
	for _, list := range []string{"initContainers", "containers"} {
		for i, container := range model.List(p.Spec, list) {
			if !yield(p.Path.With("spec", list, i), container) {
				return
			}
		}
	}
}

// PodTemplatePaths finds the pod templates of an object. Each path leads to the mapping that holds
// metadata and spec, so it is empty for a Pod.
func PodTemplatePaths(ref model.Ref, manifest map[string]any) []model.Path {
	group := ref.Group()
	switch group + "/" + ref.Kind {
	case "/Pod":
		return []model.Path{{}}
	case "/ReplicationController", "apps/Deployment", "apps/StatefulSet", "apps/DaemonSet", "apps/ReplicaSet", "batch/Job":
		return []model.Path{model.PathOf("spec", "template")}
	case "batch/CronJob":
		return []model.Path{model.PathOf("spec", "jobTemplate", "spec", "template")}
	}
	if ref.Namespace == "" || !strings.Contains(group, ".") || describesOtherObjects(group) {
		return nil
	}
	var paths []model.Path
	for _, found := range embeddedTemplates(manifest["spec"], maxTemplateDepth) {
		paths = append(paths, model.PathOf("spec").With(found.Path...))
	}
	return paths
}

// describesOtherObjects is true for groups whose pod specs are values, patterns or patches.
func describesOtherObjects(group string) bool {
	return slices.ContainsFunc([]string{
		"fluxcd.io", "fluxcd.controlplane.io", "kyverno.io", "gatekeeper.sh", "crossplane.io", "kro.run",
		"helm.cattle.io", "karmada.io", "open-cluster-management.io",
	}, func(suffix string) bool { return group == suffix || strings.HasSuffix(group, "."+suffix) })
}

const maxTemplateDepth = 8

func embeddedTemplates(value any, depth int) []model.Found {
	// A whole manifest may be meant for any cluster.
	if depth == 0 || model.Field(value, "apiVersion") != nil && model.Field(value, "kind") != nil {
		return nil
	}
	return model.InChildren(value, func(key string, child any) []model.Found {
		switch {
		case !model.IsCollection(child), key == "values", key == "valuesObject":
			return nil
		case isPodTemplate(key, child):
			return []model.Found{{Value: child}}
		}
		return embeddedTemplates(child, depth-1)
	})
}

// isPodTemplate tells a whole template from one that an operator merges into its own, where a
// container needs no image.
func isPodTemplate(key string, value any) bool {
	if len(key) < len("template") || !strings.Contains(strings.ToLower(key), "template") {
		return false
	}
	containers := model.List(value, "spec", "containers")
	return len(containers) > 0 &&
		!slices.ContainsFunc(containers, func(container any) bool { return model.Text(container, "image") == "" })
}

// Labels reads the labels of an object.
func Labels(object *model.Object) labels.Set {
	return LabelSet(model.Map(object.Stored(), "metadata", "labels"))
}

// LabelSet turns a mapping of a manifest into labels.
func LabelSet(fields map[string]any) labels.Set {
	set := make(labels.Set, len(fields))
	for key, value := range fields {
		text, isText := value.(string)
		if !isText {
			text = fmt.Sprint(value)
		}
		set[key] = text
	}
	return set
}

// ParseSelector reads a label selector. It is nil for one that holds a placeholder, or that the API
// server would refuse.
func ParseSelector(fields map[string]any) labels.Selector {
	typed, unreadable := decode.As[metav1.LabelSelector](fields)
	if model.IsUnknown(fields) || len(unreadable) > 0 {
		return nil
	}
	selector, err := metav1.LabelSelectorAsSelector(&typed)
	if err != nil {
		return nil
	}
	return selector
}

// SelectorOf is ParseSelector for an object's spec.selector. A Service's is only labels.
func SelectorOf(object *model.Object) labels.Selector {
	fields := model.Map(object.Stored(), "spec", "selector")
	if object.Is("", "Service") {
		fields = map[string]any{"matchLabels": fields}
	}
	return ParseSelector(fields)
}

type podLabel struct{ namespace, key, value string }

func (x *Index) indexPods() map[podLabel][]PodTemplate {
	byLabel := map[podLabel][]PodTemplate{}
	for _, object := range x.Cluster.Objects {
		if !Applied(object) {
			continue
		}
		for _, pod := range x.PodTemplates(object) {
			for key, value := range LabelSet(pod.Labels) {
				label := podLabel{object.Namespace, key, value}
				byLabel[label] = append(byLabel[label], pod)
			}
		}
	}
	return byLabel
}

// SelectedBy lists the pods that a Service selects. One without a selector selects none.
func (x *Index) SelectedBy(service *model.Object) []PodTemplate {
	wanted := LabelSet(model.Map(service.Stored(), "spec", "selector"))
	var fewest []PodTemplate
	for key, value := range wanted {
		if pods := x.podsByLabel()[podLabel{service.Namespace, key, value}]; fewest == nil || len(pods) < len(fewest) {
			fewest = pods
		}
	}
	selector := labels.SelectorFromValidatedSet(wanted)
	return slices.DeleteFunc(slices.Clone(fewest), func(pod PodTemplate) bool {
		return !selector.Matches(LabelSet(pod.Labels))
	})
}

// DefaultPriorityClass names the class of the pods that give none, or is "".
func (x *Index) DefaultPriorityClass() string {
	for _, class := range x.OfKind("scheduling.k8s.io", "PriorityClass") {
		if class.Stored()["globalDefault"] == true {
			return class.Name
		}
	}
	return ""
}

// RuntimeLabels are those that Kubernetes' own controllers add to a template's.
var RuntimeLabels = []string{
	"statefulset.kubernetes.io/pod-name", "apps.kubernetes.io/pod-index", "controller-revision-hash", "pod-template-hash",
	"job-name", "batch.kubernetes.io/job-name", "batch.kubernetes.io/job-completion-index", "rollouts-pod-template-hash",
}

// JobLabels are the labels that the API server gives a Job's pods.
func JobLabels(job string) map[string]any {
	const uid = "00000000-0000-0000-0000-000000000000"
	return map[string]any{
		"job-name": job, "batch.kubernetes.io/job-name": job, "controller-uid": uid, "batch.kubernetes.io/controller-uid": uid,
	}
}
