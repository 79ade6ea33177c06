package main

import (
	"errors"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

// TestMain lets the test binary act as gitlint, which saves a build.
func TestMain(m *testing.M) {
	if os.Getenv("BE_GITLINT") != "" {
		main()
	}
	os.Exit(m.Run())
}

// lintApps runs gitlint on the clean example, with this kustomization file for its apps.
func lintApps(t *testing.T, kustomization string, args ...string) (code int, stdout, stderr string) {
	t.Helper()
	dir := t.TempDir()
	program, err := os.Executable()
	if err = errors.Join(err, os.CopyFS(dir, os.DirFS("../../examples/clean")),
		os.WriteFile(filepath.Join(dir, "apps/kustomization.yaml"), []byte(kustomization), 0o600)); err != nil {
		t.Fatal(err)
	}
	var out, errs strings.Builder
	command := exec.CommandContext(t.Context(), program, append(args, "--offline", "--cache-dir", t.TempDir())...)
	command.Dir, command.Env, command.Stdout, command.Stderr = dir, []string{"BE_GITLINT=1", "PATH=" + os.Getenv("PATH")}, &out, &errs
	if err := command.Run(); command.ProcessState == nil {
		t.Fatal(err)
	}
	return command.ProcessState.ExitCode(), out.String(), errs.String()
}

func TestOnlyGitlintWritesToStandardError(t *testing.T) {
	const deprecated = "resources: [shop.yaml]\ncommonLabels: {team: shop}\n"
	if code, stdout, stderr := lintApps(t, deprecated); code != 0 || stderr != "" {
		t.Errorf("exit %d:\n%s%s", code, stdout, stderr)
	}
	if code, _, stderr := lintApps(t, deprecated, "clustres"); code != 2 || !strings.Contains(stderr, "clustres") {
		t.Errorf("exit %d: %s", code, stderr)
	}
}

func TestKustomizeDownloadsNothingByItself(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) { t.Errorf("a request for %s", r.URL) }))
	defer server.Close()
	for _, kustomization := range []string{
		"resources: [URL/app.yaml]",
		"patches: [{path: 'URL/patch.yaml'}]",
		"configMapGenerator: [{name: a, files: ['a=URL/a.txt']}]",
	} {
		if code, stdout, stderr := lintApps(t, strings.ReplaceAll(kustomization, "URL", server.URL)); code != 1 {
			t.Errorf("%s: exit %d:\n%s%s", kustomization, code, stdout, stderr)
		}
	}
}
