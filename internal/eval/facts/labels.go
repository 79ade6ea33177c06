package facts

import (
	"fmt"
	"slices"
	"strings"

	metav1validation "k8s.io/apimachinery/pkg/apis/meta/v1/validation"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"
	security "k8s.io/pod-security-admission/api"

	"github.com/gitlint/gitlint/internal/model"
)

// BadLabel is a label that the API server refuses.
type BadLabel struct {
	Object string `json:"object"`
	// Path leads to the first place in the object that has the label.
	Path  model.Path `json:"path"`
	Key   string     `json:"key"`
	Value string     `json:"value"`
	// Fault is "key", "not-text", "too-long", "characters", "pod-security", or "job-name" for a Job
	// whose name is too long for the label that its pods get.
	Fault string `json:"fault"`
}

type labelReader struct {
	facts *Revision
	// A cluster repeats a few labels many times, and validating them is slow.
	refusals map[[2]string]field.ErrorList
	bad      []BadLabel
}

func (f *Revision) badLabels() []BadLabel {
	r := &labelReader{facts: f, refusals: map[[2]string]field.ErrorList{}}
	for _, object := range f.Cluster.Objects {
		if Applied(object) {
			r.read(object)
		}
	}
	return r.bad
}

func (r *labelReader) read(object *model.Object) {
	var found []BadLabel
	for i, path := range r.facts.labelPaths(object) {
		labels, _ := path.Get(object.Manifest)
		for key, value := range model.Map(labels) {
			fault := r.faultOf(object, key, value)
			// Flux rewrites an object's own labels, and what is not text may not survive that.
			if fault == "" || fault == "not-text" && i == 0 {
				continue
			}
			label := BadLabel{Object: r.facts.Key(object), Path: path.With(key), Key: key, Value: fmt.Sprint(value), Fault: fault}
			if !slices.ContainsFunc(found, func(other BadLabel) bool { return other.Key == key && other.Value == label.Value }) {
				found = append(found, label)
			}
		}
	}
	if object.Is("batch", "Job") && len(object.Name) > validation.LabelValueMaxLength &&
		model.Field(object.Manifest, "spec", "manualSelector") != true && !r.facts.unsettled(object, object.Name) {
		found = append(found, BadLabel{
			Object: r.facts.Key(object), Path: model.PathOf("metadata", "name"), Key: "job-name", Value: object.Name, Fault: "job-name",
		})
	}
	slices.SortStableFunc(found, func(a, b BadLabel) int { return strings.Compare(a.Key, b.Key) })
	r.bad = append(r.bad, found...)
}

// labelPaths lists the mappings that are validated as labels, the object's own first.
func (f *Revision) labelPaths(object *model.Object) []model.Path {
	paths := []model.Path{{"metadata", "labels"}}
	for _, pod := range f.PodsOf(object) {
		if template := pod.Path[:len(pod.Path)-1]; len(template) > 0 {
			paths = append(paths, template.With("metadata", "labels"))
		}
		paths = append(paths, pod.Path.With("nodeSelector"))
	}
	switch group := object.Group(); {
	case object.Is("", "Service"):
		paths = append(paths, model.PathOf("spec", "selector"))
	case object.Is("batch", "CronJob"):
		paths = append(paths, model.PathOf("spec", "jobTemplate", "metadata", "labels"))
	case group == "apps" || group == "policy":
		paths = append(paths, model.PathOf("spec", "selector", "matchLabels"))
		for i := range model.List(object.Manifest, "spec", "volumeClaimTemplates") {
			paths = append(paths, model.Path{"spec", "volumeClaimTemplates", i, "metadata", "labels"})
		}
	}
	return paths
}

// faultOf gives the published name of the server's refusal of a label.
func (r *labelReader) faultOf(object *model.Object, key string, value any) string {
	text, isText := value.(string)
	refusals, seen := r.refusals[[2]string{key, text}]
	if !seen {
		refusals = metav1validation.ValidateLabels(map[string]string{key: text}, nil)
		r.refusals[[2]string{key, text}] = refusals
	}
	refuses := func(part string) bool {
		return slices.ContainsFunc(refusals, func(err *field.Error) bool { return err.Origin == "format=k8s-label-"+part })
	}
	switch {
	case len(refusals) == 0 && isText && object.Kind != "Namespace": // Nearly every label, which spares it the checks below.
		return ""
	case refuses("key") && !r.facts.unsettled(object, key):
		return "key"
	case value == nil || r.facts.unsettled(object, value):
		return ""
	case !isText:
		return "not-text"
	case len(text) > validation.LabelValueMaxLength:
		return "too-long"
	case refuses("value"):
		return "characters"
	case object.Is("", "Namespace"):
		if _, problems := security.PolicyToEvaluate(map[string]string{key: text}, security.Policy{}); len(problems) > 0 {
			return "pod-security"
		}
	}
	return ""
}
