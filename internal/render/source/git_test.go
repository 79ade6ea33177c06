package source

import (
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/gitlint/gitlint/internal/render/source/sourcetest"
	"github.com/gitlint/gitlint/internal/repo/tree"
)

// gitHost serves the repository app, whose file "which" names its revision.
type gitHost struct {
	*sourcetest.Server
	t        *testing.T
	dir, url string
}

func newGitHost(t *testing.T) *gitHost {
	h := &gitHost{Server: sourcetest.New(t), t: t, dir: filepath.Join(t.TempDir(), "app")}
	h.url = h.URL + "/git/app"
	h.commit("first")
	h.ServeGit(filepath.Dir(h.dir))
	return h
}

func (h *gitHost) commit(which string) {
	sourcetest.Commit(h.t, h.dir, map[string]string{"which": which})
}

func (h *gitHost) git(args ...string) string { return sourcetest.Git(h.t, h.dir, args...) }

func wantFile(t *testing.T, c *Client, request GitRequest, name, want string) *Checkout {
	t.Helper()
	checkout, err := c.Git(t.Context(), request)
	if err != nil {
		t.Fatalf("%+v: %v", request, err)
	}
	if got, err := checkout.Tree.Read(name); err != nil || string(got) != want {
		t.Fatalf("%+v: got %q, %v; want %q", request, got, err, want)
	}
	return checkout
}

func gitError(t *testing.T, c *Client, request GitRequest) error {
	_, err := c.Git(t.Context(), request)
	return err
}

func namesIn(t *testing.T, files tree.Tree) (names []string) {
	check(t, tree.Walk(files, ".", func(name string, isDir bool) error {
		if !isDir {
			names = append(names, name)
		}
		return nil
	}))
	return names
}

func TestRevisionsAreChosenAsInFlux(t *testing.T) {
	t.Parallel()
	h, m := newGitHost(t), newMachine(t)
	first := h.git("rev-parse", "HEAD")
	h.commit("one")
	h.git("tag", "v1.0.0")
	h.git("branch", "release")
	h.commit("two")
	h.git("tag", "--annotate", "--message=two", "v1.1.0")
	h.commit("pull")
	h.git("update-ref", "refs/pull/7/head", "HEAD")
	h.commit("tip")
	wants := map[GitRequest]string{
		{}:                               "tip",
		{Branch: "release"}:              "one",
		{Branch: "main", Tag: "v1.1.0"}:  "two",
		{Tag: "v1.0.0", SemVer: "1.x"}:   "one",
		{SemVer: "1.x", Name: "v1.0.0"}:  "one",
		{Branch: "main", SemVer: "1.x"}:  "two",
		{Name: "refs/tags/v1.1.0"}:       "two",
		{Name: "refs/pull/7/head"}:       "pull",
		{Name: "release", Commit: first}: "first",
		{Name: strings.ToUpper(first)}:   "first",
	}
	for _, c := range []*Client{m.online(), m.later(Options{Offline: true})} {
		for request, want := range wants {
			request.URL = h.url
			wantFile(t, c, request, "which", want)
		}
	}
	if got := wantFile(t, m.offline(), GitRequest{URL: h.url, SemVer: "1.x"}, "which", "two").Commit; got != h.git("rev-parse", "v1.1.0^{}") {
		t.Errorf("an annotated tag gave %s, which is not its commit", got)
	}
	c := m.online()
	for request, message := range map[GitRequest]string{
		{Branch: "v1.0.0"}:                "no such branch",
		{Tag: "--upload-pack=true"}:       "no such tag",
		{Name: "refs/heads/*"}:            "no such ref",
		{Name: first[:8]}:                 "no such ref",
		{Tag: "v0.9.0", SemVer: "1.x"}:    "its manual says otherwise",
		{SemVer: "2.x"}:                   "the newest is v1.1.0",
		{Commit: first[:8]}:               "all 40 digits",
		{Commit: strings.Repeat("a", 40)}: "no such commit",
	} {
		request.URL = h.url
		wantError(t, gitError(t, c, request), Error{Missing: true, Message: message})
	}
	wantError(t, gitError(t, c, GitRequest{URL: h.url + "-absent"}), Error{Cause: "login:", Message: "no such repository"})
	if left, err := os.ReadDir(filepath.Join(m.cacheDir(), "scratch")); err != nil || len(left) > 0 {
		t.Errorf("left behind: %v, %v", left, err)
	}
}

func TestBranchesAgeSoonerThanVersions(t *testing.T) {
	t.Parallel()
	h, m := newGitHost(t), newMachine(t)
	h.git("tag", "v1.0.0")
	branch, tag := GitRequest{URL: h.url, Branch: "main"}, GitRequest{URL: h.url, Tag: "v1.0.0"}
	wantError(t, gitError(t, m.offline(), branch), Error{Cause: "offline"})
	if h.Count("") != 0 {
		t.Fatal("an offline run made a request")
	}
	wantFile(t, m.online(), branch, "which", "first")
	wantFile(t, m.online(), tag, "which", "first")
	h.commit("second")
	before := h.Count("")
	wantFile(t, m.later(Options{}), tag, "which", "first")
	if h.Count("") != before {
		t.Error("a cached version made a request")
	}
	wantFile(t, m.later(Options{}), branch, "which", "second")
}

func TestCheckoutHoldsWhatFluxWouldSee(t *testing.T) {
	t.Parallel()
	h, m := newGitHost(t), newMachine(t)
	sourcetest.Commit(t, h.dir, map[string]string{
		".gitattributes": "kept export-ignore export-subst eol=crlf\n", "kept": "$Format:%H$\n", "link": "@link ../outside", "a b/ü.yaml": "",
	})
	m.env["GIT_WORK_TREE"], m.env["GIT_DIR"] = m.home, m.home // As inside a hook.
	checkout := wantFile(t, m.online(), GitRequest{URL: h.url}, "kept", "$Format:%H$\n")
	if got, want := namesIn(t, checkout.Tree), []string{".gitattributes", "a b/ü.yaml", "kept", "which"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestSubmodules(t *testing.T) {
	t.Parallel()
	h, m := newGitHost(t), newMachine(t)
	library := filepath.Join(filepath.Dir(h.dir), "library")
	sourcetest.Commit(t, library, map[string]string{"which": "library"})
	link := func(address string) {
		sourcetest.Write(t, h.dir, map[string]string{".gitmodules": "[submodule \"l\"]\npath = vendor/l\nurl = " + address + "\n"})
		h.git("add", ".gitmodules")
		h.git("update-index", "--add", "--cacheinfo", "160000,"+sourcetest.Git(t, library, "rev-parse", "HEAD")+",vendor/l")
		h.git("commit", "--quiet", "--message=link")
	}
	link("../library")
	wantFile(t, m.online(), GitRequest{URL: h.url, Submodules: true}, "vendor/l/which", "library")
	if got := namesIn(t, wantFile(t, m.offline(), GitRequest{URL: h.url}, "which", "first").Tree); len(got) != 2 {
		t.Errorf("without submodules: %q", got)
	}
	link(library)
	wantError(t, gitError(t, m.later(Options{}), GitRequest{URL: h.url, Submodules: true}), Error{Message: "only from https://"})
}

func TestOnlyNetworkURLsReachGit(t *testing.T) {
	for _, address := range []string{
		"", "--upload-pack=true", "-oProxyCommand=true@a.test:r", "ssh://-oProxyCommand=true/r", "ssh://-u@a.test/r", "git@-a.test:r", "git@a.test:-r",
		"ext::true", "fd::3", "file:///srv/r", "/srv/r", "../r", "git://a.test/r", "https://a.test/r\n", `https://a.test\@b.test/r`, "ssh://`true`@a.test/r",
	} {
		if remote, err := parseGitURL(address); err == nil {
			t.Errorf("%q was admitted as %+v", address, remote)
		}
	}
	for address, want := range map[string]string{
		"https://A.test/r.git": "https://a.test:443", "ssh://git@a.test:2222/r": "ssh://a.test:2222", "git@a.test:org/r.git": "ssh://a.test:22",
		"https://org@a.test/org/My%20Project/_git/r": "https://a.test:443", "http://[::1]:80/r": "http://[::1]:80",
	} {
		if remote, err := parseGitURL(address); err != nil || remote.origin != want {
			t.Errorf("%s: got %+v, %v", address, remote, err)
		}
	}
}

func (m *machine) gitLogin(server *sourcetest.Server) {
	m.write(".git-credentials", fmt.Sprintf("http://%s:%s@%s\n", user, password, server.Host))
	m.write(".gitconfig", fmt.Sprintf("[credential]\nhelper = store\n[http %q]\nextraHeader = X-Token: %s\n", server.URL, password))
}

func TestGitLogin(t *testing.T) {
	t.Parallel()
	h, m := newGitHost(t), newMachine(t)
	h.Intercept(demandLogin)
	wantError(t, gitError(t, m.online(), GitRequest{URL: h.url}), Error{Cause: "login:" + h.Host, Help: "sources:"})
	wantError(t, gitError(t, m.online(), GitRequest{URL: "http://nobody:" + password + "@" + h.Host + "/git/app"}), Error{Cause: "login:"})
	m.gitLogin(h.Server)
	wantFile(t, m.online(), GitRequest{URL: h.url}, "which", "first")

	// This is how CI gives git a token for an ssh:// URL.
	m.env["GIT_CONFIG_COUNT"], m.env["GIT_CONFIG_KEY_0"], m.env["GIT_CONFIG_VALUE_0"] = "1", "url."+h.URL+"/.insteadOf", "ssh://git@git.example.test/"
	wantFile(t, m.online(), GitRequest{URL: "ssh://git@git.example.test/git/app"}, "which", "first")
}

func TestGitLoginFollowsNeitherRedirectNorMirror(t *testing.T) {
	t.Parallel()
	moved, original := newGitHost(t), sourcetest.New(t)
	original.Intercept(func(w http.ResponseWriter, r *http.Request) bool {
		http.Redirect(w, r, moved.URL+r.RequestURI, http.StatusMovedPermanently)
		return true
	})
	for name, options := range map[string]Options{"redirect": {}, "mirror": {Mirrors: map[string]string{original.URL: moved.URL}}} {
		t.Run(name, func(t *testing.T) {
			m, request := newMachine(t), GitRequest{URL: original.URL + "/git/app"}
			m.gitLogin(original)
			moved.Intercept(demandLogin)
			wantError(t, gitError(t, m.client(options), request), Error{Cause: "login:"})
			moved.Intercept(nil)
			wantFile(t, m.client(options), request, "which", "first")
			wantNoLogin(t, moved.Server)
		})
	}
}

func TestGitFaults(t *testing.T) {
	t.Parallel()
	h := newGitHost(t)
	request := GitRequest{URL: h.url}
	for name, misbehave := range map[string]sourcetest.Interceptor{"429": answer(http.StatusTooManyRequests), "502": answer(http.StatusBadGateway), "drop": drop} {
		t.Run(name, func(t *testing.T) {
			var seen atomic.Int64
			h.Intercept(func(w http.ResponseWriter, r *http.Request) bool {
				return seen.Add(1) < 2*attemptsIfBusy && misbehave(w, r)
			})
			wantError(t, gitError(t, newMachine(t).online(), request), Error{Cause: "unreachable:" + h.Host})
			wantFile(t, newMachine(t).online(), request, "which", "first")
		})
	}
	h.Intercept(hang)
	c := newMachine(t).online()
	c.timing.stall = 100 * time.Millisecond
	wantError(t, gitError(t, c, request), Error{Cause: "unreachable:", Message: "stalled"})
}
