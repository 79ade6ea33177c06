package owners

import (
	"maps"
	"reflect"
	"slices"
	"strings"

	"github.com/gitlint/gitlint/internal/cluster"
	"github.com/gitlint/gitlint/internal/model"
)

// differingField finds a field that two owners would keep changing, or returns nil.
func differingField(a, b *model.Object) model.Path {
	// Owners of one kind share a field manager, so each removes what only the other sets.
	sameManager := a.Owner.Kind == b.Owner.Kind
	merged := !sameManager && (cluster.Writes(a) == cluster.WritesMerged || cluster.Writes(b) == cluster.WritesMerged)
	if contentA, contentB := comparableContent(a), comparableContent(b); !reflect.DeepEqual(contentA, contentB) {
		if path := firstDifferent(contentA, contentB, nil, merged); path != nil {
			return path
		}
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

// firstDifferent takes an empty field for an absent one, and a placeholder for equal to anything.
// With overlapOnly it compares just the fields that both sides set.
func firstDifferent(a, b any, path model.Path, overlapOnly bool) model.Path {
	if overlapOnly && (a == nil || b == nil) || isPlaceholderText(a) || isPlaceholderText(b) {
		return nil
	}
	mapA, isMapA := a.(map[string]any)
	mapB, isMapB := b.(map[string]any)
	listA, isListA := a.([]any)
	listB, isListB := b.([]any)
	switch {
	case (isMapA || a == nil) && (isMapB || b == nil):
		keys := slices.AppendSeq(slices.Collect(maps.Keys(mapA)), maps.Keys(mapB))
		slices.Sort(keys)
		for _, key := range slices.Compact(keys) {
			if found := firstDifferent(mapA[key], mapB[key], path.With(key), overlapOnly); found != nil {
				return found
			}
		}
		return nil
	case (isListA || a == nil) && (isListB || b == nil):
		return firstDifferentItem(listA, listB, path, overlapOnly)
	case isMapA || isMapB || isListA || isListB || a != b:
		return path
	}
	return nil
}

func firstDifferentItem(a, b []any, path model.Path, overlapOnly bool) model.Path {
	if !overlapOnly && len(a) != len(b) {
		return path
	}
	for i := range min(len(a), len(b)) {
		if overlapOnly && model.Text(a[i], "name") != model.Text(b[i], "name") {
			continue
		}
		if found := firstDifferent(a[i], b[i], path.With(i), overlapOnly); found != nil {
			return found
		}
	}
	return nil
}

func isPlaceholderText(value any) bool {
	text, _ := value.(string)
	return model.IsUnknown(text)
}
