package templates

import (
	"path"
	"slices"
	"strings"

	"github.com/gitlint/gitlint/internal/model"
)

// Usage is what a chart's templates could do with values, in every branch, taken or not.
type Usage struct {
	Root *Key
	// Names holds each field name and string that an action spells. It stands in for paths where
	// the reader loses track of a value.
	Names map[string]bool
	// TestedNames and HandedOnNames hold the last name of each such path.
	TestedNames, HandedOnNames map[string]bool
	// unread are the strings of actions that hold a template themselves.
	unread []string
}

// Key is a values key that some template reads.
type Key struct {
	Children map[string]*Key
	// HandedOn is true where the value is printed, ranged over or passed on whole, so that any key
	// below it may matter.
	HandedOn bool
	// Tested is true where the value is a condition.
	Tested bool
}

// Child is nil where no template reads the key.
func (k *Key) Child(name string) *Key {
	if k == nil {
		return nil
	}
	return k.Children[name]
}

// At is nil where no template reads the path. handedOn says that the path leads through a value
// that is passed on whole; the top level does not count, since many charts copy it before use.
func (u *Usage) At(keys model.Path) (found *Key, handedOn bool) {
	found = u.Root
	for _, step := range keys {
		key, _ := step.(string)
		found = found.Child(key)
		if found != nil && found.HandedOn || u.Root.HandedOn && u.HandedOnNames[key] {
			handedOn = true
		}
	}
	return found, handedOn
}

// UsageOf reads every template and definition of a chart by itself, since a helper may be called by
// a name that only a render knows.
func UsageOf(parts []model.ChartPart) *Usage {
	u := &Usage{Root: &Key{}, Names: map[string]bool{}, TestedNames: map[string]bool{}, HandedOnNames: map[string]bool{}}
	everyPart := valuesKeys(parts)
	for i, part := range parts {
		roots := everyPart[i : i+1]
		if u.reach(everyPart[i]); isLibrary(part) {
			roots = everyPart
		}
		for _, text := range part.Templates {
			u.read(string(text), roots)
		}
		for _, condition := range part.Conditions {
			key := model.PathOf(strings.Split(strings.TrimSpace(condition), ".")...)
			u.reach(key).Tested, u.reach(everyPart[i].With(key...)).Tested = true, true
		}
	}
	return u
}

// ReadValues adds the templates that values hold, which charts pass through tpl.
func (u *Usage) ReadValues(parts []model.ChartPart, layers ...map[string]any) {
	everyPart := valuesKeys(parts)
	for _, values := range layers {
		for _, found := range model.TextsWith(values, "{{") {
			u.read(model.Text(found.Value), everyPart)
		}
	}
}

func valuesKeys(parts []model.ChartPart) (keys []model.Path) {
	for _, part := range parts {
		keys = append(keys, model.PathOf(part.ValuesKey...))
	}
	return keys
}

// isLibrary reports whether a chart has only helpers and notes. Helpers read the values of whoever calls them.
func isLibrary(part model.ChartPart) bool {
	for name := range part.Templates {
		if base := path.Base(name); !strings.HasPrefix(base, "_") && base != "NOTES.txt" {
			return false
		}
	}
	return true
}

func (u *Usage) read(text string, roots []model.Path) {
	if !strings.Contains(text, "{{") {
		return
	}
	for _, tree := range parseTrees("", text) {
		r := newReader(NewLibrary(nil), map[string]any{}, roots...)
		r.usage = u
		r.run(tree, nil)
	}
	unread := u.unread
	u.unread = nil
	for _, inner := range unread {
		if len(inner) < len(text) { // With printf, a template can spell itself.
			u.read(inner, roots)
		}
	}
}

// The methods below are the reader's notes. A nil Usage takes none.

func (u *Usage) reach(path model.Path) *Key {
	if u == nil {
		return nil
	}
	key := u.Root
	for _, step := range path {
		name, _ := step.(string)
		if key.Children == nil {
			key.Children = map[string]*Key{}
		}
		if key.Children[name] == nil {
			key.Children[name] = &Key{}
		}
		key = key.Children[name]
	}
	return key
}

// spell notes a string, which may be a key, a dotted path or a template for tpl.
func (u *Usage) spell(text string) {
	if u == nil {
		return
	}
	u.Names[text] = true
	for name := range strings.SplitSeq(text, ".") {
		u.Names[name] = true
	}
	if strings.Contains(text, "{{") {
		u.unread = append(u.unread, text)
	}
}

// call knows the functions that only pick, compare or test a value. Any other may do anything with it.
func (u *Usage) call(function string, arguments []*flow) {
	isComputed := func(step *flow) bool { return step == nil || model.Text(step.constant) == "" }
	switch function {
	case "and", "or", "not", "empty":
		u.test(arguments...)
	case "ternary":
		u.test(arguments[max(len(arguments)-1, 0):]...)
	case "eq", "ne", "kindis", "kindof", "typeis", "typeof":
	case "index", "get", "haskey":
		if len(arguments) < 2 || slices.ContainsFunc(arguments[1:], isComputed) {
			u.handOn(arguments...)
		}
	default:
		if !choosers[function] {
			u.handOn(arguments...)
		}
	}
}

func (u *Usage) handOn(values ...*flow) {
	if u != nil {
		u.mark(values, u.HandedOnNames, func(key *Key) { key.HandedOn = true }, map[*flow]bool{})
	}
}

func (u *Usage) test(values ...*flow) {
	if u != nil {
		u.mark(values, u.TestedNames, func(key *Key) { key.Tested = true }, map[*flow]bool{})
	}
}

// mark reaches whatever the values may be, and not what they were only computed from.
func (u *Usage) mark(values []*flow, names map[string]bool, set func(*Key), seen map[*flow]bool) {
	for _, value := range values {
		if value == nil || value.computed || seen[value] {
			continue
		}
		seen[value], names[value.name] = true, true
		if value.key != nil {
			set(u.reach(value.key))
		}
		if last := len(value.key) - 1; last >= 0 {
			names[model.Text(value.key[last])] = true
		}
		u.mark(value.choices, names, set, seen)
	}
}
