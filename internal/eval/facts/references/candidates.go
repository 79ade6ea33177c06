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
}

// nameKey is what a name has in common with those that are like it in one way.
type nameKey struct{ way, text string }

// byName is the way of a name itself.
const byName = "name"

func typoKeys(name string) (keys []nameKey) {
	for _, text := range model.TypoKeys(name) {
		keys = append(keys, nameKey{byTypo, text})
	}
	return keys
}

func (r *resolver) likeNamesOf(to cluster.ID) *likeNames {
	to.Name = ""
	names, _ := r.likeNames.Get(to, func() (*likeNames, error) {
		names := &likeNames{r.Neighbours(to.GroupKind(), to.Namespace), map[nameKey][]int{}}
		for i, provider := range names.providers {
			name := provider.ID.Name
			for _, key := range append(typoKeys(name),
				nameKey{byName, name}, nameKey{byHash, cluster.WithoutHash(name)}, nameKey{byFamily, stem(name)}) {
				names.byKey[key] = append(names.byKey[key], i)
			}
		}
		return names, nil
	})
	return names
}

// candidates lists one provider for each name in the target's place that has one of the keys, but for the
// object that refers.
func (r *resolver) candidates(reference cluster.Reference, keys ...nameKey) []cluster.Provider {
	names := r.likeNamesOf(reference.To)
	var places []int
	for _, key := range keys {
		places = append(places, names.byKey[key]...)
	}
	slices.Sort(places)
	var found []cluster.Provider
	for _, at := range slices.Compact(places) {
		if p := names.providers[at]; p.Object != reference.From && !p.OnlyFills {
			found = append(found, p)
		}
	}
	return found
}

// typos lists the candidates whose name differs from the target's by a typo.
func (r *resolver) typos(reference cluster.Reference) []cluster.Provider {
	return slices.DeleteFunc(r.candidates(reference, typoKeys(reference.To.Name)...), func(p cluster.Provider) bool {
		return !model.IsTypo(reference.To.Name, p.ID.Name)
	})
}
