// Package sourcetest serves charts, OCI artifacts and Git repositories on loopback, for tests.
package sourcetest

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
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

	ocispec "github.com/opencontainers/image-spec/specs-go/v1"
	"oras.land/oras-go/v2/content"
	"sigs.k8s.io/yaml"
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

// The media types of layers.
const (
	ChartType    = "application/vnd.cncf.helm.chart.content.v1.tar+gzip"
	ArtifactType = "application/vnd.cncf.flux.content.v1.tar+gzip"
)

// Layer is a part of an OCI artifact.
type Layer struct {
	MediaType string
	Data      []byte
}

type indexEntry struct {
	Name    string   `json:"name"`
	Version string   `json:"version"`
	URLs    []string `json:"urls"`
	Digest  string   `json:"digest"`
}

// Digest is "sha256:…" of data.
func Digest(data []byte) string { return fmt.Sprintf("sha256:%x", sha256.Sum256(data)) }

// Pack makes a gzipped tar of files, with prefix before each name. Equal files give equal bytes.
func Pack(t testing.TB, prefix string, files map[string]string) []byte {
	t.Helper()
	var packed bytes.Buffer
	zipped := gzip.NewWriter(&packed)
	archive := tar.NewWriter(zipped)
	for _, name := range slices.Sorted(maps.Keys(files)) {
		must(t, archive.WriteHeader(&tar.Header{Name: prefix + name, Mode: 0o644, Size: int64(len(files[name]))}))
		_, err := archive.Write([]byte(files[name]))
		must(t, err)
	}
	must(t, errors.Join(archive.Close(), zipped.Close()))
	return packed.Bytes()
}

// AddChart publishes a packaged chart in the index, and at oci://Host/charts/NAME.
func (s *Server) AddChart(name, version string, tgz []byte) {
	link := fmt.Sprintf("packages/%s-%s.tgz", name, version)
	s.Put("/"+link, tgz)
	s.mu.Lock()
	entry := indexEntry{Name: name, Version: version, URLs: []string{link}, Digest: strings.TrimPrefix(Digest(tgz), "sha256:")}
	s.index[name] = append(s.index[name], entry)
	index, err := yaml.Marshal(map[string]any{"apiVersion": "v1", "entries": s.index})
	s.mu.Unlock()
	must(s.t, err)
	s.Put("/index.yaml", index)
	s.AddArtifact("charts/"+name, strings.ReplaceAll(version, "+", "_"), Layer{MediaType: ChartType, Data: tgz})
}

// AddArtifact publishes layers at oci://Host/repository, and returns the manifest's digest.
func (s *Server) AddArtifact(repository, tag string, layers ...Layer) string {
	base := "/v2/" + repository
	describe := func(layer Layer) ocispec.Descriptor {
		s.Put(base+"/blobs/"+Digest(layer.Data), layer.Data)
		return content.NewDescriptorFromBytes(layer.MediaType, layer.Data)
	}
	manifest := ocispec.Manifest{MediaType: ocispec.MediaTypeImageManifest}
	manifest.SchemaVersion = 2
	manifest.Config = describe(Layer{MediaType: ocispec.MediaTypeEmptyJSON, Data: []byte("{}")})
	for _, layer := range layers {
		manifest.Layers = append(manifest.Layers, describe(layer))
	}
	data, err := json.Marshal(manifest)
	must(s.t, err)
	s.put(base+"/manifests/"+tag, manifest.MediaType, data)
	s.put(base+"/manifests/"+Digest(data), manifest.MediaType, data)

	s.mu.Lock()
	s.tags[repository] = append(s.tags[repository], tag)
	list, err := json.Marshal(map[string][]string{"tags": s.tags[repository]})
	s.mu.Unlock()
	must(s.t, err)
	s.put(base+"/tags/list", "application/json", list)
	return Digest(data)
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
