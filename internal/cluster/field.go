package cluster

import (
	"fmt"
	"iter"
	"regexp"
	"slices"
	"strings"

	"github.com/gitlint/gitlint/internal/cache/once"
	"github.com/gitlint/gitlint/internal/model"
)

// field is a value of a manifest, and the path to it.
type field struct {
	path  model.Path
	value any
}

// step is a key, a key in brackets, "[]" or "**".
var step = regexp.MustCompile(`\[[^\]]*\]|[^.\[\]]+`)

// steps is a parsed expression such as spec.rules[].backend or metadata.annotations[example.com/key].
type steps []string

var parsedSteps once.Map[string, steps]

// parseSteps takes the brackets off, so that "[]" becomes "".
func parseSteps(expression string) steps {
	parsed, _ := parsedSteps.Get(expression, func() (parsed steps, _ error) {
		for _, written := range step.FindAllString(expression, -1) {
			parsed = append(parsed, strings.Trim(written, "[]"))
		}
		return parsed, nil
	})
	return parsed
}

const anyDepth = "**"

// from finds the fields that the steps lead to. "[]" is each item of a list, "**" is any depth, and Any
// in a key stands for any text.
func (s steps) from(start field) []field {
	var fields []field
	for _, found := range s.in(start.value) {
		fields = append(fields, field{start.path.With(found.Path...), found.Value})
	}
	return fields
}

func (s steps) in(value any) []model.Found {
	switch {
	case value == nil:
		return nil
	case len(s) == 0:
		return []model.Found{{Value: value}}
	}
	key, rest := s[0], s[1:]
	switch isMap := model.Map(value) != nil; {
	case key == anyDepth:
		return append(rest.in(value), model.InChildren(value, func(_ string, child any) []model.Found { return s.in(child) })...)
	case key == "" && !isMap, isMap && strings.Contains(key, Any):
		return model.InChildren(value, func(name string, child any) []model.Found {
			if !matches(key, name) {
				return nil
			}
			return rest.in(child)
		})
	}
	if found := rest.in(model.Field(value, key)); found != nil {
		return model.Under(model.Path{key}, found)
	}
	return nil
}

// mayLeadAnywhere spares the search at any depth for a key that is not among the keys.
func (s steps) mayLeadAnywhere(keys func() []string) bool {
	at := slices.Index(s, anyDepth) + 1
	if at == 0 || at == len(s) || s[at] == "" || s[at] == anyDepth {
		return true
	}
	if !strings.Contains(s[at], Any) {
		return slices.Contains(keys(), s[at])
	}
	return slices.ContainsFunc(keys(), func(key string) bool { return matches(s[at], key) })
}

// appendKeys adds the keys of a value at any depth.
func appendKeys(keys []string, value any) []string {
	for key, inner := range model.Map(value) {
		keys = appendKeys(append(keys, key), inner)
	}
	for _, item := range model.List(value) {
		keys = appendKeys(keys, item)
	}
	return keys
}

// Select yields the fields below value that an expression such as spec.rules[].backend leads to. An
// empty expression gives value itself.
func Select(value any, expression string) iter.Seq2[model.Path, any] {
	return func(yield func(model.Path, any) bool) {
		for _, found := range parseSteps(expression).from(field{value: value}) {
			if !yield(found.path, found.value) {
				return
			}
		}
	}
}

// FirstPath is where the first field of an expression lies, or would.
func FirstPath(expression string) model.Path {
	var path model.Path
	for _, step := range parseSteps(expression) {
		if step == "" {
			path = append(path, 0)
		} else {
			path = append(path, step)
		}
	}
	return path
}

// rowReader reads the expressions of a table's row: in an object, or with a leading dot in one item of it.
type rowReader struct {
	tables *tables
	object *model.Object
	item   field
}

func (t *tables) readerOf(object *model.Object) rowReader {
	return rowReader{t, object, field{value: object.Stored()}}
}

func (r rowReader) at(item field) rowReader { return rowReader{r.tables, r.object, item} }

func (r rowReader) fields(expression string) []field {
	switch {
	case expression == "name":
		return []field{{model.PathOf("metadata", "name"), r.object.Name}}
	case expression == "namespace":
		return []field{{model.PathOf("metadata", "namespace"), r.object.Namespace}}
	case strings.HasPrefix(expression, "."):
		return parseSteps(expression).from(r.item)
	}
	return parseSteps(expression).from(field{value: r.object.Stored()})
}

// texts reads the first of several alternatives, "a|b|=literal", that gives any text.
func (r rowReader) texts(alternatives string) []string {
	for expression := range strings.SplitSeq(alternatives, "|") {
		if literal, isLiteral := strings.CutPrefix(expression, "="); isLiteral {
			return []string{literal}
		}
		var texts []string
		for _, found := range r.fields(expression) {
			if text := scalar(found.value); text != "" {
				texts = append(texts, text)
			}
		}
		if texts != nil {
			return texts
		}
	}
	return nil
}

func scalar(value any) string {
	switch v := value.(type) {
	case nil, map[string]any, []any:
		return ""
	case string:
		return v
	}
	return fmt.Sprint(value)
}

// expand fills each {expression} of a template. One that finds nothing leaves no result, and one that
// finds several texts gives several.
func (r rowReader) expand(template string) []string {
	before, rest, found := strings.Cut(template, "{")
	if !found {
		return []string{template}
	}
	expression, after, _ := strings.Cut(rest, "}")
	var results []string
	for _, text := range r.texts(expression) {
		for _, tail := range r.expand(after) {
			results = append(results, before+text+tail)
		}
	}
	return results
}

func (r rowReader) first(template string) string {
	if texts := r.expand(template); len(texts) > 0 {
		return texts[0]
	}
	return ""
}

// allows checks a row's conditions. Each is "expression", which holds for a field that is set and is
// not false or empty, or "expression=text".
func (r rowReader) allows(row model.Conditions) bool {
	fails := func(condition string) bool { return !r.holds(condition) }
	return !slices.ContainsFunc(row.When, fails) && !slices.ContainsFunc(row.Unless, r.holds)
}

func (r rowReader) holds(condition string) bool {
	expression, wanted, compares := strings.Cut(condition, "=")
	return slices.ContainsFunc(r.fields(expression), func(found field) bool {
		if compares {
			return matches(wanted, scalar(found.value))
		}
		items, isList := found.value.([]any)
		return found.value != false && found.value != "" && (!isList || len(items) > 0)
	})
}
