package cli

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/gitlint/gitlint/internal/model"
	"github.com/gitlint/gitlint/internal/report"
)

// The example hook-undersized has one error, in this file.
const hookFile = "charts/search/templates/scaling-hook.yaml"

func TestFailOn(t *testing.T) {
	t.Parallel()
	if o := newWorkspace(t, "clean").run("").exits(ExitClean, "0 errors, 0 warnings. Checked 1 cluster"); o.stderr != "" {
		t.Errorf("a clean run says %q", o.stderr)
	}
	w := newWorkspace(t, "hook-undersized")
	w.run("clusters").exits(ExitBlocked, hookFile+":21:23: error:", "21 |")
	w.run("clusters --fail-on never").exits(ExitClean, "1 error")
	w.run("GITLINT_FLUX_FAIL_ON=never").exits(ExitClean)
	w.run("GITLINT_FLUX_FAIL_ON=never --fail-on error").exits(ExitBlocked)
	w.run("GITLINT_FAIL_ON=never GITLINT_CONFIG=.gitlint").exits(ExitBlocked)

	w.write(".gitlint.yaml", "rules: {hook-undersized: warning}")
	w.run("").exits(ExitClean, "1 warning")
	w.run("--fail-on warning").exits(ExitBlocked)
	w.run("--fail-on info").exits(ExitBlocked)
}

func TestConfigEndingInYml(t *testing.T) {
	t.Parallel()
	w := newWorkspace(t, "hook-undersized")
	w.write(".gitlint.yml", "rules: {hook-undersized: warning}")
	w.run("").exits(ExitTrouble, "two configs")
	w.git("rm", ".gitlint.yaml")
	w.run("apps/search.yaml").exits(ExitClean, "1 warning")
}

func TestDefaultFormatAndColour(t *testing.T) {
	t.Parallel()
	w := newWorkspace(t, "hook-undersized")
	w.run("GITHUB_ACTIONS=true").exits(ExitBlocked, "::error file="+hookFile+",line=21,")
	w.run("GITHUB_ACTIONS=true --format text").lacks("::error")
	w.run("").lacks("\x1b")
	w.run("NO_COLOR=1 --color always --output text=plain.txt").exits(ExitBlocked, "\x1b[")
	if strings.Contains(w.read("plain.txt"), "\x1b") {
		t.Error("a file has colour")
	}
}

func TestEveryFormatInOneRun(t *testing.T) {
	t.Parallel()
	w := newWorkspace(t, "hook-undersized")
	line := "clusters"
	for _, format := range report.Formats() {
		line += " --output " + format + "=out/" + format
	}
	w.run(line).exits(ExitBlocked, "1 error")
	for _, format := range report.Formats() {
		if alone := w.run("clusters -f "+format).exits(ExitBlocked, "hook-undersized"); alone.stdout != w.read("out/"+format) {
			t.Errorf("%s differs in a file", format)
		}
	}
}

func TestOutputDoesNotFollowALinkInTheRepository(t *testing.T) {
	t.Parallel()
	w, outside := newWorkspace(t, "clean"), &workspace{t: t, dir: t.TempDir()}
	outside.write("report.json", "precious")
	for link, target := range map[string]string{"report.json": filepath.Join(outside.dir, "report.json"), "out": outside.dir} {
		if err := os.Symlink(target, filepath.Join(w.dir, link)); err != nil {
			t.Skip(err)
		}
	}
	w.run("clusters -o json=report.json").exits(ExitClean)
	w.run("clusters -o json=out/report.json").exits(ExitTrouble, "write out/report.json")
	if outside.read("report.json") != "precious" || !strings.Contains(w.read("report.json"), "coverage") {
		t.Error("the report went through a link")
	}
}

func TestBaseline(t *testing.T) {
	t.Parallel()
	w := newWorkspace(t, "hook-undersized")
	w.run("--write-baseline baseline.json").exits(ExitClean, "wrote baseline.json")
	first := w.read("baseline.json")
	w.edit(hookFile, "kind: Job", "# moved\nkind: Job")
	w.run("--baseline baseline.json").exits(ExitClean, "1 set aside")
	w.run("GITLINT_FLUX_BASELINE=baseline.json GITLINT_FLUX_BASE=HEAD --write-baseline baseline.json").exits(ExitClean)
	if w.read("baseline.json") != first {
		t.Errorf("the baseline changed:\n%s", w.read("baseline.json"))
	}
	w.edit(hookFile, "backoffLimit: 3", "backoffLimit: 0")
	w.run("--baseline baseline.json").exits(ExitBlocked, "[hook-zero-backoff]").lacks("[hook-undersized]")
}

func TestBaselineInTheConfig(t *testing.T) {
	t.Parallel()
	w := newWorkspace(t, "hook-undersized")
	w.write(".gitlint.yaml", "version: 1\nbaseline: accepted.json\n")
	w.run("").exits(ExitTrouble, ".gitlint.yaml:2: accepted.json does not exist")
	for range 2 {
		w.run("--write-baseline accepted.json").exits(ExitClean)
		w.run("").exits(ExitClean, "1 set aside")
	}
	w.run("--baseline other.json").exits(ExitTrouble, "other.json")
}

func TestWaiverInAChartsTemplate(t *testing.T) {
	t.Parallel()
	w := newWorkspace(t, "hook-undersized")
	w.edit(hookFile, "memory: 256Mi", "memory: 256Mi # gitlint:ignore hook-undersized it has few CRDs")
	var result struct{ Findings, Suppressed []model.Finding }
	w.run("-f json").exits(ExitClean).decode(&result)
	if len(result.Findings) != 0 || len(result.Suppressed) != 1 || result.Suppressed[0].Reason != "waived: it has few CRDs" {
		t.Errorf("got %+v", result)
	}
	w.edit(hookFile, "256Mi", "1Gi")
	w.run("").exits(ExitClean, "[ignore-unused]")
}

func TestShardsAddUp(t *testing.T) {
	t.Parallel()
	w := newWorkspace(t, "hook-undersized")
	w.write(".gitlint.yaml", "")
	for _, file := range []string{"apps.yaml", "namespace.yaml", "flux-system/gotk-sync.yaml"} {
		w.write("clusters/staging/"+file, strings.ReplaceAll(w.read("clusters/prod/"+file), "clusters/prod", "clusters/staging"))
	}
	var clusters []string
	for _, shard := range []string{"1/3", "2/3", "3/3"} {
		var result struct{ Findings []model.Finding }
		w.run("-f json --fail-on never --shard " + shard).exits(ExitClean).decode(&result)
		for _, f := range result.Findings {
			clusters = append(clusters, f.Clusters...)
		}
	}
	if slices.Sort(clusters); !slices.Equal(clusters, []string{"prod", "staging"}) {
		t.Errorf("got %v", clusters)
	}
}

func TestPreCommitLeavesOutWhatWasNeverAdded(t *testing.T) {
	t.Parallel()
	w := newWorkspace(t, "clean")
	w.write("apps/draft.yaml", "kind: [")
	w.edit("apps/shop.yaml", "10m", "5m")
	w.git("add", "apps/shop.yaml")
	w.run("pre-commit apps/shop.yaml").exits(ExitClean)

	w.write("clusters/prod/more.yaml", strings.ReplaceAll(w.read("clusters/prod/apps.yaml"), "apps", "more"))
	w.write("more/namespace.yaml", "apiVersion: v1\nkind: Namespace\nmetadata: {name: more}\n")
	w.git("add", "clusters")
	w.run("pre-commit").exits(ExitBlocked, "[render-failed]", "never added to Git: apps/draft.yaml, more/")
	w.git("add", "more")
	w.run("pre-commit").exits(ExitClean)
}

func TestPreCommit(t *testing.T) {
	t.Parallel()
	w := newWorkspace(t, "hook-undersized")
	w.run("pre-commit").exits(ExitClean, "1 set aside")
	w.run("pre-commit clusters apps/search.yaml").exits(ExitBlocked, "[hook-undersized]") // As with --all-files.
	w.run("pre-commit clustres").exits(ExitTrouble, "clustres")

	w.edit("apps/search.yaml", "10m", "5m")
	w.git("add", "--all")
	w.run("pre-commit apps/search.yaml").exits(ExitClean)
	w.edit(hookFile, "backoffLimit: 3", "backoffLimit: 0")
	w.git("add", "--all")
	w.run("pre-commit apps/search.yaml "+hookFile).exits(ExitBlocked, "[hook-zero-backoff]").lacks("[hook-undersized]")

	w.git("commit", "--message", "second")
	w.run("pre-commit").exits(ExitClean)
	w.run("PRE_COMMIT_FROM_REF=HEAD~1 pre-commit "+hookFile).exits(ExitBlocked, "[hook-zero-backoff]").lacks("[hook-undersized]")
}
