package kustomize

import (
	"fmt"
	"maps"
	"slices"

	"github.com/gitlint/gitlint/internal/cache"
	"github.com/gitlint/gitlint/internal/cache/memo"
	"github.com/gitlint/gitlint/internal/model"
	"github.com/gitlint/gitlint/internal/render/manifest"
)

// Substituted is what postBuild makes of a built object. A failure leaves what it could not substitute as it was.
type Substituted struct {
	Body                 manifest.Body
	Digest, SchemaDigest string
	Uses                 []model.VariableUse
	Failure              *manifest.Failure
	// Parts are a CRD's schemas until they are stored. Schemas loads them.
	Parts   memo.Parts
	Schemas model.SchemaLoader
}

// TakeParts implements memo.Divisible.
func (s *Substituted) TakeParts() (parts memo.Parts) {
	parts, s.Parts = s.Parts, nil
	return parts
}

// Unsubstituted is the object as it was built, with the loader of its build's schemas.
func (o Object) Unsubstituted(schemas model.SchemaLoader) Substituted {
	return Substituted{Body: o.Body, Digest: o.Digest, SchemaDigest: o.SchemaDigest, Schemas: schemas}
}

// Substitute replaces the variables of a built object, and remembers the result under those that it uses. A CRD's
// schemas are read now only if they hold an expression; a mere "$$" can wait until they are loaded.
func (b *Builder) Substitute(item Object, schemas model.SchemaLoader, variables Variables) (result Substituted, _ error) {
	result = item.Unsubstituted(schemas)
	if item.HasDollar || item.SchemasHaveExpression {
		work := memo.Computation[Substituted]{Answer: variables.answer, Compute: func(recorder *memo.Recorder) (*Substituted, error) {
			return item.substitute(schemas, Variables{variables.Values, variables.Open, recorder})
		}}
		key := cache.KeyOf("substitute", item.Digest, item.SchemaDigest, fmt.Sprint(item.SchemasHaveExpression, variables.Open))
		shared, err := memo.Do(b.Memo, key, work.Answer, work.Compute)
		if err != nil {
			return result, err
		}
		if result = *shared; result.SchemaDigest == item.SchemaDigest {
			result.Schemas = schemas
		} else {
			result.Schemas = manifest.SchemasOf(b.Memo, work)
		}
	}
	if item.SchemasHaveDollar && !item.SchemasHaveExpression && result.Failure == nil {
		result.SchemaDigest += "$"
		result.Schemas = func(string) ([]any, error) {
			written, err := schemas(item.SchemaDigest)
			if err != nil {
				return nil, err
			}
			whole, _, failure := Substitute(model.WithSchemas(item.Body, written), variables)
			if failure != nil {
				return nil, failure
			}
			_, replaced := manifest.SplitSchemas(whole)
			return replaced, nil
		}
	}
	return result, nil
}

func (o Object) substitute(schemas model.SchemaLoader, variables Variables) (*Substituted, error) {
	result := new(o.Unsubstituted(nil))
	fields, uses, failure := Substitute(o.Body, variables)
	if result.Failure = failure; failure != nil {
		return result, nil
	}
	if result.Body, result.Digest, result.Uses = fields, cache.Digest(fields), uses; !o.SchemasHaveExpression {
		return result, nil
	}
	written, err := schemas(o.SchemaDigest)
	if err != nil {
		return nil, err
	}
	if fields, uses, result.Failure = Substitute(model.WithSchemas(o.Body, written), variables); result.Failure != nil {
		return result, nil
	}
	// A description that explains ${var} loses nothing that a cluster needs.
	result.Uses = slices.DeleteFunc(uses, func(use model.VariableUse) bool {
		return slices.Contains(use.Path, "schema") && use.Path.Last() == "description"
	})
	_, result.SchemaDigest, result.Parts = manifest.WithoutSchemas(fields)
	return result, nil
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
