package owners

import (
	"cmp"
	"slices"

	"github.com/gitlint/gitlint/internal/cluster"
	"github.com/gitlint/gitlint/internal/eval/facts"
	"github.com/gitlint/gitlint/internal/model"
)

// SharedObject is one object of the cluster that several owners render.
type SharedObject struct {
	// First is the copy that is written most insistently. Rivals are compared with it.
	First  ObjectCopy   `json:"first"`
	Rivals []ObjectCopy `json:"rivals"`
	// FluxComponent is true for a part of Flux itself.
	FluxComponent bool `json:"flux_component"`
}

// ObjectCopy is what one owner makes of a shared object.
type ObjectCopy struct {
	Object string          `json:"object"`
	Owner  facts.OwnerName `json:"owner"`
	// Writes is "always", "merged" (ssa: Merge), "at-times" (a hook, or a CRD that upgrades
	// replace), "once" or "never".
	Writes string `json:"writes"`
	// Differs leads to the first field in which a rival differs, and Field spells it.
	Differs model.Path `json:"differs,omitempty"`
	Field   string     `json:"field,omitempty"`
}

func sharedObjects(head *facts.Revision) []SharedObject {
	var firsts []*model.Object
	repeats := map[*model.Object][]*model.Object{}
	for _, object := range head.Cluster.Objects {
		if !facts.Applied(object) || !head.IsRepeat(object) || object.Name == "" || model.IsUnknown(object.ID()) {
			continue
		}
		first := head.Find(object.Group(), object.Kind, object.Namespace, object.Name)
		if repeats[first] == nil {
			firsts = append(firsts, first)
		}
		repeats[first] = append(repeats[first], object)
	}
	var shared []SharedObject
	for _, first := range firsts {
		copies := append([]*model.Object{first}, repeats[first]...)
		copies = oneCopyPerOwner(slices.DeleteFunc(copies, func(object *model.Object) bool { return object.Owner == nil }))
		if len(copies) > 1 {
			shared = append(shared, sharedObject(head, copies))
		}
	}
	return shared
}

// oneCopyPerOwner sorts the copies, the most insistent first, so that the order of rendering does
// not change a finding.
func oneCopyPerOwner(objects []*model.Object) []*model.Object {
	order := []string{cluster.WritesAlways, cluster.WritesMerged, cluster.WritesAtTimes, cluster.WritesOnce, cluster.WritesNever}
	insistence := func(object *model.Object) int { return slices.Index(order, cluster.Writes(object)) }
	slices.SortStableFunc(objects, func(a, b *model.Object) int {
		return cmp.Or(insistence(a)-insistence(b), cmp.Compare(a.Owner.ID(), b.Owner.ID()), cmp.Compare(b.Phase, a.Phase))
	})
	seen := map[string]bool{}
	return slices.DeleteFunc(objects, func(object *model.Object) bool {
		repeated := seen[object.Owner.ID()]
		seen[object.Owner.ID()] = true
		return repeated
	})
}

func sharedObject(head *facts.Revision, objects []*model.Object) SharedObject {
	describe := func(object *model.Object) ObjectCopy {
		return ObjectCopy{Object: head.Key(object), Owner: head.OwnerName(object.Owner), Writes: cluster.Writes(object)}
	}
	first := objects[0]
	shared := SharedObject{First: describe(first), FluxComponent: slices.ContainsFunc(objects, isFluxComponent)}
	for _, object := range objects[1:] {
		rival := describe(object)
		rival.Differs = differingField(first, object)
		rival.Field = rival.Differs.In(object.Manifest)
		shared.Rivals = append(shared.Rivals, rival)
	}
	return shared
}

func isFluxComponent(object *model.Object) bool {
	labels := model.Map(object.Manifest, "metadata", "labels")
	return labels["app.kubernetes.io/part-of"] == "flux" || labels["app.kubernetes.io/name"] == "flux-operator" ||
		object.Is(model.OperatorGroup, "FluxInstance") ||
		object.Kind == "CustomResourceDefinition" && cluster.IsFluxGroup(model.Text(object.Manifest, "spec", "group"))
}
