package probe

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/gitlint/gitlint/internal/model"
	"github.com/gitlint/gitlint/internal/syntax/templates"
)

// target is a field to find the key of.
type target struct {
	path model.Path
	// now is nil for a missing field, and like a value of the kind that it takes.
	now, like any
	// text narrows the search to the values that hold it.
	text string
}

// item leads to the last list item on the field's path. It is empty where there is none.
func (t target) item() model.Path {
	end := len(t.path)
	for end > 0 && !model.IsIndex(t.path[end-1]) {
		end--
	}
	return t.path[:end]
}

// tail is the keys after that item: what a values key can stand for as a mapping.
func (t target) tail() model.Path { return t.path[len(t.item()):] }

// find offers accept the keys whose markers reach the field, the likeliest first. Each source of keys takes one
// render, unless the chart refuses it.
func (s *search) find(t target, accept func(trial) bool) bool {
	tried := map[string]bool{}
	isUseless := func(candidate trial) bool {
		id := candidate.key.String()
		repeated := tried[id]
		tried[id] = true
		return repeated || !s.canSet(candidate.key)
	}
	for _, candidates := range []func(target) []trial{
		s.printedAlike, s.mappingsNear, s.scalarsNear, s.namesakes, s.unseen, s.mappingsAnywhere, s.anyAlike,
	} {
		if s.sweep(slices.DeleteFunc(candidates(t), isUseless), s.lookAt(t.path), accept) {
			return true
		}
	}
	return false
}

// canSet is false where a key would replace a collection, or lies below a single value.
func (s *search) canSet(key model.Path) bool {
	for i := 1; i < len(key); i++ {
		parent := s.value(key[:i])
		if index, isIndex := key[i].(int); isIndex && index >= len(model.List(parent)) {
			return false
		}
		if !model.IsIndex(key[i]) && parent != nil && parent != "" && model.Map(parent) == nil {
			return false
		}
	}
	value := s.value(key)
	return len(key) > 0 && len(model.Map(value)) == 0 && model.List(value) == nil
}

// printedAlike are the values that the template may print and that the field holds, whole or in part.
func (s *search) printedAlike(t target) []trial {
	if t.now == nil {
		return nil
	}
	var trials []trial
	walked := map[string]bool{}
	for _, u := range s.Uses {
		if !walked[u.Key.String()] {
			walked[u.Key.String()] = true
			trials = append(trials, alike(s.value(u.Key), u.Key, t, true)...)
		}
	}
	// Of several parts, the one that the release sets is the one to look at; else the last, such as an image's tag.
	slices.Reverse(trials)
	rank := func(candidate trial) int {
		switch {
		case spell(candidate.like) == spell(t.now):
			return 0
		case !s.isSupplied(candidate.key):
			return 3
		case strings.Contains(spell(candidate.like), "{{"):
			return 1 // It gives the whole field, and the other values only a part.
		}
		return 2
	}
	slices.SortStableFunc(trials, func(a, b trial) int { return cmp.Compare(rank(a), rank(b)) })
	return trials
}

// anyAlike is for values that reach the field in a way that reading cannot follow.
func (s *search) anyAlike(t target) []trial {
	if len(spell(t.now)) < 2 {
		return alike(s.owner.Release.Values, nil, t, false)
	}
	return alike(s.values, nil, t, false)
}

func alike(values any, key model.Path, t target, parts bool) []trial {
	var trials []trial
	now := spell(t.now)
	model.WalkLeaves(values, func(path model.Path, value any) {
		_, isSwitch := value.(bool)
		switch text := spell(value); {
		case isSwitch || text == "" || now == "":
		case strings.Contains(text, "{{") && !strings.Contains(text, now):
			if part := templates.Printing(text, t.path.LastKey(), now); part == text {
				trials = append(trials, trial{key: key.With(path...), like: value})
			} else if part != "" {
				trials = append(trials, trial{key: key.With(path...), like: value, inside: part})
			}
		case !strings.Contains(text, t.text):
		case text == now || parts && len(text) > 1 && strings.Contains(now, text):
			trials = append(trials, trial{key: key.With(path...), like: value})
		case parts && strings.Contains(text, "\n") && strings.Contains(text, t.path.LastKey()+":") && strings.Contains(text, now):
			trials = append(trials, trial{key: key.With(path...), like: value, inside: now})
		}
	})
	return trials
}

// mappingsNear are the mappings that the template prints below one of the field's own keys.
func (s *search) mappingsNear(t target) []trial {
	var trials []trial
	tail := t.tail()
	for _, u := range s.Uses {
		if !s.Dumped[u.Key.String()] {
			continue
		}
		for i, step := range tail[:max(len(tail)-1, 0)] {
			if step == u.Awaited() || step == u.Key.Last() {
				trials = append(trials, trial{key: u.Key.With(tail[i+1:]...), like: t.like})
			}
		}
	}
	return trials
}

// scalarsNear are the single values that the template prints after the field's key.
func (s *search) scalarsNear(t target) []trial {
	var trials []trial
	for _, u := range s.Uses {
		value := s.value(u.Key)
		if _, isSwitch := value.(bool); u.Under != t.path.LastKey() || isSwitch || model.IsCollection(value) {
			continue
		}
		if value == nil || value == "" {
			value = t.like
		}
		trials = append(trials, trial{key: u.Key, like: value})
	}
	return trials
}

// namesakes are the mappings that may describe the field's list item: they bear its name, or the
// release supplies them.
func (s *search) namesakes(t target) []trial {
	tail := t.tail()
	item, _ := t.item().Get(s.object.Manifest)
	name := model.Text(item, "name")
	if name == "" || len(tail) == 0 {
		return nil
	}
	var trials []trial
	eachMapping(s.values, nil, func(key model.Path, fields map[string]any) {
		if fields["name"] == name || key.Last() == name || fields["image"] != nil && s.isSupplied(key) {
			trials = append(trials, trial{key: key.With(tail...), like: t.like})
		}
	})
	return trials
}

// unseen stands in for the part of the templates that could not be read: any empty mapping may
// take the field, and any mapping that bears the name of one of its keys may hold the rest.
func (s *search) unseen(t target) []trial {
	tail := t.tail()
	if !s.Partial || len(tail) == 0 {
		return nil
	}
	var named, empty []trial
	root := s.library.ValuesKey(s.object.Template)
	eachMapping(s.value(root), root, func(key model.Path, fields map[string]any) {
		if at := slices.Index(tail[:len(tail)-1], key.Last()); at >= 0 {
			named = append(named, trial{key: key.With(tail[at+1:]...), like: t.like})
		} else if len(fields) == 0 {
			empty = append(empty, trial{key: key.With(tail...), like: t.like})
		}
	})
	return append(named, empty...)
}

// eachMapping visits the mappings below a value, in the order of their keys.
func eachMapping(value any, key model.Path, visit func(model.Path, map[string]any)) {
	fields := model.Map(value)
	if len(key) > 0 && fields != nil {
		visit(key, fields)
	}
	for _, inner := range model.SortedKeys(fields) {
		eachMapping(fields[inner], key.With(inner), visit)
	}
	for i, inner := range model.List(value) {
		eachMapping(inner, key.With(i), visit)
	}
}

// mappingsAnywhere are all other mappings that may be printed on the way to the field.
func (s *search) mappingsAnywhere(t target) []trial {
	var trials []trial
	tail := t.tail()
	for _, u := range s.Uses {
		if !s.Dumped[u.Key.String()] || u.Awaited() != "" && !slices.Contains(t.path, any(u.Under)) {
			continue
		}
		for i := range tail {
			trials = append(trials, trial{key: u.Key.With(tail[i:]...), like: t.like})
		}
	}
	return trials
}

// switchesNear are the keys that decide whether a passage with some text is printed, the innermost first.
func (s *search) switchesNear(text string) [][]model.Path {
	var found [][]model.Path
	for _, p := range s.Passages {
		if !strings.Contains(p.Text, text) && p.Under+":" != text {
			continue
		}
		guards := slices.Clone(p.Guards)
		slices.Reverse(guards)
		found = append(found, guards)
	}
	return found
}

// flipped is the opposite of a switch's value, as a template sees it.
func flipped(value any) (any, bool) {
	switch value {
	case nil, false, "false":
		return true, true
	case true, "true":
		return false, true
	}
	return nil, false
}

// trial is a values key to plant a marker in.
type trial struct {
	key model.Path
	// like is a value of the kind that the key takes.
	like any
	// inside is the part of like that the marker replaces, where it does not replace the whole.
	inside string
}

// control is the answer that names the trial's key, and no value for it.
func (t trial) control() Control { return Control{Outcome: Found, Key: t.key, Text: t.inside} }

// firstMarker is small enough for a count of replicas, and passes for a port or a size.
const firstMarker = 701

var (
	digits = regexp.MustCompile(`\d+`)
	amount = regexp.MustCompile(`^[\d.]+([a-zA-Z]*)$`)
)

// marked is a value that holds a number and that a template can treat as it treats the usual one.
func (t trial) marked(number int) any {
	text, isText := t.like.(string)
	switch match := amount.FindStringSubmatch(text); {
	case t.inside != "":
		return strings.ReplaceAll(text, t.inside, fmt.Sprint(trial{like: t.inside}.marked(number)))
	case match != nil:
		return strconv.Itoa(number) + match[1]
	case isText || t.like == nil:
		return fmt.Sprintf("probe%dx", number)
	}
	return int64(number)
}

// sweep plants a marker in every trial's key at once, and offers accept the keys whose markers
// reach the field. Where the chart refuses the lot, it tries each half.
func (s *search) sweep(trials []trial, look func(manifest map[string]any) (any, bool), accept func(trial) bool) bool {
	if len(trials) == 0 || s.cut != nil {
		return false
	}
	before, _ := look(s.object.Manifest)
	taken := digits.FindAllString(spell(before), -1)
	settings, numbers, number := make([]model.Setting, len(trials)), make([]string, len(trials)), firstMarker
	for i, t := range trials {
		for slices.Contains(taken, strconv.Itoa(number)) {
			number++
		}
		settings[i], numbers[i] = model.Setting{Path: t.key, Value: t.marked(number)}, strconv.Itoa(number)
		number++
	}
	value, tells := look(s.render(slices.Concat(s.given, settings), nil))
	// A marker below the field, and not in it, was planted too deep. It may hide the right one.
	if !tells || model.IsCollection(value) {
		half := len(trials) / 2
		return half > 0 && (s.sweep(trials[:half], look, accept) || s.sweep(trials[half:], look, accept))
	}
	seen := digits.FindAllString(spell(value), -1)
	var others []trial
	for i, t := range trials {
		if !slices.Contains(seen, numbers[i]) {
			others = append(others, t)
		} else if accept(t) {
			return true
		}
	}
	// A key that was turned down may have hidden another.
	return len(others) < len(trials) && s.sweep(others, look, accept)
}

// spell prints a value as a template would, but whole numbers never with an exponent.
func spell(value any) string {
	switch v := value.(type) {
	case nil:
		return ""
	case float64:
		return strconv.FormatFloat(v, 'f', -1, 64)
	}
	return fmt.Sprint(value)
}
