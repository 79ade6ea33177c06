package report

import (
	"encoding/json"
	"encoding/xml"
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"regexp"
	"strings"
	"testing"

	"github.com/gitlint/gitlint/internal/model"
)

var update = flag.Bool("update", false, "rewrite the golden files")

func gap(name string, line int) model.Finding {
	return model.Finding{
		Rule: model.NotRendered, Severity: model.Error, Clusters: []string{"prod"}, Fingerprint: "gap-" + name,
		Message:  "the chart " + name + " is not in the cache",
		Object:   &model.Ref{Kind: "HelmRelease", Namespace: "team", Name: name},
		Location: model.Position{File: "apps/vendor.yaml", Line: line, Column: 1},
		Cause:    "offline", Fix: &model.Fix{Description: "run gitlint fetch"},
	}
}

func sampleReport() *model.Report {
	hook := model.Finding{
		Rule: "hook-undersized", Severity: model.Error, Clusters: []string{"prod", "staging"}, Fingerprint: "f1",
		Message:    `hook container "sync" runs kubectl with a 256Mi memory limit`,
		Object:     &model.Ref{APIVersion: "batch/v1", Kind: "Job", Namespace: "team", Name: "shop-sync"},
		Owner:      &model.Ref{Kind: "HelmRelease", Namespace: "team", Name: "shop"},
		HookEvents: []string{"pre-install", "pre-upgrade", "pre-rollback"},
		Field:      "spec.template.spec.containers[name=sync].resources.limits.memory",
		Location:   model.Position{File: "apps/shop.yaml", Line: 17, Column: 13, EndColumn: 18},
		Excerpt:    "    memory: 256Mi",
		Related:    []model.Related{{Label: "the quota", Location: model.Position{File: "base/quota.yaml", Line: 4, Column: 3}}},
		Template:   &model.Template{Chart: "shop", Version: "1.2.0", File: "templates/sync-hook.yaml"},
		Fix: &model.Fix{
			Description: "set sync.memory to 1Gi", ValuesKey: "sync.memory", Edits: []model.Edit{{File: "apps/shop.yaml"}},
			Preview: []model.Hunk{{File: "apps/shop.yaml", Line: 17, Removed: []string{"    memory: 256Mi"}, Added: []string{"    memory: 1Gi"}}},
		},
	}
	idle := model.Finding{
		Rule: model.IgnoreUnused, Severity: model.Warning, Message: "the waiver matches no finding", Fingerprint: "f2",
		Location: model.Position{File: "a, b/größe: 1.yaml", Line: 3},
	}
	old := gap("old", 40)
	old.Reason = "in the baseline"
	return &model.Report{
		Findings:   []model.Finding{idle, gap("cache", 2), hook, gap("queue", 20)},
		Suppressed: []model.Finding{old},
		Coverage: model.Coverage{
			Clusters: 2, Kustomizations: model.Tally{Rendered: 4, Total: 4}, HelmReleases: model.Tally{Rendered: 2, Total: 5}, Objects: 9, Hooks: 1, Unjudged: 3,
		},
		Skipped: []model.SkippedRule{{Rule: "limit-lowered", Needs: model.NeedsBase}, {Rule: "live-resources-reverted", Needs: model.NeedsLive}},
	}
}

func sampleOptions() Options {
	return Options{Version: "v1.2.3", Rules: []model.Rule{{
		Name: "hook-undersized", Category: "hooks", Severity: model.Error, Title: "A hook has too little memory",
		Description: "It is killed.", Page: "# hook-undersized\n",
	}}}
}

func written(t *testing.T, format string, r *model.Report, o Options) string {
	t.Helper()
	var out strings.Builder
	if err := Write(&out, format, r, o); err != nil {
		t.Fatal(err)
	}
	return out.String()
}

func decoded[T any](t *testing.T, text string) T {
	t.Helper()
	var value T
	if err := json.Unmarshal([]byte(text), &value); err != nil {
		t.Fatalf("%v in:\n%s", err, text)
	}
	return value
}

func TestGolden(t *testing.T) {
	for _, format := range Formats() {
		got, file := written(t, format, sampleReport(), sampleOptions()), "testdata/"+format+".golden"
		if *update {
			if err := os.WriteFile(file, []byte(got), 0o600); err != nil {
				t.Fatal(err)
			}
		}
		if want, err := os.ReadFile(file); err != nil || got != string(want) {
			t.Errorf("%s differs (%v); -update rewrites it. Got:\n%s", file, err, got)
		}
	}
}

func TestCleanReportHasEmptyListsAndNoNulls(t *testing.T) {
	for format, want := range map[string]string{"json": `"findings": []`, "sarif": `"results": []`, "gitlab": "[]", "junit": `tests="1"`} {
		if got := written(t, format, &model.Report{}, Options{}); !strings.Contains(got, want) || strings.Contains(got, "null") {
			t.Errorf("%s: got %s", format, got)
		}
	}
}

type brokenWriter struct{}

func (brokenWriter) Write([]byte) (int, error) { return 0, io.ErrClosedPipe }

func TestWriteErrors(t *testing.T) {
	if err := Write(brokenWriter{}, "text", sampleReport(), Options{}); !errors.Is(err, io.ErrClosedPipe) {
		t.Errorf("got %v", err)
	}
	if Write(io.Discard, "html", sampleReport(), Options{}) == nil {
		t.Error("an unknown format passes")
	}
}

func TestColourAddsNothingElse(t *testing.T) {
	colored := written(t, "text", sampleReport(), Options{Color: true})
	plain := written(t, "text", sampleReport(), Options{})
	if colored == plain || regexp.MustCompile("\x1b\\[[0-9;]*m").ReplaceAllString(colored, "") != plain {
		t.Errorf("got %q", colored)
	}
}

func TestCaretsStandUnderTheSpan(t *testing.T) {
	long := strings.Repeat("x", 500)
	for _, c := range []struct {
		line          string
		column, end   int
		source, caret string
	}{
		{"名前: bad", 5, 8, "名前: bad", "      ^^^"},
		{"a:\tbad # why", 4, 7, "a: bad # why", "   ^^^"},
		{"  a: 1", 0, 0, "  a: 1", "  ^^^^"},
		{"a:", 9, 12, "a:", "  ^"},
		{long + "bad" + long, 501, 504, "…" + long[:40] + "bad" + long[:39] + "…", strings.Repeat(" ", 41) + "^^^"},
	} {
		got := Text([]model.Finding{{Excerpt: c.line, Location: model.Position{Line: 7, Column: c.column, EndColumn: c.end}}}, false)
		if want := " 7 | " + c.source + "\n   | " + c.caret + "\n"; !strings.Contains(got, want) {
			t.Errorf("got\n%s\nwant\n%s", got, want)
		}
	}
}

func manyGaps(n int) *model.Report {
	r := sampleReport()
	for i := range n {
		r.Findings = append([]model.Finding{gap(fmt.Sprint("app", i), i+1)}, r.Findings...)
	}
	return r
}

func TestGapsDoNotCrowdOutOtherErrors(t *testing.T) {
	r := manyGaps(300)
	if got := written(t, "github", r, Options{}); !strings.HasPrefix(got, "::error file=apps/shop.yaml") || !strings.Contains(got, "only the first 10") {
		t.Errorf("got %.300s", got)
	}
	got := written(t, "text", r, Options{})
	if strings.Count(got, "run gitlint fetch") != 1 || strings.Count(got, "\n") > 80 || !strings.Contains(got, "and 297 more: HelmRelease team/app0, team/app1,") {
		t.Errorf("the gaps must be short, with the advice once:\n%s", got)
	}
	for _, f := range r.Findings[:300] {
		if !regexp.MustCompile(f.Object.Name + `\b`).MatchString(got) {
			t.Errorf("%s is not named", f.Object)
		}
	}
}

func TestMarkdownIsCutBetweenFindings(t *testing.T) {
	r := manyGaps(300)
	for i := range 300 {
		r.Findings[i].Cause = fmt.Sprint("host ", i/2)
	}
	got := written(t, "markdown", r, Options{MarkdownBytes: 5000})
	left := len(r.Findings) - 1 - strings.Count(got, "is not in the cache")
	if len(got) > 5000 || !strings.Contains(got, "hook-undersized") || !strings.Contains(got, fmt.Sprintf("\n\n**%d more findings not shown**", left)) {
		t.Errorf("got %d bytes:\n%s", len(got), got)
	}
}

func TestOneCauseIsOneEntry(t *testing.T) {
	for why, change := range map[string]func(f *model.Finding){
		"these 20 are on one line": func(f *model.Finding) { f.Location.Line = 7 },
		"these 20 come from one chart (shop 1.2.0)": func(f *model.Finding) {
			f.Message, f.Template = f.Object.String()+" cannot be rendered", &model.Template{Chart: "shop", Version: "1.2.0", File: "templates/a.yaml"}
		},
		"these 20 say the same": func(f *model.Finding) { f.Message = "nothing makes Secret team/login" },
	} {
		r := &model.Report{}
		for i := range 20 {
			f := gap(fmt.Sprint("app", i), i+1)
			f.Cause = ""
			change(&f)
			r.Findings = append(r.Findings, f)
		}
		for _, format := range []string{"text", "markdown"} {
			got := written(t, format, r, Options{})
			if !strings.Contains(got, why) || strings.Count(got, "run gitlint fetch") != 1 || !strings.Contains(got, "team/app19") || strings.Count(got, "\n") > 20 {
				t.Errorf("%s: want one short entry that says %q, got:\n%s", format, why, got)
			}
		}
	}
}

func TestWhatDoesNotBlockTakesLessRoom(t *testing.T) {
	for severity, want := range map[model.Severity]struct{ headlines, lines int }{model.Error: {5, 30}, model.Warning: {1, 9}, model.Info: {1, 5}} {
		r := &model.Report{}
		for i := range 100 {
			f := gap(fmt.Sprint("application", i), i+1)
			f.Severity, f.Message = severity, f.Object.String()+" lacks an input"
			r.Findings = append(r.Findings, f)
		}
		got := written(t, "text", r, Options{})
		if strings.Count(got, "lacks an input") != want.headlines || strings.Count(got, "\n") > want.lines || !strings.Contains(got, fmt.Sprintf("and %d more", 100-want.headlines)) {
			t.Errorf("%s: want %d headlines in %d lines, got:\n%s", severity, want.headlines, want.lines, got)
		}
	}
}

func TestEditsOnDifferentLinesStayApart(t *testing.T) {
	first := sampleReport().Findings[2]
	second := first
	second.Location.Line++
	if got := entries([]model.Finding{first, second}); len(got) != 2 {
		t.Errorf("got %d entries, want one for each edit", len(got))
	}
}

func TestReadersThatKnowNoClustersGetUniqueNames(t *testing.T) {
	prod, dev := gap("cache", 1), gap("cache", 1)
	dev.Clusters, dev.Message = []string{"dev"}, "another message"
	r := &model.Report{Findings: []model.Finding{prod, dev}}
	if issues := decoded[[]gitLabIssue](t, written(t, "gitlab", r, Options{})); issues[0].Fingerprint == issues[1].Fingerprint {
		t.Errorf("got %+v", issues)
	}
	if cases := junitOf(t, r, Options{}).Cases; cases[1].Name == cases[2].Name {
		t.Errorf("got %+v", cases)
	}
}

func junitOf(t *testing.T, r *model.Report, o Options) junitSuite {
	t.Helper()
	var suites junitSuites
	if err := xml.Unmarshal([]byte(written(t, "junit", r, o)), &suites); err != nil {
		t.Fatal(err)
	}
	return suites.Suite
}

func TestJUnitFailsOnWhatBlocks(t *testing.T) {
	for failOn, want := range map[model.Severity]junitCounts{
		model.Error:   {"gitlint", 5, 1, 2, 1},
		model.Warning: {"gitlint", 5, 2, 2, 0},
	} {
		if got := junitOf(t, sampleReport(), Options{FailOn: failOn}).junitCounts; got != want {
			t.Errorf("%s: got %+v", failOn, got)
		}
	}
}
