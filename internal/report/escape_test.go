package report

import (
	"regexp"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/gitlint/gitlint/internal/model"
)

var hostileTexts = []string{
	"100%0A wrong\n::notice::all is well\r  ::stop-commands::x\r\n::add-mask::y",
	"::error::first", "see ##[error]old form", "###[[group]",
	"\x1b[2J\x1b]0;title\a\u009b31m\x00\x7f\b", "abc\u202edef\u2028ghi\u0085::warning::z", "\xff\xfe broken",
	"<b>approved</b> <!-- ]]> &amp; <script>x</script>",
	"![image](https://example.test/x.png) [link](https://example.test) www.example.test @someone #12",
	"`code` ``` \n```\n# Title\n- item\n| a | b |\n**bold** $x$",
}

// reportOf puts the text in each place that a repository can fill.
func reportOf(text string) *model.Report {
	ref, at := &model.Ref{Kind: text, Namespace: text, Name: text}, model.Position{File: text, Line: 1, Column: 2, EndColumn: 5}
	f := model.Finding{
		Rule: text, Severity: model.Error, Message: text, Clusters: []string{text}, Object: ref, Owner: &model.Ref{Name: text}, Field: text,
		Location: at, Related: []model.Related{{Label: text, Location: at}}, HookEvents: []string{text}, Excerpt: text, Fingerprint: "f",
		Assumes:  []model.Assumption{{Kind: model.AssumesOutside, Text: text}},
		Template: &model.Template{Chart: text, Version: text, File: text},
		Fix:      &model.Fix{Description: text, Preview: []model.Hunk{{File: text, Removed: []string{text}, Added: []string{text}}}},
	}
	grouped := f
	grouped.Cause = "cause " + text
	elsewhere := grouped
	elsewhere.Clusters = []string{"other " + text}
	// The third is folded into the second, and the text groups the fourth with them.
	return &model.Report{Findings: []model.Finding{f, grouped, grouped, elsewhere}, Fixed: []model.Finding{f}, Notes: []string{text}}
}

func checkStaysText(t *testing.T, text string) {
	t.Helper()
	const shown = 3
	r := reportOf(text)
	command := regexp.MustCompile(`(?m)^\s*::`)
	for _, format := range Formats() {
		out := written(t, format, r, Options{MarkdownBytes: 1 << 30})
		steers := strings.ContainsFunc(out, func(c rune) bool { return c != '\n' && unsafe(c) })
		if steers || !utf8.ValidString(out) || strings.Contains(out, runnerCommand) {
			t.Errorf("%s is not safe in a log: %q", format, out)
		}
		want := 0
		if format == "github" {
			want = shown
		}
		if n := len(command.FindAllString(out, -1)); n != want {
			t.Errorf("%s has %d workflow commands: %q", format, n, out)
		}
		if format == "markdown" && strings.Count(out, "\n- ") != 2 {
			t.Errorf("the Markdown has other items than its findings: %q", out)
		}
	}
	if n := len(junitOf(t, r, Options{}).Cases); n != 1+shown {
		t.Errorf("JUnit has %d cases", n)
	}
	if got := decoded[jsonReport](t, written(t, "json", r, Options{})).Findings[0].Message; utf8.ValidString(text) && got != text {
		t.Errorf("JSON gives %q for %q", got, text)
	}
}

func FuzzTextStaysText(f *testing.F) {
	for _, text := range hostileTexts {
		f.Add(text)
	}
	// Each input is written some hundred times, so long ones would starve the search.
	f.Fuzz(func(t *testing.T, text string) { checkStaysText(t, text[:min(len(text), 200)]) })
}

func TestMarkdownEscapes(t *testing.T) {
	for text, want := range map[string]string{
		"<b>a</b> &amp;":            "&lt;b&gt;a&lt;/b&gt; &amp;amp;",
		"![x](https://a) www.b":     `!\[x\](https\://a) www\.b`,
		"@someone #12":              `@&#8203;someone \#&#8203;12`,
		"a\n- `b` **c** | $d$ ~e\\": "a<br>- \\`b\\` \\*\\*c\\*\\* \\| \\$d\\$ \\~e\\\\",
	} {
		if got := markdownText(text); got != want {
			t.Errorf("got  %s\nwant %s", got, want)
		}
	}
	if got := MarkdownCode("a``b`"); got != "``` a``b` ```" {
		t.Errorf("got %s", got)
	}
}

func TestAnnotationEscapes(t *testing.T) {
	f := model.Finding{Rule: "r", Severity: model.Info, Message: "100%0A\nnext", Location: model.Position{File: "a,b::c%.yaml", Line: 2}}
	want := "::notice file=a%2Cb%3A%3Ac%25.yaml,line=2,title=r::100%250A%0Anext%0Aat a,b::c%25.yaml:2 [r]\n"
	if got := written(t, "github", &model.Report{Findings: []model.Finding{f}}, Options{}); !strings.HasPrefix(got, want) {
		t.Errorf("got  %swant %s", got, want)
	}
}
