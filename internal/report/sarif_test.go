package report

import (
	"net/url"
	"os"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/santhosh-tekuri/jsonschema/v6"

	"github.com/gitlint/gitlint/internal/model"
)

func sarifSamples(t *testing.T) []string {
	t.Helper()
	reports := []*model.Report{{}, sampleReport(), {Findings: []model.Finding{{Rule: "bare", Severity: model.Info, Fingerprint: "f"}}}}
	for _, text := range hostileTexts {
		reports = append(reports, reportOf(text))
	}
	o := sampleOptions()
	o.Rules = append(o.Rules, model.Rule{Name: "wordy", Severity: model.Off, Description: strings.Repeat("long ", 500)})
	var samples []string
	for _, r := range reports {
		samples = append(samples, written(t, "sarif", r, o))
	}
	return samples
}

func TestSARIFFitsTheOfficialSchema(t *testing.T) {
	file := os.Getenv("SARIF_SCHEMA")
	if file == "" {
		t.Skip("SARIF_SCHEMA names no schema; .ci/run gets one")
	}
	compiler := jsonschema.NewCompiler()
	compiler.AssertFormat()
	schema, err := compiler.Compile(file)
	if err != nil {
		t.Fatal(err)
	}
	samples := sarifSamples(t)
	for _, text := range samples {
		if err := schema.Validate(decoded[any](t, text)); err != nil {
			t.Errorf("%v in:\n%s", err, text)
		}
	}
	if schema.Validate(decoded[any](t, strings.ReplaceAll(samples[1], `"level": "error"`, `"level": "fatal"`))) == nil {
		t.Error("the schema does not look at levels")
	}
}

func TestSARIFHasWhatGitHubRequires(t *testing.T) {
	for _, text := range sarifSamples(t) {
		run := decoded[sarifLog](t, text).Runs[0]
		rules := run.Tool.Driver.Rules
		for _, rule := range rules {
			if rule.ID == "" || rule.Short.Text == "" || rule.Full.Text == "" || rule.Help.Text == "" || utf8.RuneCountInString(rule.Full.Text) > 1024 {
				t.Errorf("rule %+v", rule)
			}
		}
		for _, result := range run.Results {
			if result.Message.Text == "" || result.Fingerprints["gitlint/v1"] == "" || rules[result.RuleIndex].ID != result.RuleID {
				t.Errorf("result %+v", result)
			}
			at := result.Locations[0].Physical
			uri, err := url.Parse(at.Artifact.URI)
			if err != nil || uri.Path == "" || uri.IsAbs() || uri.Fragment != "" || uri.RawQuery != "" {
				t.Errorf("%q is not a relative path (%v)", at.Artifact.URI, err)
			}
			if r := at.Region; r.StartLine < 1 || r.StartColumn < 1 || r.EndLine != r.StartLine || r.EndColumn <= r.StartColumn {
				t.Errorf("region %+v", r)
			}
			if links := strings.Count(result.Message.Text, "]("); links != len(result.Related) {
				t.Errorf("%d links for %d related places in %q", links, len(result.Related), result.Message.Text)
			}
		}
	}
}
