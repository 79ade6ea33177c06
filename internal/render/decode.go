package render

import (
	"encoding/json"
	"fmt"
	"maps"

	kjson "k8s.io/apimachinery/pkg/util/json"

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
	fields := maps.Clone(model.Map(written))
	delete(fields, "values")
	spec, err := decode[T](fields)
	if err == nil {
		return spec, nil
	}
	var failure *manifest.Failure
	model.WalkLeaves(fields, func(path model.Path, value any) {
		if _, err := decode[T](model.Set(nil, path, value)); err == nil {
			return
		}
		if model.IsUnknown(value) {
			fields = model.Set(fields, path, nil)
		} else if failure == nil {
			failure = wrongType(at.With(path...), value)
		}
	})
	if failure == nil {
		spec, err = decode[T](fields)
		if err == nil {
			return spec, nil
		}
		failure = &manifest.Failure{
			Path: at, Message: "the API server refuses its spec: " + manifest.Shorten(err.Error()),
		}
	}
	return spec, failure.At(object)
}

func decode[T any](fields map[string]any) (T, error) {
	var decoded T
	data, err := json.Marshal(fields)
	if err == nil {
		err = kjson.Unmarshal(data, &decoded)
	}
	return decoded, err
}

func wrongType(path model.Path, value any) *manifest.Failure {
	failure := &manifest.Failure{Path: path, Message: fmt.Sprintf("the API server refuses the value or the shape of %s", path)}
	if _, isText := value.(string); !isText {
		failure.Message = fmt.Sprintf("the API server refuses the type of %s", path)
		failure.Help = "if it is meant as text, put it in quotes; a variable's quotes must be part of its value"
	}
	return failure
}
