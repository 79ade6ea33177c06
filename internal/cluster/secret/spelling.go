package secret

import (
	"encoding/base32"
	"encoding/base64"
	"encoding/hex"
	"regexp"
	"slices"
	"strings"

	"github.com/gitlint/gitlint/internal/model"
)

const (
	// Masking anything shorter would hide ordinary words and numbers, and protect nothing.
	shortest = 3
	// Below long, a value counts only as a whole word, and a part of a value not at all.
	long = 8
	// telling is how much of a token's start gives it away, as after a template's trunc.
	telling = 12
)

// spelling is one form of a value, or of a part of it.
type spelling struct {
	value, text string
	// least is how much of the text has to match.
	least   int
	encoded bool
}

const credentialName = `(?i:pass(?:word|wd|phrase)?|pwd|secret|token|key|credentials?|auth|dsn)`

var (
	// credential finds the password in a URL, and in a file of settings of any format.
	credential = regexp.MustCompile(`://[^\s/:@]*:([^\s/]+)@|` + credentialName + `["']?[ \t]*[:=][ \t]*["']?([^\s"',;&}]+)`)
	token      = regexp.MustCompile(`[\w+/-]{8,}`)
	// random tells a generated token from a name, which has a digit at most at the end of its words.
	random = regexp.MustCompile(`\d[a-zA-Z]|[A-Z].*\d|\d.*[A-Z]`)
)

func spellings(value string) []spelling {
	trimmed := strings.TrimSpace(value)
	if len(trimmed) < shortest || trimmed == "true" || trimmed == "false" || model.IsUnknown(trimmed) {
		return nil
	}
	var all []spelling
	add := func(text string, least int, encoded bool) {
		forms := []string{text}
		if mayBeEscaped(text) {
			forms = append(forms, unescapedText(text, func(span) {}))
		}
		for _, form := range slices.Compact(forms) {
			if len(form) >= shortest {
				all = append(all, spelling{value, form, min(least, len(form)), encoded})
			}
		}
	}
	for _, part := range parts(trimmed) {
		add(part, len(part), false)
		for _, form := range encodings(part) {
			add(form, len(form), true)
		}
	}
	add(base64.StdEncoding.EncodeToString([]byte(value)), 2*len(value), true)
	for _, word := range token.FindAllString(trimmed, -1) {
		if random.MatchString(word) {
			add(word, telling, false)
		}
	}
	return all
}

// parts are a value, and what a template may take out of it or make of it.
func parts(value string) []string {
	all := []string{value}
	for _, part := range append(strings.Split(value, "\n"), strings.ToUpper(value), strings.ToLower(value)) {
		if part = strings.TrimSpace(part); len(part) >= long {
			all = append(all, part)
		}
	}
	for _, match := range credential.FindAllStringSubmatch(value, -1) {
		if part := match[1] + match[2]; len(part) >= long || match[1] != "" && len(part) >= shortest {
			all = append(all, part)
		}
	}
	return slices.Compact(slices.Sorted(slices.Values(all)))
}

// encodings has base64 for each of the three offsets at which a text may lie in a longer one.
func encodings(text string) []string {
	all := []string{base64.StdEncoding.EncodeToString([]byte(text)), base32.StdEncoding.EncodeToString([]byte(text)), hex.EncodeToString([]byte(text))}
	for offset := range 3 {
		encoded := base64.RawStdEncoding.EncodeToString([]byte(strings.Repeat(" ", offset) + text))
		if own := encoded[(offset*8+5)/6 : (offset+len(text))*8/6]; len(own) >= long {
			all = append(all, own)
		}
	}
	return all
}
