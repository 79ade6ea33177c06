package acceptance

import (
	"encoding/json"
	"flag"
	"io"
	"log"
	"log/slog"
	"maps"
	"os"
	"path"
	"path/filepath"
	"reflect"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
)

var keep = flag.String("keep", "", "lay the cases out below this `folder`, and leave them there")

func TestMain(m *testing.M) {
	slog.SetDefault(slog.New(slog.DiscardHandler)) // As the main package does: Helm logs here.
	log.SetOutput(io.Discard)
	os.Exit(m.Run())
}

func TestCases(t *testing.T) {
	names, err := filepath.Glob(filepath.Join("testdata", "*", "*.txtar"))
	if err != nil || len(names) == 0 {
		t.Fatalf("no cases: %v", err)
	}
	for _, name := range names {
		id := path.Join(filepath.Base(filepath.Dir(name)), strings.TrimSuffix(filepath.Base(name), ".txtar"))
		if path.Dir(id) == "parts" {
			continue
		}
		t.Run(id, func(t *testing.T) {
			t.Parallel()
			newTrial(t, loadCase(t, name), rootFor(t, id)).check()
		})
	}
}

func rootFor(t *testing.T, id string) string {
	if *keep == "" {
		return t.TempDir()
	}
	root, err := filepath.Abs(filepath.Join(*keep, id))
	if _, absent := os.Stat(root); err != nil || absent == nil {
		t.Fatalf("-keep needs a place that is free for %s: %v", id, err)
	}
	return root
}

func (tr *trial) check() {
	if tr.one("exit", "0") == "2" {
		tr.checkRefusal()
	} else {
		tr.checkFindings()
	}
	if tr.directives["render"] != nil {
		tr.checkRendering()
	}
	tr.checkOutputs()
	if changed := tr.git("status", "--porcelain", "--ignored"); changed != "" {
		tr.Errorf("wrote in the repository: %s", changed)
	}
	if tr.directives["fix"] != nil {
		tr.checkFix()
	}
	if tr.directives["fixed"] != nil {
		tr.write(tr.edited(tr.T, "fixed"))
		tr.checkGone("the fixed version")
	}
	if requests := len(tr.server.Requests()); !tr.serves && requests > 0 {
		tr.Errorf("made %d requests with --offline", requests)
	}
}

func (tr *trial) checkRefusal() {
	done := tr.run(tr.lint())
	if done.exit != 2 {
		tr.Errorf("exit %d, want 2", done.exit)
	}
	for _, text := range tr.directives["stderr"] {
		if !strings.Contains(done.stderr, text) {
			tr.Errorf("standard error lacks %q: %s", text, done.stderr)
		}
	}
}

func (tr *trial) checkFindings() {
	var first, second report
	exit := tr.runJSON(tr.lint(), &first)
	if want := tr.one("exit", "0"); !slices.Contains(strings.Fields(want), strconv.Itoa(exit)) {
		tr.Errorf("exit %d, want %s", exit, want)
	}
	for _, want := range tr.directives["want"] {
		if !slices.ContainsFunc(first.Findings, func(f finding) bool { return tr.meets(f, want) }) {
			tr.Errorf("missing: %s; got: %v", want, first.Findings)
		}
	}
	for _, f := range first.Findings {
		banned := slices.ContainsFunc(tr.directives["not"], func(ban string) bool { return tr.meets(f, ban) })
		if banned || f.Severity == "error" && !tr.mentions("want", f) && !tr.mentions("allow", f) {
			tr.Errorf("unexpected: %v", f)
		}
	}
	if exit == 0 && !isComplete(first.Coverage) {
		tr.Errorf("passed without rendering everything: %v", first.Coverage)
	}
	for _, line := range tr.directives["coverage"] {
		tr.checkValue("coverage", first.Coverage, line)
	}
	if tr.runJSON(tr.lint(), &second); !reflect.DeepEqual(first, second) {
		tr.Errorf("a run on the filled cache gives %v, not %v", second, first)
	}
	if tr.serves && tr.directives["args"] == nil && isComplete(first.Coverage) {
		tr.checkOfflineAfterFetch(first)
	}
}

func (tr *trial) checkOfflineAfterFetch(online report) {
	cacheDir := "--cache-dir=" + filepath.Join(tr.root, "fetched")
	if done := tr.run(append([]string{"fetch"}, tr.lint(cacheDir, "--fail-on=never")...)); done.exit != 0 {
		tr.Errorf("fetch: exit %d: %s", done.exit, done.stderr)
	}
	var offline report
	before := tr.server.Count("")
	if tr.runJSON(tr.lint(cacheDir, "--offline"), &offline); !reflect.DeepEqual(offline, online) || tr.server.Count("") != before {
		tr.Errorf("after a fetch, --offline makes %d requests and gives %v, not %v", tr.server.Count("")-before, offline, online)
	}
}

func isComplete(coverage map[string]any) bool {
	count := func(at string) float64 {
		value, _ := dig(coverage, at)
		number, _ := value.(float64)
		return number
	}
	return count("kustomizations.rendered") > 0 && count("kustomizations.rendered") == count("kustomizations.total") &&
		count("helmReleases.rendered") == count("helmReleases.total")
}

// checkValue checks a line "PATH = JSON" or "PATH = absent".
func (tr *trial) checkValue(what string, in any, line string) {
	at, text, _ := strings.Cut(line, " = ")
	got, exists := dig(in, at)
	var want any
	if text != "absent" && json.Unmarshal([]byte(text), &want) != nil {
		tr.Fatalf("%s is not JSON", text)
	}
	if exists != (text != "absent") || !reflect.DeepEqual(got, want) {
		tr.Errorf("%s: want %s, got %#v (present: %t)", what, line, got, exists)
	}
}

func (tr *trial) checkRendering() {
	var list struct{ Items []map[string]any }
	tr.runJSON(append([]string{"render", "--show-secrets"}, words(tr.one("render-args", "./clusters"))...), &list)
	objects := map[string]any{}
	for _, item := range list.Items {
		id := ""
		for _, at := range []string{"kind", "metadata.namespace", "metadata.name"} {
			value, _ := dig(item, at)
			part, _ := value.(string)
			id = path.Join(id, part)
		}
		objects[id] = item
	}
	for _, line := range tr.directives["render"] {
		id, rest, _ := strings.Cut(line, " ")
		switch object, exists := objects[id]; {
		case exists == (rest == "absent"):
			tr.Errorf("render: want %s; rendered: %v", line, slices.Sorted(maps.Keys(objects)))
		case rest != "present" && rest != "absent":
			tr.checkValue(id, object, rest)
		}
	}
}

func (tr *trial) checkOutputs() {
	for directive, wanted := range map[string]bool{"prints": true, "omits": false} {
		for _, line := range tr.directives[directive] {
			format, pattern, _ := strings.Cut(line, " ")
			if done := tr.run(tr.lint("--format", format)); regexp.MustCompile("(?m)"+pattern).MatchString(done.stdout) != wanted {
				tr.Errorf("%s: %s; got:\n%s%s", directive, line, done.stdout, done.stderr)
			}
		}
	}
	if tr.directives["hides"] == nil {
		return
	}
	for _, format := range []string{"text", "json", "github", "sarif", "gitlab", "junit", "markdown"} {
		done := tr.run(tr.lint("--format", format))
		for _, text := range tr.directives["hides"] {
			if strings.Contains(done.stdout+done.stderr, text) {
				tr.Errorf("--format %s shows %q", format, text)
			}
		}
	}
}

func (tr *trial) checkFix() {
	tr.run(tr.lint("--fix"))
	var changed []string
	for row := range strings.Lines(tr.git("status", "--porcelain")) {
		changed = append(changed, strings.TrimSpace(row[3:]))
	}
	if want := slices.Sorted(strings.FieldsSeq(tr.one("fix", ""))); !slices.Equal(slices.Sorted(slices.Values(changed)), want) {
		tr.Fatalf("--fix changed %v, want %v", changed, want)
	}
	for _, name := range changed {
		after := readFile(tr.T, filepath.Join(tr.repo, name))
		for _, comment := range regexp.MustCompile(`#[^\r\n]*`).FindAllString(tr.files[name], -1) {
			if !strings.Contains(after, comment) {
				tr.Errorf("--fix lost the comment %q", comment)
			}
		}
	}
	diff := tr.git("diff", "--output-indicator-old=<")
	if removed := strings.Count(diff, "\n<"); removed > 3*len(tr.directives["want"]) {
		tr.Errorf("--fix rewrote %d lines:\n%s", removed, diff)
	}
	tr.checkGone("--fix")
}

func (tr *trial) checkGone(after string) {
	var left report
	tr.runJSON(tr.lint(), &left)
	for _, f := range left.Findings {
		if f.Severity == "error" && !tr.mentions("allow", f) || tr.mentions("want", f) {
			tr.Errorf("after %s: %v", after, f)
		}
	}
}
