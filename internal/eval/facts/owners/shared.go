package owners

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"sync"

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
	// Cause is the file that several sets of owners share, or else the owners.
	Cause string `json:"cause"`
}

// ObjectCopy is what one owner makes of a shared object.
type ObjectCopy struct {
	Object string          `json:"object"`
	Owner  facts.OwnerName `json:"owner"`
	// Writes is "always", "merged" (ssa: Merge), "at-times" (a hook, or a CRD that upgrades
	// replace), "once" or "never".
	Writes string `json:"writes"`
	// Differs leads to the first field in which a rival differs, which is part of the fingerprint.
	// Field spells the first that the owners dispute, or else that one.
	Differs model.Path `json:"differs,omitempty"`
	Field   string     `json:"field,omitempty"`
	// Harmless is true where the copies differ, but neither undoes anything that the other needs.
	Harmless bool `json:"harmless,omitempty"`
}

func sharedObjects(head *facts.Revision) []SharedObject {
	var firsts []*model.Object
	repeats := map[*model.Object][]*model.Object{}
	for _, object := range head.Cluster.Objects {
		if !cluster.Applied(object) || !head.IsRepeat(object) || object.Name == "" || model.IsUnknown(object.ID()) {
			continue
		}
		first := head.Get(cluster.IDOf(object.Ref))
		if repeats[first] == nil {
			firsts = append(firsts, first)
		}
		repeats[first] = append(repeats[first], object)
	}
	var shared []SharedObject
	var files []string
	ownersOf := map[string]map[string]bool{}
	selected := sync.OnceValue(func() labelSet { return selectedLabels(head.Cluster) })
	for _, first := range firsts {
		copies := append([]*model.Object{first}, repeats[first]...)
		copies = oneCopyPerOwner(slices.DeleteFunc(copies, func(o *model.Object) bool { return o.Owner == nil }))
		if len(copies) < 2 {
			continue
		}
		one, file := sharedObject(head, copies, selected), copies[0].File
		if file != copies[1].File || copies[0].Template != "" {
			file = ""
		}
		if ownersOf[file] == nil {
			ownersOf[file] = map[string]bool{}
		}
		shared, files, ownersOf[file][one.Cause] = append(shared, one), append(files, file), true
	}
	for i, file := range files {
		if file != "" && len(ownersOf[file]) > 1 {
			shared[i].Cause = "several owners apply " + file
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
	return model.DistinctBy(objects, func(object *model.Object) string { return object.Owner.ID() })
}

func sharedObject(head *facts.Revision, objects []*model.Object, selected func() labelSet) SharedObject {
	describe := func(object *model.Object) ObjectCopy {
		return ObjectCopy{Object: head.Key(object), Owner: head.NameOf(object.Owner.Object), Writes: cluster.Writes(object)}
	}
	first := objects[0]
	shared := SharedObject{First: describe(first), FluxComponent: slices.ContainsFunc(objects, isFluxComponent)}
	owners := []string{first.Owner.String()}
	for _, object := range objects[1:] {
		rival := describe(object)
		owners = append(owners, object.Owner.String())
		if all, disputed := differingFields(first, object, selected); len(all) > 0 {
			rival.Differs, rival.Harmless = all[0], len(disputed) == 0
			rival.Field = append(disputed, all[0])[0].In(object.Manifest)
		}
		shared.Rivals = append(shared.Rivals, rival)
	}
	shared.Cause = model.Listed(owners) + " overlap"
	return shared
}

func isFluxComponent(object *model.Object) bool {
	labels := model.Map(object.Manifest, "metadata", "labels")
	return labels["app.kubernetes.io/part-of"] == "flux" || labels["app.kubernetes.io/name"] == "flux-operator" ||
		object.Is(model.OperatorGroup, "FluxInstance") ||
		cluster.IsCRD(object.Ref) && cluster.IsFluxGroup(cluster.DefinedKind(object.Manifest).Group)
}

// differingFields lists the fields in which two copies differ, and those of them that the owners would keep
// changing to some effect.
func differingFields(a, b *model.Object, selected func() labelSet) (all, disputed []model.Path) {
	note := func(path model.Path, harmless bool) {
		if all = append(all, path); !harmless {
			disputed = append(disputed, path)
		}
	}
	// Owners of one kind share a field manager, so each removes what only the other sets.
	sameManager := a.Owner.Kind == b.Owner.Kind
	merged := !sameManager && (cluster.Writes(a) == cluster.WritesMerged || cluster.Writes(b) == cluster.WritesMerged)
	for _, d := range differences(comparableContent(a), comparableContent(b), merged) {
		note(d.Path, !sameManager && isAddedKey(d))
	}
	if a.SchemaDigest != b.SchemaDigest {
		note(model.PathOf("spec", "versions"), false)
	}
	// Helm patches only the labels and annotations that its own manifests have.
	for _, d := range differences(comparableMetadata(a, b), comparableMetadata(b, a), !sameManager || a.Owner.Release != nil) {
		note(model.PathOf("metadata").With(d.Path...), isDescriptive(a, d, selected))
	}
	return all, disputed
}

// isAddedKey reports whether only one copy has a key, which another field manager then leaves alone. A list or a
// selector may be replaced whole.
func isAddedKey(d model.Difference) bool {
	return (d.Before == nil || d.After == nil) && !slices.ContainsFunc(d.Path, func(step any) bool {
		key, isKey := step.(string)
		return !isKey || isSelector(key)
	})
}

func isSelector(key string) bool { return strings.Contains(strings.ToLower(key), "selector") }

// isDescriptive reports whether a difference in the metadata changes nothing that runs: a label that names the
// app and by which nothing selects, or the mark that keeps Flux from pruning.
func isDescriptive(object *model.Object, d model.Difference, selected func() labelSet) bool {
	key := model.Text(d.Path.Last())
	if key == model.KustomizeGroup+"/prune" {
		return true
	}
	isSelected := func(value any) bool { return selected()[label{object.Is("", "Namespace"), key, model.Text(value)}] }
	return d.Path[0] == "labels" && (key == "app" || strings.HasPrefix(key, "app.kubernetes.io/")) &&
		!slices.ContainsFunc([]any{"", d.Before, d.After}, isSelected)
}

// label has no value where an expression selects by its key.
type label struct {
	ofNamespace bool
	key, value  string
}

type labelSet map[label]bool

// selectedLabels has those by which something selects objects. Selectors of pods do not count, since a
// workload's own labels do not reach its pods.
func selectedLabels(c *model.Cluster) labelSet {
	selected := labelSet{}
	for _, object := range c.Objects {
		if slices.Contains([]string{"", "apps", "batch", "policy", model.HelmGroup}, object.Group()) ||
			cluster.IsCRD(object.Ref) {
			continue
		}
		model.WalkLeaves(object.Manifest, func(path model.Path, leaf any) {
			selects := func(step any) bool { return step != "podSelector" && isSelector(model.Text(step)) }
			at := slices.IndexFunc(path, selects)
			if at < 0 {
				return
			}
			ofNamespace := strings.Contains(strings.ToLower(path[:at+1].String()), "namespace")
			if key := model.Text(path.Last()); key == "key" {
				selected[label{ofNamespace, model.Text(leaf), ""}] = true
			} else {
				selected[label{ofNamespace, key, model.Text(leaf)}] = true
			}
		})
	}
	return selected
}

func comparableContent(object *model.Object) map[string]any {
	content := model.Without(object.Manifest, "apiVersion", "metadata", "status", "sops")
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

// differences with overlapOnly compares just the fields that both sides set.
func differences(a, b any, overlapOnly bool) []model.Difference {
	return model.Comparison{Leaves: true, IgnoreEmpty: true, IgnoreUnknown: true, OverlapOnly: overlapOnly}.Differences(a, b)
}
