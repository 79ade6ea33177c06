package report

import (
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"
)

// runnerCommand is the older form of a GitHub workflow command, which counts anywhere in a line.
const runnerCommand = "##["

// unsafe is true for what steers a terminal, breaks a line or reorders the text around it.
func unsafe(r rune) bool {
	return unicode.IsControl(r) || unicode.In(r, unicode.Bidi_Control, unicode.Zl, unicode.Zp)
}

// Line makes untrusted text safe as one line of a terminal or a CI log: control characters are
// spelt out, and nothing in it is a workflow command.
func Line(text string) string {
	text = inline(text)
	if rest := strings.TrimLeftFunc(text, unicode.IsSpace); strings.HasPrefix(rest, "::") {
		return text[:len(text)-len(rest)] + `\` + rest
	}
	return text
}

// Lines is Line for text whose line breaks are to stay.
func Lines(text string) string {
	lines := strings.Split(strings.ReplaceAll(text, "\r\n", "\n"), "\n")
	for i, line := range lines {
		lines[i] = Line(line)
	}
	return strings.Join(lines, "\n")
}

// inline is Line for text that does not start a line.
func inline(text string) string {
	var out strings.Builder
	for _, r := range strings.ToValidUTF8(text, string(utf8.RuneError)) {
		switch {
		case r == '\t':
			out.WriteByte(' ')
		case unsafe(r):
			out.WriteString(strings.Trim(strconv.QuoteRuneToASCII(r), "'"))
		default:
			out.WriteRune(r)
		}
	}
	return strings.ReplaceAll(out.String(), runnerCommand, "## [")
}

// split gives the lines of a message, each safe to follow other text.
func split(text string) []string {
	lines := strings.Split(strings.TrimSpace(strings.ReplaceAll(text, "\r\n", "\n")), "\n")
	for i, line := range lines {
		lines[i] = inline(line)
	}
	return lines
}

// clip shortens text to at most limit code points.
func clip(text string, limit int) string {
	if utf8.RuneCountInString(text) <= limit {
		return text
	}
	return string([]rune(text)[:limit-1]) + "…"
}
