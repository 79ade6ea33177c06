package model

import (
	"cmp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

// Masked replaces a Secret's value in every output.
const Masked = "***"

// Values shorter than this are masked only where they stand as a whole word.
const shortSecret = 8

// Redact masks each secret in text.
func Redact(text string, secrets []string) string {
	var present []string
	for _, secret := range secrets {
		if secret != "" && strings.Contains(text, secret) {
			present = append(present, secret)
		}
	}
	// The longest goes first, so that a part of it does not leave the rest readable.
	slices.SortFunc(present, func(a, b string) int { return cmp.Compare(len(b), len(a)) })
	for _, secret := range present {
		if len(secret) >= shortSecret {
			text = strings.ReplaceAll(text, secret, Masked)
		} else {
			text = maskWord(text, secret)
		}
	}
	return text
}

func maskWord(text, word string) string {
	var out strings.Builder
	for {
		before, after, found := strings.Cut(text, word)
		out.WriteString(before)
		if !found {
			return out.String()
		}
		previous, _ := utf8.DecodeLastRuneInString(out.String())
		next, _ := utf8.DecodeRuneInString(after)
		if inWord(previous) || inWord(next) {
			out.WriteString(word)
		} else {
			out.WriteString(Masked)
		}
		text = after
	}
}

func inWord(r rune) bool { return unicode.IsLetter(r) || unicode.IsDigit(r) }
