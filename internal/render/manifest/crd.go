package manifest

import (
	"maps"

	"github.com/gitlint/gitlint/internal/cache"
	"github.com/gitlint/gitlint/internal/cache/memo"
	"github.com/gitlint/gitlint/internal/cluster"
	"github.com/gitlint/gitlint/internal/model"
)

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
	digest = cache.KeyOf(string(data)).String()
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
