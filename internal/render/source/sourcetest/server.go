// Package sourcetest serves charts, OCI artifacts and Git repositories on loopback, for tests.
package sourcetest

import (
	"bytes"
	"io"
	"net/http"
	"net/http/cgi"
	"net/http/httptest"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"
)

// Server is a Helm repository at /, a registry at /v2/ and a Git host at /git/.
type Server struct {
	// URL is http://Host.
	URL, Host string

	t testing.TB

	mu        sync.Mutex
	files     map[string]file
	index     map[string][]indexEntry
	tags      map[string][]string
	git       http.Handler
	intercept Interceptor
	requests  []*http.Request
}

// Interceptor sees a request first, and reports whether it has answered it.
type Interceptor func(w http.ResponseWriter, r *http.Request) bool

type file struct {
	mediaType string
	data      []byte
}

// New starts a server that lives as long as the test.
func New(t testing.TB) *Server {
	s := &Server{t: t, files: map[string]file{}, index: map[string][]indexEntry{}, tags: map[string][]string{}}
	listener := httptest.NewServer(s)
	t.Cleanup(func() {
		listener.CloseClientConnections()
		listener.Close()
	})
	s.URL, s.Host = listener.URL, listener.Listener.Addr().String()
	return s
}

// Put serves data at a path.
func (s *Server) Put(at string, data []byte) { s.put(at, "application/octet-stream", data) }

func (s *Server) put(at, mediaType string, data []byte) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.files[at] = file{mediaType: mediaType, data: data}
}

// Intercept replaces the interceptor; nil removes it.
func (s *Server) Intercept(intercept Interceptor) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.intercept = intercept
}

// Requests gives the requests so far, without their bodies.
func (s *Server) Requests() []*http.Request {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.requests)
}

// Count says how many requests had part in their path.
func (s *Server) Count(part string) int {
	return len(slices.DeleteFunc(s.Requests(), func(r *http.Request) bool { return !strings.Contains(r.URL.Path, part) }))
}

func (s *Server) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	s.mu.Lock()
	s.requests = append(s.requests, r.Clone(r.Context()))
	intercept, git := s.intercept, s.git
	found, exists := s.files[path.Clean(r.URL.Path)]
	s.mu.Unlock()
	switch {
	case intercept != nil && intercept(w, r):
	case git != nil && strings.HasPrefix(r.URL.Path, "/git/"):
		git.ServeHTTP(w, r)
	case exists:
		w.Header().Set("Content-Type", found.mediaType)
		w.Header().Set("Docker-Content-Digest", Digest(found.data))
		http.ServeContent(w, r, "", time.Time{}, bytes.NewReader(found.data))
	default:
		http.NotFound(w, r)
	}
}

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
