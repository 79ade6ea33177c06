package templates

import (
	"fmt"
	"slices"
	"strings"

	"github.com/gitlint/gitlint/internal/model"
)

// maxChoices bounds what one expression is taken to hold.
const maxChoices = 96

// flow is what an expression of a template may hold: a part of the values, a constant, a dict or
// list of other flows, or any of several. Nil is anything else.
type flow struct {
	// key is not nil for a part of the values.
	key model.Path
	// constant is a string or an int.
	constant any
	// opaque marks text from a file of the chart, which may be a template.
	opaque bool
	// name is the last field on the way to a value that was lost track of.
	name string
	// computed marks a function's result, which depends on its choices and is none of them.
	computed bool
	fields   map[string]*flow
	choices  []*flow
}

func anyOf(choices ...*flow) *flow {
	if choices = slices.DeleteFunc(slices.Clone(choices), func(f *flow) bool { return f == nil }); len(choices) == 0 {
		return nil
	}
	return &flow{choices: choices}
}

func computedFrom(arguments ...*flow) *flow {
	return &flow{computed: true, choices: slices.Clone(arguments)}
}

// each lists the flow and its choices; with deep, also what their dicts hold. `set` can make circles.
func (f *flow) each(deep bool) []*flow {
	var all []*flow
	seen := map[*flow]bool{}
	var visit func(f *flow)
	visit = func(f *flow) {
		if f == nil || seen[f] || len(all) >= maxChoices {
			return
		}
		seen[f] = true
		isNewKey := f.key != nil && !slices.ContainsFunc(all, func(other *flow) bool { return other.key != nil && slices.Equal(other.key, f.key) })
		if f.opaque || f.constant != nil || f.fields != nil || isNewKey {
			all = append(all, f)
		}
		for _, choice := range f.choices {
			visit(choice)
		}
		if deep && f.fields != nil && f.fields["Values"] == nil {
			for _, name := range model.SortedKeys(f.fields) {
				visit(f.fields[name])
			}
		}
	}
	visit(f)
	return all
}

// keys lists the values keys that may reach the expression's result.
func (f *flow) keys() []model.Path {
	var keys []model.Path
	for _, part := range f.each(true) {
		if len(part.key) > 0 {
			keys = append(keys, part.key)
		}
	}
	return keys
}

func (f *flow) constants() []any {
	var constants []any
	for _, part := range f.each(false) {
		if part.constant != nil {
			constants = append(constants, part.constant)
		}
	}
	return constants
}

func (f *flow) put(name string, value *flow) {
	if f == nil {
		return
	}
	if f.fields == nil {
		f.fields = map[string]*flow{}
	}
	f.fields[name] = anyOf(f.fields[name], value)
}

// signature is equal for two flows that a helper would treat alike.
func (f *flow) signature(depth int) string {
	var text strings.Builder
	for _, part := range f.each(false) {
		fmt.Fprint(&text, part.key, part.constant, "{")
		for _, name := range model.SortedKeys(part.fields) {
			if text.WriteString(name + ":"); depth > 0 {
				text.WriteString(part.fields[name].signature(depth - 1))
			}
		}
		text.WriteString("}")
	}
	return text.String()
}
