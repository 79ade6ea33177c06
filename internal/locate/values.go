package locate

import (
	"fmt"
	"regexp"
	"slices"

	"github.com/gitlint/gitlint/internal/model"
)

// ownerFor gives the owner that a HelmRelease is. It has no Release where the values could not be composed.
func (t *tracer) ownerFor(helmRelease *model.Object) *model.Owner {
	for _, owner := range t.cluster.Owners {
		if owner.Object == helmRelease {
			return owner
		}
	}
	return &model.Owner{Object: helmRelease}
}

// value finds a key of a HelmRelease's values in the layer that sets it. For a key that none sets,
// it finds the deepest parent that one has.
func (t *tracer) value(owner *model.Owner, key model.Path) location {
	best, deepest := model.ValuesLayer{Holder: owner.Object}, 0
	for _, layer := range slices.Backward(layersFor(owner.Release, key)) {
		depth, decides := reach(layer.Values, key)
		if decides {
			return t.inLayer(layer, owner.Object, key)
		}
		// A new key goes where everyone can read it.
		isOpen := layer.Holder == nil || !layer.Holder.Is("", "Secret") && layer.Holder.File != ""
		if depth > deepest && layer.TargetPath == "" && isOpen {
			best, deepest = layer, depth
		}
	}
	return t.inLayer(best, owner.Object, key)
}

// layersFor orders a release's layers that lie in a file or an object, the weakest for a key first. Flux writes a
// targetPath into the mappings of spec.values, so such an entry can win although those come last.
func layersFor(release *model.Release, key model.Path) []model.ValuesLayer {
	if release == nil {
		return nil
	}
	layers := slices.Clone(release.Layers)
	final, _ := key.Get(release.Values)
	for i, layer := range slices.Backward(layers) {
		value, sets := key.Get(layer.Values)
		if sets && !model.IsCollection(value) && fmt.Sprint(value) == fmt.Sprint(final) {
			if layer.TargetPath != "" {
				layers = append(slices.Delete(layers, i, i+1), layer)
			}
			break
		}
	}
	return slices.DeleteFunc(layers, func(l model.ValuesLayer) bool { return l.File == "" && l.Holder == nil })
}

// inLayer finds a key in spec.values, or in an entry of valuesFiles or valuesFrom.
func (t *tracer) inLayer(layer model.ValuesLayer, helmRelease *model.Object, key model.Path) location {
	switch {
	case layer.Holder == helmRelease:
		return t.field(helmRelease, valuesField(key))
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
		return defined, t.file(defined.file).exists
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
	if !s.isExact() || s.secret {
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
