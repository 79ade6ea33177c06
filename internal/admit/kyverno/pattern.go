package kyverno

import (
	"errors"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/go-logr/logr"
	"github.com/kyverno/kyverno/pkg/engine/anchor"
	"github.com/kyverno/kyverno/pkg/engine/pattern"
	"github.com/kyverno/kyverno/pkg/engine/wildcards"

	"github.com/gitlint/gitlint/internal/model"
)

// mismatch is why a value does not match a pattern.
type mismatch struct {
	path model.Path
	// skips is true where a condition keeps the pattern from applying. isError is true where Kyverno reports
	// an error in place of a failure.
	skips, isError bool
}

var (
	errMismatch = errors.New("the value does not match")
	errMissing  = errors.New("the value is missing")
)

// gap keeps the first missing field while a walk goes on to look for a wrong one, which no mutator would fill in.
type gap struct {
	at  string
	err error
}

// ends reports whether the walk ends with this result, which it then holds.
func (g *gap) ends(at string, err error) bool {
	isMissing := errors.Is(err, errMissing)
	if err != nil && (g.err == nil || !isMissing && !skips(err)) {
		g.at, g.err = at, err
	}
	return err != nil && !isMissing
}

// allSkipped stands for a mapping or list in which nothing applies. It weighs less than a condition of the mapping
// that holds it. Kyverno's anchor package knows a skip by its words, which this keeps.
type allSkipped struct{ error }

func skips(err error) bool {
	return anchor.IsConditionalAnchorError(err) || anchor.IsGlobalAnchorError(err)
}

// matchPattern gives nil for a value that matches. It may change the pattern.
func matchPattern(value, wanted any) *mismatch {
	anchors := anchor.NewAnchorMap()
	at, err := matchValue(logr.Discard(), value, wanted, nil, "/", anchors)
	if err == nil {
		return nil
	}
	return &mismatch{parsePath(at, value), skips(err), !anchor.IsNegationAnchorError(err) && anchors.KeysAreMissing()}
}

// matchValue has the signature by which Kyverno's handlers of anchors call back. It returns where the mismatch is.
func matchValue(log logr.Logger, value, wanted, _ any, at string, anchors *anchor.AnchorMap) (string, error) {
	items, isList := value.([]any)
	switch wanted := wanted.(type) {
	case map[string]any:
		if fields, isMap := value.(map[string]any); isMap {
			return matchMap(fields, wanted, at, anchors)
		}
		// The first field that is wanted says more than the mapping that is missing.
		for len(wanted) > 0 && value == nil {
			key := slices.Sorted(maps.Keys(wanted))[len(wanted)-1]
			at, wanted = at+plainKey(key)+"/", model.Map(wanted, key)
		}
	case []any:
		if isList && len(wanted) > 0 {
			return matchList(items, wanted, at, anchors)
		}
	default:
		if !isList {
			items = []any{value}
		}
		if !slices.ContainsFunc(items, func(item any) bool { return !pattern.Validate(log, item, wanted) }) {
			return "", nil
		}
	}
	if value == nil {
		return at, errMissing
	}
	return at, errMismatch
}

func matchMap(fields, wanted map[string]any, at string, anchors *anchor.AnchorMap) (string, error) {
	anchors.CheckAnchorInResource(wanted, fields)
	anchored, plain := anchor.GetAnchorsResourcesFromMap(wildcards.ExpandInMetadata(wanted, fields))
	matchKey := func(key string) (string, error) {
		where, err := anchor.CreateElementHandler(key, wanted[key], at).Handle(matchValue, fields, nil, anchors)
		if where == at {
			where += plainKey(key) + "/"
		}
		if err != nil && wanted[key] == "*" && anchor.Parse(key) == nil {
			err = errMissing
		}
		return where, err
	}
	var skipped error
	var found gap
	applied := false
	for _, key := range slices.Sorted(maps.Keys(anchored)) {
		where, err := matchKey(key)
		_, isNested := errors.AsType[allSkipped](err)
		switch {
		case isNested:
			skipped = err
		case skips(err):
			return at, allSkipped{err}
		case found.ends(where, err):
			return found.at, found.err
		default:
			applied = true
		}
	}
	if skipped != nil && !applied {
		return at, skipped
	}
	// Keys that hold anchors go first and in reverse, as in Kyverno, since a skip ends the walk.
	var first, rest []string
	for _, key := range slices.Sorted(maps.Keys(plain)) {
		if holdsAnchor(map[string]any{key: plain[key]}) {
			first = slices.Insert(first, 0, key)
		} else {
			rest = append(rest, key)
		}
	}
	for _, key := range append(first, rest...) {
		if found.ends(matchKey(key)) {
			break
		}
	}
	return found.at, found.err
}

// matchList holds each item against the first pattern. Only lists of lists are matched by position.
func matchList(items, wanted []any, at string, anchors *anchor.AnchorMap) (string, error) {
	_, byPosition := wanted[0].([]any)
	if byPosition && len(items) < len(wanted) {
		return at, errMismatch
	}
	if byPosition {
		items = items[:len(wanted)]
	}
	var skipped error
	var found gap
	applied := false
	for i, item := range items {
		itemWanted := wanted[0]
		if byPosition {
			itemWanted = wanted[i]
		}
		where, err := matchValue(logr.Discard(), item, itemWanted, nil, at+strconv.Itoa(i)+"/", anchors)
		switch {
		case skips(err):
			skipped = allSkipped{err}
		case found.ends(where, err):
			return found.at, found.err
		default:
			applied = true
		}
	}
	if applied {
		return found.at, found.err
	}
	return at, skipped
}

func plainKey(key string) string {
	if parsed := anchor.Parse(key); parsed != nil {
		return parsed.Key()
	}
	return key
}

func holdsAnchor(wanted any) bool {
	for key, inner := range model.Map(wanted) {
		if anchor.Parse(key) != nil || holdsAnchor(inner) {
			return true
		}
	}
	return slices.ContainsFunc(model.List(wanted), holdsAnchor)
}

// parsePath reads a path such as /spec/containers/0/image/, in which the key of a label may have a slash too.
func parsePath(text string, value any) (path model.Path) {
	for text = strings.Trim(text, "/"); text != ""; {
		key, rest, _ := strings.Cut(text, "/")
		if _, isKey := model.Map(value)[text]; isKey || strings.Contains(key, ".") && model.Field(value, key) == nil {
			key, rest = text, ""
		}
		step := model.Path{key}
		if index, err := strconv.Atoi(key); err == nil && model.List(value) != nil {
			step[0] = index
		}
		value, _ = step.Get(value)
		path, text = append(path, step...), rest
	}
	return path
}
