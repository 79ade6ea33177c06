package chartvalues

import (
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/gitlint/gitlint/internal/cache"
	"github.com/gitlint/gitlint/internal/model"
)

// maxProbes bounds the renders that one question about one release may cost. What is still
// unproved after that goes unreported.
const maxProbes = 16

// UnusedKey is a supplied key that the chart does not know, and whose removal changes nothing.
type UnusedKey struct {
	Path model.Path
	// Meant is the chart's key that is spelt much like it, or has its name at another depth.
	Meant model.Path
	// Misspelt is true where Meant lies beside it, and is spelt much like it.
	Misspelt bool
}

// Unused lists the release's unused keys, each at its outermost unknown level.
func (in *Inspector) Unused(ctx context.Context) ([]UnusedKey, error) {
	if _, hasGlobal := in.supplied["global"]; len(in.supplied) == 0 || len(in.supplied) == 1 && hasGlobal {
		return nil, nil
	}
	suspects, err := study(ctx, in, "unknown keys", func() []UnusedKey {
		declared := in.declared()
		suspects := in.suspects(level{supplied: in.supplied, defaults: declared})
		for i, key := range suspects {
			if key.Meant == nil {
				suspects[i].Meant = guessMeant(declared, in.supplied, key.Path)
			}
		}
		return suspects
	})
	if err != nil {
		return nil, err
	}
	probes := maxProbes
	return in.prove(ctx, suspects, &probes)
}

// WithMistyped adds to unused the keys that were spelt a little differently before, if the chart reads
// only the former spelling. That holds even where a chart may read any key.
func (in *Inspector) WithMistyped(ctx context.Context, unused []UnusedKey, before map[string]any) ([]UnusedKey, error) {
	respelt := respeltKeys(before, in.supplied, nil)
	for _, key := range respelt[:min(len(respelt), maxProbes/2)] {
		value, _ := key.Path.Get(in.supplied)
		idle, err := in.unchangedBy(ctx, in.without([]UnusedKey{key}))
		wasRead := false
		if idle {
			wasRead, err = in.WouldDiffer(ctx, key.Meant, value)
		}
		if err != nil {
			return nil, err
		}
		if wasRead {
			isSame := func(other UnusedKey) bool { return slices.Equal(other.Path, key.Path) }
			unused = append(slices.DeleteFunc(unused, isSame), key)
		}
	}
	return unused, nil
}

// respeltKeys pairs each key that a mapping gains with a near miss that it loses, unless a plain value changes too.
func respeltKeys(before, after map[string]any, at model.Path) []UnusedKey {
	var respelt []UnusedKey
	lost := slices.DeleteFunc(slices.Collect(maps.Keys(before)), func(key string) bool { return after[key] != nil })
	for _, key := range model.SortedKeys(after) {
		if _, had := before[key]; had {
			respelt = append(respelt, respeltKeys(model.Map(before, key), model.Map(after, key), at.With(key))...)
			continue
		}
		former := model.NearMiss(key, lost, model.TwoSlips)
		if former != "" && after[key] != nil &&
			(model.Map(after, key) != nil || model.Equal(before[former], after[key])) {
			respelt = append(respelt, UnusedKey{Path: at.With(key), Meant: at.With(former), Misspelt: true})
		}
	}
	return respelt
}

// prove removes all suspects at once, and halves them only where that changes the output.
func (in *Inspector) prove(ctx context.Context, suspects []UnusedKey, probes *int) ([]UnusedKey, error) {
	if len(suspects) == 0 || *probes == 0 {
		return nil, nil
	}
	*probes--
	switch unchanged, err := in.unchangedBy(ctx, in.without(suspects)); {
	case unchanged:
		return suspects, nil
	case err != nil || len(suspects) == 1:
		return nil, err
	}
	first, err := in.prove(ctx, suspects[:len(suspects)/2], probes)
	if err != nil {
		return nil, err
	}
	second, err := in.prove(ctx, suspects[len(suspects)/2:], probes)
	return slices.Concat(first, second), err
}

// without is the release's values less some keys. Only a null takes away a key of a values file.
func (in *Inspector) without(keys []UnusedKey) map[string]any {
	values := in.owner.Release.Values
	for _, key := range keys {
		if _, inFile := key.Path.Get(in.fromFiles); inFile {
			values = model.Set(values, key.Path, nil)
			continue
		}
		parent := key.Path[:len(key.Path)-1]
		holder, _ := parent.Get(values)
		values = model.Set(values, parent, model.Without(model.Map(holder), key.Path.LastKey()))
	}
	return values
}

// level is one mapping of the supplied values, with what the chart declares for it.
type level struct {
	path               model.Path
	supplied, defaults map[string]any
	schema             schema
}

func (in *Inspector) suspects(at level) []UnusedKey {
	part, isChart := partAt(in.chart.Parts, at.path)
	if isChart && !part.Enabled {
		return nil
	}
	at.schema = at.schema.with(part.Schema)

	var suspects []UnusedKey
	for _, key := range model.SortedKeys(at.supplied) {
		value := at.supplied[key]
		// A null asks for the key to be absent, and gets that.
		if value == nil || isChart && (key == "global" || key == "tags") || model.IsUnknown(key) {
			continue
		}
		below := level{path: at.path.With(key), supplied: model.Map(value), defaults: model.Map(at.defaults, key)}
		var inSchema bool
		below.schema, inSchema = at.schema.property(key)
		_, inDefaults := at.defaults[key]
		_, isSubchart := partAt(in.chart.Parts, below.path)
		switch {
		case len(below.defaults) > 0 || isSubchart:
			suspects = append(suspects, in.suspects(below)...)
		case inDefaults || inSchema:
			// What lies below a key with an empty default is free-form.
		case at.schema.open:
			if len(at.path) > 0 {
				continue
			}
			// A chart's top level has fixed names, even if its schema lies in another document.
			suspect, unknown := in.unknownToTemplates(at, key)
			if unknown && suspect.Misspelt && model.IsTypo(key, suspect.Meant.LastKey()) {
				suspects = append(suspects, suspect)
			}
		default:
			if suspect, unknown := in.unknownToTemplates(at, key); unknown {
				suspects = append(suspects, suspect)
			} else if read, freeForm := in.usage().At(below.path); read != nil && len(read.Children) > 0 && !freeForm {
				suspects = append(suspects, in.suspects(below)...)
			}
		}
	}
	return suspects
}

// unknownToTemplates spares the keys that a branch not taken could read, which no render would show.
func (in *Inspector) unknownToTemplates(at level, key string) (UnusedKey, bool) {
	usage := in.usage()
	parent, freeForm := usage.At(at.path)
	if parent.Child(key) != nil || (freeForm || usage.Root.HandedOn) && usage.Names[key] {
		return UnusedKey{}, false
	}
	siblings := slices.AppendSeq(at.schema.names(), maps.Keys(at.defaults))
	if parent != nil {
		siblings = slices.AppendSeq(siblings, maps.Keys(parent.Children))
	}
	suspect := UnusedKey{Path: at.path.With(key)}
	isAnchor := len(at.path) == 0 && in.holdsAnchor(key)
	if nearest := model.Nearest(key, siblings); nearest != "" {
		suspect.Meant, suspect.Misspelt = at.path.With(nearest), !isAnchor
		return suspect, !isAnchor || !hasAnchorPrefix(key)
	}
	return suspect, !freeForm && !isAnchor
}

// holdsAnchor recognises a top-level key that exists for its YAML anchor. Anchors are expanded by
// now, so it goes by the usual prefixes, and by the same mapping or list standing elsewhere.
func (in *Inspector) holdsAnchor(key string) bool {
	if in.copies == nil {
		in.copies = map[string]int{}
		countCopies(in.supplied, in.copies)
	}
	return hasAnchorPrefix(key) || in.copies[cache.Digest(in.supplied[key])] > 1
}

// countCopies counts each mapping and list below a value by its digest, unless it is empty.
func countCopies(value any, copies map[string]int) {
	for _, item := range slices.AppendSeq(slices.Clone(model.List(value)), maps.Values(model.Map(value))) {
		if len(model.Map(item))+len(model.List(item)) > 0 {
			copies[cache.Digest(item)]++
			countCopies(item, copies)
		}
	}
}

func hasAnchorPrefix(key string) bool {
	return strings.HasPrefix(key, "x-") || strings.HasPrefix(key, ".") || strings.HasPrefix(key, "_")
}

// partAt finds the chart or subchart whose values lie exactly at keys.
func partAt(parts []model.ChartPart, keys model.Path) (model.ChartPart, bool) {
	for _, part := range parts {
		if slices.Equal(model.PathOf(part.ValuesKey...), keys) {
			return part, true
		}
	}
	return model.ChartPart{}, false
}

// guessMeant finds the chart's key for one that is no plain misspelling. It only words the advice,
// and never makes a key suspect. Several candidates are no hint.
func guessMeant(declared, supplied map[string]any, path model.Path) model.Path {
	key, parent := path.LastKey(), path[:len(path)-1]
	value, _ := path.Get(supplied)
	around, _ := parent.Get(declared)

	var swapped, moved, sameStem, sameShape []model.Path
	if len(parent) > 0 {
		above := parent[:len(parent)-1].With(key)
		standard, _ := above.Get(declared)
		if component := model.Nearest(parent.LastKey(), model.SortedKeys(model.Map(standard))); component != "" {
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
