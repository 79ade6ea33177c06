package cluster

import (
	"strings"
	"unicode"
)

// IsTypo reports whether one slip turns a name into another. Names that differ in a number, or in one
// letter of a short word, are more often siblings: db-1 and db-2, pg-ro and pg-rw.
func IsTypo(a, b string) bool {
	if a == b || strings.EqualFold(strings.Map(dropSeparators, a), strings.Map(dropSeparators, b)) {
		return a != b
	}
	start := 0
	for start < min(len(a), len(b)) && a[start] == b[start] {
		start++
	}
	end := 0
	for end < min(len(a), len(b))-start && a[len(a)-1-end] == b[len(b)-1-end] {
		end++
	}
	x, y := a[start:len(a)-end], b[start:len(b)-end]
	word := start - strings.LastIndexAny(a[:start], separators) - 1 + max(len(x), len(y)) + strings.IndexAny(a[len(a)-end:]+"-", separators)
	const shortWord = 4
	switch {
	case strings.ContainsFunc(x+y, unicode.IsDigit):
		return false
	case len(x)+len(y) == 1:
		return word >= shortWord
	case len(x) == 1 && len(y) == 1:
		return word > shortWord
	}
	return len(x) == 2 && len(y) == 2 && x[0] == y[1] && x[1] == y[0]
}

const separators = "-_."

func dropSeparators(r rune) rune {
	if strings.ContainsRune(separators, r) {
		return -1
	}
	return r
}
