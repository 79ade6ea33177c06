package cli

import (
	"regexp"
	"testing"

	"golang.org/x/tools/txtar"
)

func TestNoOutputShowsASecret(t *testing.T) {
	archive, err := txtar.ParseFile("testdata/secrets.txtar")
	if err != nil {
		t.Fatal(err)
	}
	w := newWorkspace(t, "ci")
	for _, file := range archive.Files {
		w.write(file.Name, string(file.Data))
	}
	hidden := regexp.MustCompile(`(?i)\S*(hidden|aGlkZGVu|aWRkZW4|ZGRlb)\S*`)
	check := func(line string, code int, texts ...string) {
		t.Helper()
		got := w.run(line).exits(code, texts...)
		if shown := hidden.FindAllString(got.stdout+got.stderr, -1); shown != nil {
			t.Errorf("%s shows %q", line, shown)
		}
	}
	for _, format := range diffCommand().formats {
		check("diff fleet --base HEAD --format "+format, ExitClean, "shown-in-a-patch", "shown-user", "shown-in-the-chart")
	}
	for _, format := range lintCommand().formats {
		check("fleet --format "+format, ExitBlocked, "Job team/web-")
	}
	for _, what := range []string{"images", "images --format json"} {
		check("list "+what+" fleet", ExitClean, "***/web:1.0.0", "example.test/shop:***")
	}
	check("list releases fleet", ExitClean, "shop")

	w.write(".gitlint.yaml", "version: 1\nignore: [{rule: hook-zero-backoff, object: Job/team/web-hidden-suffix, reason: it runs once}]\n")
	check("fleet --format json", ExitBlocked, "waived: it runs once")
}
