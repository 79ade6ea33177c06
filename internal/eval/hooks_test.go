package eval_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/gitlint/gitlint/internal/model"
)

// hookJob is a Job of the namespace ns, and a hook unless events is empty.
func hookJob(name, events, spec, pod string) string {
	return fmt.Sprintf(`{apiVersion: batch/v1, kind: Job, metadata: {name: %s, namespace: ns, annotations: {helm.sh/hook: "%s"}},
		spec: {template: {spec: {%s}}, %s}}`, name, events, pod, spec)
}

// hookObject is an object of the core group, and a hook unless events is empty.
func hookObject(kind, name, events string) string {
	return fmt.Sprintf(`{apiVersion: v1, kind: %s, metadata: {name: %s, namespace: ns, annotations: {helm.sh/hook: "%s"}}}`, kind, name, events)
}

// podWorkload is a Deployment, DaemonSet or StatefulSet whose pods have the label app=name.
func podWorkload(kind, name, pod string) string {
	return fmt.Sprintf(`{apiVersion: apps/v1, kind: %s, metadata: {name: %s, namespace: ns},
		spec: {template: {metadata: {labels: {app: %[2]s}}, spec: {%s}}}}`, kind, name, pod)
}

// released builds the release shop with these objects.
func released(spec string, documents ...string) func(*wiring) {
	return func(w *wiring) {
		release := w.release(w.root, "shop", spec)
		for _, document := range documents {
			w.apply(release, document)
		}
	}
}

// changed lets a test set what only the renderer would, on the objects that follow the HelmRelease.
func changed(build func(*wiring), change func(w *wiring, objects []*model.Object)) func(*wiring) {
	return func(w *wiring) {
		build(w)
		change(w, w.Objects[1:])
	}
}

func TestHookUndersized(t *testing.T) {
	const limit = " sync spec.template.spec.containers[0].resources.limits.memory"
	hook := func(events, memory, container string) string {
		return hookJob("sync", events, "", fmt.Sprintf(`containers: [{name: a, resources: {limits: {memory: %s}}, %s}]`, memory, container))
	}
	const apply = `image: "bitnami/kubectl:1.33", args: [apply, -f, x]`
	runWiringCases(t, "hook-undersized", map[string]wiringCase{
		"apply":              {released("", hook("pre-upgrade", "256Mi", apply)), "error" + limit},
		"decimal megabytes":  {released("", hook("pre-upgrade", "512M", apply)), "error" + limit},
		"a number of bytes":  {released("", hook("pre-upgrade", "536870912", apply)), ""},
		"a limit of zero":    {released("", hook("pre-upgrade", "0", apply)), ""},
		"a placeholder":      {released("", hook("pre-upgrade", model.UnknownMarker, apply)), ""},
		"no limit":           {released("", hook("pre-upgrade", "null", apply)), ""},
		"a plain Job":        {released("", hook("", "16Mi", apply)), "error" + limit},
		"a test that is off": {released("", hook("test", "16Mi", apply)), ""},
		"only jq":            {released("", hook("post-install", "64Mi", `image: alpine/k8s, command: [jq, .]`)), ""},
		"under the minimum":  {released("", hook("post-install", "16Mi", `image: busybox`)), "warning" + limit},
		"old kubectl":        {released("", hook("post-install", "256Mi", `image: "rancher/kubectl:v1.28.2", args: [apply, --server-side]`)), "error" + limit},
		"an init container of a Pod": {
			released("", `{apiVersion: v1, kind: Pod, metadata: {name: p, namespace: ns, annotations: {helm.sh/hook: pre-install}},
				spec: {initContainers: [{name: a, command: [helm, list], resources: {limits: {memory: 256Mi}}}], containers: [{name: b}]}}`),
			"error p spec.initContainers[0].resources.limits.memory",
		},
		"the pod's own limit": {
			released("", hookJob("sync", "pre-install", "", `resources: {limits: {memory: 256Mi}}, containers: [{name: a, `+apply+`}]`)),
			"error sync spec.template.spec.resources.limits.memory",
		},
		"a LimitRange's default": {
			released("", hookJob("sync", "pre-install", "", `containers: [{name: a, `+apply+`}]`),
				`{apiVersion: v1, kind: LimitRange, metadata: {name: r, namespace: ns}, spec: {limits: [{type: Container, default: {memory: 128Mi}}]}}`),
			"error" + limit,
		},
		"one finding for a hook that each phase renders": {
			changed(released("", hook("pre-install", "256Mi", apply), hook("pre-upgrade", "256Mi", apply)), func(_ *wiring, objects []*model.Object) {
				objects[0].Phase, objects[1].Phase = model.Install, model.Upgrade
			}),
			"error" + limit,
		},
	})
}

func TestHookZeroBackoff(t *testing.T) {
	const at = " sync spec.backoffLimit"
	hook := func(backoff string) string {
		return hookJob("sync", "pre-upgrade", "backoffLimit: "+backoff, "restartPolicy: Never, containers: [{name: a}]")
	}
	retryByDefault := func(w *wiring, _ []*model.Object) { w.Flux.Gates = map[string]bool{"DefaultToRetryOnFailure": true} }
	runWiringCases(t, "hook-zero-backoff", map[string]wiringCase{
		"zero":                 {released("", hook("0")), "error" + at},
		"one":                  {released("", hook("1")), ""},
		"null":                 {released("", hook("null")), ""},
		"a placeholder":        {released("", hook(model.UnknownMarker)), ""},
		"no number":            {released("", hook("[]")), ""},
		"retries":              {released("upgrade: {remediation: {retries: 2}}", hook("0")), "warning" + at},
		"endless retries":      {released("upgrade: {remediation: {retries: -1}}", hook("0")), "warning" + at},
		"zero retries":         {released("upgrade: {remediation: {retries: 0}}", hook("0")), "error" + at},
		"the other action":     {released("install: {remediation: {retries: 2}}", hook("0")), "error" + at},
		"RetryOnFailure":       {released("upgrade: {strategy: {name: RetryOnFailure}}", hook("0")), "warning" + at},
		"the gate":             {changed(released("", hook("0")), retryByDefault), "warning" + at},
		"the gate, overridden": {changed(released("upgrade: {strategy: {name: RemediateOnFailure}}", hook("0")), retryByDefault), "error" + at},
	})
}

func TestHooksDisabled(t *testing.T) {
	skipping := func(spec, events string) func(*wiring) {
		return changed(released(spec, hookObject("Secret", "a", events)), func(_ *wiring, objects []*model.Object) {
			objects[0].Hook.Skipped, objects[0].Hook.Runs = objects[0].Hook.Runs, nil
		})
	}
	runWiringCases(t, "hooks-disabled", map[string]wiringCase{
		"each action": {
			skipping("install: {disableHooks: true}, rollback: {disableHooks: true}, uninstall: {disableHooks: true}", "post-install,pre-delete"),
			"error shop spec.install.disableHooks; info shop spec.rollback.disableHooks; warning shop spec.uninstall.disableHooks",
		},
		"false": {released("upgrade: {disableHooks: false}", hookObject("Secret", "a", "pre-upgrade")), ""},
		"a chart that is not at hand": {
			func(w *wiring) { w.release(w.root, "shop", "upgrade: {disableHooks: true}").Rendered = false }, "",
		},
	})
}

func TestHookLeftover(t *testing.T) {
	hook := func(varies bool) func(*wiring) {
		return changed(released("", hookJob("sync", "pre-upgrade", "", "containers: [{name: a}]")), func(_ *wiring, objects []*model.Object) {
			objects[0].Hook.DeletePolicies, objects[0].Hook.NameVaries = []string{"hook-succeeded"}, varies
		})
	}
	runWiringCases(t, "hook-leftover", map[string]wiringCase{
		"a fixed name":       {hook(false), `warning sync metadata.annotations["helm.sh/hook-delete-policy"]`},
		"a name that varies": {hook(true), ""},
	})
}

func TestHookNeedsLaterObject(t *testing.T) {
	const at = "error m spec.template.spec."
	hook := func(pod string) string { return hookJob("m", "pre-install", "", pod) }
	account := hook("serviceAccountName: x, containers: [{name: a}]")
	secret, settings := hookObject("Secret", "x", ""), hookObject("ConfigMap", "x", "")
	variables := hook("containers: [{name: a, envFrom: [{secretRef: {name: x}}]}]")
	const mounts = "containers: [{name: a, volumeMounts: [{name: v, mountPath: /v}]}], "
	weighing := func(weight int) func(*wiring) {
		return changed(released("", hookObject("ServiceAccount", "x", "pre-install"), account), func(_ *wiring, objects []*model.Object) {
			objects[0].Hook.Weight = weight
		})
	}
	runWiringCases(t, "hook-needs-later-object", map[string]wiringCase{
		"an account":    {released("", account, hookObject("ServiceAccount", "x", "")), at + "serviceAccountName"},
		"the old field": {released("", hook("serviceAccount: x, containers: [{name: a}]"), hookObject("ServiceAccount", "x", "")), at + "serviceAccount"},
		"the default account": {
			released("", hook("serviceAccountName: default, containers: [{name: a}]"), hookObject("ServiceAccount", "default", "")), "",
		},
		"envFrom": {released("", variables, secret), at + "containers[0].envFrom[0].secretRef.name"},
		"a key in an init container": {
			released("", hook("initContainers: [{name: a, env: [{name: A, valueFrom: {configMapKeyRef: {name: x, key: k}}}]}]"), settings),
			at + "initContainers[0].env[0].valueFrom.configMapKeyRef.name",
		},
		"a projected volume": {
			released("", hook(mounts+"volumes: [{name: v, projected: {sources: [{configMap: {name: x}}]}}]"), settings),
			at + "volumes[0].projected.sources[0].configMap.name",
		},
		"a claim": {
			released("", hook(mounts+"volumes: [{name: v, persistentVolumeClaim: {claimName: x}}]"), hookObject("PersistentVolumeClaim", "x", "")),
			at + "volumes[0].persistentVolumeClaim.claimName",
		},
		"an ExternalSecret": {
			released("", variables, `{apiVersion: external-secrets.io/v1, kind: ExternalSecret, metadata: {name: e, namespace: ns}, spec: {target: {name: x}}}`),
			at + "containers[0].envFrom[0].secretRef.name",
		},
		"a SealedSecret": {
			released("", variables, `{apiVersion: bitnami.com/v1alpha1, kind: SealedSecret, metadata: {name: x, namespace: ns}}`),
			at + "containers[0].envFrom[0].secretRef.name",
		},
		"optional":                       {released("", hook(mounts+"volumes: [{name: v, secret: {secretName: x, optional: true}}]"), secret), ""},
		"another kind of the same name":  {released("", variables, settings), ""},
		"another namespace":              {released("", variables, strings.Replace(secret, "namespace: ns", "namespace: other", 1)), ""},
		"made outside Git":               {released("", variables), ""},
		"a lighter hook":                 {weighing(-1), ""},
		"a heavier hook":                 {weighing(1), at + "serviceAccountName"},
		"an equal weight, a later name":  {weighing(0), at + "serviceAccountName"},
		"an equal weight, the same name": {released("", hook("serviceAccountName: m"), hookObject("ServiceAccount", "m", "pre-install")), ""},
		"made by a Kustomization":        {changed(released("", variables), func(w *wiring, _ []*model.Object) { w.apply(w.root, secret) }), ""},
		"a hook that Helm does not wait for": {
			changed(released("", podWorkload("DaemonSet", "d", "serviceAccountName: x"), hookObject("ServiceAccount", "x", "")),
				func(_ *wiring, objects []*model.Object) { objects[0].Hook = &model.Hook{Runs: []string{"pre-install"}} }),
			"",
		},
	})
}

func TestHookWaitDeadlock(t *testing.T) {
	const (
		variables = "containers: [{name: a, envFrom: [{secretRef: {name: tls}}]}]"
		at        = "error web spec.template.spec.containers[0].envFrom[0].secretRef.name"
		atInit    = "error web spec.template.spec.initContainers[0]"
	)
	web, secret := podWorkload("Deployment", "web", variables), hookObject("Secret", "tls", "post-install,post-upgrade")
	waiting := podWorkload("StatefulSet", "web", "initContainers: [{name: a, command: [kubectl, wait, --for=condition=complete, job/migrate]}]")
	migrate := func(events string) string { return hookJob("migrate", events, "", "containers: [{name: a}]") }
	runWiringCases(t, "hook-wait-deadlock", map[string]wiringCase{
		"a Secret":           {released("", web, secret), at},
		"disableWait":        {released("install: {disableWait: true}", web, secret), ""},
		"only for upgrades":  {released("upgrade: {disableWait: true}", web, secret), at},
		"no replicas":        {released("", strings.Replace(web, "spec: {", "spec: {replicas: 0, ", 1), secret), ""},
		"optional":           {released("", strings.Replace(web, "name: tls", "name: tls, optional: true", 1), secret), ""},
		"a plain Job":        {released("", hookJob("web", "", "", variables), secret), at},
		"disableWaitForJobs": {released("install: {disableWaitForJobs: true}", hookJob("web", "", "", variables), secret), ""},
		"a CronJob": {
			released("", `{apiVersion: batch/v1, kind: CronJob, metadata: {name: web, namespace: ns}, spec: {jobTemplate: {spec: {template: {spec: {`+variables+`}}}}}}`, secret), "",
		},
		"a workload of another owner": {changed(released("", secret), func(w *wiring, _ []*model.Object) { w.apply(w.root, web) }), ""},
		"an awaited Job":              {released("", waiting, migrate("post-install")), atInit},
		"a Job that also runs before": {released("", waiting, migrate("pre-install,post-install")), ""},
		"a Job that is no hook":       {released("", waiting, migrate(""), secret), ""},
		"a Job that the install deletes": {
			changed(released("install: {disableWait: true}", migrate("post-install,post-upgrade"), waiting), func(_ *wiring, objects []*model.Object) {
				objects[0].Hook.DeletePolicies = []string{"hook-succeeded"}
			}),
			atInit,
		},
	})
}

func TestPatchMatchesNothing(t *testing.T) {
	const patches = "patches: [{target: {kind: Job}, patch: x}]"
	inFile := model.Place{File: "common/kustomization.yaml", Path: model.Path{"patches", 0, "target", "name"}}
	// Each of two Kustomizations has the patch, which is idle in those that are named.
	idleIn := func(file bool, names ...string) func(*wiring) {
		return func(w *wiring) {
			for _, name := range []string{"a", "b"} {
				owner, at := w.kustomization(w.root, name, patches), inFile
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
	bootstrap := func(filled string) func(*wiring) {
		return changed(idleIn(true, "a", "b"), func(w *wiring, _ []*model.Object) {
			w.Owners[1].Files = []string{"common/gotk-components.yaml"}
			w.apply(w.Owners[1], hookObject("ConfigMap", "c", "")).File = filled
		})
	}
	runWiringCases(t, "patch-matches-nothing", map[string]wiringCase{
		"a shared file, idle everywhere":  {idleIn(true, "a", "b"), "warning a patches[0].target.name"},
		"a shared file that matches":      {idleIn(true, "a"), ""},
		"a copied patch, idle everywhere": {idleIn(false, "a", "b"), "warning a spec.patches[0].target; warning b spec.patches[0].target"},
		"a copied patch that matches":     {idleIn(false, "b"), ""},
		"before the bootstrap":            {bootstrap(""), ""},
		"after the bootstrap":             {bootstrap("common/gotk-components.yaml"), "warning a patches[0].target.name"},
		"a hook out of reach": {
			changed(released("", hookJob("sync", "pre-install", "", "")), func(w *wiring, objects []*model.Object) {
				release := objects[0].Owner
				at := model.Place{Object: release.Object, Path: model.PathOf("spec", "postRenderers")}
				release.IdlePatches = []model.IdlePatch{{At: at, Target: "kind=Job", Hook: objects[0]}}
				w.Flux.Minor = 6
			}),
			"error shop spec.postRenderers",
		},
	})
}
