package lint_test

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/gitlint/gitlint/internal/acceptance/fleettest"
	"github.com/gitlint/gitlint/internal/lint"
	"github.com/gitlint/gitlint/internal/render/source/sourcetest"
)

// checkWith runs one check on a new engine. It gives the report, and the clusters that were rendered.
func (c checkout) checkWith(cacheDir string, options lint.Options, base string) (report, rendered string) {
	c.Helper()
	var lock sync.Mutex
	var names []string
	options.Progress = func(text string) {
		lock.Lock()
		defer lock.Unlock()
		if name, found := strings.CutPrefix(text, "rendering "); found {
			names = append(names, name)
		}
	}
	engine := lint.New(cacheDir, noEnv)
	defer func() { c.check(engine.Close()) }()
	result, err := c.openOn(engine, options).Check(c.Context(), lint.Selection{Paths: []string{"clusters"}, Base: base})
	c.check(err)
	data, err := json.Marshal(result)
	c.check(err)
	return string(data), strings.Join(slices.Compact(slices.Sorted(slices.Values(names))), " ")
}

// newFleet has the clusters c0 and c1, which share the apps' bases and have an overlay each.
func newFleet(t *testing.T) (checkout, *sourcetest.Server) {
	t.Helper()
	server := sourcetest.New(t)
	for app := range 2 {
		name := fmt.Sprint("app", app)
		server.AddChart(name, fleettest.ChartVersion, sourcetest.Pack(t, name+"/", fleettest.Chart(app)))
	}
	c := checkout{t, filepath.Join(t.TempDir(), "fleet")}
	c.check(os.Mkdir(c.dir, 0o755))
	sourcetest.Commit(t, c.dir, fleettest.Fleet{Clusters: 2, Apps: 2, URL: server.URL}.Files())
	return c, server
}

func TestOnlyWhatAChangeReachesIsCheckedAgain(t *testing.T) {
	t.Parallel()
	c, server := newFleet(t)
	const (
		limits = "apiVersion: v1\nkind: LimitRange\nmetadata: {name: small, namespace: app1}\nspec: {limits: [{type: Container, max: {memory: 9Gi}}]}\n"
		tagged = "apiVersion: source.toolkit.fluxcd.io/v1\nkind: GitRepository\nmetadata: {name: pinned, namespace: flux-system}\n" +
			"spec: {interval: 1m, url: \"https://git.example.test/platform/fleet\", ref: {tag: stable}}\n---\n" +
			"apiVersion: kustomize.toolkit.fluxcd.io/v1\nkind: Kustomization\nmetadata: {name: pinned, namespace: flux-system}\n" +
			"spec: {interval: 1m, prune: true, path: ./extra, sourceRef: {kind: GitRepository, name: pinned}}\n"
	)
	git := func(args ...string) step { return func(c checkout) { c.git(args...) } }
	publish := func(checkout) {
		chart := fleettest.Chart(1)
		chart["Chart.yaml"] = strings.Replace(chart["Chart.yaml"], fleettest.ChartVersion, "1.1.0", 1)
		chart["templates/broken.yaml"] = "{{ fail \"no\" }}"
		server.AddChart("app1", "1.1.0", sourcetest.Pack(t, "app1/", chart))
	}
	cache := t.TempDir()
	for _, test := range []struct {
		name    string
		change  step
		base    string
		refresh bool
		want    string
	}{
		{name: "an empty cache", want: "c0 c1"},
		{name: "no change"},
		{name: "a file that no cluster reads", change: put("apps/notes/README.md", "text")},
		{name: "one overlay", change: swap("apps/app1/prod/kustomization.yaml", "value: 3", "value: 4"), want: "c0"},
		{name: "the state before", change: swap("apps/app1/prod/kustomization.yaml", "value: 4", "value: 3")},
		{name: "a shared base", change: swap("apps/app1/base/release.yaml", "1Gi", "1Mi"), want: "c0 c1"},
		{name: "a new file in a cluster", change: put("clusters/c1/bad.yaml", "kind: ["), want: "c1"},
		{name: "an ignore file anywhere above it", change: put(".sourceignore", "bad.yaml\n"), want: "c0 c1"},
		{name: "the config", change: all(put("../outside/limits.yaml", limits), put(".gitlint.yaml", "version: 1\nclusters: [{path: clusters/c0, externals: [../outside]}]\n")), want: "c0 c1"},
		{name: "an external beside the repository", change: swap("../outside/limits.yaml", "9Gi", "1Ki"), want: "c0"},
		{name: "a version range", change: all(swap("apps/app1/base/release.yaml", "version: 1.0.0", "version: 1.x"), commit), want: "c0 c1"},
		{name: "a range that picks the same", refresh: true},
		{name: "a range that picks another version", change: publish, refresh: true, want: "c0 c1"},
		{name: "a remote", change: all(git("remote", "add", "origin", "https://git.example.test/platform/fleet"),
			put("extra/limits.yaml", limits), put("clusters/c1/pinned.yaml", tagged), commit, git("tag", "stable")), want: "c0 c1"},
		{name: "a commit after the tag", change: all(put("extra/limits.yaml", "kind: ["), commit)},
		{name: "the tag moves", change: git("tag", "-f", "stable"), want: "c1"},
		{name: "the first run with a base", base: "HEAD", want: "c0 c1"},
		{name: "a change to one cluster", change: swap("apps/app0/staging/kustomization.yaml", "value: 2", "value: 5"), base: "HEAD", want: "c1"},
		{name: "the base moves", change: commit, base: "HEAD", want: "c1"},
		{name: "a policy that reads the clock", change: all(put("policy/p.rego", "package main\n\ndeny contains \"late\" if time.now_ns() < 0\n"),
			extend(".gitlint.yaml", "policies: [policy]\n")), want: "c0 c1"},
		{name: "that policy again", want: "c0 c1"},
	} {
		if test.change != nil {
			c.do(test.change)
		}
		cached, rendered := c.checkWith(cache, lint.Options{Refresh: test.refresh}, test.base)
		if rendered != test.want {
			t.Errorf("%s: rendered %q, want %q", test.name, rendered, test.want)
		}
		if fresh, _ := c.checkWith(t.TempDir(), lint.Options{}, test.base); cached != fresh {
			t.Fatalf("%s:\ncached: %s\nfresh: %s", test.name, cached, fresh)
		}
	}
}

func TestAnOutcomeThatHitALimitIsNotKept(t *testing.T) {
	t.Parallel()
	c, _ := newFleet(t)
	cache := t.TempDir()
	stopped, _ := c.checkWith(cache, lint.Options{RenderTimeout: time.Nanosecond}, "")
	again, _ := c.checkWith(cache, lint.Options{}, "")
	if !strings.Contains(stopped, "not-rendered") || strings.Contains(again, "not-rendered") {
		t.Errorf("with a limit: %s\nwithout: %s", stopped, again)
	}
}
