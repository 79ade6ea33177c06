package render

import (
	"encoding/base64"
	"slices"

	"github.com/gitlint/gitlint/internal/cluster"
	"github.com/gitlint/gitlint/internal/model"
)

// fillEncrypted gives an object's encrypted values those of an external of the same name. What Git
// holds in the clear stays.
func fillEncrypted(object *model.Object, externals []*model.Object) {
	at := slices.IndexFunc(externals, func(external *model.Object) bool {
		return external.Is(object.Group(), object.Kind) && external.Namespace == object.Namespace && (external.Name == object.Name || external.Name == object.StableName)
	})
	if at < 0 {
		return
	}
	standIn := externals[at].Manifest
	if object.Is("", "Secret") {
		// Either may have a key under data or under stringData.
		given := cluster.Data(standIn)
		for key, entry := range cluster.Data(object.Manifest) {
			if value, found := given[key]; found && model.IsUnknown(entry.Text) {
				if entry.Path[0] == "data" {
					value.Text = base64.StdEncoding.EncodeToString([]byte(value.Text))
				}
				object.Manifest = model.Set(object.Manifest, entry.Path, value.Text)
			}
		}
		return
	}
	model.WalkLeaves(object.Manifest, func(path model.Path, leaf any) {
		if value, found := path.Get(standIn); found && model.IsUnknown(leaf) {
			object.Manifest = model.Set(object.Manifest, path, value)
		}
	})
}
