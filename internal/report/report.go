// Package report writes a run's result in each of gitlint's formats.
//
// Messages, names and source lines come from a repository that may be hostile. Every format keeps
// them as text: they cannot move a terminal's cursor, give a CI runner a command or add markup.
package report

import (
	"bytes"
	"cmp"
	"fmt"
	"io"
	"slices"

	"github.com/gitlint/gitlint/internal/model"
)

// Options is what a format needs besides the report.
type Options struct {
	// Rules is the catalogue, and Version gitlint's own.
	Rules   []model.Rule
	Version string
	Color   bool
	// FailOn is the lowest severity that blocks. With model.Off nothing does.
	FailOn model.Severity
	// MarkdownBytes bounds the Markdown report. Zero means DefaultMarkdownBytes.
	MarkdownBytes int
	// Page, if set, gives the web page of a line, or "".
	Page func(model.Position) (string, error)
}

// Blocks reports whether a finding fails the run.
func (o Options) Blocks(f model.Finding) bool {
	return o.FailOn != model.Off && f.Severity.Rank() >= cmp.Or(o.FailOn, model.Error).Rank()
}

// Formats lists the names that Write takes.
func Formats() []string {
	return []string{"text", "json", "github", "sarif", "gitlab", "junit", "markdown"}
}

// Write writes the report in one format.
func Write(w io.Writer, format string, r *model.Report, o Options) error {
	shown := *r
	shown.Findings = folded(r.Findings)
	r = &shown
	var out bytes.Buffer
	var err error
	switch format {
	case "text":
		writeText(&out, r.Labelled(), o)
	case "json":
		err = JSON(&out, jsonReportOf(r))
	case "github":
		writeGitHub(&out, r.Labelled())
	case "sarif":
		err = JSON(&out, sarifOf(r, o))
	case "gitlab":
		err = JSON(&out, gitLabIssues(r))
	case "junit":
		err = writeJUnit(&out, r, o)
	case "markdown":
		err = writeMarkdown(&out, r.Labelled(), o)
	default:
		return fmt.Errorf("unknown format %q", format)
	}
	if err == nil {
		_, err = out.WriteTo(w)
	}
	if err != nil {
		return fmt.Errorf("write the %s report: %w", format, err)
	}
	return nil
}

// Shown has a report's findings as every format lists them.
func Shown(r *model.Report) []model.Finding { return folded(r.Labelled().Findings) }

// worstFirst orders findings for the formats that may be cut short. Gaps that share a cause come
// last within a severity, so that one unreachable host does not crowd out all else.
func worstFirst(findings []model.Finding) []model.Finding {
	return slices.SortedStableFunc(slices.Values(findings), byWeight)
}

// worstLast is for a terminal, where the end of the output is what stays in view.
func worstLast(findings []model.Finding) []model.Finding {
	return slices.SortedStableFunc(slices.Values(findings), func(a, b model.Finding) int { return byWeight(b, a) })
}

func byWeight(a, b model.Finding) int {
	gap := func(f model.Finding) string {
		if f.Rule != model.NotRendered {
			return ""
		}
		return f.Cause
	}
	return cmp.Or(cmp.Compare(b.Severity.Rank(), a.Severity.Rank()), cmp.Compare(gap(a), gap(b)))
}

const jsonVersion = 1

type jsonReport struct {
	Version    int                 `json:"version"`
	Findings   []model.Finding     `json:"findings"`
	Suppressed []model.Finding     `json:"suppressed"`
	Fixed      []model.Finding     `json:"fixed,omitempty"`
	Coverage   model.Coverage      `json:"coverage"`
	Skipped    []model.SkippedRule `json:"skipped,omitempty"`
}

// jsonReportOf leaves out the notes, which depend on the machine and not on the repository.
func jsonReportOf(r *model.Report) jsonReport {
	return jsonReport{jsonVersion, withoutNulls(r.Findings), withoutNulls(r.Suppressed), withoutNulls(r.Fixed), r.Coverage, r.Skipped}
}

func withoutNulls(findings []model.Finding) []model.Finding {
	list := append([]model.Finding{}, findings...)
	for i := range list {
		if list[i].Clusters == nil {
			list[i].Clusters = []string{}
		}
	}
	return list
}
