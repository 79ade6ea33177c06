package report

import (
	"bytes"
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/gitlint/gitlint/internal/model"
)

// DefaultMarkdownBytes lets a report fit in a GitHub comment, which holds 65,536.
const DefaultMarkdownBytes = 60_000

const (
	// markdownReserve is kept free for the line that says what was left out.
	markdownReserve = 120
	// markdownTextRunes bounds one message, and markdownGroup one list of gaps, so that no single
	// item fills the report.
	markdownTextRunes = 2000
	markdownGroup     = 25
)

// writeMarkdown starts each finding, and nothing else, with "- " at the start of a line. The
// action relies on that to cut the report between findings.
func writeMarkdown(out *bytes.Buffer, r *model.Report, o Options) {
	room := cmp.Or(o.MarkdownBytes, DefaultMarkdownBytes) - markdownReserve
	fmt.Fprintf(out, "### gitlint: %s\n\n%s\n\n", totals(r), checked(r))
	for _, note := range r.Notes {
		if text := "> " + markdownText(note) + "\n\n"; out.Len()+len(text) <= room/2 {
			out.WriteString(text)
		}
	}
	left := len(r.Findings)
	for _, group := range groupByCause(worstFirst(r.Findings)) {
		for part := range slices.Chunk(group, markdownGroup) {
			item := markdownItem(part)
			if out.Len()+len(item) > room {
				fmt.Fprintf(out, "\n**%s not shown**, to keep this report short. The other formats have them all.\n", count(left, "more finding"))
				return
			}
			out.WriteString(item)
			left -= len(part)
		}
	}
}

func markdownItem(group []model.Finding) string {
	f := group[0]
	var item strings.Builder
	fmt.Fprintf(&item, "- **%s** %s", f.Severity, markdownCode(f.Rule))
	if len(group) > 1 {
		fmt.Fprintf(&item, ": %s\n", markdownText(strings.Join(sharedDetails(group), "\n")))
		for _, gap := range group {
			fmt.Fprintf(&item, "  - %s: %s\n", markdownCode(place(gap.Location)), markdownText(gap.Message))
		}
		return item.String()
	}
	fmt.Fprintf(&item, " at %s: %s\n", markdownCode(place(f.Location)), markdownText(f.Message))
	for _, detail := range details(f) {
		fmt.Fprintf(&item, "  - %s\n", markdownText(detail))
	}
	if lines := preview(f); len(lines) > 0 {
		body := strings.Join(lines, "\n    ")
		fence := backticks(body, 3)
		fmt.Fprintf(&item, "    %sdiff\n    %s\n    %s\n", fence, body, fence)
	}
	return item.String()
}

// markdownText keeps text from making markup, links, mentions or references to issues.
func markdownText(text string) string {
	const joiner = "&#8203;" // GitHub finds mentions after it has read the escapes.
	escaper := strings.NewReplacer(
		"&", "&amp;", "<", "&lt;", ">", "&gt;", "@", "@"+joiner, "#", `\#`+joiner, "://", `\://`, "www.", `www\.`,
		`\`, `\\`, "`", "\\`", "*", `\*`, "_", `\_`, "[", `\[`, "]", `\]`, "|", `\|`, "~", `\~`, "$", `\$`,
	)
	lines := split(clip(text, markdownTextRunes))
	for i, line := range lines {
		lines[i] = escaper.Replace(line)
	}
	return strings.Join(lines, "<br>")
}

func markdownCode(text string) string {
	text = inline(text)
	fence := backticks(text, 1)
	if len(fence) > 1 {
		text = " " + text + " "
	}
	return fence + text + fence
}

// backticks is a fence that nothing in text can close.
func backticks(text string, least int) string {
	longest, run := 0, 0
	for _, r := range text {
		if run++; r != '`' {
			run = 0
		}
		longest = max(longest, run)
	}
	return strings.Repeat("`", max(least, longest+1))
}
