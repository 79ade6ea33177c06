package discover_test

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"github.com/gitlint/gitlint/internal/model"
	"github.com/gitlint/gitlint/internal/render/source/sourcetest"
	"github.com/gitlint/gitlint/internal/repo/discover"
	"github.com/gitlint/gitlint/internal/repo/tree"
)

type files = map[string]string

const configMap = "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: a}\n"

func flux(name, path string) string {
	return fmt.Sprintf("apiVersion: kustomize.toolkit.fluxcd.io/v1\nkind: Kustomization\nmetadata: {name: %s, namespace: flux-system}\n"+
		"spec:\n  path: %s\n  sourceRef: {kind: GitRepository, name: flux-system}\n", name, path)
}

func read(t *testing.T, texts files) *discover.Layout {
	t.Helper()
	content := map[string][]byte{}
	for name, text := range texts {
		content[name] = []byte(text)
	}
	layout, err := discover.Read(tree.Memory(content), nil)
	if err != nil {
		t.Fatal(err)
	}
	return layout
}

func describe(clusters []model.EntryPoint) string {
	var words []string
	for _, c := range clusters {
		word := c.Name + "=" + c.Path
		if c.Base != "." {
			word += "@" + c.Base
		}
		if c.Declared != nil {
			word += "<" + c.Declared.File
		}
		words = append(words, strings.Join(append([]string{word}, c.Only...), "+"))
	}
	return strings.Join(words, " ")
}

func TestClusters(t *testing.T) {
	t.Parallel()
	tests := map[string]struct {
		files        files
		stated       []model.EntryPoint
		want, strays string
	}{
		"bootstrapped, with names made unique": {files: files{
			"clusters/eu/prod/flux-system/gotk-sync.yaml": flux("flux-system", "./clusters/eu/prod"),
			"clusters/us/prod/flux-system/gotk-sync.yaml": flux("flux-system", "./clusters/us/prod"),
			"clusters/dev/flux-system/gotk-sync.yaml":     flux("flux-system", "clusters/dev/"),
		}, want: "dev=clusters/dev eu/prod=clusters/eu/prod us/prod=clusters/us/prod"},
		"the config names one": {
			files:  files{"clusters/a/sync.yaml": flux("flux-system", "./clusters/a"), "edge/map.yaml": configMap},
			stated: []model.EntryPoint{{Name: "main", Path: "clusters/a"}, {Name: "far", Path: "edge"}}, want: "main=clusters/a far=edge",
		},
		"a FluxInstance outside its path": {files: files{
			"setup/flux.yaml":  "apiVersion: fluxcd.controlplane.io/v1\nkind: FluxInstance\nmetadata: {name: flux}\nspec: {sync: {path: sites/one}}\n",
			"sites/one/a.yaml": configMap,
		}, want: "one=sites/one<setup/flux.yaml"},
		"applied folders are no clusters": {files: files{
			"envs/prod/apps.yaml": flux("apps", "./apps"), "apps/web/flux.yaml": flux("web", "./apps/web/app"), "apps/web/app/a.yaml": configMap,
		}, want: "prod=envs/prod"},
		"overlays of a shared base": {files: files{
			"clusters/base/apps.yaml": flux("apps", "./apps/${ENV}"), "clusters/base/kustomization.yaml": "resources: [apps.yaml]",
			"clusters/a/kustomization.yaml": "resources: [../base]", "clusters/b/kustomization.yaml": "resources: [../base]",
			"apps/a/more.yaml": flux("more", "./more"),
		}, want: "a=clusters/a b=clusters/b"},
		"a patch sets the root's path": {files: files{
			"common/sync.yaml": flux("flux-system", "./clusters/${NAME}"), "clusters/a/kustomization.yaml": "resources: [../../common/sync.yaml]\npatches: [{path: ../../common/a.yaml}]",
			"common/a.yaml": "apiVersion: kustomize.toolkit.fluxcd.io/v1\nkind: Kustomization\nmetadata: {name: flux-system}\nspec: {path: ./clusters/a}\n",
		}, want: "a=clusters/a"},
		"one cluster in parts, and siblings": {files: files{
			"clusters/prod/apps/a.yaml": flux("apps", "./x"), "clusters/prod/infra/a.yaml": flux("infra", "./x"),
			"clusters/test/eu/a.yaml": flux("apps", "./x"), "clusters/test/us/a.yaml": flux("apps", "./x"),
		}, want: "prod=clusters/prod eu=clusters/test/eu us=clusters/test/us"},
		"paths start in a subfolder": {files: files{
			"k8s/clusters/a/apps.yaml": flux("apps", "./apps"), "k8s/apps/a.yaml": configMap,
		}, want: "a=k8s/clusters/a@k8s"},
		"decoys": {files: files{
			"clusters/a/apps.yaml": flux("apps", "./apps/live"), "apps/live/a.yaml": configMap, "apps/dead/flux.yaml": flux("dead", "./gone"),
			".archive/flux.yaml": flux("old", "./old"), "chart/Chart.yaml": "name: a", "chart/templates/flux.yaml": flux("made", "./x"),
		}, want: "a=clusters/a", strays: "apps/dead"},
		"a catalogue of apps": {files: files{
			"apps/web/flux.yaml": flux("web", "./apps/web/app"), "apps/web/app/a.yaml": configMap,
		}, want: "apps/web=apps/web"},
		"the root's file does not parse": {files: files{
			"clusters/a/flux-system/gotk-sync.yaml": flux("flux-system", "./clusters/a") + "\tprune: true\n",
		}, want: "a=clusters/a"},
		"saved on Windows": {files: files{
			"clusters/a/sync.yml": "\ufeff" + strings.ReplaceAll(flux("flux-system", "./clusters/a"), "\n", "\r\n"),
		}, want: "a=clusters/a"},
	}
	for name, test := range tests {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			clusters, strays := read(t, test.files).Clusters(test.stated)
			if got := describe(clusters); got != test.want || strings.Join(strays, " ") != test.strays {
				t.Errorf("got %q and strays %q, want %q and %q", got, strays, test.want, test.strays)
			}
		})
	}
}

func TestFragments(t *testing.T) {
	t.Parallel()
	layout := read(t, files{
		"apps/base/kustomization.yaml": "resources: [a.yaml]", "apps/base/a.yaml": configMap, "apps/prod/kustomization.yaml": "resources: [../base]",
		"apps/extra/kustomization.yaml": "kind: Component", "apps/loose/a.yaml": configMap, "apps/loose/values.yaml": "a: b", "docs/a.md": "text",
	})
	for name, want := range map[string]string{
		"apps":                         "apps/loose=apps/loose+a.yaml apps/prod=apps/prod",
		"apps/base/kustomization.yaml": "apps/base=apps/base",
		"apps/base/a.yaml":             "apps/base/a.yaml=apps/base+a.yaml",
		"apps/loose/values.yaml":       "",
		"docs":                         "",
	} {
		if got := describe(layout.Fragments(name)); got != want {
			t.Errorf("%s: got %q, want %q", name, got, want)
		}
	}
}

func TestRootWithoutGit(t *testing.T) {
	t.Parallel()
	root := filepath.Join(t.TempDir(), "fleet")
	sourcetest.Write(t, root, files{"clusters/a/apps.yaml": flux("apps", "./apps/web"), "apps/web/a.yaml": configMap})
	for _, start := range []string{".", "clusters/a", "apps/web"} {
		if got, err := discover.RootWithoutGit(filepath.Join(root, start), ".gitlint.yaml"); err != nil || got != root {
			t.Errorf("from %s: got %q, %v", start, got, err)
		}
	}
}
