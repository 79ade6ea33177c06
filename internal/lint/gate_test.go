package lint_test

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"golang.org/x/tools/txtar"

	"github.com/gitlint/gitlint/internal/lint"
	"github.com/gitlint/gitlint/internal/model"
)

// checkout is a Git work tree that starts with the files of testdata/gate.txtar.
type checkout struct {
	*testing.T
	dir string
}

// step changes a checkout.
type step func(checkout)

func newCheckout(t *testing.T, steps ...step) checkout {
	t.Helper()
	return checkoutOf(t, "gate.txtar", steps...)
}

func checkoutOf(t *testing.T, name string, steps ...step) checkout {
	t.Helper()
	c := checkout{t, t.TempDir()}
	archive, err := txtar.ParseFile(filepath.Join("testdata", name))
	c.check(err)
	for _, file := range archive.Files {
		c.do(put(file.Name, string(file.Data)))
	}
	c.git("init", "-q", "-b", "main")
	c.do(steps...)
	c.do(commit)
	return c
}

func (c checkout) check(err error) {
	c.Helper()
	if err != nil {
		c.Fatal(err)
	}
}

func (c checkout) do(steps ...step) {
	for _, s := range steps {
		s(c)
	}
}

func (c checkout) git(args ...string) {
	c.Helper()
	cmd := exec.CommandContext(c.Context(), "git", append([]string{"-c", "maintenance.auto=false", "-c", "user.name=test", "-c", "user.email=test@example.test"}, args...)...)
	cmd.Dir, cmd.Env = c.dir, []string{"PATH=" + os.Getenv("PATH"), "GIT_CONFIG_GLOBAL=" + os.DevNull, "GIT_CONFIG_NOSYSTEM=1"}
	if out, err := cmd.CombinedOutput(); err != nil {
		c.Fatalf("git %v: %v\n%s", args, err, out)
	}
}

func (c checkout) read(name string) string {
	c.Helper()
	data, err := os.ReadFile(filepath.Join(c.dir, name))
	c.check(err)
	return string(data)
}

func commit(c checkout) {
	c.git("add", "-A")
	c.git("commit", "-q", "-m", "change")
}

func put(name, text string) step {
	return func(c checkout) {
		c.check(os.MkdirAll(filepath.Dir(filepath.Join(c.dir, name)), 0o755))
		c.check(os.WriteFile(filepath.Join(c.dir, name), []byte(text), 0o600))
	}
}

func swap(name, old, now string) step {
	return func(c checkout) {
		if !strings.Contains(c.read(name), old) {
			c.Fatalf("%s lacks %q", name, old)
		}
		c.do(put(name, strings.ReplaceAll(c.read(name), old, now)))
	}
}

func extend(name, text string) step {
	return func(c checkout) { c.do(put(name, c.read(name)+text)) }
}

func move(old, now string) step {
	return func(c checkout) { c.check(os.Rename(filepath.Join(c.dir, old), filepath.Join(c.dir, now))) }
}

func drop(name string) step {
	return func(c checkout) { c.check(os.RemoveAll(filepath.Join(c.dir, name))) }
}

func all(steps ...step) step { return func(c checkout) { c.do(steps...) } }

func noEnv(string) string { return "" }

func (c checkout) engine() *lint.Engine {
	engine := lint.New(c.TempDir(), noEnv)
	c.Cleanup(func() { c.check(engine.Close()) })
	return engine
}

func (c checkout) openOn(engine *lint.Engine, options lint.Options) *lint.Session {
	c.Helper()
	options.Dir = c.dir
	session, err := engine.Open(c.Context(), options)
	c.check(err)
	c.Cleanup(func() { c.check(session.Close()) })
	return session
}

func (c checkout) open() *lint.Session { return c.openOn(c.engine(), lint.Options{Offline: true}) }

func (c checkout) lint(selection lint.Selection) (*model.Report, error) {
	session := c.open()
	return session.Check(c.Context(), selection)
}

// expect compares the errors, and the findings of the rules about changes, each with the text of its line.
func (c checkout) expect(selection lint.Selection, want ...string) {
	c.Helper()
	report, err := c.lint(selection)
	c.check(err)
	var got []string
	for _, f := range report.Findings {
		if f.Severity == model.Error || f.Rule == model.InputUnknown && f.Severity == model.Warning || regexp.MustCompile(`^(cha|limit-|immutable|prune)`).MatchString(f.Rule) {
			line := strings.Split(c.read(f.Location.File), "\n")[f.Location.Line-1]
			got = append(got, fmt.Sprintf("%s %s %s: %s: %s", f.Severity, f.Rule, f.Object.Name, f.Location.File, strings.TrimSpace(line)))
		}
	}
	slices.Sort(got)
	slices.Sort(want)
	if !slices.Equal(got, want) {
		c.Errorf("got:\n%s\nwant:\n%s", strings.Join(got, "\n"), strings.Join(want, "\n"))
	}
}

// gateCase has the steps that make the base, those of the change, and the findings as expect spells them.
type gateCase struct {
	base, change step
	want         []string
}

func runGateCases(t *testing.T, cases map[string]gateCase) {
	for name, test := range cases {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			if test.base == nil {
				test.base = all()
			}
			c := newCheckout(t, test.base)
			c.do(test.change)
			c.expect(lint.Selection{Base: "HEAD"}, test.want...)
		})
	}
}

const (
	appsFile  = "clusters/prod/apps.yaml"
	listFile  = "apps/kustomization.yaml"
	shopFile  = "apps/shop.yaml"
	webFile   = "apps/web.yaml"
	patchFile = "apps/more-memory.yaml"
	claimFile = "apps/data/orders.yaml"
	chartFile = "charts/shop/Chart.yaml"
)

func newChartVersion(c checkout) { c.do(swap(chartFile, "1.2.0", "1.2.1")) }

func oldFault(c checkout) { c.do(extend(shopFile, "    retries: 0\n")) }

func secondCluster(name string) step {
	return func(c checkout) {
		c.do(put("clusters/"+name+"/sync.yaml", strings.ReplaceAll(c.read("clusters/prod/sync.yaml"), "prod", name)),
			put("clusters/"+name+"/apps.yaml", c.read(appsFile)))
	}
}

func TestOnlyNewFindingsBlock(t *testing.T) {
	const fault = "error hook-zero-backoff migrate: apps/shop.yaml: retries: 0"
	renameCluster := all(move("clusters/prod", "clusters/live"), swap("clusters/live/sync.yaml", "prod", "live"))
	config := func(dir string) step {
		return put(".gitlint.yaml", "version: 1\nclusters: [{name: main, path: clusters/"+dir+"}]\n")
	}
	runGateCases(t, map[string]gateCase{
		"new":                 {nil, oldFault, []string{fault}},
		"old":                 {oldFault, swap(shopFile, "EUR", "CHF"), nil},
		"no change":           {oldFault, all(), nil},
		"renamed file":        {oldFault, all(move(shopFile, "apps/store.yaml"), swap(listFile, "shop", "store")), nil},
		"renamed cluster":     {oldFault, renameCluster, nil},
		"moved in the config": {all(oldFault, config("prod")), all(renameCluster, config("live")), nil},
		"new cluster":         {oldFault, secondCluster("edge"), []string{fault}},
		"removed cluster":     {all(oldFault, secondCluster("edge")), drop("clusters/edge"), nil},
		"first cluster": {
			all(oldFault, drop("clusters")),
			put("clusters/prod/all.yaml", `{apiVersion: kustomize.toolkit.fluxcd.io/v1, kind: Kustomization, metadata: {name: a, namespace: flux-system},
  spec: {interval: 1m, path: apps, prune: true, sourceRef: {kind: GitRepository, name: flux-system}}}`),
			[]string{fault},
		},
		"mended build":       {put(webFile, "a: ["), swap(listFile, "  - web.yaml\n", ""), []string{"warning input-unknown apps: clusters/prod/apps.yaml: name: apps"}},
		"build stays broken": {put(webFile, "a: ["), swap(shopFile, "EUR", "CHF"), []string{"warning input-unknown apps: clusters/prod/apps.yaml: name: apps"}},
		"build breaks anew": {
			put(webFile, "a: ["), swap(listFile, "web.yaml", "none.yaml"), []string{"error render-failed apps: apps/kustomization.yaml: - none.yaml"},
		},
		"got worse": {
			all(oldFault, extend(shopFile, "  upgrade: {remediation: {retries: 3}}\n")), swap(shopFile, "retries: 3", "retries: 0"), []string{fault},
		},
	})
}

func TestLoweredLimits(t *testing.T) {
	lost := func(rest string) []string { return []string{"error limit-lowered " + rest} }
	meant := func(rest string) []string { return []string{"warning limit-lowered " + rest} }
	const entry = "patches:\n  - path: more-memory.yaml\n    target: {kind: Deployment, name: web}\n"
	runGateCases(t, map[string]gateCase{
		"renamed workload": {nil, swap(webFile, "name: web", "name: front"), lost("front: apps/web.yaml: name: front")},
		"renamed with its file": {
			nil, all(swap(webFile, "name: web", "name: front"), move(webFile, "apps/front.yaml"), swap(listFile, "web.yaml", "front.yaml")),
			lost("front: apps/front.yaml: name: front"),
		},
		"retargeted patch": {nil, swap(listFile, "name: web", "name: wbe"), lost("web: apps/kustomization.yaml: target: {kind: Deployment, name: wbe}")},
		"unlisted patch":   {nil, swap(listFile, entry, ""), lost("web: apps/kustomization.yaml: - data")},
		"deleted patch":    {nil, all(swap(listFile, entry, ""), drop(patchFile)), meant("web: apps/kustomization.yaml: - data")},
		"edited patch":     {nil, swap(patchFile, "4Gi", "3Gi"), meant("web: apps/more-memory.yaml: value: 3Gi")},
		"later patch": {
			nil, extend(patchFile, "- {op: replace, path: /spec/template/spec/containers/0/resources/limits/memory, value: 1Gi}\n"),
			meant("web: apps/more-memory.yaml: - {op: replace, path: /spec/template/spec/containers/0/resources/limits/memory, value: 1Gi}"),
		},
		"listed patch": {
			all(swap(listFile, entry, ""), swap(patchFile, "4Gi", "64Mi")), extend(listFile, entry), meant("web: apps/kustomization.yaml: - path: more-memory.yaml"),
		},
		"lost label": {
			all(swap(listFile, "name: web", "labelSelector: size=big"), swap(webFile, "  name: web\n", "  name: web\n  labels: {size: big}\n")),
			swap(webFile, "big", "large"), lost("web: apps/web.yaml: labels: {size: large}"),
		},
		"misspelt key":  {nil, swap(shopFile, "resources:", "resource:"), lost("shop: apps/shop.yaml: resource:")},
		"misplaced key": {nil, swap(shopFile, "    resources:\n      limits:\n        memory: 2Gi", "    server: {resources: {limits: {memory: 2Gi}}}"), lost("shop: apps/shop.yaml: server: {resources: {limits: {memory: 2Gi}}}")},
		"deleted value": {nil, swap(shopFile, "    resources:\n      limits:\n        memory: 2Gi\n", ""), meant("shop: apps/shop.yaml: currency: EUR")},
		"edited value":  {nil, swap(shopFile, "2Gi", "1Gi"), meant("shop: apps/shop.yaml: memory: 1Gi")},
		"chart reads another key": {
			nil, all(newChartVersion, swap("charts/shop/values.yaml", "resources:", "sizes:"), swap("charts/shop/templates/shop.yaml", ".resources", ".sizes")),
			lost("shop: charts/shop/templates/shop.yaml: resources: {{ toJson .Values.sizes }}"),
		},
		"chart's default": {
			swap(shopFile, "limits:\n        memory: 2Gi", "requests: {cpu: 1, memory: 64Mi}"), all(newChartVersion, swap("charts/shop/values.yaml", "256Mi", "200Mi")),
			meant("shop: charts/shop/values.yaml: limits: {memory: 200Mi}"),
		},
		"renamed variable": {
			all(swap(patchFile, "4Gi", "${MEMORY:=1Gi}"), extend(appsFile, "  postBuild:\n    substitute:\n      MEMORY: 4Gi\n")),
			swap(appsFile, "MEMORY", "WEB_MEMORY"), lost("web: clusters/prod/apps.yaml: WEB_MEMORY: 4Gi"),
		},
		"respelled": {nil, all(swap(patchFile, "4Gi", "4096Mi"), swap(shopFile, "2Gi", "2048Mi")), nil},
	})
}

func TestPrunedData(t *testing.T) {
	pruned := func(line string, names ...string) (want []string) {
		for _, name := range names {
			want = append(want, "error prune-destroys-data "+name+": "+line)
		}
		return want
	}
	annotate := func(file, name, annotation string) step {
		return swap(file, "  name: "+name+"\n", "  name: "+name+"\n  annotations: {"+annotation+"}\n")
	}
	const disabled = "kustomize.toolkit.fluxcd.io/prune: disabled"
	guards := all(annotate(claimFile, "orders", disabled), annotate("charts/shop/templates/uploads.yaml", "uploads", "helm.sh/resource-policy: keep"), newChartVersion)
	rename, unlist := swap(appsFile, "name: apps", "name: loads"), swap(listFile, "  - data\n", "")
	runGateCases(t, map[string]gateCase{
		"renamed owner":       {nil, rename, pruned("clusters/prod/apps.yaml: name: loads", "orders", "uploads")},
		"guards came before":  {guards, rename, nil},
		"guards come with it": {nil, all(guards, rename), pruned("clusters/prod/apps.yaml: name: loads", "orders", "uploads")},
		"guarded release":     {annotate(shopFile, "shop", disabled), rename, pruned("clusters/prod/apps.yaml: name: loads", "orders")},
		"orphaning owner":     {extend(appsFile, "  deletionPolicy: Orphan\n"), rename, nil},
		"owner never prunes":  {swap(appsFile, "prune: true", "prune: false"), all(rename, unlist), nil},
		"deleted owner":       {nil, drop(appsFile), pruned("clusters/prod/sync.yaml: path: ./clusters/prod", "orders", "uploads")},
		"unlisted folder":     {nil, all(unlist, swap(listFile, "kind: Kustomization\n", "kind: Kustomization\nbuildMetadata: []\n")), pruned("apps/kustomization.yaml: - shop.yaml", "orders")},
		"deleted folder":      {nil, all(unlist, drop("apps/data")), pruned("apps/kustomization.yaml: - shop.yaml", "orders")},
		"renamed claim":       {nil, swap(claimFile, "orders", "sales"), pruned("apps/data/orders.yaml: name: sales", "orders")},
		"another namespace":   {nil, swap(listFile, "namespace: team", "namespace: shop"), pruned("apps/kustomization.yaml: namespace: shop", "orders", "uploads")},
		"another path":        {nil, all(swap(appsFile, "./apps", "./none"), put("none/README.md", "")), pruned("clusters/prod/apps.yaml: path: ./none", "orders", "uploads")},
		"moved within":        {nil, all(move("apps/data", "apps/claims"), swap(listFile, "- data", "- claims")), nil},
		"moved with its path": {nil, all(move("apps", "loads"), swap(appsFile, "./apps", "./loads")), nil},
		"switched off":        {nil, all(swap(shopFile, "EUR", "CHF"), swap(shopFile, "uploads: true", "uploads: false")), pruned("apps/shop.yaml: uploads: false", "uploads")},
		"new release name":    {nil, extend(shopFile, "  releaseName: store\n"), pruned("apps/shop.yaml: releaseName: store", "uploads")},
		"stated release name": {nil, extend(shopFile, "  releaseName: shop\n"), nil},
		"unlisted release":    {nil, swap(listFile, "  - shop.yaml\n", ""), pruned("apps/kustomization.yaml: - web.yaml", "uploads")},
		"broken build":        {nil, drop(claimFile), []string{"error render-failed apps: apps/data/kustomization.yaml: resources: [orders.yaml]"}},
		"remote cluster": {
			all(extend(appsFile, "  kubeConfig: {secretRef: {name: edge}}\n"), swap(listFile, "  - shop.yaml\n", "")), drop(appsFile),
			pruned("clusters/prod/sync.yaml: path: ./clusters/prod", "orders"),
		},
	})
}

func TestChangedReleases(t *testing.T) {
	const off = "  upgrade:\n    disableHooks: true # gitlint:ignore hooks-disabled run by hand\n"
	hooksOff := swap(shopFile, "  values:\n", off+"  values:\n")
	skips := func(line string) []string { return []string{"error change-skips-hooks shop: " + line} }
	fromFile := all(hooksOff, extend(shopFile, "  valuesFrom: [{kind: ConfigMap, name: more}]\n"), put("apps/more.yaml", "# Tuning\nretries: 3\n"),
		extend(listFile, "configMapGenerator: [{name: more, files: [values.yaml=more.yaml], options: {disableNameSuffixHash: true}}]\n"))
	sealed := all(extend(shopFile, "  valuesFrom: [{kind: Secret, name: sealed}]\n"), swap(listFile, "  - data\n", "  - data\n  - sealed.yaml\n"),
		extend(appsFile, "  decryption: {provider: sops}\n"), put("apps/sealed.yaml", `apiVersion: v1
kind: Secret
metadata: {name: sealed}
stringData: {values.yaml: "ENC[AES256_GCM,data:b2xk,iv:aXY=,tag:dGFn,type:str]"}
sops: {mac: "ENC[AES256_GCM,data:bWFj,iv:aXY=,tag:dGFn,type:str]"}
`))
	byRevision := swap(shopFile, "      chart: ./charts/shop\n", "      chart: ./charts/shop\n      reconcileStrategy: Revision\n")
	editTemplate := swap("charts/shop/templates/shop.yaml", "3.1.0", "3.1.1")
	runGateCases(t, map[string]gateCase{
		"value":                      {hooksOff, swap(shopFile, "EUR", "CHF"), skips("apps/shop.yaml: currency: CHF")},
		"removed value":              {all(hooksOff, extend(shopFile, "    retries: 3\n")), swap(shopFile, "    retries: 3\n", ""), skips("apps/shop.yaml: uploads: true")},
		"value in a file":            {fromFile, swap("apps/more.yaml", "3", "4"), skips("apps/more.yaml: retries: 4")},
		"comment in a file":          {fromFile, swap("apps/more.yaml", "Tuning", "Retries"), nil},
		"chart":                      {hooksOff, newChartVersion, skips("charts/shop/Chart.yaml: version: 1.2.1")},
		"hooks go off too":           {nil, all(hooksOff, swap(shopFile, "EUR", "CHF")), skips("apps/shop.yaml: currency: CHF")},
		"hooks come back":            {hooksOff, all(swap(shopFile, off, ""), swap(shopFile, "EUR", "CHF")), nil},
		"interval":                   {hooksOff, swap(shopFile, "10m", "5m"), nil},
		"unreleased template":        {hooksOff, editTemplate, []string{"warning chart-change-not-released shop: charts/shop/Chart.yaml: version: 1.2.0"}},
		"released template":          {nil, all(editTemplate, newChartVersion), nil},
		"readme":                     {nil, put("charts/shop/README.md", "A fine shop.\n"), nil},
		"by revision":                {byRevision, editTemplate, nil},
		"by revision, without hooks": {all(hooksOff, byRevision), editTemplate, skips("charts/shop/templates/shop.yaml: image: example.test/shop:3.1.1")},
		"dropped values":             {fromFile, swap(shopFile, "  valuesFrom: [{kind: ConfigMap, name: more}]\n", ""), skips("apps/shop.yaml: uploads: true")},
		"encrypted values": {
			all(hooksOff, sealed), swap("apps/sealed.yaml", "b2xk", "bmV3"), []string{"warning change-skips-hooks shop: apps/sealed.yaml: metadata: {name: sealed}"},
		},
		"line endings": {fromFile, all(swap("apps/more.yaml", "\n", "\r\n"), swap("charts/shop/templates/shop.yaml", "\n", "\r\n")), nil},
		"selector from a value": {
			nil, all(swap(shopFile, "EUR", "CHF"), swap(shopFile, "gold", "silver")), []string{"error immutable-field-changed shop: apps/shop.yaml: tier: silver"},
		},
		"selector from a label": {
			nil, extend(listFile, "labels: [{pairs: {team: shop}, includeSelectors: true}]\n"),
			[]string{"error immutable-field-changed web: apps/kustomization.yaml: labels: [{pairs: {team: shop}, includeSelectors: true}]"},
		},
	})
}

func TestUnrenderedChangesBlock(t *testing.T) {
	vendored := all(swap(shopFile, "chart: ./charts/shop", "chart: shop\n      version: 1.2.0"),
		swap(shopFile, "{kind: GitRepository, name: flux-system, namespace: flux-system}", "{kind: HelmRepository, name: vendor}"),
		extend(shopFile, "  valuesFrom: [{kind: ConfigMap, name: more}]\n"),
		put("apps/vendor.yaml", `{apiVersion: source.toolkit.fluxcd.io/v1, kind: HelmRepository, metadata: {name: vendor}, spec: {url: "https://charts.example.test"}}
---
{apiVersion: v1, kind: ConfigMap, metadata: {name: more}, data: {values.yaml: "retries: 3"}}
`), swap(listFile, "  - data\n", "  - data\n  - vendor.yaml\n"))
	remoteBase := all(swap(listFile, "  - web.yaml\n", "  - https://git.example.test/base.yaml\n  - web.yaml\n  - ../common\n"),
		put("common/kustomization.yaml", "resources: [settings.yaml]\n"), put("common/settings.yaml", "{apiVersion: v1, kind: ConfigMap, metadata: {name: a}}\n"))
	for name, test := range map[string]struct {
		base, change step
		blocks       bool
	}{
		"elsewhere":             {vendored, swap(webFile, "replicas: 2", "replicas: 3"), false},
		"comment":               {vendored, extend(shopFile, "# A note.\n"), false},
		"value":                 {vendored, swap(shopFile, "EUR", "CHF"), true},
		"version":               {vendored, swap(shopFile, "1.2.0", "1.3.0"), true},
		"values in a ConfigMap": {vendored, swap("apps/vendor.yaml", "retries: 3", "retries: 4"), true},
		"source":                {vendored, swap("apps/vendor.yaml", "charts.example", "mirror.example"), true},
		"file in the build":     {remoteBase, swap(webFile, "replicas: 2", "replicas: 3"), true},
		"file of a later base":  {remoteBase, swap("common/settings.yaml", "name: a", "name: b"), true},
		"chart behind it":       {remoteBase, newChartVersion, true},
		"file outside it":       {remoteBase, put("docs/notes.yaml", "a: b\n"), false},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			c := newCheckout(t, test.base)
			c.do(test.change)
			report, err := c.lint(lint.Selection{Base: "HEAD"})
			c.check(err)
			isGap := func(f model.Finding) bool { return f.Rule == model.NotRendered }
			if blocks, setAside := slices.ContainsFunc(report.Findings, isGap), slices.ContainsFunc(report.Suppressed, isGap); blocks != test.blocks || setAside == blocks {
				t.Errorf("findings: %+v\nsuppressed: %+v", report.Findings, report.Suppressed)
			}
		})
	}
}

func TestRemovingWhatIsNotCachedBlocks(t *testing.T) {
	c := newCheckout(t, swap(shopFile, "name: flux-system, namespace: flux-system", "name: vendor"), extend(shopFile, `---
{apiVersion: source.toolkit.fluxcd.io/v1, kind: GitRepository, metadata: {name: vendor}, spec: {url: "https://git.example.test/vendor"}}
`), swap(listFile, "  - data\n", ""))
	c.do(swap(appsFile, "name: apps", "name: loads"), swap(listFile, "  - shop.yaml\n", ""))
	c.expect(lint.Selection{Base: "HEAD"}, "error not-rendered shop: clusters/prod/apps.yaml: name: loads")
}

func TestShapesOfHistory(t *testing.T) {
	const mine = "warning limit-lowered web: apps/more-memory.yaml: value: 3Gi"
	origin := newCheckout(t, oldFault)
	origin.git("checkout", "-q", "-b", "topic")
	origin.do(swap(patchFile, "4Gi", "3Gi"), commit)
	origin.git("checkout", "-q", "main")
	origin.do(swap(shopFile, "2Gi", "8Gi"), commit)
	origin.git("checkout", "-q", "-b", "merge")
	origin.git("merge", "-q", "--no-edit", "topic")
	copyOf := func(t *testing.T, args ...string) checkout {
		c := checkout{t, filepath.Join(t.TempDir(), "copy")}
		origin.git(append(args, c.dir)...)
		return c
	}
	t.Run("merge commit", func(t *testing.T) { checkout{t, origin.dir}.expect(lint.Selection{Base: "main"}, mine) })
	t.Run("branch behind its base, in a linked worktree", func(t *testing.T) {
		c := copyOf(t, "worktree", "add", "-q", "--detach")
		c.git("checkout", "-q", "--detach", "topic")
		c.expect(lint.Selection{Base: "main"}, mine)
	})
	t.Run("shallow clone", func(t *testing.T) {
		c := copyOf(t, "clone", "-q", "--depth=1", "--branch=merge", "file://"+filepath.ToSlash(origin.dir))
		if _, err := c.lint(lint.Selection{Base: "origin/main"}); err == nil || !strings.Contains(err.Error(), "git fetch --unshallow origin") {
			t.Errorf("without the base: %v", err)
		}
		c.git("fetch", "-q", "--depth=1", "origin", "main:refs/remotes/origin/main")
		c.expect(lint.Selection{Base: "origin/main"}, mine)
	})
}

func TestFirstCommitHasNoBase(t *testing.T) {
	c := newCheckout(t, oldFault)
	c.git("checkout", "-q", "--orphan", "first")
	c.expect(lint.Selection{Base: "HEAD"}, "error hook-zero-backoff migrate: apps/shop.yaml: retries: 0")
}

func TestBaseHasItsSubmodules(t *testing.T) {
	c := newCheckout(t, oldFault, func(c checkout) {
		charts := checkout{t, filepath.Join(c.dir, "charts")}
		charts.git("init", "-q")
		charts.do(commit)
	})
	c.do(swap(webFile, "replicas: 2", "replicas: 3"))
	c.expect(lint.Selection{Base: "HEAD"})
}
