package lint_test

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/gitlint/gitlint/internal/lint"
)

const (
	root = `apiVersion: kustomize.toolkit.fluxcd.io/v1
kind: Kustomization
metadata: {name: flux-system, namespace: flux-system}
spec: {interval: 10m, path: ./clusters/prod, prune: true, sourceRef: {kind: GitRepository, name: flux-system}}
`
	tenant = `apiVersion: source.toolkit.fluxcd.io/v1
kind: GitRepository
metadata: {name: tenant, namespace: flux-system}
spec: {interval: 1h, url: "https://git.example.test/team/tenant", ref: {branch: main}}
---
apiVersion: kustomize.toolkit.fluxcd.io/v1
kind: Kustomization
metadata: {name: tenant, namespace: flux-system}
spec: {interval: 10m, path: ./deploy, prune: true, sourceRef: {kind: GitRepository, name: tenant}}
`
	service = "{apiVersion: v1, kind: Service, metadata: {name: cart, namespace: default}, spec: {ports: [{port: 80}]}}\n"
)

// bareFleet has one cluster that applies only its own folder, and nothing committed.
func bareFleet(t *testing.T, steps ...step) checkout {
	t.Helper()
	c := checkout{t, filepath.Join(t.TempDir(), "fleet")}
	c.do(put("clusters/prod/root.yaml", root), all(steps...))
	c.git("init", "-q", "-b", "main")
	return c
}

func (c checkout) wantAgainstHead(want string) {
	c.Helper()
	report, err := c.lint(lint.Selection{Base: "HEAD"})
	c.check(err)
	if got := blockingRules(report); got != want {
		c.Errorf("got %q, want %q: %+v", got, want, report.Findings)
	}
}

func TestTheBaseKeepsWhatItsOwnConfigSays(t *testing.T) {
	t.Parallel()
	stated := func(settings string) step {
		return put(".gitlint.yaml", "clusters: [{path: clusters/prod, "+settings+"}]\n")
	}
	oldAPI := put("clusters/prod/priority.yaml", `{apiVersion: flowcontrol.apiserver.k8s.io/v1beta3, kind: PriorityLevelConfiguration,
  metadata: {name: batch}, spec: {type: Limited, limited: {limitResponse: {type: Reject}}}}`)
	substituted := func(postBuild, text string) step {
		return all(swap("clusters/prod/root.yaml", "prune: true", "prune: true, postBuild: "+postBuild), put("clusters/prod/app.yaml", text))
	}
	undefined := substituted("{substitute: {A: b}}", `{apiVersion: v1, kind: ConfigMap, metadata: {name: app, namespace: default}, data: {a: "x${B}"}}`)
	unknownPort := substituted("{substituteFrom: [{kind: Secret, name: made-by-hand}]}",
		"apiVersion: v1\nkind: Service\nmetadata: {name: cart, namespace: default}\nspec:\n  ports:\n    - port: ${PORT}\n")
	portOutside := all(unknownPort, stated("externals: [ci]"),
		put("ci/secret.yaml", `{apiVersion: v1, kind: Secret, metadata: {name: made-by-hand, namespace: flux-system}, stringData: {PORT: "8080"}}`))
	for name, test := range map[string]struct {
		before, change step
		want           string
	}{
		"Kubernetes is raised":       {all(oldAPI, stated("kubeVersion: 1.31.0")), stated("kubeVersion: 1.32.0"), "api-not-served"},
		"Kubernetes is first stated": {oldAPI, stated("kubeVersion: 1.32.0"), ""},
		"Flux is raised":             {all(undefined, stated("fluxVersion: 2.7.0")), stated("fluxVersion: 2.9.0"), "variable-undefined"},
		"Flux is first stated":       {undefined, stated("fluxVersion: 2.9.0"), ""},
		"a variable changes":         {all(unknownPort, stated("variables: {PORT: 80}")), stated("variables: {PORT: 99999}"), "object-invalid"},
		"a variable is first stated": {unknownPort, stated("variables: {PORT: 99999}"), ""},
		"an external changes":        {portOutside, swap("ci/secret.yaml", "8080", "99999"), "object-invalid"},
		"a broken config is mended":  {all(oldAPI, stated("kubeVersoin: 1.32.0")), stated("kubeVersion: 1.32.0"), ""},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			c := bareFleet(t, test.before)
			c.do(commit, test.change)
			c.wantAgainstHead(test.want)
		})
	}
}

func TestTheBaseNeverReadsTodaysCopyOfAMappedSource(t *testing.T) {
	t.Parallel()
	breaks := swap("deploy/cart.yaml", "port: 80", "port: 99999")
	git := func(args ...string) step { return func(c checkout) { c.git(args...) } }
	for name, test := range map[string]struct {
		inTenant step
		want     string
	}{
		"an edit in its work tree": {breaks, "object-invalid"},
		"a commit on a branch":     {all(git("switch", "-qc", "change"), breaks, commit), "object-invalid"},
		"a fault that Flux has":    {all(breaks, commit), ""},
		"a folder without Git":     {all(breaks, drop(".git")), "object-invalid"},
		"a sound one without Git":  {drop(".git"), ""},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			c := bareFleet(t, put("clusters/prod/tenant.yaml", tenant), put(".gitlint.yaml", "sources: {GitRepository/flux-system/tenant: ../tenant}\n"))
			c.do(commit)
			beside := checkout{t, filepath.Join(filepath.Dir(c.dir), "tenant")}
			c.check(os.Mkdir(beside.dir, 0o700))
			beside.do(git("init", "-q", "-b", "main"), put("deploy/cart.yaml", service), commit, test.inTenant)
			c.wantAgainstHead(test.want)
		})
	}
}
