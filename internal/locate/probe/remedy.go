package probe

import (
	"context"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/gitlint/gitlint/internal/model"
	"github.com/gitlint/gitlint/internal/syntax/templates"
)

// Remedy finds the values that give fields of an object the wanted values. at is the field that
// the finding is about, which may be a parent of them all.
func (c *Chart) Remedy(ctx context.Context, object *model.Object, at model.Path, wanted []model.Setting) Control {
	return c.control(ctx, object, []any{"remedy", at, wanted}, func(s *search) Control { return s.remedy(at, wanted) })
}

func (s *search) remedy(at model.Path, wanted []model.Setting) Control {
	p := &plan{search: s, at: at, open: wanted}
	for len(p.open) > 0 {
		t := s.target(p.open[0].Path, p.open[0].Value, "")
		if model.IsCollection(t.like) {
			break
		}
		if !p.tryOnlyCandidate(t) && !s.find(t, p.try) && !p.trySwitches(t) {
			break
		}
	}
	if len(p.open) == 0 {
		p.control.Outcome, p.control.Keep = Found, append(s.displaced(p.control.Set), p.control.Keep...)
		return p.control
	}
	if p.reaches != nil {
		return p.reaches.control()
	}
	t := s.target(p.open[0].Path, nil, "")
	if t.now != nil {
		if key := s.influence(t, true); key != nil {
			return trial{key: key}.control()
		}
	}
	if whole, found := s.suppliedWhole(t); found {
		return whole.control()
	}
	return s.failed()
}

// plan gathers the values for a remedy's fields.
type plan struct {
	*search
	at model.Path
	// open are the fields that no key sets yet, and done the others.
	open, done []model.Setting
	control    Control
	// reaches is a key that reaches the first open field, but with which no tried value sets it.
	reaches *trial
}

// tryOnlyCandidate saves the markers' render where one mapping is printed in a missing field's place.
func (p *plan) tryOnlyCandidate(t target) bool {
	near := p.mappingsNear(t)
	if t.now != nil || len(near) == 0 || !p.canSet(near[0].key) {
		return false
	}
	return !slices.ContainsFunc(near, func(other trial) bool { return !slices.Equal(other.key, near[0].key) }) && p.try(near[0])
}

// try takes a key for the first open field, and for the others that the same mapping holds.
func (p *plan) try(found trial) bool {
	first := p.open[0]
	shared := sharedEnd(found.key, first.Path)
	key, field := found.key[:len(found.key)-shared], first.Path[:len(first.Path)-shared]
	now, _ := first.Path.Get(p.object.Manifest)
	for _, value := range valuesFor(found, p.value(found.key), now, first.Value) {
		proposal := []model.Setting{{Path: found.key, Value: value}}
		for _, other := range p.open[1:] {
			if shared == 0 || !other.Path.HasPrefix(field) {
				continue
			}
			if sibling := key.With(other.Path[len(field):]...); p.canSet(sibling) {
				proposal = append(proposal, model.Setting{Path: sibling, Value: other.Value})
			}
		}
		if p.adopt(proposal, key, field) || len(proposal) > 1 && p.adopt(proposal[:1], key, field) {
			if p.reaches = nil; p.control.Key == nil {
				// A finding about a container names the key of its resources, not of one amount.
				below := min(len(first.Path)-len(p.at)-1, shared)
				p.control.Key = found.key[:len(found.key)-min(max(below, 0), len(found.key)-1)]
			}
			return true
		}
	}
	if now != nil && p.reaches == nil || found.inside != "" {
		p.reaches = &found
	}
	return false
}

// adopt renders with a proposal, and keeps it if it sets a field for each of its keys. key is the
// mapping among the values that stands for field.
func (p *plan) adopt(proposal []model.Setting, key, field model.Path) bool {
	manifest := p.render(slices.Concat(p.control.Keep, p.control.Set, proposal), nil)
	keep := p.lost(manifest, key, field)
	if len(keep) > 0 {
		manifest = p.render(slices.Concat(p.control.Keep, keep, p.control.Set, proposal), nil)
	}
	unmet := func(wanted model.Setting) bool {
		value, _ := p.field(manifest, wanted.Path)
		return !same(value, wanted.Value)
	}
	var open, done []model.Setting
	for _, wanted := range p.open {
		if unmet(wanted) {
			open = append(open, wanted)
		} else {
			done = append(done, wanted)
		}
	}
	if unmet(p.open[0]) || len(done) < len(proposal) || slices.ContainsFunc(p.done, unmet) {
		return false
	}
	p.open, p.done = open, append(p.done, done...)
	p.control.Set, p.control.Keep = append(p.control.Set, proposal...), append(p.control.Keep, keep...)
	return true
}

// lost lists what a field's mapping no longer holds in a render, as values. A chart's preset
// often gives way as soon as one amount is set.
func (p *plan) lost(manifest map[string]any, key, field model.Path) []model.Setting {
	if manifest == nil {
		return nil
	}
	// The key need not bear the name of the mapping that it stands for.
	first := p.open[0].Path
	if len(field) < len(first) && model.IsIndex(field.Last()) {
		key, field = key.With(first[len(field)]), first[:len(field)+1]
	}
	before, _ := field.Get(p.object.Manifest)
	var lost []model.Setting
	if model.Map(before) == nil {
		return nil
	}
	model.WalkLeaves(before, func(leaf model.Path, value any) {
		after, tells := p.field(manifest, field.With(leaf...))
		if tells && after == nil && value != nil && p.canSet(key.With(leaf...)) {
			lost = append(lost, model.Setting{Path: key.With(leaf...), Value: value})
		}
	})
	return lost
}

// trySwitches is for a missing field that the template prints only once a switch is on.
func (p *plan) trySwitches(t target) bool {
	if t.now != nil || len(t.tail()) == 0 {
		return false
	}
	var changes []model.Setting
	for _, step := range t.tail() {
		for _, guards := range p.switchesNear(spell(step) + ":") {
			for _, key := range guards[:min(len(guards), 3)] {
				if p.value(key) == false && !sets(changes, key) && len(changes) < maxSwitches {
					changes = append(changes, model.Setting{Path: key, Value: true})
				}
			}
		}
	}
	return slices.ContainsFunc(changes, func(change model.Setting) bool { return p.trySwitch(t, change) })
}

func (p *plan) trySwitch(t target, change model.Setting) bool {
	before := p.control.Set
	p.control.Set = append(slices.Clone(before), change)
	manifest := p.render(p.control.Set, nil)
	if value, _ := p.field(manifest, t.path); value != nil {
		// The chart's own amounts do as well as the remedy's.
		p.open = slices.DeleteFunc(slices.Clone(p.open), func(wanted model.Setting) bool {
			was, _ := wanted.Path.Get(p.object.Manifest)
			now, _ := p.field(manifest, wanted.Path)
			return was == nil && now != nil
		})
		if p.control.Key == nil {
			p.control.Key = change.Path
		}
		return true
	}
	if manifest != nil {
		p.given = append(p.given, change)
		trials := slices.DeleteFunc(p.mappingsNear(t), func(candidate trial) bool { return !p.canSet(candidate.key) })
		if p.sweep(trials, p.lookAt(t.path), p.try) {
			return true
		}
		p.given = p.given[:len(p.given)-1]
	}
	p.control.Set = before
	return false
}

// sharedEnd counts the keys in which two paths end alike.
func sharedEnd(a, b model.Path) int {
	n := 0
	for n < len(a) && n < len(b) && a[len(a)-1-n] == b[len(b)-1-n] && !model.IsIndex(a[len(a)-1-n]) {
		n++
	}
	return n
}

// valuesFor lists what a key that now holds given might take, for a field to go from now to wanted.
func valuesFor(found trial, given, now, wanted any) []any {
	if found.inside != "" {
		return nil
	}
	before, after, isPart := strings.Cut(spell(now), spell(given))
	if spell(given) == "" || same(given, now) {
		return []any{typedAs(given, wanted)}
	}
	var values []any
	if edited, possible := templates.Reworded(spell(given), spell(now), spell(wanted)); possible {
		values = append(values, edited)
	}
	if middle, starts := strings.CutPrefix(spell(wanted), before); isPart && starts && strings.HasSuffix(middle, after) {
		values = append(values, typedAs(given, strings.TrimSuffix(middle, after)))
	}
	count, isCount := quantityOf(given)
	from, isFrom := quantityOf(now)
	to, isTo := quantityOf(wanted)
	if isCount && isFrom && isTo && from > 0 {
		values = append(values, typedAs(given, int64(math.Round(count*to/from))))
	}
	return append(values, wanted)
}

// typedAs spells a value as the key's present one is spelt, which a values schema may insist on.
func typedAs(given, value any) any {
	if _, isText := given.(string); isText && given != "" {
		return spell(value)
	}
	_, isNumber := asNumber(given)
	if number, err := strconv.ParseInt(spell(value), 10, 64); isNumber && err == nil {
		return number
	}
	return value
}
