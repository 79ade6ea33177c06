package facts

import (
	"cmp"
	"slices"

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
	Object string    `json:"object"`
	Owner  OwnerName `json:"owner"`
	// Writes is "always", "merged" (ssa: Merge), "at-times" (a hook, or a CRD that upgrades
	// replace), "once" or "never".
	Writes string `json:"writes"`
	// Differs leads to the first field in which a rival differs, and Field spells it.
	Differs model.Path `json:"differs,omitempty"`
	Field   string     `json:"field,omitempty"`
	// SameRelease is true for a rival whose HelmRelease shares the first one's release.
	SameRelease bool `json:"same_release"`
}

func sharedObjects(facts *Revision) []SharedObject {
	copies := map[objectName][]*model.Object{}
	var names []objectName
	for _, object := range facts.Cluster.Objects {
		if object.Owner == nil || !Applied(object) || !facts.isRepeat(object) || model.IsUnknown(object.ID()) {
			continue
		}
		name := nameOf(object)
		if copies[name] == nil {
			names = append(names, name)
			if first := facts.Find(object.Group(), object.Kind, object.Namespace, object.Name); first.Owner != nil {
				copies[name] = []*model.Object{first}
			}
		}
		copies[name] = append(copies[name], object)
	}
	var shared []SharedObject
	for _, name := range names {
		if objects := oneCopyPerOwner(copies[name]); len(objects) > 1 && name.name != "" {
			shared = append(shared, sharedObject(facts, objects))
		}
	}
	return shared
}

// oneCopyPerOwner sorts the copies, the most insistent first, so that the order of rendering does
// not change a finding.
func oneCopyPerOwner(objects []*model.Object) []*model.Object {
	insistence := func(object *model.Object) int {
		return slices.Index([]string{writesAlways, writesMerged, writesAtTimes, writesOnce, writesNever}, howWritten(object))
	}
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

func sharedObject(facts *Revision, objects []*model.Object) SharedObject {
	describe := func(object *model.Object) ObjectCopy {
		return ObjectCopy{Object: facts.Key(object), Owner: facts.ownerName(object.Owner), Writes: howWritten(object)}
	}
	first := objects[0]
	shared := SharedObject{First: describe(first), FluxComponent: slices.ContainsFunc(objects, isFluxComponent)}
	for _, object := range objects[1:] {
		rival := describe(object)
		rival.Differs = differingField(first, object)
		rival.Field = rival.Differs.In(object.Manifest)
		rival.SameRelease = first.Owner.Release != nil && object.Owner.Release != nil && storageOf(first.Owner) == storageOf(object.Owner)
		shared.Rivals = append(shared.Rivals, rival)
	}
	return shared
}

func isFluxComponent(object *model.Object) bool {
	labels := model.Map(object.Manifest, "metadata", "labels")
	return labels["app.kubernetes.io/part-of"] == "flux" || labels["app.kubernetes.io/name"] == "flux-operator" ||
		object.Is(model.OperatorGroup, "FluxInstance") ||
		object.Kind == "CustomResourceDefinition" && isFluxGroup(model.Text(object.Manifest, "spec", "group"))
}

func storageOf(owner *model.Owner) objectName {
	return objectName{namespace: owner.Release.StorageNamespace, name: owner.Release.Name}
}

func sharedReleases(facts *Revision) [][]string {
	writers := map[objectName][]string{}
	seen := map[string]bool{}
	for _, owner := range facts.Cluster.Owners {
		if owner.Release == nil || owner.Suspended || seen[owner.ID()] {
			continue
		}
		seen[owner.ID()] = true
		if storage := storageOf(owner); storage.name != "" && !model.IsUnknown(storage.namespace+storage.name) {
			writers[storage] = append(writers[storage], facts.Key(owner.Object))
		}
	}
	var shared [][]string
	for _, keys := range writers {
		if len(keys) > 1 {
			slices.Sort(keys)
			shared = append(shared, keys)
		}
	}
	slices.SortFunc(shared, slices.Compare)
	return shared
}
