package model

import "fmt"

// SchemaLoader returns the `schema` of each of a CRD's versions, by the digest of them all.
type SchemaLoader func(digest string) ([]any, error)

// Whole returns the manifest with a CRD's schemas, which Manifest lacks. Each call reads and decodes
// them, so a caller that needs them often keeps what it makes of them under SchemaDigest.
func (o *Object) Whole() (map[string]any, error) {
	if o.SchemaDigest == "" || o.Schemas == nil {
		return o.Manifest, nil
	}
	schemas, err := o.Schemas(o.SchemaDigest)
	if err != nil {
		return nil, fmt.Errorf("load the schemas of %s: %w", o.Ref, err)
	}
	return WithSchemas(o.Manifest, schemas), nil
}

// WithSchemas returns a CRD with a schema for each of its versions that has one.
func WithSchemas(crd map[string]any, schemas []any) map[string]any {
	for i := range min(len(schemas), len(List(crd, "spec", "versions"))) {
		if schemas[i] != nil {
			crd = Set(crd, Path{"spec", "versions", i, "schema"}, schemas[i])
		}
	}
	return crd
}
