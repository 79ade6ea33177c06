package model

import (
	"slices"
	"strings"
)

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
