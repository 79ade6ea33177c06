package examples_test

import (
	"flag"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/gitlint/gitlint/internal/cli"
)

var update = flag.Bool("update", false, "rewrite the golden files in testdata")

// faults are the examples that are named after the rule that blocks them.
var faults = []string{"hook-undersized", "hook-zero-backoff", "hooks-disabled", "quota-missing-resources", "webhook-port-unset"}

func TestGoldenOutput(t *testing.T) {
	for _, name := range append([]string{"clean", "operator-pods"}, faults...) {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			dir, cache := copyOf(t, name), t.TempDir()
			output, exit := lint(t, dir, cache)
			checkVerdict(t, name, output, exit)
			compareWithGolden(t, filepath.Join("testdata", name+".txt"), output)
			if again, _ := lint(t, dir, cache); again != output {
				t.Errorf("with the cache filled, it prints:\n%s", again)
			}
		})
	}
}

func TestFixRepairsEachFault(t *testing.T) {
	for _, name := range faults {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			dir, cache := copyOf(t, name), t.TempDir()
			lint(t, dir, cache, "--fix")
			output, exit := lint(t, dir, cache)
			checkVerdict(t, "clean", output, exit)
		})
	}
}

func TestSnapshotBlocksTheOperatorsPods(t *testing.T) {
	dir := copyOf(t, "operator-pods")
	output, exit := lint(t, dir, t.TempDir(), "--live", filepath.Join(dir, "live.yaml"))
	checkVerdict(t, "quota-missing-resources", output, exit)
}

func TestAppsRepositoryInItsFleet(t *testing.T) {
	t.Parallel()
	dir, cache := filepath.Join(copyOf(t, "fleet"), "gallery"), t.TempDir()
	output, exit := lint(t, dir, cache)
	checkVerdict(t, "quota-missing-resources", output, exit)
	compareWithGolden(t, filepath.Join("testdata", "fleet.txt"), output)
	lint(t, dir, cache, "--fix")
	output, exit = lint(t, dir, cache)
	checkVerdict(t, "clean", output, exit)
	output, exit = lint(t, "fleet/gallery", cache)
	checkVerdict(t, "quota-missing-resources", output, exit)
}

// The README runs an example where it lies, inside another repository.
func TestInPlace(t *testing.T) {
	for _, name := range []string{"hook-undersized", "clean"} {
		output, exit := lint(t, name, t.TempDir())
		checkVerdict(t, name, output, exit)
	}
}

// copyOf gives the same paths whether or not the project is a Git work tree.
func copyOf(t *testing.T, name string) string {
	t.Helper()
	dir := t.TempDir()
	if err := os.CopyFS(dir, os.DirFS(name)); err != nil {
		t.Fatal(err)
	}
	return dir
}

func lint(t *testing.T, path, cache string, flags ...string) (output string, exit int) {
	t.Helper()
	var stdout, stderr strings.Builder
	args := append([]string{path, "--offline", "--cache-dir", cache}, flags...)
	exit = cli.Run(t.Context(), args, []string{"PATH=" + os.Getenv("PATH")}, &stdout, &stderr)
	if stderr.Len() > 0 {
		t.Errorf("standard error: %s", &stderr)
	}
	return stdout.String(), exit
}

func checkVerdict(t *testing.T, name, output string, exit int) {
	t.Helper()
	wantExit, wantText := cli.ExitBlocked, "["+name+"]"
	switch name {
	case "clean":
		wantExit, wantText = cli.ExitClean, "0 errors, 0 warnings"
	case "operator-pods":
		wantExit, wantText = cli.ExitClean, "[quota-missing-resources]"
	}
	if exit != wantExit || !strings.Contains(output, wantText) {
		t.Errorf("%s: want exit %d and %q, got exit %d and:\n%s", name, wantExit, wantText, exit, output)
	}
}

func compareWithGolden(t *testing.T, file, got string) {
	t.Helper()
	if *update {
		if err := os.WriteFile(file, []byte(got), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	want, err := os.ReadFile(file)
	if err != nil {
		t.Fatal(err)
	}
	if got != string(want) {
		t.Errorf("the output is not that of %s; if that is meant, run go test ./examples -update. Got:\n%s", file, got)
	}
}
