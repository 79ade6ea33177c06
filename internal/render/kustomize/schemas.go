package kustomize

import (
	"maps"
	"slices"

	"github.com/gitlint/gitlint/internal/cache"
	"github.com/gitlint/gitlint/internal/model"
	"github.com/gitlint/gitlint/internal/render/manifest"
)

// SubstituteSchemas replaces the variables in the schemas of a CRD that was built as item, as Flux
// does. They are read now only if they hold an expression; a mere "$$" can wait until they are loaded.
func SubstituteSchemas(crd *model.Object, item Object, variables Variables) (*manifest.Failure, error) {
	if !item.SchemasHaveDollar {
		return nil, nil
	}
	load, fields := crd.Schemas, map[string]any(item.Body)
	if !item.SchemasHaveExpression {
		crd.SchemaDigest += "$"
		crd.Schemas = func(string) ([]any, error) {
			schemas, err := load(item.SchemaDigest)
			if err != nil {
				return nil, err
			}
			whole, _, failure := Substitute(model.WithSchemas(fields, schemas), variables)
			if failure != nil {
				return nil, failure
			}
			_, schemas = manifest.SplitSchemas(whole)
			return schemas, nil
		}
		return nil, nil
	}
	schemas, err := load(item.SchemaDigest)
	if err != nil {
		return nil, err
	}
	whole, uses, failure := Substitute(model.WithSchemas(fields, schemas), variables)
	if failure != nil {
		return failure, nil
	}
	// A description that explains ${var} loses nothing that a cluster needs.
	crd.Variables = slices.DeleteFunc(uses, func(use model.VariableUse) bool {
		return slices.Contains(use.Path, "schema") && use.Path[len(use.Path)-1] == "description"
	})
	_, schemas = manifest.SplitSchemas(whole)
	crd.SchemaDigest, crd.Schemas = cache.Digest(schemas), func(string) ([]any, error) { return schemas, nil }
	return nil, nil
}

// setSchemasAside moves a CRD's schemas into the result's parts.
func (r *Result) setSchemasAside(object *Object) {
	fields := map[string]any(object.Body)
	trimmed, digest, parts := manifest.WithoutSchemas(fields)
	if digest == "" {
		return
	}
	if r.Parts == nil {
		r.Parts = parts
	}
	maps.Copy(r.Parts, parts)
	versions := model.List(fields, "spec", "versions")
	object.Body, object.SchemaDigest = trimmed, digest
	object.SchemasHaveDollar, object.SchemasHaveExpression = model.Mentions(versions, "${", "$$"), model.Mentions(versions, "${")
}
