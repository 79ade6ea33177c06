package query

import (
	"maps"
	"slices"
	"strings"

	"github.com/gitlint/gitlint/internal/cluster/secret"
	"github.com/gitlint/gitlint/internal/model"
)

// Part is a part of a render. An empty list takes all.
type Part struct {
	model.Filter
	// Owners are names, as [KIND/][NAMESPACE/]NAME.
	Owners []string
}

// Narrow drops the other objects from a rendering's clusters. Their owners keep them, so masks stay whole. It gives
// the owners whose gaps could hide some of the part, or nil for all. A name that nothing has is an UnknownError.
func (p Part) Narrow(sealed []secret.Sealed) (restsOn []model.Ref, err error) {
	clusters := make([]*model.Cluster, len(sealed))
	for i, s := range sealed {
		clusters[i] = s.Unmasked()
	}
	if err := p.checkFilter(clusters); err != nil {
		return nil, err
	}
	owners := map[*model.Object]bool{}
	for _, name := range p.Owners {
		found, err := Owners.named(clusters, name)
		if err != nil {
			return nil, err
		}
		maps.Copy(owners, found)
	}
	for _, c := range clusters {
		in := asked{masks: secret.Of(c)}
		for _, owner := range c.Owners {
			if owners[owner.Object] {
				restsOn = append(append(restsOn, in.ref(owner.Object)), in.lineage(owner.Object)...)
			}
		}
		c.Objects = slices.DeleteFunc(c.Objects, func(object *model.Object) bool {
			return !p.Takes(object) || len(owners) > 0 && (object.Owner == nil || !owners[object.Owner.Object])
		})
	}
	return restsOn, nil
}

func (p Part) checkFilter(clusters []*model.Cluster) error {
	for _, kind := range p.Kinds {
		kinds := Kinds.names(clusters)
		if !slices.ContainsFunc(kinds, func(known string) bool { return strings.EqualFold(known, kind) }) {
			return &UnknownError{"object of kind", kind, nearest(kind, kinds)}
		}
	}
	for _, namespace := range p.Namespaces {
		if namespaces := Namespaces.names(clusters); !slices.Contains(namespaces, namespace) {
			return &UnknownError{"object in namespace", namespace, nearest(namespace, namespaces)}
		}
	}
	return nil
}
