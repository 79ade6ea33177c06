package references_test

import (
	"strings"
	"testing"

	"github.com/gitlint/gitlint/internal/eval/ruletest"
	"github.com/gitlint/gitlint/internal/model"
)

func TestHookNeedsLaterObject(t *testing.T) {
	const at = "error m spec.template.spec."
	hook := func(pod string) string { return ruletest.Job("m", "pre-install", "", pod) }
	account := hook("serviceAccountName: x, containers: [{name: a}]")
	secret, settings := ruletest.Core("Secret", "x", ""), ruletest.Core("ConfigMap", "x", "")
	variables := hook("containers: [{name: a, envFrom: [{secretRef: {name: x}}]}]")
	const mounts = "containers: [{name: a, volumeMounts: [{name: v, mountPath: /v}]}], "
	weighing := func(weight int) func(*ruletest.Cluster) {
		return ruletest.Changed(ruletest.Released("", ruletest.Core("ServiceAccount", "x", "pre-install"), account), func(_ *ruletest.Cluster, objects []*model.Object) {
			objects[0].Hook.Weight = weight
		})
	}
	ruletest.Run(t, "hook-needs-later-object", map[string]ruletest.Case{
		"an account":    {ruletest.Released("", account, ruletest.Core("ServiceAccount", "x", "")), at + "serviceAccountName"},
		"the old field": {ruletest.Released("", hook("serviceAccount: x, containers: [{name: a}]"), ruletest.Core("ServiceAccount", "x", "")), at + "serviceAccount"},
		"the default account": {
			ruletest.Released("", hook("serviceAccountName: default, containers: [{name: a}]"), ruletest.Core("ServiceAccount", "default", "")), "",
		},
		"envFrom": {ruletest.Released("", variables, secret), at + "containers[0].envFrom[0].secretRef.name"},
		"a key in an init container": {
			ruletest.Released("", hook("initContainers: [{name: a, env: [{name: A, valueFrom: {configMapKeyRef: {name: x, key: k}}}]}]"), settings),
			at + "initContainers[0].env[0].valueFrom.configMapKeyRef.name",
		},
		"a projected volume": {
			ruletest.Released("", hook(mounts+"volumes: [{name: v, projected: {sources: [{configMap: {name: x}}]}}]"), settings),
			at + "volumes[0].projected.sources[0].configMap.name",
		},
		"a claim": {
			ruletest.Released("", hook(mounts+"volumes: [{name: v, persistentVolumeClaim: {claimName: x}}]"), ruletest.Core("PersistentVolumeClaim", "x", "")),
			at + "volumes[0].persistentVolumeClaim.claimName",
		},
		"an ExternalSecret": {
			ruletest.Released("", variables, `{apiVersion: external-secrets.io/v1, kind: ExternalSecret, metadata: {name: e, namespace: ns}, spec: {target: {name: x}}}`),
			at + "containers[0].envFrom[0].secretRef.name",
		},
		"a SealedSecret": {
			ruletest.Released("", variables, `{apiVersion: bitnami.com/v1alpha1, kind: SealedSecret, metadata: {name: x, namespace: ns}}`),
			at + "containers[0].envFrom[0].secretRef.name",
		},
		"optional":                       {ruletest.Released("", hook(mounts+"volumes: [{name: v, secret: {secretName: x, optional: true}}]"), secret), ""},
		"another kind of the same name":  {ruletest.Released("", variables, settings), ""},
		"another namespace":              {ruletest.Released("", variables, strings.Replace(secret, "namespace: ns", "namespace: other", 1)), ""},
		"made outside Git":               {ruletest.Released("", variables), ""},
		"a lighter hook":                 {weighing(-1), ""},
		"a heavier hook":                 {weighing(1), at + "serviceAccountName"},
		"an equal weight, a later name":  {weighing(0), at + "serviceAccountName"},
		"an equal weight, the same name": {ruletest.Released("", hook("serviceAccountName: m"), ruletest.Core("ServiceAccount", "m", "pre-install")), ""},
		"made by a Kustomization":        {ruletest.Changed(ruletest.Released("", variables), func(c *ruletest.Cluster, _ []*model.Object) { c.Apply(c.Root, secret) }), ""},
		"a hook that Helm does not wait for": {
			ruletest.Changed(ruletest.Released("", ruletest.Workload("DaemonSet", "d", "serviceAccountName: x"), ruletest.Core("ServiceAccount", "x", "")),
				func(_ *ruletest.Cluster, objects []*model.Object) {
					objects[0].Hook = &model.Hook{Runs: []string{"pre-install"}}
				}),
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
	web, secret := ruletest.Workload("Deployment", "web", variables), ruletest.Core("Secret", "tls", "post-install,post-upgrade")
	waiting := ruletest.Workload("StatefulSet", "web", "initContainers: [{name: a, command: [kubectl, wait, --for=condition=complete, job/migrate]}]")
	migrate := func(events string) string { return ruletest.Job("migrate", events, "", "containers: [{name: a}]") }
	ruletest.Run(t, "hook-wait-deadlock", map[string]ruletest.Case{
		"a Secret":           {ruletest.Released("", web, secret), at},
		"disableWait":        {ruletest.Released("install: {disableWait: true}", web, secret), ""},
		"only for upgrades":  {ruletest.Released("upgrade: {disableWait: true}", web, secret), at},
		"no replicas":        {ruletest.Released("", strings.Replace(web, "spec: {", "spec: {replicas: 0, ", 1), secret), ""},
		"optional":           {ruletest.Released("", strings.Replace(web, "name: tls", "name: tls, optional: true", 1), secret), ""},
		"a plain Job":        {ruletest.Released("", ruletest.Job("web", "", "", variables), secret), at},
		"disableWaitForJobs": {ruletest.Released("install: {disableWaitForJobs: true}", ruletest.Job("web", "", "", variables), secret), ""},
		"a CronJob": {
			ruletest.Released("", `{apiVersion: batch/v1, kind: CronJob, metadata: {name: web, namespace: ns}, spec: {jobTemplate: {spec: {template: {spec: {`+variables+`}}}}}}`, secret), "",
		},
		"a workload of another owner": {ruletest.Changed(ruletest.Released("", secret), func(c *ruletest.Cluster, _ []*model.Object) { c.Apply(c.Root, web) }), ""},
		"an awaited Job":              {ruletest.Released("", waiting, migrate("post-install")), atInit},
		"a Job that also runs before": {ruletest.Released("", waiting, migrate("pre-install,post-install")), ""},
		"a Job that is no hook":       {ruletest.Released("", waiting, migrate(""), secret), ""},
		"a Job that the install deletes": {
			ruletest.Changed(ruletest.Released("install: {disableWait: true}", migrate("post-install,post-upgrade"), waiting), func(_ *ruletest.Cluster, objects []*model.Object) {
				objects[0].Hook.DeletePolicies = []string{"hook-succeeded"}
			}),
			atInit,
		},
	})
}
