package report

import (
	"bytes"
	"cmp"
	"fmt"
	"strings"

	"github.com/gitlint/gitlint/internal/model"
)

// DefaultMarkdownBytes lets a report fit in a GitHub comment, which holds 65,536.
const DefaultMarkdownBytes = 60_000

const (
	// markdownReserve is kept free for the line that says what was left out.
	markdownReserve = 120
	// markdownTextRunes bounds one message or list of names, so that no single item fills the report.
	markdownTextRunes = 2000
)

// writeMarkdown starts each finding, and nothing else, with "- " at the start of a line. The
// action relies on that to cut the report between findings.
func writeMarkdown(out *bytes.Buffer, r *model.Report, o Options) error {
	room := cmp.Or(o.MarkdownBytes, DefaultMarkdownBytes) - markdownReserve
	fmt.Fprintf(out, "### gitlint: %s\n\n%s\n\n", totals(r), markdownText(strings.Join(append([]string{checked(r)}, unchecked(r)...), " ")))
	for _, note := range r.Notes {
		if text := "> " + markdownText(note) + "\n\n"; out.Len()+len(text) <= room/2 {
			out.WriteString(text)
		}
	}
	left := len(r.Findings)
	for _, e := range entries(worstFirst(r.Findings)) {
		pages, err := pagesOf(e, o)
		if err != nil {
			return err
		}
		item := markdownItem(e, pages)
		if out.Len()+len(item) > room {
			fmt.Fprintf(out, "\n**%s not shown**, to keep this report short. The other formats have them all.\n", Count(left, "more finding"))
			return nil
		}
		out.WriteString(item)
		left -= len(e.findings)
	}
	return nil
}

// pagesOf has the web pages of an entry's places, by the text that names each.
func pagesOf(e *entry, o Options) (_ map[string]string, err error) {
	pages := map[string]string{}
	for _, f := range e.findings {
		for _, at := range f.Elsewhere {
			pages[seeElsewhere(at)] = at.URL
		}
		if o.Page == nil {
			continue
		}
		if pages[place(f.Location)], err = o.Page(f.Location); err != nil {
			return nil, err
		}
		for _, related := range f.Related {
			if pages[seeRelated(related)], err = o.Page(related.Location); err != nil {
				return nil, err
			}
		}
	}
	return pages, nil
}

// markdownLink leaves Markdown as it is without a page.
func markdownLink(markdown, page string) string {
	if page == "" {
		return markdown
	}
	return "[" + markdown + "](" + strings.NewReplacer("(", "%28", ")", "%29", " ", "%20").Replace(inline(page)) + ")"
}

func markdownItem(e *entry, pages map[string]string) string {
	at := func(f model.Finding) string {
		return markdownLink(MarkdownCode(place(f.Location)), pages[place(f.Location)])
	}
	told, named := e.headlines()
	var item strings.Builder
	fmt.Fprintf(&item, "- **%s** %s at %s: %s\n", told[0].Severity, MarkdownCode(told[0].Rule), at(told[0]), markdownText(told[0].Message))
	for _, f := range told[1:] {
		fmt.Fprintf(&item, "  - %s: %s\n", at(f), markdownText(f.Message))
	}
	for _, detail := range withoutEmpty(append([]string{e.others(named)}, e.details()...)) {
		fmt.Fprintf(&item, "  - %s\n", markdownLink(markdownText(detail), pages[detail]))
	}
	if lines := e.preview(); len(lines) > 0 {
		body := strings.Join(lines, "\n    ")
		fence := Fence(body, 3)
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
	return strings.Join(each(split(clip(text, markdownTextRunes)), escaper.Replace), "<br>")
}

// MarkdownCode writes untrusted text as a span of code.
func MarkdownCode(text string) string {
	text = inline(text)
	fence := Fence(text, 1)
	if len(fence) > 1 {
		text = " " + text + " "
	}
	return fence + text + fence
}

// Fence is a run of at least so many backticks, which nothing in text can close.
func Fence(text string, least int) string {
	for run := range strings.FieldsFuncSeq(text, func(r rune) bool { return r != '`' }) {
		least = max(least, len(run)+1)
	}
	return strings.Repeat("`", least)
}
