package secret

import (
	"encoding/base32"
	"encoding/base64"
	"encoding/hex"
	"html"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/gitlint/gitlint/internal/model"
)

const (
	// Masking anything shorter would hide ordinary words and numbers, and protect nothing.
	shortest = 3
	// Below long, a value counts only as a whole word, and a part of a value not at all.
	long = 8
	// telling is how much of the start of a token or a phrase gives it away, as after a template's trunc.
	telling = 12
)

// spelling is one form of a value, or of a part of it.
type spelling struct {
	value, text string
	// open marks the start of a longer spelling, which is enough for a match.
	open    bool
	encoded bool
	// recased marks a short value in another case, which is no match as a part of a name such as ADMIN_USER.
	recased bool
}

const credentialName = `(?i:pass(?:word|wd|phrase)?|pwd|secret|token|key|credentials?|auth|dsn)`

var (
	// credential finds the password in a URL, and in a file of settings of any format.
	credential = regexp.MustCompile(`://[^\s/:@]*:([^\s/]+)@|` + credentialName + `["']?[ \t]*[:=][ \t]*["']?([^\s"',;&}]+)`)
	token      = regexp.MustCompile(`[\w+/-]{8,}`)
	phrase     = regexp.MustCompile(`^\pL+( \pL+)+$`)
	// random tells a generated token from a name, which has a digit at most at the end of its words.
	random = regexp.MustCompile(`\d[a-zA-Z]|[A-Z].*\d|\d.*[A-Z]`)
)

func spellings(value string) []spelling {
	trimmed := strings.TrimSpace(value)
	if len(trimmed) < shortest || trimmed == "true" || trimmed == "false" || model.IsUnknown(trimmed) {
		return nil
	}
	var all []spelling
	// least is how much of the text has to match.
	add := func(text string, least int, encoded bool) {
		forms := []string{text}
		if mayBeEscaped(text) {
			forms = append(forms, unescapedText(text, func(span) {}))
		}
		for _, form := range slices.Compact(forms) {
			if len(form) >= shortest {
				all = append(all, spelling{value: value, text: form, encoded: encoded})
			}
			if len(form) > least {
				all = append(all, spelling{value: value, text: form[:least], open: true})
			}
		}
	}
	for _, part := range parts(trimmed) {
		add(part, len(part), false)
		for _, form := range encodings(part) {
			add(form, len(form), true)
		}
	}
	for _, form := range []string{strings.ToUpper(trimmed), strings.ToLower(trimmed)} {
		if len(form) >= shortest && len(form) < long {
			all = append(all, spelling{value: value, text: form, recased: true})
		}
	}
	add(base64.StdEncoding.EncodeToString([]byte(value)), 2*len(value), true)
	if phrase.MatchString(trimmed) {
		add(trimmed, telling, false)
	}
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
	return model.Sorted(all)
}

// encodings has base64 for each of the three offsets at which a text may lie in a longer one.
func encodings(text string) []string {
	data := []byte(text)
	all := []string{base64.StdEncoding.EncodeToString(data), base32.StdEncoding.EncodeToString(data), hex.EncodeToString(data)}
	for offset := range 3 {
		encoded := base64.RawStdEncoding.EncodeToString([]byte(strings.Repeat(" ", offset) + text))
		if own := encoded[(offset*8+5)/6 : (offset+len(text))*8/6]; len(own) >= long {
			all = append(all, own)
		}
	}
	return all
}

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

// touchesUnderscore reports whether one stands right before or after a span.
func (v view) touchesUnderscore(at span) bool {
	return strings.HasSuffix(v.text[:at.start], "_") || strings.HasPrefix(v.text[at.end:], "_")
}

func inWord(b byte) bool {
	return b >= utf8.RuneSelf || unicode.IsLetter(rune(b)) || unicode.IsDigit(rune(b))
}
