package sourcetest

import (
	"io"
	"net/http/cgi"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

// Git runs git in dir, apart from the user's settings, and returns its output without the last newline.
func Git(t testing.TB, dir string, args ...string) string {
	t.Helper()
	var stderr strings.Builder
	command := exec.Command("git", args...)
	command.Dir, command.Stderr = dir, &stderr
	command.Env = []string{
		"PATH=" + os.Getenv("PATH"), "GIT_CONFIG_GLOBAL=" + os.DevNull, "GIT_CONFIG_NOSYSTEM=1",
		"GIT_AUTHOR_NAME=test", "GIT_AUTHOR_EMAIL=test@example.test",
		"GIT_COMMITTER_NAME=test", "GIT_COMMITTER_EMAIL=test@example.test",
		"GIT_CONFIG_COUNT=1", "GIT_CONFIG_KEY_0=maintenance.auto", "GIT_CONFIG_VALUE_0=false",
	}
	output, err := command.Output()
	if err != nil {
		t.Fatalf("git %s: %v\n%s", strings.Join(args, " "), err, &stderr)
	}
	return strings.TrimSuffix(string(output), "\n")
}

// Write puts files below dir. A text "@link TARGET" makes a symbolic link.
func Write(t testing.TB, dir string, files map[string]string) {
	t.Helper()
	must(t, os.MkdirAll(dir, 0o755))
	for name, text := range files {
		name = filepath.Join(dir, name)
		must(t, os.MkdirAll(filepath.Dir(name), 0o755))
		if target, isLink := strings.CutPrefix(text, "@link "); isLink {
			must(t, os.RemoveAll(name))
			must(t, os.Symlink(strings.TrimSpace(target), name))
		} else {
			must(t, os.WriteFile(name, []byte(text), 0o644))
		}
	}
}

// Commit writes files and commits all that dir holds. A new repository starts on the branch main.
func Commit(t testing.TB, dir string, files map[string]string) {
	t.Helper()
	Write(t, dir, files)
	if _, err := os.Stat(filepath.Join(dir, ".git")); err != nil {
		Git(t, dir, "init", "--quiet", "--template=", "--initial-branch=main")
	}
	Git(t, dir, "add", "--all", "--force")
	Git(t, dir, "commit", "--quiet", "--allow-empty", "--message=change")
}

// ServeGit serves the repository dir/NAME at URL/git/NAME.
func (s *Server) ServeGit(dir string) {
	program, err := exec.LookPath("git")
	must(s.t, err)
	s.mu.Lock()
	defer s.mu.Unlock()
	s.git = &cgi.Handler{
		Path: program, Args: []string{"http-backend"}, Root: "/git", Dir: dir, Stderr: io.Discard,
		Env: []string{"GIT_PROJECT_ROOT=" + dir, "GIT_HTTP_EXPORT_ALL=1", "GIT_CONFIG_NOSYSTEM=1"},
	}
}
