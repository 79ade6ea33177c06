package render

import (
	"fmt"

	"github.com/gitlint/gitlint/internal/model"
	"github.com/gitlint/gitlint/internal/render/manifest"
	"github.com/gitlint/gitlint/internal/syntax/yamlpos"
)

// Externals reads the objects of a file that stands in for what exists outside Git.
func Externals(name string, data []byte) ([]*model.Object, error) {
	for _, check := range []func([]byte) *yamlpos.Problem{yamlpos.CheckLimits, yamlpos.Check} {
		if problem := check(data); problem != nil {
			return nil, fmt.Errorf("%s:%d: %s", name, problem.Line, problem.Message)
		}
	}
	file, err := yamlpos.Parse(data)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	var objects []*model.Object
	for _, document := range file.Documents() {
		value := document.Value()
		if value == nil {
			continue
		}
		items := manifest.Flatten(model.Map(value))
		if model.Map(value) == nil {
			items = []map[string]any{nil}
		}
		for _, fields := range items {
			ref := model.RefOf(fields)
			if ref.APIVersion == "" || ref.Kind == "" || ref.Name == "" {
				return nil, fmt.Errorf("%s:%d: an object needs apiVersion, kind and metadata.name", name, document.Span().Line)
			}
			object := &model.Object{Ref: ref, StableName: ref.Name}
			object.Manifest, object.Encrypted = manifest.Decrypt(fields)
			objects = append(objects, object)
		}
	}
	return objects, nil
}
