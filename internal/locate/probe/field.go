package probe

import (
	"context"
	"slices"

	"github.com/gitlint/gitlint/internal/model"
	"github.com/gitlint/gitlint/internal/syntax/quantity"
)

// maxSwitches bounds the keys that are tried one at a time.
const maxSwitches = 6

const plantedKey = "gitlintProbe"

// Field finds the key that controls a field, or the part of it that holds text.
func (c *Chart) Field(ctx context.Context, object *model.Object, path model.Path, text string) Control {
	return c.control(ctx, object, []any{"field", path, text}, func(s *search) Control { return s.locate(s.target(path, nil, text)) })
}

func (s *search) target(path model.Path, like any, text string) target {
	now, _ := path.Get(s.object.Manifest)
	if like == nil {
		like = now
	}
	return target{path: path, now: now, like: like, text: text}
}

func (s *search) locate(t target) Control {
	var control Control
	accept := func(found trial) bool {
		if found.key.Last() == plantedKey {
			found.key = found.key[:len(found.key)-1]
		}
		control = found.control()
		return len(found.key) > 0
	}
	// A mapping is controlled by the key whose entries turn up in it. A missing field may be one.
	if (t.now == nil || model.Map(t.now) != nil) && s.find(target{path: t.path.With(plantedKey)}, accept) {
		return control
	}
	if !model.IsCollection(t.now) && s.find(t, accept) {
		return control
	}
	if key := s.influence(t, false); key != nil {
		return trial{key: key}.control()
	}
	if whole, found := s.suppliedWhole(t); found {
		return whole.control()
	}
	if model.IsCollection(t.now) {
		return Control{} // Keys may still control the fields in it.
	}
	return s.failed()
}

// suppliedWhole finds the text or the list among the values that spells the field's list item.
func (s *search) suppliedWhole(t target) (whole trial, found bool) {
	item := t.item()
	if model.List(t.now) != nil {
		item = t.path.With(0)
	}
	named := s.target(item.With("name"), nil, "")
	if items := model.List(t.now); len(items) > 0 {
		model.WalkLeaves(items[0], func(leaf model.Path, value any) {
			if _, isSwitch := value.(bool); named.now == nil && !isSwitch {
				named = s.target(item.With(leaf...), nil, "")
			}
		})
	}
	if len(item) == 0 || named.now == nil || model.IsCollection(named.now) {
		return whole, false
	}
	trials := slices.DeleteFunc(s.printedAlike(named), func(candidate trial) bool {
		return candidate.inside == "" && !slices.ContainsFunc(candidate.key, model.IsIndex)
	})
	found = s.sweep(trials, s.lookAt(named.path), func(first trial) bool {
		whole = first
		return true
	})
	if whole.inside == "" {
		whole.key = whole.key[:len(whole.key)-min(sharedEnd(whole.key, named.path), len(named.path)-len(item))]
	}
	return whole, found
}

// influence finds a key that changes the field without being copied into it: a switch, or a number
// that the template works with. With mustStay, a key that only removes the field does not count.
func (s *search) influence(t target, mustStay bool) model.Path {
	for _, change := range s.nudges(t) {
		value, tells := s.field(s.render([]model.Setting{change}, nil), t.path)
		if tells && !model.Equal(value, t.now) && (value != nil || !mustStay) {
			return change.Path
		}
	}
	return nil
}

// nudges changes each key that is printed after the field's key or tested around it.
func (s *search) nudges(t target) []model.Setting {
	var keys []model.Path
	_, isSwitch := t.now.(bool)
	for _, u := range s.Uses {
		if u.Under == t.path.LastKey() {
			keys = append(keys, u.Key)
		}
		if at := slices.Index(t.tail(), any(u.Under)); isSwitch && at >= 0 && s.Dumped[u.Key.String()] {
			keys = append(keys, u.Key.With(t.tail()[at+1:]...))
		}
	}
	for _, guards := range s.switchesNear(t.path.LastKey() + ":") {
		keys = append(keys, guards[:min(len(guards), 3)]...)
	}
	// A switch that is unset cannot be what turns a field on, unless the template negates it, so those come last.
	var set, unset []model.Setting
	for _, key := range keys {
		now := s.value(key)
		value, flips := flipped(now)
		if number, isNumber := asNumber(now); isNumber {
			value, flips = 2*number+1, true
		}
		switch {
		case !flips || !s.canSet(key) || sets(set, key) || sets(unset, key):
		case now != nil:
			set = append(set, model.Setting{Path: key, Value: value})
		case !s.Dumped[key.String()]:
			unset = append(unset, model.Setting{Path: key, Value: value})
		}
	}
	changes := append(set, unset...)
	return changes[:min(len(changes), maxSwitches)]
}

func asNumber(value any) (float64, bool) {
	switch v := value.(type) {
	case float64:
		return v, true
	case int64:
		return float64(v), true
	case int:
		return float64(v), true
	}
	return 0, false
}

// same compares two values of a field, quantities by what they amount to.
func same(a, b any) bool {
	if model.IsCollection(a) || model.IsCollection(b) || a == nil || b == nil {
		return model.Equal(a, b)
	}
	first, isFirst := quantityOf(a)
	second, isSecond := quantityOf(b)
	return spell(a) == spell(b) || isFirst && isSecond && first == second
}

func quantityOf(value any) (float64, bool) {
	parsed, err := quantity.Parse(spell(value))
	return parsed.AsApproximateFloat64(), err == nil
}
