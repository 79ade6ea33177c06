package eval_test

import (
	"fmt"
	"testing"

	"github.com/gitlint/gitlint/internal/model"
)

func TestTwoOwners(t *testing.T) {
	secret := func(metadata, rest string) string {
		return fmt.Sprintf(`{apiVersion: v1, kind: Secret, metadata: {name: shared, namespace: ns, %s}, %s}`, metadata, rest)
	}
	twice := func(first, second string) func(*wiring) {
		return func(w *wiring) {
			w.apply(w.kustomization(w.root, "a", `commonMetadata: {labels: {app: a}}`), first)
			w.apply(w.kustomization(w.root, "b", ""), second)
		}
	}
	besideChart := func(plain, charted string) func(*wiring) {
		return func(w *wiring) {
			w.apply(w.root, plain)
			w.apply(w.release(w.root, "chart", ""), charted)
		}
	}
	crds := func(spec string) func(*wiring) {
		return func(w *wiring) {
			for _, name := range []string{"a", "b"} {
				crd := w.apply(w.release(w.root, name, spec), `{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, metadata: {name: crd}}`)
				crd.FromCRDFolder, crd.SchemaDigest = true, name
			}
		}
	}
	const one, two, equal = `stringData: {key: one}`, `stringData: {key: two}`, "warning shared metadata.name"
	const merge = `annotations: {kustomize.toolkit.fluxcd.io/ssa: merge}`
	runWiringCases(t, "two-owners", map[string]wiringCase{
		"different content":   {twice(secret("", one), secret("", two)), "error shared data.key"},
		"another spelling":    {twice(secret("", one), secret("", `type: Opaque, data: {key: b25l}, immutable: null`)), equal},
		"a placeholder":       {twice(secret("", one), secret("", `stringData: {key: gitlint-unknown}`)), equal},
		"the owners' labels":  {twice(secret(`labels: {app: a, kustomize.toolkit.fluxcd.io/name: a}`, one), secret("", one)), equal},
		"one drops the guard": {twice(secret(`labels: {kustomize.toolkit.fluxcd.io/prune: disabled}`, one), secret("", one)), `error shared metadata.labels["kustomize.toolkit.fluxcd.io/prune"]`},
		"created once":        {twice(secret(`labels: {kustomize.toolkit.fluxcd.io/ssa: IfNotPresent}`, one), secret("", two)), ""},
		"another API group":   {twice(secret("", one), `{apiVersion: example.test/v1, kind: Secret, metadata: {name: shared, namespace: ns}}`), ""},
		"a chart adds labels": {besideChart(secret("", one), secret(`labels: {tier: web}`, one)), equal},
		"merged into a chart": {besideChart(secret(merge, `stringData: {more: one}`), secret("", two)), ""},
		"merged over a chart": {besideChart(secret(merge, one), secret("", two)), "error shared data.key"},
		"a test never runs":   {besideChart(secret("", one), secret(`annotations: {helm.sh/hook: test}`, two)), ""},
		"CRDs created once":   {crds(""), ""},
		"CRDs replaced":       {crds(`upgrade: {crds: CreateReplace}`), "warning crd spec.versions"},
		"one owner, two phases": {func(w *wiring) {
			chart := w.release(w.root, "chart", "")
			w.apply(chart, secret("", one)).Phase = model.Install
			w.apply(chart, secret("", two)).Phase = model.Upgrade
		}, ""},
		"a suspended owner": {func(w *wiring) {
			twice(secret("", one), secret("", two))(w)
			w.Owners[1].Suspended = true
		}, ""},
		"one release name": {func(w *wiring) {
			w.apply(w.release(w.root, "shop", ""), secret("", one))
			w.apply(w.release(w.root, "canary", "releaseName: shop"), secret("", two))
		}, "error canary spec.releaseName"},
		"two storage namespaces": {func(w *wiring) {
			w.release(w.root, "shop", "")
			w.release(w.root, "canary", "releaseName: shop").Release.StorageNamespace = "other"
		}, ""},
	})
}

func TestUpgradeWithoutChange(t *testing.T) {
	revision := func(ref string, charts ...string) func(*wiring) {
		return func(w *wiring) {
			source := w.apply(w.root, `{apiVersion: source.toolkit.fluxcd.io/v1, kind: GitRepository, metadata: {name: charts}, spec: {ref: {`+ref+`}}}`)
			for i, chart := range charts {
				owner := w.release(w.root, fmt.Sprint("r", i), `chart: {spec: {chart: `+chart+`}}`)
				owner.Source = source
				owner.Release.Chart = model.Chart{Revisioned: i == 0, StrategyAt: model.Place{Object: owner.Object, Path: model.PathOf("spec")}}
			}
		}
	}
	ownValues := func(namespace string) func(*wiring) {
		return func(w *wiring) {
			w.apply(w.release(w.root, "shop", `valuesFrom: [{kind: Secret, name: keys}]`), `{apiVersion: v1, kind: Secret, metadata: {name: keys, namespace: `+namespace+`}}`)
		}
	}
	tagged := func(tag string) func(*wiring) {
		return func(w *wiring) {
			owner := w.release(w.root, "shop", "")
			owner.Source = w.apply(w.root, `{apiVersion: source.toolkit.fluxcd.io/v1, kind: OCIRepository, metadata: {name: shop}, spec: {ref: {tag: `+tag+`}}}`)
			owner.Release.Chart = model.Chart{Wanted: tag, Floating: true, PickedAt: model.Place{Object: owner.Source, Path: model.PathOf("spec")}}
		}
	}
	runWiringCases(t, "upgrade-without-change", map[string]wiringCase{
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
		"preserved values":        {func(w *wiring) { w.release(w.root, "shop", `upgrade: {preserveValues: true}`) }, "warning shop spec.upgrade.preserveValues"},
		"suspended":               {func(w *wiring) { w.release(w.root, "shop", `upgrade: {preserveValues: true}`).Suspended = true }, ""},
	})
}

func TestRetriesUnbounded(t *testing.T) {
	with := func(spec string) func(*wiring) { return func(w *wiring) { w.release(w.root, "shop", spec) } }
	runWiringCases(t, "retries-unbounded", map[string]wiringCase{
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
	plain := func(spec, annotations, replicas string) func(*wiring) {
		return func(w *wiring) {
			w.apply(w.kustomization(w.root, "apps", spec), fmt.Sprintf(web, annotations, replicas))
			w.apply(w.root, scaler)
		}
	}
	chart := func(drift, annotations string) func(*wiring) {
		return func(w *wiring) {
			w.apply(w.release(w.root, "web", "driftDetection: {"+drift+"}"), fmt.Sprintf(web, annotations, "replicas: 2"))
			w.apply(w.root, scaler)
		}
	}
	runWiringCases(t, "drift-fight", map[string]wiringCase{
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
	deployment := func(image, memory string) func(*wiring) {
		return func(w *wiring) {
			w.apply(w.root, fmt.Sprintf(`{apiVersion: apps/v1, kind: Deployment, metadata: {name: helm-controller, namespace: ns},
  spec: {template: {spec: {containers: [{name: manager, image: %q, resources: {limits: {memory: %s}}}]}}}}`, image, memory))
		}
	}
	instance := func(patches string) func(*wiring) {
		return func(w *wiring) {
			w.apply(w.root, `{apiVersion: fluxcd.controlplane.io/v1, kind: FluxInstance, metadata: {name: flux}, spec: {kustomize: {patches: [`+patches+`]}}}`)
		}
	}
	const (
		lowered = `{target: {name: "(helm|source)-controller"}, patch: '[{op: replace, path: /spec/template/spec/containers/0/resources, value: {limits: {memory: 512Mi}}}]'}`
		raised  = `{patch: '{metadata: {name: helm-controller}, spec: {template: {spec: {containers: [{name: manager, resources: {limits: {memory: 2Gi}}}]}}}}'}`
		other   = `{target: {name: source-controller}, patch: '[{op: add, path: /spec/template/spec/containers/0/resources/limits/memory, value: 64Mi}]'}`
	)
	runWiringCases(t, "flux-controller-at-risk", map[string]wiringCase{
		"lowered":               {deployment("ghcr.io/fluxcd/helm-controller:v1.3.0", "1G"), "warning helm-controller spec.template.spec.containers[0].resources.limits.memory"},
		"as shipped":            {deployment("ghcr.io/fluxcd/helm-controller:v1.3.0", "1024Mi"), ""},
		"another project's":     {deployment("rancher/helm-controller:v0.16.0", "64Mi"), ""},
		"lowered by a patch":    {instance(other + "," + lowered), "warning flux spec.kustomize.patches[1].patch"},
		"raised by a later one": {instance(lowered + "," + raised + "," + other), ""},
		"old, and not in Git": {func(w *wiring) {
			w.Flux.Minor = 1
			w.release(w.root, "shop", "")
		}, "warning shop apiVersion"},
	})
}
