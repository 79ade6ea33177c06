package model

import (
	"hash/maphash"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/agnivade/levenshtein"
)

// Likeness grades how surely one word is a misspelling of another. Each grade includes those after it.
type Likeness int

// The grades of likeness. Letter case never counts.
const (
	Unlike Likeness = iota
	// Similar is enough for a hint: up to a third of the letters differ. It must not decide a severity.
	Similar
	// TwoSlips allows a word of six letters or more a second slip.
	TwoSlips
	// OneSlip is one letter added, dropped, replaced or moved, or other separators.
	OneSlip
	// Typo is a slip that does not look like a sibling's name, as db-1 and db-2 or pg-ro and pg-rw do.
	Typo
)

const (
	separators = "-_."
	// A word up to shortWord letters is two edits away from many that have nothing to do with it.
	shortWord = 4
	longWord  = 6
)

// NearMiss returns the candidate that is most like word, or "" if none has the likeness asked for.
func NearMiss(word string, candidates []string, atLeast Likeness) string {
	best, bestGrade, bestEdits := "", atLeast, 0
	for _, candidate := range candidates {
		grade, edits := likeness(word, candidate, atLeast)
		// Typo is no nearer than OneSlip. It only says that the names are no siblings.
		grade = min(grade, max(atLeast, OneSlip))
		isNearer := best == "" || edits < bestEdits || edits == bestEdits && candidate < best
		if grade > bestGrade || grade == bestGrade && isNearer {
			best, bestGrade, bestEdits = candidate, grade, edits
		}
	}
	return best
}

// Nearest finds the candidate for a "did you mean".
func Nearest(word string, candidates []string) string { return NearMiss(word, candidates, Similar) }

// Mistyped finds the candidate that is one slip away.
func Mistyped(word string, candidates []string) string { return NearMiss(word, candidates, OneSlip) }

// IsTypo reports whether two names of objects, keys or labels differ, and only by a typo.
func IsTypo(a, b string) bool {
	grade, _ := likeness(a, b, Typo)
	return a != b && grade == Typo
}

// longestName is that of a Kubernetes object.
const longestName = 253

var typoSeed = maphash.MakeSeed()

// TypoKeys lists the hashes by which to index an object's name. Two names that differ by a typo share one: each
// stands for the name without its separators, and without at most one letter.
func TypoKeys(name string) []uint64 {
	plain := strings.Join(strings.FieldsFunc(strings.ToLower(name), isSeparator), "")
	keys := []uint64{maphash.String(typoSeed, plain)}
	if len(plain) > longestName+1 {
		return keys
	}
	for at, letter := range plain {
		if _, size := utf8.DecodeRuneInString(plain[at:]); !unicode.IsDigit(letter) {
			keys = append(keys, maphash.String(typoSeed, plain[:at]+plain[at+size:]))
		}
	}
	return keys
}

func isSeparator(r rune) bool { return strings.ContainsRune(separators, r) }

// likeness grades two words and counts the edits between them. It may answer Unlike for any grade below atLeast.
func likeness(word, other string, atLeast Likeness) (grade Likeness, edits int) {
	a, b := strings.ToLower(word), strings.ToLower(other)
	if a == b {
		return Typo, 0
	}
	if differInSeparators(a, b) {
		return Typo, 1
	}
	start, x, y := differingParts(a, b)
	if atLeast == Typo && max(len(x), len(y)) > 2 {
		return Unlike, 0
	}
	// The word, between separators, in which they differ.
	before := start - strings.LastIndexAny(a[:start], separators) - 1
	wordLength := before + max(len(x), len(y)) + strings.IndexAny(a[start+len(x):]+"-", separators)
	edits = levenshtein.ComputeDistance(x, y)
	moved := edits == 2 && slices.Equal(slices.Sorted(slices.Values([]byte(x))), slices.Sorted(slices.Values([]byte(y))))
	replaced := edits == 1 && len(x) == len(y)
	switch {
	case replaced && len(a) < shortWord: // Such as cpu and gpu.
		return Unlike, edits
	case edits == 1 || moved:
		inShortWord := wordLength < shortWord && !moved || wordLength == shortWord && replaced
		if inShortWord || len(x) > 2 || strings.ContainsFunc(x+y, unicode.IsDigit) {
			return OneSlip, edits
		}
		return Typo, edits
	case edits == 2 && len(a) >= longWord:
		return TwoSlips, edits
	case edits <= max(2, len(a)/3) && (len(a) > shortWord || strings.HasPrefix(b, a)):
		return Similar, edits
	}
	return Unlike, edits
}

// differingParts cuts off what two names have in common at both ends, and says where the rest starts.
func differingParts(a, b string) (start int, x, y string) {
	for start < min(len(a), len(b)) && a[start] == b[start] {
		start++
	}
	end := 0
	for end < min(len(a), len(b))-start && a[len(a)-1-end] == b[len(b)-1-end] {
		end++
	}
	return start, a[start : len(a)-end], b[start : len(b)-end]
}

// differInSeparators reports whether two names are equal without their separators.
func differInSeparators(a, b string) bool {
	for {
		switch {
		case a != "" && b != "" && a[0] == b[0]:
			a, b = a[1:], b[1:]
		case a != "" && isSeparator(rune(a[0])):
			a = a[1:]
		case b != "" && isSeparator(rune(b[0])):
			b = b[1:]
		default:
			return a == b
		}
	}
}
