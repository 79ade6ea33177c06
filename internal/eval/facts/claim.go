package facts

import (
	"fmt"

	"github.com/gitlint/gitlint/internal/model"
)

// volumeClaim is a PersistentVolumeClaim, or a StatefulSet's template for one.
type volumeClaim struct {
	Holder
	source *model.Object
	class  string
	// size is nil where it is missing or is no quantity.
	size *Amount
}

func (c volumeClaim) sizePath() model.Path { return c.Path.With("resources", "requests", "storage") }

// readClaims returns the claims of each namespace.
func (f *Revision) readClaims() map[string][]volumeClaim {
	claims := map[string][]volumeClaim{}
	add := func(object *model.Object, path model.Path) {
		manifest, _ := path.Get(object.Manifest)
		claim := volumeClaim{
			Holder: Holder{Object: f.Key(object), Path: path.With("spec"), Called: fmt.Sprintf("claim %q", model.Text(manifest, "metadata", "name"))},
			source: object, class: model.Text(manifest, "spec", "storageClassName"),
		}
		if size, parsed := ParseAmount(model.Field(manifest, "spec", "resources", "requests", "storage")); parsed {
			claim.size = &size
		}
		claims[object.Namespace] = append(claims[object.Namespace], claim)
	}
	for _, object := range f.OfKind("", "PersistentVolumeClaim") {
		add(object, nil)
	}
	for _, object := range f.OfKind("apps", "StatefulSet") {
		for i := range model.List(object.Manifest, "spec", "volumeClaimTemplates") {
			add(object, model.Path{"spec", "volumeClaimTemplates", i})
		}
	}
	return claims
}
