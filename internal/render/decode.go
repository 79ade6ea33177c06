package render

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/gitlint/gitlint/internal/admit/decode"
	"github.com/gitlint/gitlint/internal/model"
	"github.com/gitlint/gitlint/internal/render/manifest"
)

// decodeSpec reads an object's spec into Flux's own type, without its values. A placeholder in a
// field that is no string is left out.
func decodeSpec[T any](object *model.Object) (T, error) {
	return decodeSpecAt[T](object, model.PathOf("spec"))
}

// decodeSpecAt is decodeSpec for a spec that may lie deeper, as the template for a source does.
func decodeSpecAt[T any](object *model.Object, at model.Path) (T, error) {
	written, _ := at.Get(object.Manifest)
	fields := model.Without(model.Map(written), "values")
	spec, unreadable := decode.As[T](fields)
	slices.SortFunc(unreadable, func(a, b model.Path) int { return strings.Compare(a.String(), b.String()) })
	for _, field := range unreadable {
		value, _ := field.Get(fields)
		var failure *manifest.Failure
		model.WalkLeaves(value, func(below model.Path, leaf any) {
			if failure == nil && !model.IsUnknown(leaf) {
				failure = wrongType(slices.Concat(at, field, below), leaf)
			}
		})
		if !model.IsUnknown(value) { // An empty mapping or list has no leaf.
			failure = cmp.Or(failure, wrongType(at.With(field...), value))
		}
		if failure != nil {
			return spec, failure.At(object)
		}
	}
	return spec, nil
}

func wrongType(path model.Path, value any) *manifest.Failure {
	failure := &manifest.Failure{Path: path, Message: fmt.Sprintf("the API server refuses the value or the shape of %s", path)}
	if _, isText := value.(string); !isText {
		failure.Message = fmt.Sprintf("the API server refuses the type of %s", path)
		failure.Help = "if it is meant as text, put it in quotes; a variable's quotes must be part of its value"
	}
	return failure
}
