package references

import (
	"slices"

	"github.com/gitlint/gitlint/internal/cluster"
	"github.com/gitlint/gitlint/internal/model"
)

// likeNames indexes the names that a kind has in a namespace, so that a missing one is not held against them all.
type likeNames struct {
	providers []cluster.Provider
	byKey     map[nameKey][]int
	byTypoKey map[uint64][]int
}

// nameKey is a form of a name. How says which: the name itself, or what a sort of near miss leaves unchanged.
type nameKey struct{ how, text string }

const byName = "name"

func (r *resolver) likeNamesOf(to cluster.ID) *likeNames {
	to.Name = ""
	names, _ := r.likeNames.Get(to, func() (*likeNames, error) {
		names := &likeNames{r.Neighbours(to.GroupKind(), to.Namespace), map[nameKey][]int{}, map[uint64][]int{}}
		for i, provider := range names.providers {
			name := provider.ID.Name
			for _, key := range []nameKey{{byName, name}, {byHash, cluster.WithoutHash(name)}, {byFamily, stem(name)}} {
				names.byKey[key] = append(names.byKey[key], i)
			}
			for _, key := range model.TypoKeys(name) {
				names.byTypoKey[key] = append(names.byTypoKey[key], i)
			}
		}
		return names, nil
	})
	return names
}

// candidates lists one provider for each name in the target's place that has one of the keys.
func (r *resolver) candidates(reference cluster.Reference, keys ...nameKey) []cluster.Provider {
	names := r.likeNamesOf(reference.To)
	return providersUnder(names, names.byKey, keys, reference.From)
}

// typos is candidates for the names that differ from the target's by a typo.
func (r *resolver) typos(reference cluster.Reference) []cluster.Provider {
	names, written := r.likeNamesOf(reference.To), reference.To.Name
	found := providersUnder(names, names.byTypoKey, model.TypoKeys(written), reference.From)
	return slices.DeleteFunc(found, func(p cluster.Provider) bool { return !model.IsTypo(written, p.ID.Name) })
}

// providersUnder leaves out the object that refers.
func providersUnder[K comparable](names *likeNames, index map[K][]int, keys []K, from *model.Object) []cluster.Provider {
	var places []int
	for _, key := range keys {
		places = append(places, index[key]...)
	}
	slices.Sort(places)
	var found []cluster.Provider
	for _, at := range slices.Compact(places) {
		if p := names.providers[at]; p.Object != from && !p.OnlyFills {
			found = append(found, p)
		}
	}
	return found
}
