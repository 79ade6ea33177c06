package kyverno

import (
	"cmp"
	"errors"
	"fmt"
	"strconv"
	"strings"

	"github.com/gitlint/gitlint/internal/admit/engine"
	"github.com/gitlint/gitlint/internal/model"
)

// check is what a rule, or one of its loops, demands.
type check struct {
	Pattern    any
	AnyPattern []any
	Deny       *struct{ Conditions any }
	Foreach    []struct {
		check
		loop
		ElementScope *bool
	}
}

type loop struct {
	List          string
	Context       []contextEntry
	Preconditions any
}

// subject is what patterns are held against: the object, or an element of a loop.
type subject struct {
	value     map[string]any
	isElement bool
}

func (c *check) run(s *scope, on subject, rule *rule) (failure *engine.Failure, err error) {
	var detail string
	switch {
	case c.Deny != nil:
		denies, deciding, err := s.holds(c.Deny.Conditions)
		if !denies || err != nil {
			return nil, err
		}
		failure = &engine.Failure{}
		for _, condition := range deciding {
			failure.Source += fmt.Sprintln(condition.Key, condition.Value)
			detail = strings.Trim(detail+"; "+condition.Message, "; ")
		}
		failure.Source = s.spelledOut(failure.Source)
		failure.Path = s.elementField(failure.Source)
	case c.Pattern != nil || c.AnyPattern != nil:
		if failure, err = c.matchPatterns(s, on.value); failure == nil {
			return nil, err
		}
		if on.isElement {
			failure.Path = s.pathOf(on.value).With(failure.Path...)
		}
	default:
		return c.runLoops(s, on, rule)
	}
	message := strings.Trim(strings.TrimRight(strings.TrimSpace(rule.Validate.Message), ".")+"; "+detail, "; ")
	if filled, err := s.text(message); err == nil {
		message = filled
	}
	failure.Message = cmp.Or(message, "rule "+rule.Name+" fails")
	return failure, err
}

// matchPatterns fails where no pattern matches and at least one applies. It names the deepest mismatch.
func (c *check) matchPatterns(s *scope, value map[string]any) (failure *engine.Failure, err error) {
	patterns := c.AnyPattern
	if c.Pattern != nil {
		patterns = []any{c.Pattern}
	}
	filled, err := s.fill(patterns)
	if err != nil {
		return nil, err
	}
	for _, pattern := range model.List(filled) {
		m := matchPattern(value, pattern)
		switch {
		case m == nil:
			return nil, nil
		case m.skips:
		case failure == nil || len(m.path) > len(failure.Path):
			failure = &engine.Failure{Path: m.path}
			if m.isError && c.Pattern != nil {
				err = errors.New("the object lacks the key of an anchor")
			}
		}
	}
	return failure, err
}

func (c *check) runLoops(s *scope, on subject, rule *rule) (*engine.Failure, error) {
	var unknown error
	for _, each := range c.Foreach {
		scopes, err := each.iterate(s)
		unknown = cmp.Or(unknown, err)
		for _, inner := range scopes {
			on := on
			if fields, isMap := inner.element.(map[string]any); isMap && *cmp.Or(each.ElementScope, new(true)) {
				on = subject{fields, true}
			}
			if failure, err := each.run(inner, on, rule); errors.Is(err, errUnknown) {
				unknown = err
			} else if failure != nil || err != nil {
				return failure, err
			}
		}
	}
	return nil, unknown
}

// iterate gives a scope for each element that meets the preconditions. Like Kyverno, it passes over a list or a
// precondition that cannot be evaluated, so its only error is errUnknown.
func (l *loop) iterate(s *scope) (scopes []*scope, unknown error) {
	list, err := s.query(l.List)
	if errors.Is(err, errUnknown) {
		return nil, err
	}
	elements, isList := list.([]any)
	if !isList {
		elements = []any{list}
	}
	for i, element := range elements {
		if element == nil {
			continue
		}
		inner := s
		for _, suffix := range []string{"", strconv.Itoa(s.depth)} {
			inner = inner.withValue("element"+suffix, element).withValue("elementIndex"+suffix, float64(i))
		}
		inner.element, inner.depth = element, s.depth+1
		inner = inner.withContext(l.Context)
		if holds, _, err := inner.holds(l.Preconditions); errors.Is(err, errUnknown) {
			unknown = err
		} else if holds {
			scopes = append(scopes, inner)
		}
	}
	return scopes, unknown
}

// elementField is the field of the loop's element that conditions name. It is nil outside a loop.
func (s *scope) elementField(source string) model.Path {
	path := s.pathOf(s.element)
	if _, rest, isNamed := strings.Cut(source, "element."); isNamed && path != nil {
		end := strings.IndexAny(rest+" ", " |[]{}(),\"'\n=!<>")
		return path.With(model.PathOf(strings.Split(strings.Trim(rest[:end], "."), ".")...)...)
	}
	return path
}

// pathOf finds a value in the object, since JMESPath does not say where its results come from.
func (s *scope) pathOf(value any) model.Path {
	var search func(_ string, here any) []model.Found
	search = func(_ string, here any) []model.Found {
		if model.Equal(here, value) {
			return []model.Found{{}}
		}
		return model.InChildren(here, search)
	}
	if object, err := s.query("request.object"); value != nil && err == nil {
		if found := search("", object); found != nil {
			return found[0].Path
		}
	}
	return nil
}
