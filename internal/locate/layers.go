package locate

import (
	"slices"

	"github.com/gitlint/gitlint/internal/model"
)

// releaseOf is nil unless the object is a HelmRelease whose values could be composed.
func (t *tracer) releaseOf(object *model.Object) *model.Release {
	for _, owner := range t.cluster.Owners {
		if owner.Object == object {
			return owner.Release
		}
	}
	return nil
}

// value finds a key of a HelmRelease's values in the layer that sets it. For a key that none sets,
// it finds the deepest parent that one has.
func (t *tracer) value(release *model.Release, helmRelease *model.Object, key model.Path) location {
	var layers []model.ValuesLayer
	if release != nil {
		layers = release.Layers
	}
	var best *model.ValuesLayer
	deepest := 0
	for i, layer := range slices.Backward(layers) {
		depth, decides := reach(layer.Values, key)
		if layer.File == "" && layer.Holder == nil {
			continue
		}
		if decides {
			best = &layers[i]
			break
		}
		// A new key goes where everyone can read it.
		if depth > deepest && layer.TargetPath == "" && (layer.Holder == nil || !layer.Holder.Is("", "Secret") && layer.Holder.File != "") {
			best, deepest = &layers[i], depth
		}
	}
	if best == nil || best.Holder == helmRelease {
		return t.field(helmRelease, valuesField(key))
	}
	return t.inLayer(*best, helmRelease, key)
}

// inLayer finds a key in an entry of valuesFiles or valuesFrom.
func (t *tracer) inLayer(layer model.ValuesLayer, helmRelease *model.Object, key model.Path) location {
	switch {
	case layer.Holder == nil:
		return t.inside(location{file: layer.File}, 0).below(key)
	case layer.Holder.File == "" && layer.Holder.Owner == nil:
		return t.field(helmRelease, model.PathOf("spec", "valuesFrom")).leadsOnly()
	case layer.TargetPath != "":
		s := t.data(layer.Holder, layer.Path)
		s.textual = true
		return s
	}
	return t.inside(t.definition(t.data(layer.Holder, layer.Path)), 0).below(key)
}

// reach counts the steps of a key that values hold. They decide the key if they hold all of it, or
// a list or a single value on the way, which hides the layers below.
func reach(values any, key model.Path) (depth int, decides bool) {
	for i := range key {
		next, present := key[i : i+1].Get(values)
		if !present {
			return i, decides
		}
		values = next
		decides = decides || model.Map(next) == nil
	}
	return len(key), true
}

func valuesField(key model.Path) model.Path { return model.PathOf("spec", "values").With(key...) }
