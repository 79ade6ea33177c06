package report

import (
	"bytes"
	"encoding/xml"
	"fmt"
	"strings"

	"github.com/gitlint/gitlint/internal/model"
)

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
