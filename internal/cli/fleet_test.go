package cli

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/gitlint/gitlint/internal/model"
	"github.com/gitlint/gitlint/internal/render/source/sourcetest"
)

const (
	tenantsSync = "../platform/tenants/gallery/sync.yaml"
	tenantsMore = "../platform/tenants/gallery/more.yaml"
)

// newTenant is a clone of the example's apps repository, without its fault. The fleet lies beside it.
func newTenant(t *testing.T) *workspace {
	t.Helper()
	w := newWorkspace(t, "fleet")
	if err := os.RemoveAll(filepath.Join(w.dir, ".git")); err != nil {
		t.Fatal(err)
	}
	w.dir = filepath.Join(w.dir, "gallery")
	w.write(".gitlint.yaml", "fleet: ../platform\n")
	w.edit("deploy/gallery.yaml", "memory: 256Mi\n", "memory: 256Mi\n            limits:\n              memory: 256Mi\n")
	w.git("init", "--initial-branch", "main")
	w.git("remote", "add", "origin", "git@git.example.com:media/gallery.git")
	w.commitAll()
	return w
}

func (w *workspace) commitAll() {
	w.t.Helper()
	w.git("add", "--all")
	w.git("commit", "--message", "change")
}

func (w *workspace) onlyFinding(line string) model.Finding {
	w.t.Helper()
	var report struct{ Findings []model.Finding }
	w.run(line + " --format json").exits(ExitBlocked).decode(&report)
	if len(report.Findings) != 1 {
		w.t.Fatalf("want one finding, got %+v", report.Findings)
	}
	return report.Findings[0]
}

const proxy = `{apiVersion: v1, kind: Service, metadata: {name: broken, namespace: media}, spec: {ports: [{port: 99999}]}}
---
apiVersion: v1
kind: Pod
metadata: {name: proxy, namespace: media}
spec:
  containers:
    - name: proxy
      image: registry.example.com/proxy:1
      envFrom: [{configMapRef: {name: settings}}]
      resources: {requests: {cpu: 1, memory: 1Gi}, limits: {memory: 1Gi}}
`

func TestChangeIsJudgedInItsFleet(t *testing.T) {
	t.Parallel()
	w := newTenant(t)
	w.write(tenantsMore, proxy)
	w.write("deploy/settings.yaml", "{apiVersion: v1, kind: ConfigMap, metadata: {name: settings}}\n")
	w.commitAll()
	w.run("--format json").exits(ExitClean).lacks("broken")
	w.run("list clusters").exits(ExitClean, "prod").lacks("tools")

	w.edit("deploy/settings.yaml", "name: settings", "name: options")
	f := w.onlyFinding("--base HEAD")
	if f.Object.Name != "proxy" || f.Location.File != "deploy/settings.yaml" || len(f.Elsewhere) != 1 ||
		f.Elsewhere[0].Repository != "../platform" || f.Elsewhere[0].Location.File != "tenants/gallery/more.yaml" {
		t.Errorf("the fleet's pod loses its ConfigMap, and the finding is %+v", f)
	}
	for _, format := range []string{"github", "sarif", "gitlab"} {
		outcome := w.run("--base HEAD --format "+format).exits(ExitBlocked, "tenants/gallery/more.yaml:10")
		outcome.lacks(`"tenants/`)
		outcome.lacks("file=tenants/")
		outcome.lacks(model.FleetDir)
	}
	w.run("diff --base HEAD").exits(ExitClean, "ConfigMap media/options added").lacks("broken")

	w.git("checkout", ".")
	w.git("rm", "deploy/photos.yaml")
	w.run("pre-commit").exits(ExitBlocked, "prune-destroys-data")
}

func TestFixWritesNothingInTheFleet(t *testing.T) {
	t.Parallel()
	w := newTenant(t)
	patched := w.read(tenantsSync) + `  patches:
    - target: {kind: Service}
      patch: |
        - {op: add, path: /spec/type, value: Clusterip}
`
	w.write(tenantsSync, patched)
	f := w.onlyFinding("--fix")
	if w.read(tenantsSync) != patched || f.Location.File != "deploy/gallery.yaml" || f.Location.Line != 27 {
		t.Errorf("the finding is %+v, and the fleet has:\n%s", f, w.read(tenantsSync))
	}
}

func TestFleetsConfigSuppliesStandIns(t *testing.T) {
	t.Parallel()
	w := newTenant(t)
	w.write(tenantsSync, w.read(tenantsSync)+"  postBuild: {substituteFrom: [{kind: ConfigMap, name: ports}]}\n")
	w.write("../platform/ci/ports.yaml", "{apiVersion: v1, kind: ConfigMap, metadata: {name: ports, namespace: media}, data: {PORT: '99999'}}\n")
	w.write("../platform/.gitlint.yaml", `clusters: [{name: live, path: clusters/prod, externals: [ci/ports.yaml]}]
sources: {GitRepository/media/gallery: ../not-on-this-machine}
`)
	w.edit("deploy/gallery.yaml", "port: 80\n", "port: ${PORT}\n")
	w.run("--base HEAD").exits(ExitBlocked, "99999 is invalid", "cluster: live").lacks(model.FleetDir)
}

func TestChartIsJudgedWithTheFleetsValues(t *testing.T) {
	t.Parallel()
	for folder, chart := range map[string]string{"charts": "charts/thumbs", "thumbs-chart": "thumbs-chart"} {
		w := newTenant(t)
		release := func(name string) string {
			return `---
apiVersion: helm.toolkit.fluxcd.io/v2
kind: HelmRelease
metadata: {name: ` + name + `, namespace: media}
spec:
  interval: 1h
  chart: {spec: {chart: ` + name + `, sourceRef: {kind: HelmRepository, name: company}}}
  values: {port: 81}
`
		}
		w.write(tenantsMore, `apiVersion: source.toolkit.fluxcd.io/v1
kind: HelmRepository
metadata: {name: company, namespace: media}
spec: {interval: 1h, url: "https://charts.example.test"}
`+release("thumbs")+release("other"))
		w.write(".gitlint.yaml", "fleet: ../platform\nsources: {HelmRepository/media/company: "+folder+"}\n")
		w.write(chart+"/Chart.yaml", "{apiVersion: v2, name: thumbs, version: 1.0.0}\n")
		const service = "apiVersion: v1\nkind: Service\nmetadata: {name: thumbs}\nspec:\n  ports:\n    - targetPort: 80\n      port: {{ .Values.port }}"
		w.write(chart+"/templates/service.yaml", service)
		w.run("").exits(ExitClean, "1 of 1 HelmRelease", "left out of the check: HelmRelease media/other")
		w.write(chart+"/templates/service.yaml", service+"000")
		if f := w.onlyFinding(""); f.Location.File != chart+"/templates/service.yaml" {
			t.Errorf("the finding is %+v", f)
		}
	}
}

func TestFleetThatCannotServeIsExit2(t *testing.T) {
	t.Parallel()
	w := newTenant(t)
	if err := os.Symlink("../platform", filepath.Join(w.dir, "link")); err != nil {
		t.Skip(err)
	}
	for fleet, want := range map[string]string{
		"../absent":                          "there is no folder ../absent",
		"../../platform":                     "leads outside",
		"link":                               "there is no folder link",
		".":                                  "this repository itself",
		"deploy":                             "it holds no cluster",
		"file:///srv/fleet":                  "write a folder, or an https://",
		"https://u:t0ken@git.example.test/f": "is not in the cache",
		"https://git.example.test/f?tag=v1":  "only in ?ref=",
	} {
		w.write(".gitlint.yaml", "fleet: "+fleet+"\n")
		w.run("").exits(ExitTrouble, want).lacks("t0ken")
	}
	w.write(".gitlint.yaml", "fleet: ../absent\n")
	w.run("rules").exits(ExitClean)
	w.run("GITLINT_FLUX_FLEET=../platform").exits(ExitClean, "1 cluster")
	w.git("remote", "set-url", "origin", "https://git.example.com/media/galery")
	w.run("--fleet ../platform").exits(ExitTrouble, "no cluster of the fleet", "nearest sources are:\n  GitRepository/media/gallery at")
}

func TestFleetByURL(t *testing.T) {
	t.Parallel()
	w, server := newTenant(t), sourcetest.New(t)
	sourcetest.Commit(t, filepath.Join(w.dir, "../platform"), map[string]string{"clusters/tools/release.yaml": `
apiVersion: source.toolkit.fluxcd.io/v1
kind: HelmRepository
metadata: {name: public, namespace: builds}
spec: {interval: 1h, url: "` + server.URL + `/unrelated"}
---
apiVersion: helm.toolkit.fluxcd.io/v2
kind: HelmRelease
metadata: {name: runner, namespace: builds}
spec: {interval: 1h, chart: {spec: {chart: runner, sourceRef: {kind: HelmRepository, name: public}}}}
`})
	server.ServeGit(filepath.Dir(w.dir))
	w.write(".gitlint.yaml", "fleet: "+server.URL+"/git/platform?ref=main\n")
	w.run("").exits(ExitTrouble, "gitlint fetch")
	w.run("GITLINT_FLUX_OFFLINE=false fetch").exits(ExitClean, "1 cluster")
	if n := server.Count("unrelated"); n > 0 {
		t.Errorf("%d requests for the chart of a cluster that does not read the repository", n)
	}
	w.edit("deploy/gallery.yaml", "cpu: 100m", "cpu: 5")
	w.run("--base HEAD").exits(ExitBlocked, "deploy/gallery.yaml:21:", "see tenants/gallery/quota.yaml")
}

func TestFleetsSecretsStayMasked(t *testing.T) {
	t.Parallel()
	w := newTenant(t)
	w.write("../platform/vault/secret.yaml", "{apiVersion: v1, kind: Secret, metadata: {name: far, namespace: media}, stringData: {pin: x4711}}\n")
	w.write("deploy/borrow.yaml", `apiVersion: kustomize.toolkit.fluxcd.io/v1
kind: Kustomization
metadata: {name: borrow}
spec:
  interval: 1h
  prune: true
  path: ./vault
  sourceRef: {kind: GitRepository, name: flux-system, namespace: flux-system}
  patches:
    - target: {kind: Secret}
      patch: |
        - {op: replace, path: /kind, value: ConfigMap}
        - {op: move, from: /stringData, path: /data}
`)
	w.run("diff --base HEAD").exits(ExitClean, "ConfigMap media/far").lacks("x4711")
	w.run("render").exits(ExitClean, "name: far").lacks("x4711")
	w.write("deploy/kustomization.yaml", `configMapGenerator: [{name: copy, files: ["../`+model.FleetDir+`/vault/secret.yaml"]}]`)
	w.run("render").exits(ExitBlocked, "does not exist in the source").lacks("x4711")
}

func TestFindingInAnotherSourceNamesItsLine(t *testing.T) {
	t.Parallel()
	w, server := newTenant(t), sourcetest.New(t)
	w.write("deploy/kustomization.yaml", "resources: [gallery.yaml]\npatches: [{path: type.yaml}]\n")
	w.write("deploy/type.yaml", "apiVersion: v1\nkind: Service\nmetadata: {name: gallery}\nspec:\n  type: Clusterip\n")
	w.commitAll()
	server.ServeGit(filepath.Dir(w.dir))
	w.edit(tenantsSync, "git.example.com/media", "github.com/media")
	w.dir = filepath.Join(w.dir, "../platform")
	w.write(".gitlint.yaml", `mirrors: {"https://github.com/media": "`+server.URL+`/git"}`)
	f := w.onlyFinding("GITLINT_FLUX_OFFLINE=false")
	if f.Location.File != "tenants/gallery/sync.yaml" || len(f.Elsewhere) != 1 || f.Elsewhere[0].Repository != "GitRepository media/gallery" ||
		f.Elsewhere[0].URL != "https://github.com/media/gallery/blob/main/deploy/type.yaml#L5" {
		t.Errorf("the finding is %+v", f)
	}
}

func TestMarkdownLinksCommittedLines(t *testing.T) {
	t.Parallel()
	w := newTenant(t)
	w.edit("deploy/gallery.yaml", "port: 80\n", "port: 99999\n")
	const inCI = "GITHUB_SERVER_URL=https://git.example.com GITHUB_REPOSITORY=media/gallery --format markdown"
	w.run(inCI).exits(ExitBlocked).lacks("](")
	w.commitAll()
	page := "](https://git.example.com/media/gallery/blob/" + sourcetest.Git(t, w.dir, "rev-parse", "HEAD") + "/deploy/gallery.yaml#L34)"
	w.run(inCI).exits(ExitBlocked, page)
	w.run(strings.Replace(inCI, "media/gallery", "media/workflows", 1)).exits(ExitBlocked).lacks("](")
}
