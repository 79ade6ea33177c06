package secret

import (
	"html"
	"net/url"
	"regexp"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"
)

const (
	// padding is what indenting, folding and quoting add to a text or take from it.
	padding = " \t\r\n\"'+\\"
	escapes = `\%&`
)

// escape is one character as Go, JSON, YAML, a URL or HTML spell it. Each further quoting doubles a backslash.
var escape = regexp.MustCompile(`^(\\+(u[[:xdigit:]]{4}|x[[:xdigit:]]{2}|[nrt])?|%[[:xdigit:]]{2}|&#?\w{2,4};)`)

type span struct{ start, end int }

// view is a text to search.
type view struct {
	text string
	// from has the place of each byte in the original. It is nil where the text is the original.
	from []span
}

// mayBeEscaped is false for a text that unescaping would leave as it is.
func mayBeEscaped(text string) bool { return strings.ContainsAny(text, padding+escapes) }

// unescaped drops a text's padding and reads its escapes, so that all its spellings look the same.
func unescaped(text string) view {
	from := make([]span, 0, len(text))
	plain := unescapedText(text, func(at span) { from = append(from, at) })
	return view{plain, from}
}

// unescapedText tells kept where each byte of its result comes from.
func unescapedText(text string, kept func(span)) string {
	plain := make([]byte, 0, len(text))
	for at := (span{}); at.end < len(text); {
		at = span{at.end, at.end + 1}
		meant := text[at.start:at.end]
		if strings.IndexByte(escapes, meant[0]) >= 0 {
			if spelt := escape.FindString(text[at.start:]); spelt != "" {
				meant, at.end = unescape(spelt), at.start+len(spelt)
			}
		}
		for i := range len(meant) {
			if strings.IndexByte(padding, meant[i]) < 0 {
				plain = append(plain, meant[i])
				kept(at)
			}
		}
	}
	return string(plain)
}

// unescape gives "" for backslashes that escape nothing.
func unescape(spelt string) (meant string) {
	switch spelt[0] {
	case '%':
		meant, _ = url.PathUnescape(spelt)
	case '&':
		meant = html.UnescapeString(spelt)
	default:
		meant, _ = strconv.Unquote(`"\` + strings.TrimLeft(spelt, `\`) + `"`)
	}
	return meant
}

func (v view) original(at span) span {
	if v.from == nil {
		return at
	}
	return span{v.from[at.start].start, v.from[at.end-1].end}
}

// joins reports whether an offset lies inside a word.
func (v view) joins(offset int) bool {
	if offset == 0 || offset == len(v.text) || v.from != nil && v.from[offset-1].end < v.from[offset].start {
		return false
	}
	return inWord(v.text[offset-1]) && inWord(v.text[offset])
}

func inWord(b byte) bool {
	return b >= utf8.RuneSelf || unicode.IsLetter(rune(b)) || unicode.IsDigit(rune(b))
}
