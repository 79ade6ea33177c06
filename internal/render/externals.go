package render

import (
	"encoding/base64"
	"fmt"
	"slices"

	"github.com/gitlint/gitlint/internal/cluster"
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

// fillEncrypted gives an object's encrypted values those of an external of the same name. What Git
// holds in the clear stays.
func fillEncrypted(object *model.Object, externals []*model.Object) {
	at := slices.IndexFunc(externals, func(external *model.Object) bool {
		return external.Is(object.Group(), object.Kind) && external.Namespace == object.Namespace &&
			(external.Name == object.Name || external.Name == object.StableName)
	})
	if at < 0 {
		return
	}
	standIn := externals[at].Manifest
	own, stored := cluster.Data(object.Manifest), cluster.Data(standIn)
	object.Manifest = model.Map(manifest.MapLeaves(object.Manifest, func(path model.Path, leaf any) any {
		if !object.Is("", "Secret") {
			if value, found := path.Get(standIn); found && model.IsUnknown(leaf) {
				return value
			}
			return leaf
		}
		// Either may have a key under data or under stringData.
		key := model.Text(path[len(path)-1])
		given, found := stored[key]
		switch {
		case !found || !slices.Equal(path, own[key].Path) || !model.IsUnknown(own[key].Text):
			return leaf
		case path[0] == "data":
			return base64.StdEncoding.EncodeToString([]byte(given.Text))
		}
		return given.Text
	}))
}
