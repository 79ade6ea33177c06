package cluster

import (
	"fmt"
	"iter"
	"maps"
	"regexp"
	"slices"
	"strings"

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

func parseSteps(expression string) steps { return step.FindAllString(expression, -1) }

// from finds the fields that the steps lead to. "[]" is each item of a list, "**" is any depth, and Any
// in a key stands for any text.
func (s steps) from(start field) []field {
	if start.value == nil {
		return nil
	}
	if len(s) == 0 {
		return []field{start}
	}
	var found []field
	key, rest := strings.Trim(s[0], "[]"), s[1:]
	if key == "**" {
		found, rest = rest.from(start), s
	}
	switch value := start.value.(type) {
	case []any:
		for i := 0; i < len(value) && (key == "" || key == "**"); i++ {
			found = append(found, rest.from(field{start.path.With(i), value[i]})...)
		}
	case map[string]any:
		if !strings.Contains(key, Any) {
			if value[key] == nil {
				return nil
			}
			return rest.from(field{start.path.With(key), value[key]})
		}
		for _, name := range slices.Sorted(maps.Keys(value)) {
			if matches(key, name) {
				found = append(found, rest.from(field{start.path.With(name), value[name]})...)
			}
		}
	}
	return found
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
		if step == "[]" {
			path = append(path, 0)
		} else {
			path = append(path, strings.Trim(step, "[]"))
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
	return rowReader{t, object, field{value: object.Manifest}}
}

func (r rowReader) at(item field) rowReader { return rowReader{r.tables, r.object, item} }

func (r rowReader) fields(expression string) []field {
	switch {
	case expression == "name":
		return []field{{model.PathOf("metadata", "name"), r.object.Name}}
	case expression == "namespace":
		return []field{{model.PathOf("metadata", "namespace"), r.object.Namespace}}
	case strings.HasPrefix(expression, "."):
		return r.tables.steps(expression).from(r.item)
	}
	return r.tables.steps(expression).from(field{value: r.object.Manifest})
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
	switch value.(type) {
	case nil, map[string]any, []any:
		return ""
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
