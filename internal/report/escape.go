package report

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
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
func Line(text string) string { return CodeLine(strings.ReplaceAll(text, "\t", " ")) }

// CodeLine is Line for a line of a file, whose tabs are to stay.
func CodeLine(text string) string {
	text = visible(text)
	if rest := strings.TrimLeftFunc(text, unicode.IsSpace); strings.HasPrefix(rest, "::") {
		return text[:len(text)-len(rest)] + `\` + rest
	}
	return text
}

// Lines is Line for text whose line breaks are to stay.
func Lines(text string) string { return strings.Join(each(linesOf(text), Line), "\n") }

func linesOf(text string) []string {
	return strings.Split(strings.ReplaceAll(text, "\r\n", "\n"), "\n")
}

// inline is Line for text that does not start a line.
func inline(text string) string { return visible(strings.ReplaceAll(text, "\t", " ")) }

func visible(text string) string {
	var out strings.Builder
	for _, r := range strings.ToValidUTF8(text, string(utf8.RuneError)) {
		if r != '\t' && unsafe(r) {
			out.WriteString(strings.Trim(strconv.QuoteRuneToASCII(r), "'"))
		} else {
			out.WriteRune(r)
		}
	}
	return strings.ReplaceAll(out.String(), runnerCommand, "## [")
}

// split gives the lines of a message, each safe to follow other text.
func split(text string) []string { return each(linesOf(strings.TrimSpace(text)), inline) }

// clip shortens text to at most limit code points.
func clip(text string, limit int) string {
	if utf8.RuneCountInString(text) <= limit {
		return text
	}
	return string([]rune(text)[:limit-1]) + "…"
}

// JSON writes a value as indented JSON that is also safe on a terminal and in a CI log. Only the
// spelling of strings differs from encoding/json's; a reader gets the same values.
func JSON(w io.Writer, value any) error {
	var plain bytes.Buffer
	encoder := json.NewEncoder(&plain)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", "  ")
	if err := encoder.Encode(value); err != nil {
		return fmt.Errorf("encode JSON: %w", err)
	}
	safe := make([]byte, 0, plain.Len())
	for _, r := range strings.ReplaceAll(plain.String(), runnerCommand, `##\u005b`) {
		if r > '~' && unsafe(r) {
			safe = fmt.Appendf(safe, `\u%04x`, r)
		} else {
			safe = utf8.AppendRune(safe, r)
		}
	}
	_, err := w.Write(safe)
	return err
}
