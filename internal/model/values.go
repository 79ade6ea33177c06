package model

import (
	"maps"
	"slices"
	"strings"
)

// Field returns what lies under the keys, or nil.
func Field(value any, keys ...string) any {
	for _, key := range keys {
		fields, _ := value.(map[string]any)
		value = fields[key]
	}
	return value
}

// Text returns the string under the keys, or "".
func Text(value any, keys ...string) string {
	text, _ := Field(value, keys...).(string)
	return text
}

// Map returns the mapping under the keys, or nil.
func Map(value any, keys ...string) map[string]any {
	fields, _ := Field(value, keys...).(map[string]any)
	return fields
}

// List returns the list under the keys, or nil.
func List(value any, keys ...string) []any {
	items, _ := Field(value, keys...).([]any)
	return items
}

// Clone copies every map and list of a value.
func Clone[T any](value T) T {
	cloned, _ := clone(value).(T)
	return cloned
}

func clone(value any) any {
	switch v := value.(type) {
	case map[string]any:
		fields := make(map[string]any, len(v))
		for key, item := range v {
			fields[key] = clone(item)
		}
		return fields
	case []any:
		items := make([]any, len(v))
		for i, item := range v {
			items[i] = clone(item)
		}
		return items
	}
	return value
}

// Set returns root with value at path. It copies what lies along the path and shares the rest, so
// root is unchanged. Missing parents are made; an index past the end appends.
func Set(root map[string]any, path Path, value any) map[string]any {
	changed, _ := set(root, path, value).(map[string]any)
	return changed
}

func set(parent any, path Path, value any) any {
	if len(path) == 0 {
		return value
	}
	if index, isIndex := path[0].(int); isIndex {
		items, _ := parent.([]any)
		items = slices.Clone(items)
		if index >= len(items) {
			return append(items, set(nil, path[1:], value))
		}
		items[index] = set(items[index], path[1:], value)
		return items
	}
	key, _ := path[0].(string)
	old, _ := parent.(map[string]any)
	fields := make(map[string]any, len(old)+1)
	maps.Copy(fields, old)
	fields[key] = set(old[key], path[1:], value)
	return fields
}

// WalkLeaves visits each value that is neither a map nor a list, in the order of the keys.
func WalkLeaves(value any, visit func(Path, any)) { walkLeaves(value, nil, visit) }

func walkLeaves(value any, path Path, visit func(Path, any)) {
	switch v := value.(type) {
	case map[string]any:
		for _, key := range SortedKeys(v) {
			walkLeaves(v[key], path.With(key), visit)
		}
	case []any:
		for i, item := range v {
			walkLeaves(item, path.With(i), visit)
		}
	default:
		visit(path, value)
	}
}

// Mentions reports whether a key or a text in a value contains any of the parts.
func Mentions(value any, parts ...string) bool {
	switch v := value.(type) {
	case string:
		return slices.ContainsFunc(parts, func(part string) bool { return strings.Contains(v, part) })
	case []any:
		return slices.ContainsFunc(v, func(item any) bool { return Mentions(item, parts...) })
	case map[string]any:
		for key, item := range v {
			if Mentions(key, parts...) || Mentions(item, parts...) {
				return true
			}
		}
	}
	return false
}

// PrintedMapping starts what a template prints for a mapping.
const PrintedMapping = "map["

// IsCollection reports whether a value is a mapping or a list.
func IsCollection(value any) bool { return Map(value) != nil || List(value) != nil }

// Without copies a mapping, apart from some keys. The copy is never nil.
func Without(fields map[string]any, keys ...string) map[string]any {
	kept := make(map[string]any, len(fields))
	maps.Copy(kept, fields)
	for _, key := range keys {
		delete(kept, key)
	}
	return kept
}

// Sorted returns a new list with each text once, in order.
func Sorted(texts []string) []string { return slices.Compact(slices.Sorted(slices.Values(texts))) }

// SortedKeys has a map's keys in order.
func SortedKeys[V any](fields map[string]V) []string {
	keys := make([]string, 0, len(fields))
	for key := range fields {
		keys = append(keys, key)
	}
	slices.Sort(keys)
	return keys
}

// KeysOfBoth has the keys that either map has, in order.
func KeysOfBoth[V any](a, b map[string]V) []string {
	keys := slices.AppendSeq(slices.Collect(maps.Keys(a)), maps.Keys(b))
	slices.Sort(keys)
	return slices.Compact(keys)
}

// Distinct keeps the first of equal items, in place.
func Distinct[T comparable](items []T) []T { return DistinctBy(items, func(item T) T { return item }) }

// DistinctBy keeps the first of the items that have one key, in place.
func DistinctBy[T any, K comparable](items []T, keyOf func(T) K) []T {
	seen := map[K]bool{}
	return slices.DeleteFunc(items, func(item T) bool {
		key := keyOf(item)
		repeated := seen[key]
		seen[key] = true
		return repeated
	})
}

// UnknownMarker is part of each placeholder for a value that Git does not hold.
const UnknownMarker = "gitlint-unknown"

// Pending says what else, besides a placeholder, something may still replace in a text. The zero value
// is placeholders alone.
type Pending struct {
	// Variables is ${NAME}, where a Kustomization that gitlint does not see may substitute.
	Variables bool
	// Templates is {{ and $(, which the controller of a custom resource may fill.
	Templates bool
	// Names is any $ or %. No object's name has one, so a shell or a controller replaces it.
	Names bool
}

// Start returns where the first part of a text that Git does not settle begins, or -1.
func (p Pending) Start(text string) int {
	start := -1
	find := func(counts bool, mark string) {
		if !counts {
			return
		}
		if at := strings.Index(text, mark); at >= 0 {
			start, text = at, text[:at]
		}
	}
	find(true, UnknownMarker)
	find(true, "GITLINT-UNKNOWN") // A chart's template may put it in upper case.
	find(p.Variables, "${")
	find(p.Templates, "{{")
	find(p.Templates, "$(")
	find(p.Names, "$")
	find(p.Names, "%")
	return start
}

// In reports whether a value is, or holds, a text that Git does not settle.
func (p Pending) In(value any) bool {
	switch v := value.(type) {
	case string:
		return p.Start(v) >= 0
	case []any:
		return slices.ContainsFunc(v, p.In)
	case map[string]any:
		for _, item := range v {
			if p.In(item) {
				return true
			}
		}
	}
	return false
}

// IsUnknown reports whether a value is, or holds, a placeholder.
func IsUnknown(value any) bool { return Pending{}.In(value) }
