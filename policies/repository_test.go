package policies_test

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/gitlint/gitlint/internal/cli"
	"github.com/gitlint/gitlint/internal/model"
)

// repository is a Git repository in a temporary folder.
type repository struct {
	t   *testing.T
	dir string
	env []string
}

func newRepository(t *testing.T) *repository {
	t.Helper()
	home := t.TempDir()
	repo := &repository{t: t, dir: t.TempDir(), env: []string{
		"PATH=" + os.Getenv("PATH"), "HOME=" + home, "XDG_CACHE_HOME=" + home, "GIT_CONFIG_NOSYSTEM=1",
	}}
	repo.git("init", "--initial-branch", "main")
	return repo
}

func (r *repository) git(args ...string) {
	r.t.Helper()
	command := exec.CommandContext(r.t.Context(), "git", slices.Concat([]string{"-c", "user.name=test", "-c", "user.email=test@example.test"}, args)...)
	command.Dir, command.Env = r.dir, r.env
	if out, err := command.CombinedOutput(); err != nil {
		r.t.Fatalf("git %v: %v\n%s", args, err, out)
	}
}

func (r *repository) write(files map[string]string) {
	r.t.Helper()
	for name, text := range files {
		file := filepath.Join(r.dir, name)
		if err := os.MkdirAll(filepath.Dir(file), 0o755); err != nil {
			r.t.Fatal(err)
		}
		if err := os.WriteFile(file, []byte(text), 0o644); err != nil {
			r.t.Fatal(err)
		}
	}
}

// run returns what gitlint prints, and fails the test where gitlint cannot do its job.
func (r *repository) run(args ...string) string {
	r.t.Helper()
	r.t.Chdir(r.dir)
	var stdout, stderr strings.Builder
	if cli.Run(r.t.Context(), args, r.env, &stdout, &stderr) == cli.ExitTrouble {
		r.t.Fatalf("gitlint %v: %s", args, &stderr)
	}
	return stdout.String()
}

func (r *repository) lint(args ...string) []model.Finding {
	r.t.Helper()
	var report struct{ Findings []model.Finding }
	if !slices.Contains(args, "--check-images") {
		args = append(slices.Clone(args), "--offline")
	}
	if err := json.Unmarshal([]byte(r.run(slices.Concat(args, []string{"--format", "json"})...)), &report); err != nil {
		r.t.Fatal(err)
	}
	return report.Findings
}

func ofRule(findings []model.Finding, rule string) []model.Finding {
	return slices.DeleteFunc(slices.Clone(findings), func(finding model.Finding) bool { return finding.Rule != rule })
}

func summaries(findings []model.Finding) []string {
	var lines []string
	for _, f := range findings {
		lines = append(lines, fmt.Sprintf("\n%s:%d: %s: %s [%s]", f.Location.File, f.Location.Line, f.Severity, f.Message, f.Rule))
	}
	return lines
}
