package model

import (
	"slices"
	"strings"
)

// Found is a value, and the path to it from where a search began.
type Found struct {
	Path  Path
	Value any
}

// InChildren joins what search finds in each field or item of a value, in the order of the keys. An item has the
// key "". Paths grow on the way back up, so a branch in which nothing is found costs no memory.
func InChildren(value any, search func(key string, child any) []Found) (all []Found) {
	switch v := value.(type) {
	case []any:
		for i, item := range v {
			if found := search("", item); found != nil {
				all = append(all, Under(Path{i}, found)...)
			}
		}
	case map[string]any:
		for key, field := range v {
			if found := search(key, field); found != nil {
				all = append(all, Under(Path{key}, found)...)
			}
		}
		slices.SortStableFunc(all, func(a, b Found) int { return strings.Compare(Text(a.Path[0]), Text(b.Path[0])) })
	}
	return all
}

// Under makes the paths lead from further up, in place.
func Under(path Path, found []Found) []Found {
	for i := range found {
		found[i].Path = path.With(found[i].Path...)
	}
	return found
}

// Texts finds the texts in a value that pass a test, in the order of the keys.
func Texts(value any, passes func(string) bool) []Found {
	if text, isText := value.(string); isText && passes(text) {
		return []Found{{Value: value}}
	}
	return InChildren(value, func(_ string, child any) []Found { return Texts(child, passes) })
}

// TextsWith finds the texts in a value that contain part.
func TextsWith(value any, part string) []Found {
	return Texts(value, func(text string) bool { return strings.Contains(text, part) })
}
