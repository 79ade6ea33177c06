package model

import (
	"reflect"
	"slices"
)

// itemKeys tell a list's items apart, the most telling first.
var itemKeys = []string{"mountPath", "devicePath", "containerPort", "port", "ip", "topologyKey", "name"}

func itemIdentity(item any) any {
	for _, key := range itemKeys {
		if value := Field(item, key); value != nil {
			return value
		}
	}
	return item
}

// SameItem reports whether two list items are states of one container, port, volume or the like.
func SameItem(a, b any) bool { return reflect.DeepEqual(itemIdentity(a), itemIdentity(b)) }

// FindItem finds items[index] in another state of the same list, or returns -1.
func FindItem(items []any, index int, others []any) int {
	if index < 0 || index >= len(items) {
		return -1
	}
	same := func(other any) bool { return SameItem(other, items[index]) }
	if index < len(others) && same(others[index]) {
		return index
	}
	if at := slices.IndexFunc(others, same); at >= 0 || len(others) != len(items) {
		return at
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
