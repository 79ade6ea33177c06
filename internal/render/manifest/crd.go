package manifest

import (
	"maps"

	"github.com/gitlint/gitlint/internal/model"
)

// IsCRD reports whether a manifest is a CustomResourceDefinition.
func IsCRD(fields map[string]any) bool {
	return model.Text(fields, "kind") == "CustomResourceDefinition" && model.RefOf(fields).Group() == "apiextensions.k8s.io"
}

// WithoutSchemas returns a CRD without its validation schemas, and their digest. They are most of
// a cluster's bytes, and no built-in rule reads them. Other manifests come back unchanged.
func WithoutSchemas(fields map[string]any) (map[string]any, string) {
	if !IsCRD(fields) {
		return fields, ""
	}
	var schemas, versions []any
	for _, item := range model.List(fields, "spec", "versions") {
		version := maps.Clone(model.Map(item))
		schemas = append(schemas, version["schema"])
		delete(version, "schema")
		versions = append(versions, version)
	}
	if versions == nil {
		return fields, ""
	}
	return model.Set(fields, model.PathOf("spec", "versions"), versions), Digest(schemas)
}

// ServedAPIs lists a CRD's "group/version" and "group/version/Kind" entries.
func ServedAPIs(crd map[string]any) []string {
	group, kind := model.Text(crd, "spec", "group"), model.Text(crd, "spec", "names", "kind")
	names := []string{model.Text(crd, "spec", "version")}
	for _, version := range model.List(crd, "spec", "versions") {
		if model.Field(version, "served") == true {
			names = append(names, model.Text(version, "name"))
		}
	}
	var apis []string
	for _, name := range names {
		if name != "" {
			apis = append(apis, group+"/"+name, group+"/"+name+"/"+kind)
		}
	}
	return apis
}
