// Package manifest turns YAML into the plain values that the rest of gitlint reads, as Flux would
// read them, and stores those values compactly.
package manifest

import (
	"maps"
	"slices"
	"strings"

	ssautils "github.com/fluxcd/pkg/ssa/utils"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/gitlint/gitlint/internal/cache"
	"github.com/gitlint/gitlint/internal/cache/memo"
	"github.com/gitlint/gitlint/internal/cluster"
	"github.com/gitlint/gitlint/internal/model"
)

// Body is a manifest or a set of values.
type Body = cache.Mapping

// MapLeaves copies a value, with what change makes of each leaf. It goes in the order of the keys.
func MapLeaves(value any, change func(path model.Path, leaf any) any) any {
	return mapLeaves(value, nil, change)
}

func mapLeaves(value any, path model.Path, change func(model.Path, any) any) any {
	switch v := value.(type) {
	case map[string]any:
		fields := make(map[string]any, len(v))
		for _, key := range model.SortedKeys(v) {
			fields[key] = mapLeaves(v[key], path.With(key), change)
		}
		return fields
	case []any:
		items := make([]any, len(v))
		for i, item := range v {
			items[i] = mapLeaves(item, path.With(i), change)
		}
		return items
	}
	return change(path, value)
}

// WithMetadata returns the manifest with more top-level labels and annotations, as Flux adds them.
func WithMetadata(fields map[string]any, labels, annotations map[string]string) map[string]any {
	object := &unstructured.Unstructured{Object: maps.Clone(fields)}
	if metadata := model.Map(fields, "metadata"); metadata != nil {
		object.Object["metadata"] = maps.Clone(metadata)
	}
	ssautils.SetCommonMetadata([]*unstructured.Unstructured{object}, labels, annotations)
	return object.Object
}

// LostMetadata lists the labels and annotations for which WithMetadata has dropped the others.
func LostMetadata(before, after map[string]any) (lost []model.Path) {
	for _, section := range []string{"labels", "annotations"} {
		for key, value := range model.Map(before, "metadata", section) {
			if _, isText := value.(string); !isText && value != nil && model.Field(after, "metadata", section, key) == nil {
				lost = append(lost, model.PathOf("metadata", section, key))
			}
		}
	}
	slices.SortFunc(lost, func(a, b model.Path) int { return strings.Compare(a.String(), b.String()) })
	return lost
}

// IsCRD reports whether a manifest is a CustomResourceDefinition.
func IsCRD(fields map[string]any) bool {
	return cluster.IsCRD(model.RefOf(fields))
}

// SplitSchemas returns a CRD without its validation schemas, and the schema of each version. Other
// manifests come back unchanged.
func SplitSchemas(fields map[string]any) (trimmed map[string]any, schemas []any) {
	if !IsCRD(fields) {
		return fields, nil
	}
	var versions []any
	for _, item := range model.List(fields, "spec", "versions") {
		version := maps.Clone(model.Map(item))
		schemas = append(schemas, version["schema"])
		delete(version, "schema")
		versions = append(versions, version)
	}
	if versions == nil {
		return fields, nil
	}
	return model.Set(fields, model.PathOf("spec", "versions"), versions), schemas
}

// WithoutSchemas is SplitSchemas with the schemas encoded under their digest. They are most of a
// cluster's bytes, and few are ever read.
func WithoutSchemas(fields map[string]any) (trimmed map[string]any, digest string, parts memo.Parts) {
	trimmed, schemas := SplitSchemas(fields)
	if schemas == nil {
		return fields, "", nil
	}
	data := cache.Encode(schemas)
	digest = cache.KeyOfData(data).String()
	return trimmed, digest, memo.Parts{digest: data}
}

// SchemasOf loads the schemas that a remembered computation has set aside.
func SchemasOf[T any](store *memo.Store, from memo.Computation[T]) model.SchemaLoader {
	return func(digest string) ([]any, error) {
		data, err := memo.Part(store, digest, from)
		if err != nil {
			return nil, err
		}
		schemas, err := cache.Decode(data)
		return model.List(schemas), err
	}
}

// ServedAPIs lists a CRD's "group/version" and "group/version/Kind" entries.
func ServedAPIs(crd map[string]any) []string {
	defined := cluster.DefinedKind(crd)
	names := []string{model.Text(crd, "spec", "version")}
	for _, version := range model.List(crd, "spec", "versions") {
		if model.Field(version, "served") == true {
			names = append(names, model.Text(version, "name"))
		}
	}
	var apis []string
	for _, name := range names {
		if name != "" {
			apis = append(apis, defined.Group+"/"+name, defined.Group+"/"+name+"/"+defined.Kind)
		}
	}
	return apis
}
