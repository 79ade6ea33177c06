package model

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// Path leads to a field. Each step is a string (a key) or an int (a list index).
type Path []any

// PathOf makes a path of keys.
func PathOf(keys ...string) Path {
	path := make(Path, len(keys))
	for i, key := range keys {
		path[i] = key
	}
	return path
}

// With returns a new path that goes on with steps.
func (p Path) With(steps ...any) Path { return slices.Concat(p, Path(steps)) }

// HasPrefix reports whether p is prefix or lies below it.
func (p Path) HasPrefix(prefix Path) bool {
	return len(p) >= len(prefix) && slices.Equal(p[:len(prefix)], prefix)
}

// IsIndex reports whether a step leads to a list item.
func IsIndex(step any) bool {
	_, is := step.(int)
	return is
}

// Last is the last step, or nil.
func (p Path) Last() any {
	if len(p) == 0 {
		return nil
	}
	return p[len(p)-1]
}

// LastKey is the last step that is no index, or "".
func (p Path) LastKey() string {
	for _, step := range slices.Backward(p) {
		if key, isKey := step.(string); isKey {
			return key
		}
	}
	return ""
}

var pointerEscapes = strings.NewReplacer("~", "~0", "/", "~1")

// Pointer spells the path as a JSON pointer.
func (p Path) Pointer() string {
	var pointer strings.Builder
	for _, step := range p {
		pointer.WriteString("/" + pointerEscapes.Replace(fmt.Sprint(step)))
	}
	return pointer.String()
}

// Get follows the path from value.
func (p Path) Get(value any) (any, bool) {
	for _, step := range p {
		var found bool
		if value, found = child(value, step); !found {
			return nil, false
		}
	}
	return value, true
}

// String spells the path as a.b[0]["c.d"].
func (p Path) String() string { return p.In(nil) }

// In spells the path as String does, but calls the list items of root by name where they have one,
// so that the result survives a reordering: containers[name=app].image.
func (p Path) In(root any) string {
	var text strings.Builder
	for _, step := range p {
		root, _ = child(root, step)
		key, isKey := step.(string)
		switch {
		case !isKey && Text(root, "name") != "":
			fmt.Fprintf(&text, "[name=%s]", Text(root, "name"))
		case !isKey:
			fmt.Fprintf(&text, "[%v]", step)
		case key == "" || strings.ContainsAny(key, ".[]\" \n"):
			text.WriteString("[" + strconv.Quote(key) + "]")
		case text.Len() > 0:
			text.WriteString("." + key)
		default:
			text.WriteString(key)
		}
	}
	return text.String()
}

func child(value, step any) (any, bool) {
	switch s := step.(type) {
	case string:
		fields, _ := value.(map[string]any)
		item, found := fields[s]
		return item, found
	case int:
		if items, _ := value.([]any); s >= 0 && s < len(items) {
			return items[s], true
		}
	}
	return nil, false
}
