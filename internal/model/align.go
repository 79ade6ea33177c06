package model

import (
	"reflect"
	"slices"
)

// sameItem reports whether two list items can be states of one: a later state only gains fields, or
// keeps its name.
func sameItem(a, b any, byName bool) bool {
	if byName {
		return Text(a, "name") != "" && Text(a, "name") == Text(b, "name")
	}
	if len(Map(a)) > len(Map(b)) {
		a, b = b, a
	}
	for key, value := range Map(a) {
		if !reflect.DeepEqual(value, Field(b, key)) {
			return false
		}
	}
	return len(Map(a)) > 0 || reflect.DeepEqual(a, b)
}

// FindItem finds items[index] in another state of the same list, or returns -1.
func FindItem(items []any, index int, others []any) int {
	if index < 0 || index >= len(items) {
		return -1
	}
	for _, byName := range []bool{false, true} {
		same := func(other any) bool { return sameItem(other, items[index], byName) }
		if index < len(others) && same(others[index]) {
			return index
		}
		if at := slices.IndexFunc(others, same); at >= 0 {
			return at
		}
	}
	if len(others) != len(items) {
		return -1
	}
	return index // Something has changed it in place, such as a variable.
}

// Align spells a path of one manifest for another state of the same object. It reports whether
// that state has each list item that the path passes through in the first.
func (p Path) Align(from, to any) (Path, bool) {
	aligned := slices.Clone(p)
	for i, step := range p {
		if index, isIndex := step.(int); isIndex && index < len(List(from)) {
			at := FindItem(List(from), index, List(to))
			if at < 0 {
				return p, false
			}
			aligned[i] = at
		}
		from, _ = child(from, step)
		to, _ = child(to, aligned[i])
	}
	return aligned, true
}
