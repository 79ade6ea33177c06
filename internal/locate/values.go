package locate

import (
	"fmt"
	"regexp"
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
		layers = layersFor(release, key)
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

// layersFor orders a release's layers for one key, the weakest first. Flux writes a targetPath into the mappings of
// spec.values, so such an entry can win although those come last.
func layersFor(release *model.Release, key model.Path) []model.ValuesLayer {
	final, _ := key.Get(release.Values)
	for i, layer := range slices.Backward(release.Layers) {
		if value, sets := key.Get(layer.Values); sets && !model.IsCollection(value) && fmt.Sprint(value) == fmt.Sprint(final) {
			if layer.TargetPath == "" {
				break
			}
			return slices.Concat(release.Layers[:i], release.Layers[i+1:], []model.ValuesLayer{layer})
		}
	}
	return release.Layers
}

// inLayer finds a key in an entry of valuesFiles or valuesFrom.
func (t *tracer) inLayer(layer model.ValuesLayer, helmRelease *model.Object, key model.Path) location {
	switch {
	case layer.Holder == nil:
		return t.inside(location{file: layer.File}, 0).below(key)
	case layer.Holder.File == "" && layer.Holder.Owner == nil:
		return t.field(helmRelease, model.PathOf("spec", "valuesFrom")).asIndirect()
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

var (
	// wholeVariable matches a value that is one variable, with its default. Each "$" more puts off
	// its replacement by one Kustomization.
	wholeVariable = regexp.MustCompile(`^\$+\{([_a-zA-Z]\w*)(?:(:?[-=])[^{}]*)?\}$`)
	anyVariable   = regexp.MustCompile(`\$\{([_a-zA-Z]\w*)`)
)

// definition goes on from a value that is one variable to the line that defines it.
func (t *tracer) definition(s location) location {
	for range maxHops {
		match := wholeVariable.FindStringSubmatch(t.written(s))
		if match == nil || s.indirect {
			break
		}
		defined, found := t.variable(s, match[1])
		if !found {
			break
		}
		defined.indirect = defined.indirect || len(s.rest) > 0
		defined.secret = defined.secret || s.secret
		defined.carriers = slices.Concat(defined.carriers, s.carriers)
		s = defined
	}
	return s
}

// variable finds the definition that a variable at a location gets.
func (t *tracer) variable(s location, name string) (location, bool) {
	for _, object := range s.via {
		if object.Owner == nil || !slices.ContainsFunc(object.Variables, func(use model.VariableUse) bool { return use.Name == name }) {
			continue
		}
		variable := object.Owner.Variables[name]
		if variable.Holder == nil {
			continue
		}
		defined := t.data(variable.Holder, variable.Path)
		defined.textual = true
		return defined, t.files.get(defined.file).exists
	}
	return location{}, false
}

// data finds a key of a ConfigMap or Secret. What a Secret spells in base64 cannot be entered or edited.
func (t *tracer) data(holder *model.Object, field model.Path) location {
	s := t.field(holder, field)
	if holder.Is("", "Secret") && len(field) > 0 && field[0] == "data" && !s.textual {
		return s.asIndirect()
	}
	return s
}

// partialVariables lists the definitions of the variables that make up a part of a location's value.
func (t *tracer) partialVariables(s location) []model.Related {
	if s.indirect || len(s.rest) > 0 || s.secret {
		return nil
	}
	var related []model.Related
	for _, match := range anyVariable.FindAllStringSubmatch(t.written(s), 4) {
		if defined, found := t.variable(s, match[1]); found {
			related = append(related, model.Related{Label: "the variable " + match[1], Location: t.position(defined, "")})
		}
	}
	return slices.Compact(related)
}
