package eval_test

import (
	"fmt"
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
