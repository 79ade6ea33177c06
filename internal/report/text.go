package report

import (
	"bytes"
	"fmt"
	"strconv"
	"strings"
	"unicode"

	"golang.org/x/text/width"

	"github.com/gitlint/gitlint/internal/model"
)

// ANSI styles.
const (
	bold   = "1"
	dim    = "2"
	red    = "31"
	green  = "32"
	yellow = "33"
	blue   = "34"
	cyan   = "36"
)

var styleOf = map[model.Severity]string{model.Error: red, model.Warning: yellow, model.Info: cyan}

// excerptWidth bounds a source line, since minified JSON is valid YAML.
const excerptWidth = 160

type textWriter struct {
	out   *bytes.Buffer
	color bool
}

func writeText(out *bytes.Buffer, r *model.Report, o Options) {
	t := textWriter{out, o.Color}
	for _, f := range r.Fixed {
		t.headline(f, "fixed", green)
	}
	if len(r.Fixed) > 0 {
		out.WriteByte('\n')
	}
	t.findings(r.Findings)
	for _, line := range unchecked(r) {
		fmt.Fprintln(out, t.paint(dim, Line(line)))
	}
	style := green
	if counts := tally(r.Findings); counts[model.Error] > 0 {
		style = red
	} else if counts[model.Warning] > 0 {
		style = yellow
	}
	fmt.Fprintf(out, "%s %s\n", t.paint(bold+";"+style, totals(r)+"."), checked(r))
}

// Text is the findings as the text format shows them, without the summary.
func Text(findings []model.Finding, color bool) string {
	t := textWriter{&bytes.Buffer{}, color}
	t.findings(folded(findings))
	return t.out.String()
}

func (t textWriter) findings(findings []model.Finding) {
	for _, e := range entries(worstLast(findings)) {
		told, named := e.headlines()
		for _, f := range told {
			t.headline(f, string(f.Severity), styleOf[f.Severity])
		}
		t.body(e, named)
		t.out.WriteByte('\n')
	}
}

func (t textWriter) paint(style, text string) string {
	if !t.color {
		return text
	}
	return "\x1b[" + style + "m" + text + "\x1b[0m"
}

// headline is clickable and stands alone. A message's further lines go behind a bar, where they
// cannot pass for a finding of their own.
func (t textWriter) headline(f model.Finding, label, style string) {
	lines := split(f.Message)
	fmt.Fprintf(t.out, "%s %s %s %s\n", t.paint(bold, Line(place(f.Location)+":")),
		t.paint(bold+";"+style, label+":"), lines[0], t.paint(dim, "["+inline(f.Rule)+"]"))
	for _, line := range lines[1:] {
		fmt.Fprintf(t.out, "   %s %s\n", t.paint(blue, ">"), line)
	}
}

func (t textWriter) body(e *entry, named []model.Finding) {
	f, gutter := e.findings[0], "  "
	if (e.oneLine || len(e.findings) == 1) && strings.TrimSpace(f.Excerpt) != "" {
		number := strconv.Itoa(f.Location.Line)
		gutter = strings.Repeat(" ", max(len(number), 2))
		before, marked, after := cutExcerpt(f.Excerpt, f.Location)
		bar := t.paint(blue, gutter+" |")
		fmt.Fprintf(t.out, "%s\n%s %s\n", bar, t.paint(blue, gutter[len(number):]+number+" |"), inline(before+marked+after))
		fmt.Fprintf(t.out, "%s %s%s\n", bar, strings.Repeat(" ", cells(inline(before))),
			t.paint(bold+";"+styleOf[f.Severity], strings.Repeat("^", max(cells(inline(marked)), 1))))
	}
	t.notes(gutter, withoutEmpty(append([]string{e.others(named)}, e.details()...)))
	for _, line := range e.preview() {
		style := map[byte]string{'-': red, '+': green, '@': dim}[line[0]]
		fmt.Fprintf(t.out, "%s   %s\n", gutter, t.paint(style, line))
	}
}

func (t textWriter) notes(gutter string, notes []string) {
	for _, note := range notes {
		sign := "="
		for _, line := range split(note) {
			fmt.Fprintf(t.out, "%s %s %s\n", gutter, t.paint(blue, sign), line)
			sign = ">"
		}
	}
}

// preview is what --fix would write, as the escaped lines of a diff.
func preview(f model.Finding) []string {
	if f.Fix == nil {
		return nil
	}
	var lines []string
	for _, hunk := range f.Fix.Preview {
		if hunk.File != f.Location.File || hunk.Line != f.Location.Line || len(f.Fix.Preview) > 1 {
			lines = append(lines, "@@ "+inline(place(model.Position{File: hunk.File, Line: hunk.Line})))
		}
		for _, line := range hunk.Removed {
			lines = append(lines, "- "+inline(clip(line, excerptWidth)))
		}
		for _, line := range hunk.Added {
			lines = append(lines, "+ "+inline(clip(line, excerptWidth)))
		}
	}
	return lines
}

// cutExcerpt splits a source line around the span that a finding marks, and trims a long one.
func cutExcerpt(line string, at model.Position) (before, marked, after string) {
	runes := []rune(strings.TrimRight(line, " \t\r\n"))
	start := min(max(at.Column-1, 0), len(runes))
	for at.Column <= 0 && start < len(runes) && unicode.IsSpace(runes[start]) {
		start++
	}
	end := len(runes)
	if at.EndColumn > at.Column {
		end = min(max(at.EndColumn-1, start), end)
	}
	before, marked, after = string(runes[:start]), string(runes[start:end]), string(runes[end:])
	if len(runes) <= excerptWidth {
		return before, marked, after
	}
	if keep := excerptWidth / 4; start > keep {
		before = "…" + string(runes[start-keep:start])
	}
	return before, clip(marked, excerptWidth/2), clip(after, excerptWidth/4)
}

// cells is the width of text on a terminal.
func cells(text string) int {
	n := 0
	for _, r := range text {
		switch kind := width.LookupRune(r).Kind(); {
		case unicode.In(r, unicode.Mn, unicode.Me, unicode.Cf):
		case kind == width.EastAsianWide || kind == width.EastAsianFullwidth:
			n += 2
		default:
			n++
		}
	}
	return n
}
