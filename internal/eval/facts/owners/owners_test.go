package owners_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/gitlint/gitlint/internal/eval/ruletest"
	"github.com/gitlint/gitlint/internal/model"
)

func TestTwoOwners(t *testing.T) {
	secret := func(metadata, rest string) string {
		return fmt.Sprintf(`{apiVersion: v1, kind: Secret, metadata: {name: shared, namespace: ns, %s}, %s}`, metadata, rest)
	}
	twice := func(first, second string) func(*ruletest.Cluster) {
		return func(c *ruletest.Cluster) {
			c.Apply(c.Kustomization(c.Root, "a", `commonMetadata: {labels: {app: a}}`), first)
			c.Apply(c.Kustomization(c.Root, "b", ""), second)
		}
	}
	besideChart := func(plain, charted string) func(*ruletest.Cluster) {
		return func(c *ruletest.Cluster) {
			c.Apply(c.Root, plain)
			c.Apply(c.Release(c.Root, "chart", ""), charted)
		}
	}
	crds := func(spec string) func(*ruletest.Cluster) {
		return func(c *ruletest.Cluster) {
			for _, name := range []string{"a", "b"} {
				crd := c.Apply(c.Release(c.Root, name, spec), `{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, metadata: {name: crd}}`)
				crd.FromCRDFolder, crd.SchemaDigest = true, name
			}
		}
	}
	const one, two, equal = `stringData: {key: one}`, `stringData: {key: two}`, "warning shared metadata.name"
	const merge = `annotations: {kustomize.toolkit.fluxcd.io/ssa: merge}`
	ruletest.Run(t, "two-owners", map[string]ruletest.Case{
		"different content":   {twice(secret("", one), secret("", two)), "error shared data.key"},
		"another spelling":    {twice(secret("", one), secret("", `type: Opaque, data: {key: b25l}, immutable: null`)), equal},
		"a placeholder":       {twice(secret("", one), secret("", `stringData: {key: gitlint-unknown}`)), equal},
		"the owners' labels":  {twice(secret(`labels: {app: a, kustomize.toolkit.fluxcd.io/name: a}`, one), secret("", one)), equal},
		"one drops the guard": {twice(secret(`labels: {kustomize.toolkit.fluxcd.io/prune: disabled}`, one), secret("", one)), `warning shared metadata.labels["kustomize.toolkit.fluxcd.io/prune"]`},
		"an app's label hides no other": {
			twice(secret(`labels: {app.kubernetes.io/name: a, tier: web}`, one), secret("", one)),
			`error shared metadata.labels["app.kubernetes.io/name"]`,
		},
		"created once":        {twice(secret(`labels: {kustomize.toolkit.fluxcd.io/ssa: IfNotPresent}`, one), secret("", two)), ""},
		"another API group":   {twice(secret("", one), `{apiVersion: example.test/v1, kind: Secret, metadata: {name: shared, namespace: ns}}`), ""},
		"a chart adds labels": {besideChart(secret("", one), secret(`labels: {tier: web}`, one)), equal},
		"merged into a chart": {besideChart(secret(merge, `stringData: {more: one}`), secret("", two)), ""},
		"merged over a chart": {besideChart(secret(merge, one), secret("", two)), "error shared data.key"},
		"a test never runs":   {besideChart(secret("", one), secret(`annotations: {helm.sh/hook: test}`, two)), ""},
		"CRDs created once":   {crds(""), ""},
		"CRDs replaced":       {crds(`upgrade: {crds: CreateReplace}`), "warning crd spec.versions"},
		"one owner, two phases": {func(c *ruletest.Cluster) {
			chart := c.Release(c.Root, "chart", "")
			c.Apply(chart, secret("", one)).Phase = model.Install
			c.Apply(chart, secret("", two)).Phase = model.Upgrade
		}, ""},
		"a suspended owner": {func(c *ruletest.Cluster) {
			twice(secret("", one), secret("", two))(c)
			c.Owners[1].Suspended = true
		}, ""},
		"one release name": {func(c *ruletest.Cluster) {
			c.Apply(c.Release(c.Root, "shop", ""), secret("", one))
			c.Apply(c.Release(c.Root, "canary", "releaseName: shop"), secret("", two))
		}, "error canary spec.releaseName"},
		"two storage namespaces": {func(c *ruletest.Cluster) {
			c.Release(c.Root, "shop", "")
			c.Release(c.Root, "canary", "releaseName: shop").Release.StorageNamespace = "other"
		}, ""},
	})
}

func TestUpgradeWithoutChange(t *testing.T) {
	revision := func(ref string, charts ...string) func(*ruletest.Cluster) {
		return func(c *ruletest.Cluster) {
			source := c.Apply(c.Root, `{apiVersion: source.toolkit.fluxcd.io/v1, kind: GitRepository, metadata: {name: charts}, spec: {ref: {`+ref+`}}}`)
			for i, chart := range charts {
				owner := c.Release(c.Root, fmt.Sprint("r", i), `chart: {spec: {chart: `+chart+`}}`)
				owner.Source = source
				owner.Release.Chart = model.Chart{Revisioned: i == 0, StrategyAt: model.Place{Object: owner.Object, Path: model.PathOf("spec")}}
			}
		}
	}
	ownValues := func(namespace string) func(*ruletest.Cluster) {
		return func(c *ruletest.Cluster) {
			c.Apply(c.Release(c.Root, "shop", `valuesFrom: [{kind: Secret, name: keys}]`), `{apiVersion: v1, kind: Secret, metadata: {name: keys, namespace: `+namespace+`}}`)
		}
	}
	tagged := func(tag string) func(*ruletest.Cluster) {
		return func(c *ruletest.Cluster) {
			owner := c.Release(c.Root, "shop", "")
			owner.Source = c.Apply(c.Root, `{apiVersion: source.toolkit.fluxcd.io/v1, kind: OCIRepository, metadata: {name: shop}, spec: {ref: {tag: `+tag+`}}}`)
			owner.Release.Chart = model.Chart{Wanted: tag, Floating: true, PickedAt: model.Place{Object: owner.Source, Path: model.PathOf("spec")}}
		}
	}
	ruletest.Run(t, "upgrade-without-change", map[string]ruletest.Case{
		"a range of Git tags":     {revision("semver: 1.x", "a"), "info r0 spec.ref.semver"},
		"a range of one":          {revision("semver: v1.0.0", "a"), ""},
		"a tag that moves":        {tagged("main"), "warning shop spec"},
		"a commit's tag":          {tagged("sha-1a2b3c4"), ""},
		"a shared branch":         {revision("branch: main", "a", "b"), "warning r0 spec"},
		"a branch by its name":    {revision("name: refs/heads/main, tag: v1", "a", "b"), "warning r0 spec"},
		"a tag":                   {revision("branch: main, tag: v1", "a", "b"), ""},
		"a commit":                {revision("name: refs/heads/main, commit: abc", "a", "b"), ""},
		"a source of one chart":   {revision("branch: main", "./", "./"), ""},
		"a folder of its source":  {revision("branch: main", "deploy/chart"), "warning r0 spec"},
		"its own output":          {ownValues("ns"), "warning shop spec.valuesFrom[0].name"},
		"a namesake of its input": {ownValues("other"), ""},
		"preserved values":        {func(c *ruletest.Cluster) { c.Release(c.Root, "shop", `upgrade: {preserveValues: true}`) }, "warning shop spec.upgrade.preserveValues"},
		"suspended": {func(c *ruletest.Cluster) {
			c.Release(c.Root, "shop", `upgrade: {preserveValues: true}`).Suspended = true
		}, ""},
	})
}

func TestRetriesUnbounded(t *testing.T) {
	with := func(spec string) func(*ruletest.Cluster) {
		return func(c *ruletest.Cluster) { c.Release(c.Root, "shop", spec) }
	}
	ruletest.Run(t, "retries-unbounded", map[string]ruletest.Case{
		"upgrade":          {with(`upgrade: {remediation: {retries: -1}}`), "warning shop spec.upgrade.remediation.retries"},
		"install":          {with(`install: {remediation: {retries: -1}}`), ""},
		"another strategy": {with(`upgrade: {strategy: {name: RetryOnFailure}, remediation: {retries: -1}}`), ""},
	})
}

func TestDriftFight(t *testing.T) {
	const (
		web    = `{apiVersion: apps/v1, kind: Deployment, metadata: {name: web, namespace: ns, annotations: {%s}}, spec: {%s}}`
		scaler = `{apiVersion: keda.sh/v1alpha1, kind: ScaledObject, metadata: {name: web, namespace: ns}, spec: {scaleTargetRef: {name: web}}}`
		fight  = "warning web spec.replicas"
	)
	plain := func(spec, annotations, replicas string) func(*ruletest.Cluster) {
		return func(c *ruletest.Cluster) {
			c.Apply(c.Kustomization(c.Root, "apps", spec), fmt.Sprintf(web, annotations, replicas))
			c.Apply(c.Root, scaler)
		}
	}
	chart := func(drift, annotations string) func(*ruletest.Cluster) {
		return func(c *ruletest.Cluster) {
			c.Apply(c.Release(c.Root, "web", "driftDetection: {"+drift+"}"), fmt.Sprintf(web, annotations, "replicas: 2"))
			c.Apply(c.Root, scaler)
		}
	}
	ruletest.Run(t, "drift-fight", map[string]ruletest.Case{
		"a Kustomization":         {plain("", "", "replicas: 2"), fight},
		"no count":                {plain("", "", ""), ""},
		"created once":            {plain("", "kustomize.toolkit.fluxcd.io/ssa: IfNotPresent", "replicas: 2"), ""},
		"the Kustomization's own": {plain("ignore: [{paths: [/spec/replicas]}]", "", "replicas: 2"), ""},
		"drift correction":        {chart("mode: enabled", ""), fight},
		"drift is only reported":  {chart("mode: warn", ""), ""},
		"an exempt object":        {chart("mode: enabled", "helm.toolkit.fluxcd.io/driftDetection: disabled"), ""},
		"ignored":                 {chart(`mode: enabled, ignore: [{paths: [""], target: {kind: "(Deployment|StatefulSet)"}}]`, ""), ""},
		"another object ignored":  {chart(`mode: enabled, ignore: [{paths: [/spec/replicas], target: {name: we}}]`, ""), fight},
		"another field ignored":   {chart(`mode: enabled, ignore: [{paths: [/spec/template]}]`, ""), fight},
	})
}

func TestFluxControllerAtRisk(t *testing.T) {
	deployment := func(image, memory string) func(*ruletest.Cluster) {
		return func(c *ruletest.Cluster) {
			c.Apply(c.Root, fmt.Sprintf(`{apiVersion: apps/v1, kind: Deployment, metadata: {name: helm-controller, namespace: ns},
  spec: {template: {spec: {containers: [{name: manager, image: %q, resources: {limits: {memory: %s}}}]}}}}`, image, memory))
		}
	}
	instance := func(patches string) func(*ruletest.Cluster) {
		return func(c *ruletest.Cluster) {
			c.Apply(c.Root, `{apiVersion: fluxcd.controlplane.io/v1, kind: FluxInstance, metadata: {name: flux}, spec: {kustomize: {patches: [`+patches+`]}}}`)
		}
	}
	const (
		lowered = `{target: {name: "(helm|source)-controller"}, patch: '[{op: replace, path: /spec/template/spec/containers/0/resources, value: {limits: {memory: 512Mi}}}]'}`
		raised  = `{patch: '{metadata: {name: helm-controller}, spec: {template: {spec: {containers: [{name: manager, resources: {limits: {memory: 2Gi}}}]}}}}'}`
		other   = `{target: {name: source-controller}, patch: '[{op: add, path: /spec/template/spec/containers/0/resources/limits/memory, value: 64Mi}]'}`
	)
	ruletest.Run(t, "flux-controller-at-risk", map[string]ruletest.Case{
		"lowered":               {deployment("ghcr.io/fluxcd/helm-controller:v1.3.0", "1G"), "warning helm-controller spec.template.spec.containers[0].resources.limits.memory"},
		"as shipped":            {deployment("ghcr.io/fluxcd/helm-controller:v1.3.0", "1024Mi"), ""},
		"a limit of zero":       {deployment("ghcr.io/fluxcd/helm-controller:v1.3.0", "0"), ""},
		"zero by a patch":       {instance(strings.Replace(lowered, "512Mi", "0", 1)), ""},
		"another project's":     {deployment("rancher/helm-controller:v0.16.0", "64Mi"), ""},
		"lowered by a patch":    {instance(other + "," + lowered), "warning flux spec.kustomize.patches[1].patch"},
		"raised by a later one": {instance(lowered + "," + raised + "," + other), ""},
		"old, and not in Git": {func(c *ruletest.Cluster) {
			c.Flux.Minor = 1
			c.Release(c.Root, "shop", "")
		}, "warning shop apiVersion"},
	})
}

func TestPatchMatchesNothing(t *testing.T) {
	const patches = "patches: [{target: {kind: Job}, patch: x}]"
	inFile := model.Place{File: "common/kustomization.yaml", Path: model.Path{"patches", 0, "target", "name"}}
	// Each of two Kustomizations has the patch, which is idle in those that are named.
	idleIn := func(file bool, names ...string) func(*ruletest.Cluster) {
		return func(c *ruletest.Cluster) {
			for _, name := range []string{"a", "b"} {
				owner, at := c.Kustomization(c.Root, name, patches), inFile
				if !file {
					at = model.Place{Object: owner.Object, Path: model.Path{"spec", "patches", 0, "target"}}
				}
				if slices.Contains(names, name) {
					owner.IdlePatches = []model.IdlePatch{{At: at, Target: "kind=Job"}}
				} else if file {
					owner.MatchedPatches = []model.Place{at}
				}
			}
		}
	}
	bootstrap := func(filled string) func(*ruletest.Cluster) {
		return ruletest.Changed(idleIn(true, "a", "b"), func(c *ruletest.Cluster, _ []*model.Object) {
			c.Owners[1].Files = []string{"common/gotk-components.yaml"}
			c.Apply(c.Owners[1], ruletest.Core("ConfigMap", "c", "")).File = filled
		})
	}
	ruletest.Run(t, "patch-matches-nothing", map[string]ruletest.Case{
		"a shared file, idle everywhere":  {idleIn(true, "a", "b"), "warning a patches[0].target.name"},
		"a shared file that matches":      {idleIn(true, "a"), ""},
		"a copied patch, idle everywhere": {idleIn(false, "a", "b"), "warning a spec.patches[0].target; warning b spec.patches[0].target"},
		"a copied patch that matches":     {idleIn(false, "b"), ""},
		"before the bootstrap":            {bootstrap(""), ""},
		"after the bootstrap":             {bootstrap("common/gotk-components.yaml"), "warning a patches[0].target.name"},
		"a hook out of reach": {
			ruletest.Changed(ruletest.Released("", ruletest.Job("sync", "pre-install", "", "")), func(c *ruletest.Cluster, objects []*model.Object) {
				release := objects[0].Owner
				at := model.Place{Object: release.Object, Path: model.PathOf("spec", "postRenderers")}
				release.IdlePatches = []model.IdlePatch{{At: at, Target: "kind=Job", Hook: objects[0]}}
				c.Flux.Minor = 6
			}),
			"error shop spec.postRenderers",
		},
	})
}

func TestExpiringJobs(t *testing.T) {
	job := ruletest.Job("a", "", "ttlSecondsAfterFinished: 100", "")
	const found = "warning a spec.ttlSecondsAfterFinished"
	pinned := "chart: {spec: {version: 1.0.0}}, "
	ruletest.Run(t, "upgrade-without-change", map[string]ruletest.Case{
		"in a Kustomization":     {ruletest.Kustomized("", job), found},
		"without a TTL":          {ruletest.Kustomized("", ruletest.Job("a", "", "", "")), ""},
		"in a release":           {ruletest.Released(pinned, job), ""},
		"under drift correction": {ruletest.Released(pinned+"driftDetection: {mode: enabled}", job), found},
	})
}
