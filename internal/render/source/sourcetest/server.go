// Package sourcetest serves charts, OCI artifacts and Git repositories on loopback, for tests.
package sourcetest

import (
	"bytes"
	"net/http"
	"net/http/httptest"
	"path"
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
