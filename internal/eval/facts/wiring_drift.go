package facts

import (
	"cmp"
	"slices"

	"github.com/fluxcd/pkg/ssa/jsondiff"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/gitlint/gitlint/internal/model"
)

// AutoscaledObject is a workload that states spec.replicas and has an autoscaler.
type AutoscaledObject struct {
	Object   string    `json:"object"`
	Owner    OwnerName `json:"owner"`
	Replicas int       `json:"replicas"`
	// Autoscaler is the key of a HorizontalPodAutoscaler or a KEDA ScaledObject; Min and Max are its bounds.
	Autoscaler string `json:"autoscaler"`
	Min        int    `json:"min"`
	Max        int    `json:"max"`
	// Reapplied is true where the owner puts the object back at each interval.
	Reapplied bool `json:"reapplied"`
	// Ignored is true where an ignore rule or a marker exempts spec.replicas from that.
	Ignored bool `json:"ignored"`
}

func autoscaledObjects(facts *Revision) []AutoscaledObject {
	var all []AutoscaledObject
	seen := map[*model.Object]bool{}
	for _, autoscaler := range slices.Concat(facts.OfKind("autoscaling", "HorizontalPodAutoscaler"), facts.OfKind("keda.sh", "ScaledObject")) {
		spec := model.Map(autoscaler.Manifest, "spec")
		ref := model.Ref{
			APIVersion: cmp.Or(model.Text(spec, "scaleTargetRef", "apiVersion"), "apps/v1"),
			Kind:       cmp.Or(model.Text(spec, "scaleTargetRef", "kind"), "Deployment"),
		}
		target := facts.Find(ref.Group(), ref.Kind, autoscaler.Namespace, model.Text(spec, "scaleTargetRef", "name"))
		if target == nil || target.Owner == nil || seen[target] {
			continue
		}
		replicas, stated := model.Field(target.Manifest, "spec", "replicas").(int64)
		if !stated {
			continue
		}
		seen[target] = true
		scaled := AutoscaledObject{
			Object: facts.Key(target), Owner: facts.ownerName(target.Owner), Replicas: int(replicas), Autoscaler: facts.Key(autoscaler),
			Min: wholeOr(spec["minReplicas"], 1), Max: wholeOr(spec["maxReplicas"], 0),
		}
		if autoscaler.Kind == "ScaledObject" {
			scaled.Min = wholeOr(spec["idleReplicaCount"], wholeOr(spec["minReplicaCount"], 0))
			scaled.Max = wholeOr(spec["maxReplicaCount"], 100)
		}
		scaled.Reapplied, scaled.Ignored = replicasPolicy(target)
		all = append(all, scaled)
	}
	return all
}

func wholeOr(value any, otherwise int) int {
	if number, isWhole := value.(int64); isWhole {
		return int(number)
	}
	return otherwise
}

func replicasPolicy(object *model.Object) (reapplied, ignored bool) {
	writes := howWritten(object)
	reapplied = writes == writesAlways || writes == writesMerged
	settings := model.Map(object.Owner.Object.Manifest, "spec")
	if object.Owner.Release != nil {
		settings = model.Map(settings, "driftDetection")
		reapplied = reapplied && settings["mode"] == "enabled"
		ignored = hasFluxMarker(object, model.HelmGroup+"/driftDetection", "disabled")
	}
	return reapplied, ignored || slices.ContainsFunc(model.List(settings, "ignore"), func(rule any) bool {
		covers := slices.ContainsFunc(model.List(rule, "paths"), func(pointer any) bool {
			return pointer == "" || pointer == "/spec" || pointer == "/spec/replicas"
		})
		return covers && targetSelects(model.Map(rule, "target"), object.Manifest)
	})
}

// targetSelects applies one of Flux's target selectors. A malformed one selects nothing.
func targetSelects(target, manifest map[string]any) bool {
	selector, err := jsondiff.NewSelectorRegex(&jsondiff.Selector{
		Group: model.Text(target, "group"), Version: model.Text(target, "version"), Kind: model.Text(target, "kind"),
		Name: model.Text(target, "name"), Namespace: model.Text(target, "namespace"),
		LabelSelector: model.Text(target, "labelSelector"), AnnotationSelector: model.Text(target, "annotationSelector"),
	})
	return err == nil && selector.MatchUnstructured(&unstructured.Unstructured{Object: manifest})
}
