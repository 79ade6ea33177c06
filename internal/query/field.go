package query

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/gitlint/gitlint/internal/model"
)

// parseField reads a field as findings spell it: spec.containers[name=app].args[0] or metadata.labels["a.b/c"]. It
// needs the manifest, since a named list item may lie elsewhere in each cluster, and a key that exists needs no
// quotes. The field itself need not exist, unless it is a named item or looks like a misspelling.
func parseField(text string, manifest map[string]any) (model.Path, error) {
	var path model.Path
	for rest := text; rest != ""; {
		parent, _ := path.Get(manifest)
		step, after, others := readStep(strings.TrimPrefix(rest, "."), parent)
		if others != nil {
			unknown := &UnknownError{What: AField, Name: text}
			for _, other := range others {
				unknown.Nearest = append(unknown.Nearest, path.With(other).In(manifest)+after)
			}
			return nil, unknown
		}
		if step == nil {
			return nil, fmt.Errorf("cannot read the field %q; write it as in spec.containers[name=app].args[0]", text)
		}
		path, rest = append(path, step), after
	}
	return path, nil
}

// readStep reads one key or list item. others are the steps that were likely meant instead.
func readStep(text string, parent any) (step any, rest string, others model.Path) {
	inside, isBracket := strings.CutPrefix(text, "[")
	if !isBracket {
		return readKey(text, model.Map(parent))
	}
	if quoted, err := strconv.QuotedPrefix(inside); err == nil {
		key, err := strconv.Unquote(quoted)
		if rest, closed := strings.CutPrefix(inside[len(quoted):], "]"); closed && err == nil {
			return key, rest, nearKey(key, model.Map(parent))
		}
	}
	inside, rest, closed := strings.Cut(inside, "]")
	if index, err := strconv.Atoi(inside); closed && err == nil && index >= 0 {
		return index, rest, nil
	}
	name, isNamed := strings.CutPrefix(inside, "name=")
	if !closed || !isNamed {
		return nil, "", nil
	}
	var names []string
	for _, item := range model.List(parent) {
		names = append(names, model.Text(item, "name"))
	}
	if at := slices.Index(names, name); at >= 0 {
		return at, rest, nil
	}
	others = model.Path{}
	near := nearest(name, names)
	for i := range names {
		if slices.Contains(near, names[i]) || near == nil && i < 5 {
			others = append(others, i)
		}
	}
	return nil, rest, others
}

// readKey reads up to the next separator, or further where only that gives a key of the mapping.
func readKey(text string, fields map[string]any) (step any, rest string, others model.Path) {
	var first string
	for end := 1; end <= len(text) && text[0] != '.'; end++ {
		if end < len(text) && text[end] != '.' && text[end] != '[' {
			continue
		}
		if _, found := fields[text[:end]]; found {
			return text[:end], text[end:], nil
		}
		first = cmp.Or(first, text[:end])
	}
	if first == "" {
		return nil, "", nil
	}
	return first, text[len(first):], nearKey(first, fields)
}

func nearKey(key string, fields map[string]any) model.Path {
	if _, found := fields[key]; found {
		return nil
	}
	if near := model.Mistyped(key, slices.Collect(maps.Keys(fields))); near != "" {
		return model.Path{near}
	}
	return nil
}
