package kustomize

import (
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/gitlint/gitlint/internal/cache"
	"github.com/gitlint/gitlint/internal/cache/memo"
	"github.com/gitlint/gitlint/internal/model"
	"github.com/gitlint/gitlint/internal/render/manifest"
	"github.com/gitlint/gitlint/internal/render/source"
	"github.com/gitlint/gitlint/internal/render/source/sourcetest"
)

func serveBases(t *testing.T) *sourcetest.Server {
	server, dir := sourcetest.New(t), t.TempDir()
	server.Put("/plain.yaml", []byte(configMap("plain", "")))
	sourcetest.Commit(t, filepath.Join(dir, "bases"), files{
		"web/kustomization.yaml": "resources: [../web.yaml, '" + server.URL + "/plain.yaml']", "web.yaml": web,
		"broken/kustomization.yaml": "resources: [a.yaml]", "broken/a.yaml": "a: 1\n\tb: 2",
	})
	server.ServeGit(dir)
	return server
}

func builderWith(disk *cache.Store, offline bool) *Builder {
	b := newBuilder()
	b.Memo = memo.New(disk)
	b.Remote = source.New(source.Options{Cache: disk, Offline: offline, Getenv: func(name string) string { return files{"PATH": os.Getenv("PATH")}[name] }})
	return b
}

func TestRemoteBasesComeThroughTheCache(t *testing.T) {
	server, disk := serveBases(t), cache.Open(t.TempDir())
	entry := model.Path{"resources", 0}
	for _, base := range []string{"/git/bases//web?ref=main", "/git/bases/web"} {
		repo := files{top: "resources: ['" + server.URL + base + "']"}
		wantFailure(t, attempt(t, builderWith(disk, true), repo, "").Failure, manifest.Failure{File: top, Path: entry, Unchecked: true, Message: "gitlint fetch"})
		wantNames(t, attempt(t, builderWith(disk, false), repo, ""), "web", "plain")
		wantNames(t, attempt(t, builderWith(disk, true), repo, "namePrefix: p-"), "p-web", "p-plain")
	}
	for base, want := range map[string]manifest.Failure{
		"/git/bases//web?ref=absent": {File: top, Path: entry, Message: "no such ref"},
		"/git/bases//absent":         {File: top, Path: entry, Message: "/git/bases//absent does not exist"},
		"/absent.yaml":               {File: top, Path: entry, Message: "404"},
		"/git/bases//broken":         {Message: "line 2 of a.yaml in a remote base"},
	} {
		wantFailure(t, attempt(t, builderWith(disk, false), files{top: "resources: ['" + server.URL + base + "']"}, "").Failure, want)
	}
}

func TestDownloadsDoNotCountAsBuildTime(t *testing.T) {
	server, b := serveBases(t), builderWith(nil, false)
	b.Limits.Time = 500 * time.Millisecond
	server.Intercept(func(http.ResponseWriter, *http.Request) bool {
		time.Sleep(3 * b.Limits.Time)
		return false
	})
	wantNames(t, attempt(t, b, files{top: "resources: ['" + server.URL + "/plain.yaml']"}, ""), "plain")
}

func TestOfflineBuildOpensNoConnection(t *testing.T) {
	server := serveBases(t)
	base, file := server.URL+"/git/bases//web", server.URL+"/plain.yaml"
	repos := []files{
		{top: "resources: ['{sub']", "app/{sub/kustomization.yaml": fmt.Sprintf("resources: [%q]", base)},
		{top: "transformers: ['{sub']", "app/{sub/kustomization.yaml": fmt.Sprintf("resources: [%q]", base)},
	}
	for _, field := range []string{"resources", "bases", "components", "transformers", "generators", "validators"} {
		for _, address := range []string{base, "git::" + base, base + "?x=\n"} {
			repos = append(repos, files{top: fmt.Sprintf("%s: [%q]", field, address)})
		}
	}
	for _, use := range []string{
		"crds: [%q]", "configurations: [%q]", "openapi: {path: %q}", "patches: [{path: %q}]", "patchesStrategicMerge: [%q]",
		"replacements: [{path: %q}]", "configMapGenerator: [{name: a, files: [%q]}]", "secretGenerator: [{name: a, envs: [%q]}]",
	} {
		repos = append(repos, files{"app/sub/kustomization.yaml": fmt.Sprintf(use, file)})
	}
	for _, repo := range repos {
		before := server.Count("")
		if failure := attempt(t, newBuilder(), repo, "").Failure; failure == nil || server.Count("") != before {
			t.Errorf("%q: %d requests, and the failure %v", repo, server.Count("")-before, failure)
		}
	}
}

func TestParseGitBase(t *testing.T) {
	for address, want := range map[string]string{
		"github.com/org/repo/deploy/base?ref=v1":        "https://github.com/org/repo v1 deploy/base",
		"https://a.test/group/sub/repo//deploy?ref=a/b": "https://a.test/group/sub/repo a/b deploy",
		"git::https://a.test/org/repo.git/x?version=v2": "https://a.test/org/repo.git v2 x",
		"git@a.test:org/repo.git//x":                    "git@a.test:org/repo.git  x",
		"ssh://git@a.test:2222/org/repo":                "ssh://git@a.test:2222/org/repo  .",
		"https://a.test/org/project/_git/repo/x":        "https://a.test/org/project/_git/repo  x",
		"https://a.test/org/repo//../../x":              "https://a.test/org/repo  x",
	} {
		if base, err := parseGitBase(address); err != nil || fmt.Sprint(base.URL, " ", base.Name, " ", base.dir) != want {
			t.Errorf("%s: got %+v, %v", address, base, err)
		}
	}
	if _, err := parseGitBase("file:///srv/repo//x"); err == nil {
		t.Error("a file: URL was admitted")
	}
}
