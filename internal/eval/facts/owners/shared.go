package owners

import (
	"cmp"
	"maps"
	"slices"
	"strings"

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
		cluster.IsCRD(object.Ref) && cluster.IsFluxGroup(cluster.DefinedKind(object.Manifest).Group)
}

// differingField finds a field that two owners would keep changing, or returns nil.
func differingField(a, b *model.Object) model.Path {
	// Owners of one kind share a field manager, so each removes what only the other sets.
	sameManager := a.Owner.Kind == b.Owner.Kind
	merged := !sameManager && (cluster.Writes(a) == cluster.WritesMerged || cluster.Writes(b) == cluster.WritesMerged)
	if path := firstDifferent(comparableContent(a), comparableContent(b), nil, merged); path != nil {
		return path
	}
	if a.SchemaDigest != b.SchemaDigest {
		return model.PathOf("spec", "versions")
	}
	// Helm patches only the labels and annotations that its own manifests have.
	return firstDifferent(comparableMetadata(a, b), comparableMetadata(b, a), model.PathOf("metadata"), !sameManager || a.Owner.Release != nil)
}

func comparableContent(object *model.Object) map[string]any {
	content := maps.Clone(object.Manifest)
	for _, key := range []string{"apiVersion", "metadata", "status", "sops"} {
		delete(content, key)
	}
	if !object.Is("", "Secret") {
		return content
	}
	data := map[string]any{}
	for key, entry := range cluster.Data(object.Manifest) {
		data[key] = entry.Text
	}
	delete(content, "stringData")
	content["data"] = data
	if content["type"] == "Opaque" {
		delete(content, "type")
	}
	return content
}

// comparableMetadata leaves out what only says who applied the object.
func comparableMetadata(object, other *model.Object) map[string]any {
	metadata := map[string]any{}
	for _, field := range []string{"labels", "annotations"} {
		entries := maps.Clone(model.Map(object.Manifest, "metadata", field))
		maps.DeleteFunc(entries, func(key string, _ any) bool {
			return namesItsOwner(key) ||
				model.Field(object.Owner.Object.Manifest, "spec", "commonMetadata", field, key) != nil ||
				model.Field(other.Owner.Object.Manifest, "spec", "commonMetadata", field, key) != nil
		})
		metadata[field] = entries
	}
	return metadata
}

func namesItsOwner(key string) bool {
	domain, name, _ := strings.Cut(key, "/")
	switch domain {
	case model.KustomizeGroup, model.HelmGroup, "resourceset." + model.OperatorGroup:
		return name == "name" || name == "namespace"
	case "app.kubernetes.io":
		return name == "managed-by" || name == "instance"
	}
	return domain == "meta.helm.sh" || key == "helm.sh/chart" || key == "release" || key == "chart" || key == "heritage"
}

// firstDifferent with overlapOnly compares just the fields that both sides set.
func firstDifferent(a, b any, below model.Path, overlapOnly bool) model.Path {
	paths := model.Comparison{Leaves: true, IgnoreEmpty: true, IgnoreUnknown: true, OverlapOnly: overlapOnly}.Paths(a, b)
	if len(paths) == 0 {
		return nil
	}
	return below.With(paths[0]...)
}
