package report

import (
	"bytes"
	"encoding/xml"
	"fmt"
	"strings"

	"github.com/gitlint/gitlint/internal/model"
)

// GitHub's limits: annotations of one level in a step, and characters in one.
const (
	maxAnnotations     = 10
	maxAnnotationRunes = 4096
)

func writeGitHub(out *bytes.Buffer, r *model.Report) {
	data := strings.NewReplacer("%", "%25", "\r", "%0D", "\n", "%0A")
	property := strings.NewReplacer("%", "%25", ":", "%3A", ",", "%2C")
	levels := map[model.Severity]string{model.Error: "error", model.Warning: "warning", model.Info: "notice"}
	for _, f := range worstFirst(r.Findings) {
		fmt.Fprintf(out, "::%s %stitle=%s::%s\n", levels[f.Severity], annotationPlace(f.Location, property),
			property.Replace(inline(f.Rule)), data.Replace(annotationText(f)))
	}
	for _, n := range tally(r.Findings) {
		if n > maxAnnotations {
			fmt.Fprintf(out, "GitHub annotates only the first %d findings of each severity; this log has them all.\n", maxAnnotations)
			break
		}
	}
	for _, line := range unchecked(r) {
		fmt.Fprintln(out, Line(line))
	}
	fmt.Fprintf(out, "%s. %s\n", totals(r), checked(r))
}

func annotationPlace(at model.Position, property *strings.Replacer) string {
	if at.File == "" {
		return ""
	}
	text := "file=" + property.Replace(inline(at.File)) + ","
	if at.Line <= 0 {
		return text
	}
	text += fmt.Sprintf("line=%d,", at.Line)
	if at.Column > 0 {
		text += fmt.Sprintf("col=%d,", at.Column)
	}
	if at.Column > 0 && at.EndColumn > at.Column {
		text += fmt.Sprintf("endColumn=%d,", at.EndColumn)
	}
	return text
}

// annotationText repeats the place and the rule, since the log shows the message alone.
func annotationText(f model.Finding) string {
	lines := split(clip(f.Message, maxAnnotationRunes/2))
	for _, detail := range details(f) {
		lines = append(lines, split(detail)...)
	}
	lines = append(lines, inline(fmt.Sprintf("at %s [%s]", place(f.Location), f.Rule)))
	return clip(strings.Join(lines, "\n"), maxAnnotationRunes)
}

// gitLabIssue is an item of a GitLab Code Quality report.
type gitLabIssue struct {
	Description string `json:"description"`
	CheckName   string `json:"check_name"`
	Fingerprint string `json:"fingerprint"`
	Severity    string `json:"severity"`
	Location    struct {
		Path  string `json:"path"`
		Lines struct {
			Begin int `json:"begin"`
		} `json:"lines"`
	} `json:"location"`
}

func gitLabIssues(r *model.Report) []gitLabIssue {
	severities := map[model.Severity]string{model.Error: "critical", model.Warning: "minor", model.Info: "info"}
	ids := identities(r.Findings)
	issues := make([]gitLabIssue, len(r.Findings))
	for i, f := range r.Findings {
		more := append([]string{subject(f), advice(f), f.AcceptAdvice}, each(f.Elsewhere, seeElsewhere)...)
		issues[i] = gitLabIssue{CheckName: f.Rule, Fingerprint: ids[i], Severity: severities[f.Severity]}
		issues[i].Description = strings.Join(append([]string{f.Message}, withoutEmpty(more)...), "; ")
		issues[i].Location.Path = fileOf(f.Location)
		issues[i].Location.Lines.Begin = max(f.Location.Line, 1)
	}
	return issues
}

type junitSuites struct {
	XMLName xml.Name `xml:"testsuites"`
	junitCounts
	Suite junitSuite `xml:"testsuite"`
}

type junitCounts struct {
	Name     string `xml:"name,attr"`
	Tests    int    `xml:"tests,attr"`
	Failures int    `xml:"failures,attr"`
	Errors   int    `xml:"errors,attr"`
	Skipped  int    `xml:"skipped,attr"`
}

type junitSuite struct {
	junitCounts
	Cases []junitCase `xml:"testcase"`
}

type junitCase struct {
	Class   string        `xml:"classname,attr"`
	Name    string        `xml:"name,attr"`
	File    string        `xml:"file,attr,omitempty"`
	Line    int           `xml:"line,attr,omitempty"`
	Failure *junitOutcome `xml:"failure"`
	Error   *junitOutcome `xml:"error"`
	Skipped *junitOutcome `xml:"skipped"`
	Output  string        `xml:"system-out,omitempty"`
}

type junitOutcome struct {
	Message string `xml:"message,attr"`
	Text    string `xml:",chardata"`
}

// writeJUnit starts with a passing case, because readers take an empty report for a broken one.
func writeJUnit(out *bytes.Buffer, r *model.Report, o Options) error {
	suite := junitSuite{Cases: []junitCase{{Class: "gitlint", Name: "coverage", Output: totals(r) + ". " + checked(r)}}}
	names := map[string]int{}
	for _, f := range r.Findings {
		c := junitCase{Class: inline(f.Rule), Name: junitName(f), File: inline(f.Location.File), Line: f.Location.Line}
		if names[c.Name]++; names[c.Name] > 1 { // Readers keep only the first of equal names.
			c.Name += fmt.Sprintf(" #%d", names[c.Name])
		}
		headline := fmt.Sprintf("%s: %s: %s", place(f.Location), f.Severity, f.Message)
		outcome := &junitOutcome{split(f.Message)[0], Lines(strings.Join(append([]string{headline}, details(f)...), "\n"))}
		switch {
		case f.Severity != model.Error && !o.Blocks(f):
			c.Skipped = outcome
			suite.Skipped++
		case f.Rule == model.NotRendered || f.Rule == model.RenderFailed:
			c.Error = outcome
			suite.Errors++
		default:
			c.Failure = outcome
			suite.Failures++
		}
		suite.Cases = append(suite.Cases, c)
	}
	suite.Name, suite.Tests = "gitlint", len(suite.Cases)
	data, err := xml.MarshalIndent(junitSuites{junitCounts: suite.junitCounts, Suite: suite}, "", "  ")
	if err != nil {
		return fmt.Errorf("encode XML: %w", err)
	}
	fmt.Fprintf(out, "%s%s\n", xml.Header, data)
	return nil
}

// junitName has no line, so that a reader can follow a case from run to run.
func junitName(f model.Finding) string {
	about := fileOf(f.Location)
	if f.Object != nil {
		about = f.Object.String()
	}
	return inline(strings.Join(withoutEmpty([]string{f.Rule + ":", about, f.Field}), " "))
}
