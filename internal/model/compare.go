package model

import (
	"maps"
	"reflect"
	"slices"
)

// Difference is one field in which two values differ. A side that lacks the field is nil.
type Difference struct {
	Path          Path
	Before, After any
	// Item is the outermost added list item that holds the field. Only AlignLists sets it.
	Item any
}

// Comparison says how to compare two values. The zero one is exact, and gives the topmost fields that
// differ; lists of unequal length differ as a whole.
type Comparison struct {
	// Leaves takes null for absent, and goes on into a mapping or list that only one side has.
	Leaves bool
	// AlignLists pairs list items by FindItem. Paths keep the first list's indexes, and number
	// added items from there on.
	AlignLists bool
	// IgnoreEmpty takes an empty mapping or list for an absent one.
	IgnoreEmpty bool
	// IgnoreUnknown takes a placeholder for equal to anything.
	IgnoreUnknown bool
	// OverlapOnly compares just the fields that both sides set, and the list items that have one name.
	OverlapOnly bool
}

// Equal is reflect.DeepEqual for manifests and their parts, several times faster.
func Equal(a, b any) bool {
	switch x := a.(type) {
	case nil, string, bool, int64:
		return a == b
	case []any:
		y, isList := b.([]any)
		return isList && (x == nil) == (y == nil) && slices.EqualFunc(x, y, Equal)
	case map[string]any:
		y, isMap := b.(map[string]any)
		// Revisions share most of their mappings.
		isShared := isMap && reflect.ValueOf(a).Pointer() == reflect.ValueOf(b).Pointer()
		return isShared || x != nil && y != nil && maps.EqualFunc(x, y, Equal)
	}
	return reflect.DeepEqual(a, b)
}

// Differences lists the topmost fields in which two values differ.
func Differences(a, b any) []Path { return Comparison{}.Paths(a, b) }

// Paths lists the fields in which two values differ, in the order of the keys.
func (c Comparison) Paths(before, after any) []Path {
	var paths []Path
	for _, difference := range c.Differences(before, after) {
		paths = append(paths, difference.Path)
	}
	return paths
}

// Differences is Paths with the values.
func (c Comparison) Differences(before, after any) []Difference {
	return c.compare(Difference{Before: before, After: after}, nil)
}

func (d Difference) below(step, before, after any) Difference {
	return Difference{Path: d.Path.With(step), Before: before, After: after, Item: d.Item}
}

func (c Comparison) compare(d Difference, found []Difference) []Difference {
	if Equal(d.Before, d.After) || c.OverlapOnly && (d.Before == nil || d.After == nil) {
		return found
	}
	if before, after, areMaps := bothAre[map[string]any](d, c.Leaves); areMaps {
		if len(before)+len(after) > 0 || c.IgnoreEmpty {
			return c.compareFields(d, before, after, found)
		}
	}
	if before, after, areLists := bothAre[[]any](d, c.Leaves); areLists {
		if len(before)+len(after) > 0 || c.IgnoreEmpty {
			return c.compareItems(d, before, after, found)
		}
	}
	if c.IgnoreUnknown && (IsUnknown(d.Before) || IsUnknown(d.After)) {
		return found
	}
	return append(found, d)
}

func bothAre[T any](d Difference, orAbsent bool) (before, after T, are bool) {
	before, isBefore := d.Before.(T)
	after, isAfter := d.After.(T)
	return before, after, (isBefore || orAbsent && d.Before == nil) && (isAfter || orAbsent && d.After == nil)
}

func (c Comparison) compareFields(d Difference, before, after map[string]any, found []Difference) []Difference {
	for _, key := range KeysOfBoth(before, after) {
		old, wasSet := before[key]
		now, isSet := after[key]
		if old == nil && now == nil && wasSet != isSet && !c.Leaves && !c.OverlapOnly {
			found = append(found, d.below(key, nil, nil))
		} else {
			found = c.compare(d.below(key, old, now), found)
		}
	}
	return found
}

func (c Comparison) compareItems(d Difference, before, after []any, found []Difference) []Difference {
	if c.AlignLists {
		return c.compareAligned(d, before, after, found)
	}
	if len(before) != len(after) && !c.OverlapOnly {
		return append(found, d)
	}
	for i := range min(len(before), len(after)) {
		if !c.OverlapOnly || Text(before[i], "name") == Text(after[i], "name") {
			found = c.compare(d.below(i, before[i], after[i]), found)
		}
	}
	return found
}

func (c Comparison) compareAligned(d Difference, before, after []any, found []Difference) []Difference {
	var added []any
	for i, old := range before {
		at := 0
		if len(before)-i != len(after) {
			at = FindItem(before[i:], 0, after)
		}
		if at < 0 {
			found = c.compare(d.below(i, old, nil), found)
			continue
		}
		found = c.compare(d.below(i, old, after[at]), found)
		added, after = append(added, after[:at]...), after[at+1:]
	}
	for i, item := range append(added, after...) {
		inner := d.below(len(before)+i, nil, item)
		if inner.Item == nil {
			inner.Item = item
		}
		found = c.compare(inner, found)
	}
	return found
}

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
