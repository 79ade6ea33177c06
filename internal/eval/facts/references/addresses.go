package references

import (
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/gitlint/gitlint/internal/cluster"
	"github.com/gitlint/gitlint/internal/model"
)

var address = regexp.MustCompile(`([a-z0-9][a-z0-9-]*)\.([a-z0-9][a-z0-9-]*)\.svc\b`)

// addresses finds NAME.NAMESPACE.svc in any text, where the change removes that Service. Without a base
// an address says nothing, since half of them name what operators make.
func (r *resolver) addresses() []Broken {
	if r.base == nil {
		return nil
	}
	var broken []Broken
	for _, object := range r.Cluster.Objects {
		if !r.speaks(object) {
			continue
		}
		visitTexts(object.Manifest, nil, func(path model.Path, text string) {
			for _, match := range address.FindAllStringSubmatch(text, -1) {
				reference := cluster.Reference{From: object, Path: path, To: cluster.ID{Kind: "Service", Namespace: match[2], Name: match[1]}, Role: roleAddress}
				// A field of the tables is reported for itself.
				if r.base.Lookup(reference.To).Presence != cluster.Present || r.names(object, reference.To) {
					continue
				}
				for _, b := range r.check(reference) {
					b.Text, b.Near, b.Unknown = match[0], nil, !b.Removed
					broken = append(broken, b)
				}
			}
		})
	}
	return broken
}

// speaks is false where an object's text is secret, is only a description, or reaches other objects that are read.
func (r *resolver) speaks(object *model.Object) bool {
	switch object.Kind {
	case "Secret", "CustomResourceDefinition", "Certificate":
		return false
	case "HelmRelease", "Kustomization", "ResourceSet":
		if owner := r.ownerOf(object); owner == nil || owner.Rendered {
			return false
		}
	}
	return r.active(object)
}

func (r *resolver) names(object *model.Object, target cluster.ID) bool {
	return r.asked[target] && slices.Contains(r.targetsOf(object), target)
}

// visitTexts visits the texts that may hold an address. Unlike model.WalkLeaves it makes no path for the others.
func visitTexts(value any, path model.Path, visit func(model.Path, string)) {
	switch v := value.(type) {
	case string:
		if strings.Contains(v, ".svc") {
			visit(slices.Clone(path), v)
		}
	case []any:
		for i, item := range v {
			visitTexts(item, append(path, i), visit)
		}
	case map[string]any:
		for _, key := range slices.Sorted(maps.Keys(v)) {
			visitTexts(v[key], append(path, key), visit)
		}
	}
}
