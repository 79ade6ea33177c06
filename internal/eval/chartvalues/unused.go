package chartvalues

import (
	"context"
	"maps"
	"reflect"
	"slices"
	"strings"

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
	values := map[string]any{}
	maps.Copy(values, model.Clone(in.owner.Release.Values))
	for _, key := range keys {
		if _, inFile := key.Path.Get(in.fromFiles); inFile {
			values = model.Set(values, key.Path, nil)
			continue
		}
		parent, _ := key.Path[:len(key.Path)-1].Get(values)
		delete(model.Map(parent), lastKey(key.Path))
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
	part, isChart := partAt(in.chart, at.path)
	if isChart && !part.Enabled {
		return nil
	}
	at.schema = at.schema.with(part.Schema)

	var suspects []UnusedKey
	for _, key := range slices.Sorted(maps.Keys(at.supplied)) {
		value := at.supplied[key]
		// A null asks for the key to be absent, and gets that.
		if value == nil || isChart && (key == "global" || key == "tags") || model.IsUnknown(key) {
			continue
		}
		below := level{path: at.path.With(key), supplied: model.Map(value), defaults: model.Map(at.defaults, key)}
		var inSchema bool
		below.schema, inSchema = at.schema.property(key)
		_, inDefaults := at.defaults[key]
		_, isSubchart := partAt(in.chart, below.path)
		switch {
		case len(below.defaults) > 0 || isSubchart:
			suspects = append(suspects, in.suspects(below)...)
		case inDefaults || inSchema || at.schema.open:
			// What lies below a key with an empty default is free-form.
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
	isAnchor := len(at.path) == 0 && holdsAnchor(at.supplied, key)
	if nearest := misspelt(key, siblings); nearest != "" {
		suspect.Meant, suspect.Misspelt = at.path.With(nearest), !isAnchor
		return suspect, !isAnchor || !hasAnchorPrefix(key)
	}
	return suspect, !freeForm && !isAnchor
}

// misspelt is model.Nearest without the matches that a short word has with any other.
func misspelt(key string, candidates []string) string {
	nearest := model.Nearest(key, candidates)
	if len(key) <= 4 && !strings.HasPrefix(strings.ToLower(nearest), strings.ToLower(key)) {
		return ""
	}
	return nearest
}

// holdsAnchor recognises a top-level key that exists for its YAML anchor. Anchors are expanded by
// now, so it goes by the usual prefixes, and by the same mapping or list standing elsewhere.
func holdsAnchor(values map[string]any, key string) bool {
	if hasAnchorPrefix(key) {
		return true
	}
	if len(model.Map(values, key))+len(model.List(values, key)) == 0 {
		return false
	}
	for other, value := range values {
		if other != key && holds(value, values[key]) {
			return true
		}
	}
	return false
}

func hasAnchorPrefix(key string) bool {
	return strings.HasPrefix(key, "x-") || strings.HasPrefix(key, ".") || strings.HasPrefix(key, "_")
}

func holds(value, wanted any) bool {
	if reflect.DeepEqual(value, wanted) {
		return true
	}
	inside := slices.AppendSeq(slices.Clone(model.List(value)), maps.Values(model.Map(value)))
	return slices.ContainsFunc(inside, func(item any) bool { return holds(item, wanted) })
}

func lastKey(path model.Path) string {
	key, _ := path[len(path)-1].(string)
	return key
}

// partAt finds the chart or subchart whose values lie exactly at keys.
func partAt(chart *model.ChartContent, keys model.Path) (model.ChartPart, bool) {
	for _, part := range chart.Parts {
		if slices.Equal(model.PathOf(part.ValuesKey...), keys) {
			return part, true
		}
	}
	return model.ChartPart{}, false
}
