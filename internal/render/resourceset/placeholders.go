package resourceset

import (
	"maps"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"text/template"

	"github.com/gitlint/gitlint/internal/model"
)

// CauseInputs marks a failure that a placeholder for an input may have caused.
const CauseInputs = "inputs"

// inputUse matches inputs.a.b and index inputs "a", with the word before and the function after it.
var inputUse = regexp.MustCompile(`(range (?:[^<>]*:= )?|(?:has|join) "[^"]*" )?\(?(?:index |get )?inputs\)?(?:((?:\.\w+)+)| "([^"]+)")( *\| *join)?`)

// standInsFor gives a set with each input that a ResourceSet's templates read: an empty list where
// they take it for a list, and else a placeholder.
func standInsFor(spec map[string]any) map[string]any {
	standIns := map[string]any{}
	model.WalkLeaves(spec, func(path model.Path, leaf any) {
		for _, use := range inputUse.FindAllStringSubmatch(model.Text(path[len(path)-1])+"\n"+model.Text(leaf), -1) {
			keys := []string{use[3]}
			if use[2] != "" {
				keys = strings.Split(use[2][1:], ".")
			}
			at := model.PathOf(keys...)
			if known, _ := at.Get(standIns); use[1]+use[4] != "" {
				standIns = model.Set(standIns, at, []any{})
			} else if known == nil {
				name := slugify(strings.ReplaceAll(keys[len(keys)-1], "_", "-"))
				standIns = model.Set(standIns, at, model.UnknownMarker+"-"+name)
			}
		}
	})
	return standIns
}

// filled adds the stand-ins for what a set lacks.
func filled(set, standIns map[string]any) map[string]any {
	whole := maps.Clone(standIns)
	for key, value := range set {
		whole[key] = value
		if inner, more := model.Map(value), model.Map(standIns[key]); inner != nil && more != nil {
			whole[key] = filled(inner, more)
		}
	}
	return whole
}

// keepingPlaceholders makes each function that computes a text or a number from a placeholder give a
// placeholder, so that a cut, a hash or a sum of one is not taken for a known value.
func keepingPlaceholders(funcs template.FuncMap) template.FuncMap {
	for name, function := range funcs {
		plain := reflect.ValueOf(function)
		kind := plain.Type()
		results := slices.Collect(kind.Outs())
		if !slices.Contains([]reflect.Kind{reflect.String, reflect.Int, reflect.Int64, reflect.Float64}, results[0].Kind()) {
			continue
		}
		call := plain.Call
		if kind.IsVariadic() {
			call = plain.CallSlice
		}
		results[0] = reflect.TypeFor[any]()
		funcs[name] = reflect.MakeFunc(reflect.FuncOf(slices.Collect(kind.Ins()), results, kind.IsVariadic()), func(args []reflect.Value) []reflect.Value {
			out := call(args)
			isUnknown := func(v reflect.Value) bool { return model.IsUnknown(v.Interface()) }
			if !isUnknown(out[0]) && slices.ContainsFunc(args, isUnknown) {
				out[0] = reflect.ValueOf(model.UnknownMarker)
			}
			return out
		}).Interface()
	}
	return funcs
}
