package source

import (
	"errors"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/gitlint/gitlint/internal/cache"
	"github.com/gitlint/gitlint/internal/model"
	"github.com/gitlint/gitlint/internal/render/source/sourcetest"
)

const user, password = "robot", "s3cr3t-pa55"

// machine is a user's home and cache. Each client that it makes stands for one run.
type machine struct {
	testing.TB
	home string
	env  map[string]string
	// proxy gets every request for a host other than loopback.
	proxy *sourcetest.Server
}

func newMachine(t testing.TB) *machine {
	m := &machine{TB: t, home: t.TempDir(), proxy: sourcetest.New(t)}
	m.env = map[string]string{
		"HOME": m.home, "PATH": os.Getenv("PATH"), "GIT_CONFIG_NOSYSTEM": "1", "GIT_SSH_COMMAND": "false",
		"HELM_CONFIG_HOME": filepath.Join(m.home, "helm"),
		"http_proxy":       m.proxy.URL, "https_proxy": m.proxy.URL, "no_proxy": "127.0.0.1",
	}
	return m
}

func (m *machine) getenv(name string) string { return m.env[name] }

func (m *machine) cacheDir() string { return filepath.Join(m.home, "cache") }

func (m *machine) write(name, text string) {
	sourcetest.Write(m, m.home, map[string]string{name: text})
}

func (m *machine) client(options Options) *Client {
	options.Getenv = m.getenv
	if options.Cache == nil {
		options.Cache = cache.OpenIn(m.cacheDir(), m.getenv)
	}
	c := New(options)
	c.timing.backoff = time.Millisecond
	return c
}

func (m *machine) online() *Client  { return m.client(Options{}) }
func (m *machine) offline() *Client { return m.client(Options{Offline: true}) }

// later is a run after every range, branch and moving tag has aged.
func (m *machine) later(options Options) *Client {
	c := m.client(options)
	c.now = func() time.Time { return time.Now().Add(2 * freshFor) }
	return c
}

func packChart(t testing.TB, version string) []byte {
	return sourcetest.Pack(t, "shop/", map[string]string{"Chart.yaml": "apiVersion: v2\nname: shop\nversion: " + version + "\n"})
}

// serveShop publishes the chart shop.
func serveShop(t testing.TB, versions ...string) *sourcetest.Server {
	server := sourcetest.New(t)
	for _, version := range versions {
		server.AddChart("shop", version, packChart(t, version))
	}
	return server
}

func overHTTP(server *sourcetest.Server, version string) ChartRequest {
	return ChartRequest{URL: server.URL, Name: "shop", Version: version}
}

func overOCI(server *sourcetest.Server, version string) ChartRequest {
	return ChartRequest{URL: "oci://" + server.Host + "/charts", OCI: true, Insecure: true, Name: "shop", Version: version}
}

type route func(*sourcetest.Server, string) ChartRequest

// onBothRoutes runs a test for a Helm repository and for a registry.
func onBothRoutes(t *testing.T, test func(*testing.T, route)) {
	t.Run("http", func(t *testing.T) { test(t, overHTTP) })
	t.Run("oci", func(t *testing.T) { test(t, overOCI) })
}

func isPackage(r *http.Request) bool {
	return strings.Contains(r.URL.Path, "/packages/") || strings.Contains(r.URL.Path, "/blobs/")
}

func wantChart(t testing.TB, c *Client, request ChartRequest, version string) {
	t.Helper()
	archive, err := c.Chart(t.Context(), request)
	if err != nil {
		t.Fatal(err)
	}
	data, err := archive.Bytes(t.Context())
	if want := sourcetest.Digest(packChart(t, version)); err != nil || archive.Version != version || archive.Digest != want || sourcetest.Digest(data) != want {
		t.Fatalf("got version %s with the digest %s (%v), want %s", archive.Version, archive.Digest, err, version)
	}
}

func chartError(t testing.TB, c *Client, request ChartRequest) error {
	_, err := c.Chart(t.Context(), request)
	return err
}

// wantError takes want's Message and Cause as parts of the real ones.
func wantError(t testing.TB, err error, want Error) {
	t.Helper()
	got, ok := errors.AsType[*Error](err)
	if !ok || got.Missing != want.Missing || !strings.Contains(got.Message, want.Message) ||
		!strings.HasPrefix(got.Cause, want.Cause) || !strings.Contains(got.Help, want.Help) {
		t.Fatalf("got %#v, want %#v", err, want)
	}
	if strings.Contains(got.Message+got.Help+got.Cause, password) {
		t.Fatalf("the password is in %#v", got)
	}
}

func wantLimit(t testing.TB, err error, what string) {
	t.Helper()
	if limit, ok := errors.AsType[*model.LimitError](err); !ok || !strings.Contains(limit.What, what) {
		t.Fatalf("got %v, want the limit on %s", err, what)
	}
}

// demandLogin answers 401 unless a request has the test's login.
func demandLogin(w http.ResponseWriter, r *http.Request) bool {
	if name, secret, _ := r.BasicAuth(); name == user && secret == password {
		return false
	}
	w.Header().Set("WWW-Authenticate", `Basic realm="test"`)
	w.WriteHeader(http.StatusUnauthorized)
	return true
}

func answer(status int) sourcetest.Interceptor {
	return func(w http.ResponseWriter, _ *http.Request) bool {
		w.WriteHeader(status)
		return true
	}
}

// wantNoLogin checks that server was asked, and was shown no credential.
func wantNoLogin(t testing.TB, server *sourcetest.Server) {
	t.Helper()
	if server.Count("") == 0 {
		t.Fatal("the other host was never asked")
	}
	wantNoLoginIfAsked(t, server)
}

func wantNoLoginIfAsked(t testing.TB, server *sourcetest.Server) {
	t.Helper()
	for _, r := range server.Requests() {
		if r.Header.Get("Authorization")+r.Header.Get("Referer")+r.Header.Get("X-Token") != "" || strings.Contains(r.RequestURI, password) {
			t.Fatalf("%s came with %v", r.RequestURI, r.Header)
		}
	}
}

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
