package discover_test

import (
	"fmt"
	"maps"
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

const gitSource = "apiVersion: source.toolkit.fluxcd.io/v1\nkind: GitRepository\nmetadata: {name: flux-system}\n"

// bootstrapped adds the cluster clusters/a, which applies apps/live.
func bootstrapped(more files) files {
	more["clusters/a/flux-system/gotk-sync.yaml"] = flux("flux-system", "./clusters/a")
	more["clusters/a/apps.yaml"], more["apps/live/a.yaml"] = flux("apps", "./apps/live"), configMap
	return more
}

func read(t *testing.T, texts files) *discover.Layout {
	t.Helper()
	content := map[string][]byte{}
	for name, text := range texts {
		content[name] = []byte(text)
	}
	layout, err := discover.Read(tree.Memory(content), nil, discover.NewScans(nil, ""))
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
		if c.Guessed {
			word += "?"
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
		"a peer without a root, and a guess": {files: bootstrapped(files{
			"clusters/b/infra.yaml": flux("infra", "./gone"), "docs/sample/apps.yaml": flux("apps", "./apps/live"),
		}), want: "a=clusters/a b=clusters/b sample=docs/sample?"},
		"templates and copies of a root": {files: bootstrapped(files{
			"tmpl/k/flux/cluster.yaml":               flux("cluster", "./k/flux") + "---\n" + gitSource,
			"old/sites/b/flux-system/gotk-sync.yaml": flux("flux-system", "./sites/b"),
		}), want: "a=clusters/a b=old/sites/b@old? flux=tmpl/k/flux@tmpl?"},
		"a peer whose root lost a segment": {files: bootstrapped(files{
			"clusters/b/flux-system/gotk-sync.yaml": flux("flux-system", "./b"),
		}), want: "a=clusters/a b=clusters/b@clusters"},
		"peers in a folder of all sorts share a name": {files: files{
			"k/one/sync.yaml": flux("flux-system", "./k/one") + "---\n" + flux("apps", "./k/apps"), "k/apps/a.yaml": configMap,
			"k/two/apps.yaml": flux("apps", "./k/apps"), "k/trial/more.yaml": flux("more", "./k/apps"),
		}, want: "one=k/one trial=k/trial? two=k/two"},
		"a cluster of another shape keeps its apps beside it": {files: bootstrapped(files{
			"clusters/edge/flux/apps.yaml": flux("apps", "./clusters/edge/apps"), "clusters/edge/apps/a.yaml": configMap,
		}), want: "a=clusters/a flux=clusters/edge/flux?"},
		"tenants that are switched off": {files: bootstrapped(files{
			"tenants/a/team.yaml": flux("team", "./tenants/base"), "tenants/base/a.yaml": configMap,
		}), want: "a=clusters/a", strays: "tenants/a"},
		"another repository has the folder above": {files: files{
			"deploy/dev/main/sync.yaml": flux("all", "./deploy/dev/main"),
			"deploy/dev/main/team.yaml": strings.Replace(flux("team", "./deploy/dev"), "name: flux-system", "name: team", 1),
		}, want: "main=deploy/dev/main"},
		"a root with a misspelt path": {files: bootstrapped(files{
			"sites/edge/flux-system/gotk-sync.yaml": flux("flux-system", "./sites/egde"),
		}), want: "a=clusters/a edge=sites/edge"},
		"a dead app beside a root of any name": {files: files{
			"clusters/a/flux/sync.yaml": gitSource + "---\n" + flux("all", "./clusters/a/flux"),
			"clusters/a/old/ks.yaml":    flux("old", "./gone"),
		}, want: "flux=clusters/a/flux", strays: "clusters/a/old"},
		"the chart's values name the root": {files: files{
			"apps/flux/values.yaml":  "instance:\n  sync:\n    path: sites/${NAME}/flux\n",
			"sites/a/flux/apps.yaml": flux("apps", "./apps"), "trial/apps.yaml": flux("apps", "./apps"),
		}, want: "flux=sites/a/flux trial=trial?"},
		"an overlay's patch gives the path": {files: files{
			"shared/apps.yaml": flux("apps", "./unset"), "shared/kustomization.yaml": "resources: [apps.yaml]",
			"envs/a/kustomization.yaml": "resources: [../../shared]\npatches:\n- patch: |\n" +
				"    - op: replace\n      path: /spec/path\n      value: ./teams\n",
			"teams/more.yaml": flux("more", "./more"),
		}, want: "a=envs/a"},
		"replacements fill in a shared path below a subfolder": {files: files{
			"k/clusters/base/apps.yaml": flux("apps", "clouds/__CLOUD__/apps"), "k/clusters/base/kustomization.yaml": "resources: [apps.yaml]",
			"k/clusters/a/kustomization.yaml": "resources: [../base]", "k/clouds/one/apps/more.yaml": flux("more", "./"),
		}, want: "a=k/clusters/a@k"},
		"a circle of one source starts where most is declared": {files: files{
			"main/all.yaml": flux("apps", "./apps") + "---\n" + flux("more", "./more"), "apps/back.yaml": flux("back", "./main"),
		}, want: "main=main"},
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

func TestBeside(t *testing.T) {
	t.Parallel()
	const nodeConfig = "apiVersion: v1alpha1\nkind: TimeSyncConfig\n"
	tests := map[string]struct {
		files files
		want  map[string]bool
	}{
		"plain manifests": {bootstrapped(files{"clusters/b/a.yaml": configMap}), map[string]bool{"clusters/b": false}},
		"a node's config": {bootstrapped(files{"clusters/nodes/a.yaml": nodeConfig}), nil},
		"clusters lie one deeper": {files{
			"clusters/a/flux/sync.yaml": flux("flux-system", "./clusters/a/flux"), "clusters/a/jobs/a.yaml": configMap,
			"clusters/b/flux/a.yaml": configMap, "clusters/b/jobs/a.yaml": configMap, "clusters/notes/a.yaml": configMap,
		}, map[string]bool{"clusters/b/flux": false, "clusters/notes": true}},
	}
	for name, test := range tests {
		layout := read(t, test.files)
		clusters, _ := layout.Clusters(nil)
		if got := layout.Beside(clusters); !maps.Equal(got, test.want) {
			t.Errorf("%s: got %v, want %v", name, got, test.want)
		}
	}
}

func TestReconsider(t *testing.T) {
	t.Parallel()
	prod := flux("apps", "./apps")
	tests := map[string]struct {
		base, head   files
		want, strays string
	}{
		"a cluster loses its root": {
			base: bootstrapped(files{"edge/sync.yaml": flux("flux-system", "./edge"), "edge/apps.yaml": prod}),
			head: bootstrapped(files{"edge/apps.yaml": flux("more", "./apps/live")}), want: "a=clusters/a edge=edge",
		},
		"a folder is dropped": {
			base: files{"envs/a/all.yaml": prod + "---\n" + flux("teams", "./teams"), "teams/x.yaml": flux("x", "./apps"), "apps/a.yaml": configMap},
			head: files{"envs/a/all.yaml": prod, "teams/x.yaml": flux("x", "./apps"), "apps/a.yaml": configMap},
			want: "a=envs/a", strays: "teams",
		},
		"a peer and a sample are added": {
			base: files{"envs/a/all.yaml": prod, "apps/a.yaml": configMap},
			head: files{"envs/a/all.yaml": prod, "envs/b/all.yaml": prod, "sample/all.yaml": prod, "apps/a.yaml": configMap},
			want: "a=envs/a b=envs/b sample=sample?",
		},
	}
	for name, test := range tests {
		base, head := read(t, test.base), read(t, test.head)
		before, _ := base.Clusters(nil)
		now, _ := head.Clusters(nil)
		paired, removed := discover.Pair(before, now, nil)
		kept, strays := head.Reconsider(now, base, paired, len(removed) > 0)
		if got := describe(kept); got != test.want || strings.Join(strays, " ") != test.strays {
			t.Errorf("%s: got %q and strays %q, want %q and %q", name, got, strays, test.want, test.strays)
		}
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

func TestBootstrappedPassesOverWhatTheCloneLacks(t *testing.T) {
	absent := &tree.AbsentError{Message: "the submodule is not checked out"}
	repo := tree.Unreadable(
		tree.Memory(map[string][]byte{"bootstrap/helmfile.yaml": []byte("releases:\n  - name: cilium\n")}),
		map[string]error{"bootstrap/modules": absent, "bootstrap/helmfile.d": absent, "clusters/bootstrap": absent},
	)
	if names, err := discover.Bootstrapped(repo, "clusters/a"); err != nil || fmt.Sprint(names) != "[cilium]" {
		t.Errorf("got %q, %v", names, err)
	}
}
