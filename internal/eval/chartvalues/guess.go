package chartvalues

import (
	"maps"
	"slices"
	"strings"

	"github.com/gitlint/gitlint/internal/model"
)

// guessMeant finds the chart's key for one that is no plain misspelling. It only words the advice,
// and never makes a key suspect. Several candidates are no hint.
func guessMeant(declared, supplied map[string]any, path model.Path) model.Path {
	key, parent := lastKey(path), path[:len(path)-1]
	value, _ := path.Get(supplied)
	around, _ := parent.Get(declared)

	var swapped, moved, sameStem, sameShape []model.Path
	if len(parent) > 0 {
		above := parent[:len(parent)-1].With(key)
		standard, _ := above.Get(declared)
		if component := misspelt(lastKey(parent), slices.Collect(maps.Keys(model.Map(standard)))); component != "" {
			swapped = append(swapped, above.With(component))
		}
		if !isByComponent(model.Map(standard), model.Map(value)) {
			moved = append(moved, above)
		}
	}
	for sibling, standard := range model.Map(around) {
		moved = append(moved, parent.With(sibling, key))
		if _, taken := parent.With(sibling).Get(supplied); taken {
			continue
		}
		if sharesStem(key, sibling) {
			sameStem = append(sameStem, parent.With(sibling))
		}
		if fitsInto(model.Map(value), model.Map(standard)) {
			sameShape = append(sameShape, parent.With(sibling))
		}
	}
	for _, candidates := range [][]model.Path{swapped, moved, sameStem, sameShape} {
		candidates = slices.DeleteFunc(candidates, func(candidate model.Path) bool {
			_, found := candidate.Get(declared)
			return !found
		})
		if len(candidates) == 1 {
			return candidates[0]
		}
	}
	return nil
}

// isByComponent reports whether a declared mapping has the supplied keys only one level further down.
func isByComponent(declared, supplied map[string]any) bool {
	below := false
	for key := range supplied {
		if _, found := declared[key]; found {
			return false
		}
		for _, component := range declared {
			below = below || model.Field(component, key) != nil
		}
	}
	return below
}

// sharesStem pairs replicas with replicaCount, and annotations with podAnnotations.
func sharesStem(a, b string) bool {
	if len(a) > len(b) {
		a, b = b, a
	}
	stem := strings.TrimSuffix(strings.ToLower(a), "s")
	return len(stem) > 4 && strings.Contains(strings.ToLower(b), stem)
}

// fitsInto reports whether a mapping sets at least half of a declared one's keys, and no other. Too
// many have `enabled` for that alone to count.
func fitsInto(supplied, declared map[string]any) bool {
	keys := slices.DeleteFunc(slices.Collect(maps.Keys(supplied)), func(key string) bool { return key == "enabled" })
	return len(keys) > 0 && 2*len(supplied) >= len(declared) && !slices.ContainsFunc(keys, func(key string) bool {
		_, found := declared[key]
		return !found
	})
}
