package lint_test

import (
	"fmt"
	"net/http"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/gitlint/gitlint/internal/lint"
	"github.com/gitlint/gitlint/internal/model"
	"github.com/gitlint/gitlint/internal/render/source/sourcetest"
)

// errorsOf lists the rules of a report's errors, each once.
func errorsOf(report *model.Report) string {
	var rules []string
	for _, finding := range report.Findings {
		if finding.Severity == model.Error {
			rules = append(rules, finding.Rule)
		}
	}
	return strings.Join(slices.Compact(slices.Sorted(slices.Values(rules))), " ")
}

func TestRootPathChanges(t *testing.T) {
	const rootFile = "clusters/prod/flux-system/root.yaml"
	roots := map[string]step{
		"Kustomization": all(put(rootFile, ""), move("clusters/prod/sync.yaml", rootFile)),
		"FluxInstance": all(drop("clusters/prod/sync.yaml"), put(rootFile, `apiVersion: fluxcd.controlplane.io/v1
kind: FluxInstance
metadata: {name: flux, namespace: flux-system}
spec:
  distribution: {version: 2.x, registry: registry.example.test/flux}
  sync:
    kind: GitRepository
    url: ssh://git@git.example.test/fleet
    ref: refs/heads/main
    path: ./clusters/prod
`)),
	}
	pointAt := func(dir string) step { return swap(rootFile, "path: ./clusters/prod", "path: ./"+dir) }
	settings := func(dir string) step {
		return put(dir+"/settings.yaml", "{apiVersion: v1, kind: ConfigMap, metadata: {name: settings, namespace: default}}\n")
	}
	changes := map[string]struct {
		step   step
		prunes bool
	}{
		"to its own folder":          {pointAt("clusters/prod/flux-system"), true},
		"and the file is renamed":    {all(pointAt("clusters/prod/flux-system"), move(rootFile, "clusters/prod/flux-system/sync.yaml")), true},
		"to another subfolder":       {all(settings("clusters/prod/core"), pointAt("clusters/prod/core")), true},
		"to a sibling":               {all(settings("clusters/next"), pointAt("clusters/next")), true},
		"out of the clusters":        {all(settings("next"), pointAt("next")), true},
		"down, and all goes with it": {all(pointAt("clusters/prod/flux-system"), move(appsFile, "clusters/prod/flux-system/apps.yaml")), false},
	}
	layouts := map[string]struct {
		step  step
		paths []string
	}{
		"discovered":      {all(), nil},
		"named as a PATH": {all(), []string{"clusters/prod"}},
		"in the config":   {put(".gitlint.yaml", "version: 1\nclusters: [{name: main, path: clusters/prod}]\n"), nil},
	}
	for kind, root := range roots {
		for name, change := range changes {
			for found, layout := range layouts {
				t.Run(kind+", "+name+", "+found, func(t *testing.T) {
					t.Parallel()
					c := newCheckout(t, root, layout.step)
					c.do(change.step)
					report, err := c.lint(lint.Selection{Base: "HEAD", Paths: layout.paths})
					c.check(err)
					losesClaim := slices.ContainsFunc(report.Findings, func(f model.Finding) bool {
						return f.Rule == "prune-destroys-data" && f.Severity == model.Error && f.Object.Name == "orders"
					})
					if losesClaim != change.prunes {
						t.Errorf("errors: %q, notes: %q", errorsOf(report), report.Notes)
					}
				})
			}
		}
	}
}

func TestShardsAddUp(t *testing.T) {
	const settings = "{apiVersion: v1, kind: ConfigMap, metadata: {name: settings, namespace: team}}\n"
	c := newCheckout(t, secondCluster("staging"), swap("clusters/staging/apps.yaml", "./apps", "./trials"),
		put("trials/kustomization.yaml", "resources: []\n"))
	c.do(put("trials/forgotten.yaml", settings), put("trials/new/app.yaml", settings), put("apps/forgotten.yaml", settings),
		put("trials/listed.yaml", settings), put("trials/kustomization.yaml", "resources: [listed.yaml]\n"))
	unapplied := func(shard, shards int) (files []string) {
		report, err := c.lint(lint.Selection{Base: "HEAD", Shard: shard, Shards: shards})
		c.check(err)
		for _, finding := range report.Findings {
			if finding.Rule == model.FileNotApplied {
				files = append(files, finding.Location.File)
			}
		}
		return files
	}
	want := []string{"apps/forgotten.yaml", "trials/forgotten.yaml", "trials/new/app.yaml"}
	if whole, parts := unapplied(0, 0), append(unapplied(1, 2), unapplied(2, 2)...); !slices.Equal(whole, want) || !slices.Equal(parts, want) {
		t.Errorf("the whole has %q, and the shards have %q", whole, parts)
	}
}

func TestBaseThatCannotBeHad(t *testing.T) {
	const (
		releaseFile = "apps/db.yaml"
		claim       = "{apiVersion: v1, kind: PersistentVolumeClaim, metadata: {name: db}, spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}}"
	)
	bump, remove := swap(releaseFile, "1.0.0", "2.0.0"), swap(listFile, "  - db.yaml\n", "")
	quota := extend(webFile, "---\n{apiVersion: v1, kind: ResourceQuota, metadata: {name: q}, spec: {hard: {persistentvolumeclaims: 5}}}\n")
	for name, test := range map[string]struct {
		base, change step
		status       int
		want         string
	}{
		"served":                       {all(), bump, 0, "prune-destroys-data"},
		"busy":                         {all(), bump, http.StatusTooManyRequests, model.NotRendered},
		"wants a login":                {all(), bump, http.StatusUnauthorized, model.NotRendered},
		"withdrawn":                    {all(), bump, http.StatusNotFound, ""},
		"removed while busy":           {all(), remove, http.StatusServiceUnavailable, model.NotRendered},
		"removed after withdrawal":     {all(), remove, http.StatusGone, ""},
		"removed, and never pruned":    {swap(appsFile, "prune: true", "prune: false"), remove, http.StatusServiceUnavailable, ""},
		"untouched":                    {all(), swap(webFile, "replicas: 2", "replicas: 3"), http.StatusTooManyRequests, ""},
		"under a new quota":            {all(), quota, http.StatusTooManyRequests, model.NotRendered},
		"private, under a new quota":   {all(), quota, http.StatusUnauthorized, ""},
		"busy while nothing changes":   {all(), all(), http.StatusTooManyRequests, ""},
		"busy, and the finding waived": {all(), all(bump, put(".gitlint.yaml", "version: 1\nignore: [{rule: not-rendered, object: HelmRelease/team/db, reason: checked}]\n")), http.StatusTooManyRequests, ""},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			server := sourcetest.New(t)
			for version, template := range map[string]string{"1.0.0": claim, "2.0.0": "{apiVersion: v1, kind: ConfigMap, metadata: {name: db}}"} {
				server.AddChart("db", version, sourcetest.Pack(t, "db/", map[string]string{
					"Chart.yaml": "{apiVersion: v2, name: db, version: " + version + "}", "templates/all.yaml": template,
				}))
			}
			server.Intercept(func(w http.ResponseWriter, r *http.Request) bool {
				if test.status == 0 || !strings.Contains(r.URL.Path, "1.0.0") {
					return false
				}
				w.Header().Set("Retry-After", "0")
				w.WriteHeader(test.status)
				return true
			})
			c := newCheckout(t, swap(listFile, "  - data\n", "  - data\n  - db.yaml\n"), put(releaseFile, fmt.Sprintf(`
{apiVersion: source.toolkit.fluxcd.io/v1, kind: HelmRepository, metadata: {name: charts}, spec: {url: %q}}
---
{apiVersion: helm.toolkit.fluxcd.io/v2, kind: HelmRelease, metadata: {name: db},
 spec: {interval: 1h, chart: {spec: {chart: db, version: 1.0.0, sourceRef: {kind: HelmRepository, name: charts}}}}}
`, server.URL)), test.base)
			c.do(test.change)
			report, err := c.openOn(c.engine(), lint.Options{}).Check(t.Context(), lint.Selection{Base: "HEAD"})
			c.check(err)
			if got := errorsOf(report); got != test.want {
				t.Errorf("got %q, want %q: %+v", got, test.want, report.Findings)
			}
		})
	}
}

func TestSubmoduleThatLacksTheBase(t *testing.T) {
	for _, dir := range []string{"charts", "apps/data"} {
		t.Run(dir, func(t *testing.T) {
			t.Parallel()
			start := func(c checkout) {
				module := checkout{t, filepath.Join(c.dir, dir)}
				module.git("init", "-q")
				module.do(commit)
			}
			c := newCheckout(t, start)
			c.do(drop(dir+"/.git"), put(dir+"/README.md", "Another history.\n"), start)
			report, err := c.lint(lint.Selection{Base: "HEAD"})
			c.check(err)
			if got := errorsOf(report); got != model.NotRendered {
				t.Errorf("got %q: %+v", got, report.Findings)
			}
		})
	}
}

func TestPolicyThatFailsOnTheBase(t *testing.T) {
	c := newCheckout(t, oldFault, put("policy/replicas.rego", `package gitlint.rules.replicas

findings contains {"object": key, "message": "one replica"} if {
	some key in input.by_kind.Deployment
	1 / (input.objects[key].manifest.spec.replicas - 2) > 1
}
`), put(".gitlint.yaml", "version: 1\npolicies: [policy]\n"))
	c.do(swap(webFile, "replicas: 2", "replicas: 3"))
	report, err := c.lint(lint.Selection{Base: "HEAD"})
	c.check(err)
	if got := errorsOf(report); got != "" || !strings.Contains(fmt.Sprint(report.Notes), "fail on the base") {
		t.Errorf("errors: %q, notes: %q", got, report.Notes)
	}
}

func TestPoliciesSeeTheChange(t *testing.T) {
	c := newCheckout(t, put(".gitlint.yaml", "version: 1\npolicies: [policy]\n"), put("policy/changed.rego", `package gitlint.rules.changed

findings contains {"object": item.object, "base": item.action == "removed", "message": message} if {
	some item in input.change
	message := $"{item.action} {item.name} {object.get(item, ["before", "spec", "replicas"], "-")}"
}
`))
	c.do(swap(webFile, "replicas: 2", "replicas: 3"), swap(claimFile, "name: orders", "name: sales"))
	report, err := c.lint(lint.Selection{Base: "HEAD"})
	c.check(err)
	var got []string
	for _, finding := range report.Findings {
		if finding.Rule == "changed" {
			got = append(got, finding.Message)
		}
	}
	if slices.Sort(got); !slices.Equal(got, []string{"added sales -", "changed web 2", "removed orders -"}) {
		t.Errorf("got %q", got)
	}
}
