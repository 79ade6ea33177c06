package chartvalues

import (
	"path"
	"slices"
	"strings"

	"github.com/gitlint/gitlint/internal/model"
)

// usage is what a chart's templates could do with values, in every branch, taken or not.
type usage struct {
	root *use
	// names holds each field name and string that an action spells. It stands in for paths where
	// the scanner loses track of a value.
	names map[string]bool
	// handedOnNames and testedNames hold the last name of each such path.
	handedOnNames, testedNames map[string]bool
}

// use is a values key that some template reads.
type use struct {
	children map[string]*use
	// handedOn is true where the value is printed, ranged over or passed on whole, so that any key
	// below it may matter.
	handedOn bool
	// tested is true where the value is a condition.
	tested bool
}

// child is nil where no template reads the key.
func (u *use) child(key string) *use {
	if u == nil {
		return nil
	}
	return u.children[key]
}

func (u *use) reach(keys ...string) *use {
	for _, key := range keys {
		if u.children == nil {
			u.children = map[string]*use{}
		}
		if u.children[key] == nil {
			u.children[key] = &use{}
		}
		u = u.children[key]
	}
	return u
}

// at is nil where no template reads the path. handedOn says that the path leads through a value
// that is passed on whole; the top level does not count, since many charts copy it before use.
func (u *usage) at(keys model.Path) (found *use, handedOn bool) {
	found = u.root
	for _, step := range keys {
		key, _ := step.(string)
		found = found.child(key)
		if found != nil && found.handedOn || u.root.handedOn && u.handedOnNames[key] {
			handedOn = true
		}
	}
	return found, handedOn
}

func scanChart(chart *model.ChartContent, supplied map[string]any) *usage {
	found := &usage{root: &use{}, names: map[string]bool{}, handedOnNames: map[string]bool{}, testedNames: map[string]bool{}}
	var everyPart []*use
	for _, part := range chart.Parts {
		everyPart = append(everyPart, found.root.reach(part.ValuesKey...))
	}
	for i, part := range chart.Parts {
		scopes := everyPart[i : i+1]
		if isLibrary(part) {
			scopes = everyPart
		}
		for _, text := range part.Templates {
			scanTemplate(found, scopes, string(text))
		}
		for _, condition := range part.Conditions {
			keys := strings.Split(strings.TrimSpace(condition), ".")
			found.root.reach(keys...).tested = true
			everyPart[i].reach(keys...).tested = true
		}
	}
	// Charts pass values through tpl, so a value may read another.
	for _, values := range []map[string]any{chart.Defaults, supplied} {
		model.WalkLeaves(values, func(_ model.Path, leaf any) {
			if text, isText := leaf.(string); isText {
				scanTemplate(found, everyPart, text)
			}
		})
	}
	return found
}

// isLibrary reports whether a chart has only helpers, which read the values of whoever calls them.
func isLibrary(part model.ChartPart) bool {
	for name := range part.Templates {
		if !strings.HasPrefix(path.Base(name), "_") {
			return false
		}
	}
	return true
}

// partAt finds the chart or subchart whose values lie exactly at keys.
func partAt(chart *model.ChartContent, keys model.Path) (model.ChartPart, bool) {
	for _, part := range chart.Parts {
		if len(part.ValuesKey) == len(keys) && slices.Equal(model.PathOf(part.ValuesKey...), keys) {
			return part, true
		}
	}
	return model.ChartPart{}, false
}
