package workloads_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/gitlint/gitlint/internal/eval/ruletest"
	"github.com/gitlint/gitlint/internal/model"
)

func plainJob(spec, container string) string {
	return fmt.Sprintf(`{apiVersion: batch/v1, kind: Job, metadata: {name: a, namespace: ns}, spec: {template: {spec: {containers: [{name: a, %s}]}}, %s}}`, container, spec)
}

// withSpec adds fields to the spec of a Workload.
func withSpec(workload, spec string) string {
	return strings.Replace(workload, "spec: {template:", "spec: {"+spec+", template:", 1)
}

func TestHookUndersized(t *testing.T) {
	const limit = " sync spec.template.spec.containers[0].resources.limits.memory"
	hook := func(events, memory, container string) string {
		return ruletest.Job("sync", events, "", fmt.Sprintf(`containers: [{name: a, resources: {limits: {memory: %s}}, %s}]`, memory, container))
	}
	const apply = `image: "bitnami/kubectl:1.33", args: [apply, -f, x]`
	ruletest.Run(t, "hook-undersized", map[string]ruletest.Case{
		"apply":              {ruletest.Released("", hook("pre-upgrade", "256Mi", apply)), "error" + limit},
		"decimal megabytes":  {ruletest.Released("", hook("pre-upgrade", "512M", apply)), "error" + limit},
		"a number of bytes":  {ruletest.Released("", hook("pre-upgrade", "536870912", apply)), ""},
		"a limit of zero":    {ruletest.Released("", hook("pre-upgrade", "0", apply)), ""},
		"a placeholder":      {ruletest.Released("", hook("pre-upgrade", model.UnknownMarker, apply)), ""},
		"no limit":           {ruletest.Released("", hook("pre-upgrade", "null", apply)), ""},
		"a plain Job":        {ruletest.Released("", hook("", "16Mi", apply)), "error" + limit},
		"a test that is off": {ruletest.Released("", hook("test", "16Mi", apply)), ""},
		"only jq":            {ruletest.Released("", hook("post-install", "64Mi", `image: alpine/k8s, command: [jq, .]`)), ""},
		"under the minimum":  {ruletest.Released("", hook("post-install", "16Mi", `image: busybox`)), "warning" + limit},
		"old kubectl":        {ruletest.Released("", hook("post-install", "256Mi", `image: "rancher/kubectl:v1.28.2", args: [apply, --server-side]`)), "error" + limit},
		"an init container of a Pod": {
			ruletest.Released("", `{apiVersion: v1, kind: Pod, metadata: {name: p, namespace: ns, annotations: {helm.sh/hook: pre-install}},
				spec: {initContainers: [{name: a, command: [helm, list], resources: {limits: {memory: 256Mi}}}], containers: [{name: b}]}}`),
			"error p spec.initContainers[0].resources.limits.memory",
		},
		"the pod's own limit": {
			ruletest.Released("", ruletest.Job("sync", "pre-install", "", `resources: {limits: {memory: 256Mi}}, containers: [{name: a, `+apply+`}]`)),
			"error sync spec.template.spec.resources.limits.memory",
		},
		"a LimitRange's default": {
			ruletest.Released("", ruletest.Job("sync", "pre-install", "", `containers: [{name: a, `+apply+`}]`),
				`{apiVersion: v1, kind: LimitRange, metadata: {name: r, namespace: ns}, spec: {limits: [{type: Container, default: {memory: 128Mi}}]}}`),
			"error" + limit,
		},
		"one finding for a hook that each phase renders": {
			ruletest.Changed(ruletest.Released("", hook("pre-install", "256Mi", apply), hook("pre-upgrade", "256Mi", apply)), func(_ *ruletest.Cluster, objects []*model.Object) {
				objects[0].Phase, objects[1].Phase = model.Install, model.Upgrade
			}),
			"error" + limit,
		},
	})
}

func TestHookZeroBackoff(t *testing.T) {
	const at = " sync spec.backoffLimit"
	hook := func(backoff string) string {
		return ruletest.Job("sync", "pre-upgrade", "backoffLimit: "+backoff, "restartPolicy: Never, containers: [{name: a}]")
	}
	retryByDefault := func(c *ruletest.Cluster, _ []*model.Object) {
		c.Flux.Gates = map[string]bool{"DefaultToRetryOnFailure": true}
	}
	ruletest.Run(t, "hook-zero-backoff", map[string]ruletest.Case{
		"zero":                 {ruletest.Released("", hook("0")), "error" + at},
		"one":                  {ruletest.Released("", hook("1")), ""},
		"null":                 {ruletest.Released("", hook("null")), ""},
		"a placeholder":        {ruletest.Released("", hook(model.UnknownMarker)), ""},
		"no number":            {ruletest.Released("", hook("[]")), ""},
		"retries":              {ruletest.Released("upgrade: {remediation: {retries: 2}}", hook("0")), "warning" + at},
		"endless retries":      {ruletest.Released("upgrade: {remediation: {retries: -1}}", hook("0")), "warning" + at},
		"zero retries":         {ruletest.Released("upgrade: {remediation: {retries: 0}}", hook("0")), "error" + at},
		"the other action":     {ruletest.Released("install: {remediation: {retries: 2}}", hook("0")), "error" + at},
		"RetryOnFailure":       {ruletest.Released("upgrade: {strategy: {name: RetryOnFailure}}", hook("0")), "warning" + at},
		"the gate":             {ruletest.Changed(ruletest.Released("", hook("0")), retryByDefault), "warning" + at},
		"the gate, overridden": {ruletest.Changed(ruletest.Released("upgrade: {strategy: {name: RemediateOnFailure}}", hook("0")), retryByDefault), "error" + at},
	})
}

func TestHooksDisabled(t *testing.T) {
	skipping := func(spec, events string) func(*ruletest.Cluster) {
		return ruletest.Changed(ruletest.Released(spec, ruletest.Core("Secret", "a", events)), func(_ *ruletest.Cluster, objects []*model.Object) {
			objects[0].Hook.Skipped, objects[0].Hook.Runs = objects[0].Hook.Runs, nil
		})
	}
	ruletest.Run(t, "hooks-disabled", map[string]ruletest.Case{
		"each action": {
			skipping("install: {disableHooks: true}, rollback: {disableHooks: true}, uninstall: {disableHooks: true}", "post-install,pre-delete"),
			"error shop spec.install.disableHooks; info shop spec.rollback.disableHooks; warning shop spec.uninstall.disableHooks",
		},
		"false": {ruletest.Released("upgrade: {disableHooks: false}", ruletest.Core("Secret", "a", "pre-upgrade")), ""},
		"a chart that is not at hand": {
			func(c *ruletest.Cluster) { c.Release(c.Root, "shop", "upgrade: {disableHooks: true}").Rendered = false }, "",
		},
	})
}

func TestHookLeftover(t *testing.T) {
	hook := func(varies bool) func(*ruletest.Cluster) {
		return ruletest.Changed(ruletest.Released("", ruletest.Job("sync", "pre-upgrade", "", "containers: [{name: a}]")), func(_ *ruletest.Cluster, objects []*model.Object) {
			objects[0].Hook.DeletePolicies, objects[0].Hook.NameVaries = []string{"hook-succeeded"}, varies
		})
	}
	ruletest.Run(t, "hook-leftover", map[string]ruletest.Case{
		"a fixed name":       {hook(false), `warning sync metadata.annotations["helm.sh/hook-delete-policy"]`},
		"a name that varies": {hook(true), ""},
	})
}

func TestJobTTLRace(t *testing.T) {
	const ttl = " a spec.ttlSecondsAfterFinished"
	job := plainJob("ttlSecondsAfterFinished: 0", "")
	old := func(build func(*ruletest.Cluster)) func(*ruletest.Cluster) {
		return ruletest.Changed(build, func(c *ruletest.Cluster, _ []*model.Object) { c.Flux.Minor = 7 })
	}
	unknown := func(build func(*ruletest.Cluster)) func(*ruletest.Cluster) {
		return ruletest.Changed(build, func(c *ruletest.Cluster, _ []*model.Object) { c.Flux.Origin = model.Assumed })
	}
	ruletest.Run(t, "job-ttl-race", map[string]ruletest.Case{
		"Flux 2.7":             {old(ruletest.Released("", job)), "error" + ttl},
		"a short TTL":          {old(ruletest.Released("", plainJob("ttlSecondsAfterFinished: 20", ""))), "warning" + ttl},
		"a placeholder":        {old(ruletest.Released("", plainJob("ttlSecondsAfterFinished: "+model.UnknownMarker, ""))), ""},
		"Flux 2.9":             {ruletest.Released("", job), ""},
		"the legacy wait":      {ruletest.Released("waitStrategy: {name: legacy}", job), "error" + ttl},
		"an unknown Flux":      {unknown(ruletest.Released("", job)), "error" + ttl},
		"the newest Flux":      {unknown(ruletest.Released("", job, `{apiVersion: fluxcd.controlplane.io/v1, kind: FluxInstance, metadata: {name: flux}}`)), ""},
		"upgrades still wait":  {old(ruletest.Released("install: {disableWaitForJobs: true}", job)), "error" + ttl},
		"nothing waits":        {old(ruletest.Released("install: {disableWaitForJobs: true}, upgrade: {disableWait: true}", job)), ""},
		"a hook":               {old(ruletest.Released("", ruletest.Job("a", "pre-install", "ttlSecondsAfterFinished: 0", ""))), ""},
		"a Kustomization":      {old(ruletest.Kustomized("", job)), ""},
		"one that waits":       {old(ruletest.Kustomized("wait: true", job)), "error" + ttl},
		"a health check":       {old(ruletest.Kustomized("healthChecks: [{apiVersion: batch/v1, kind: Job, name: a, namespace: ns}]", job)), "error" + ttl},
		"a check of another's": {old(ruletest.Kustomized("healthChecks: [{apiVersion: batch/v1, kind: Job, name: b, namespace: ns}]", job)), ""},
		"only in an upgrade": {old(ruletest.Changed(ruletest.Released("upgrade: {disableWaitForJobs: true}", job), func(_ *ruletest.Cluster, objects []*model.Object) {
			objects[0].Phase = model.Upgrade
		})), ""},
	})
}

func TestUndersizedJobsAndClients(t *testing.T) {
	const limit = " a spec.template.spec.containers[0].resources.limits.memory"
	job := func(memory, container string) string {
		return plainJob("", "resources: {limits: {memory: "+memory+"}}, "+container)
	}
	private := func(args string) func(*ruletest.Cluster) {
		return ruletest.Released("", job("64Mi", "image: own/hook, args: ["+args+"]"))
	}
	apply := job("256Mi", "command: [kubectl, apply, -f, x]")
	ruletest.Run(t, "hook-undersized", map[string]ruletest.Case{
		"a release's Job":          {ruletest.Released("", apply), "error" + limit},
		"one that nothing awaits":  {ruletest.Kustomized("", apply), ""},
		"a Kustomization waits":    {ruletest.Kustomized("wait: true", apply), "error" + limit},
		"a private apply":          {private("apply, --server-side, -f, /crds"), "error" + limit},
		"a private delete":         {private("-n, ns, delete, deployments.apps/a"), "error" + limit},
		"a private helm":           {private("upgrade, --install, a, ./chart"), "error" + limit},
		"a renamed client":         {ruletest.Released("", job("64Mi", "command: [/bin/client, apply, --server-side, -f, x]")), "error" + limit},
		"certgen":                  {private("create, --host=a, --namespace=ns, --secret-name=a"), ""},
		"terraform":                {private("apply, -auto-approve"), ""},
		"a migration":              {private("create, database, -n, a"), ""},
		"another project's client": {ruletest.Released("", job("64Mi", "image: kumahq/kumactl, args: [apply, -f, x]")), ""},
		"a named program":          {ruletest.Released("", job("64Mi", "command: [atlas, apply, -f, x]")), ""},
	})
}

func TestTimeoutTooShort(t *testing.T) {
	const found = "warning a spec.timeout"
	slow := func(kind string, seconds int, spec string) string {
		return withSpec(ruletest.Workload(kind, "a", fmt.Sprintf("containers: [{name: a, readinessProbe: {initialDelaySeconds: %d}}]", seconds)), spec)
	}
	set := slow("StatefulSet", 120, "replicas: 3")
	ruletest.Run(t, "timeout-too-short", map[string]ruletest.Case{
		"one after the other":   {ruletest.Released("", set), found},
		"a longer timeout":      {ruletest.Released("timeout: 7m", set), ""},
		"the upgrade's own":     {ruletest.Released("timeout: 7m, upgrade: {timeout: 5m}", set), "warning a spec.upgrade.timeout"},
		"a placeholder":         {ruletest.Released("timeout: "+model.UnknownMarker, set), ""},
		"no waiting":            {ruletest.Released("install: {disableWait: true}, upgrade: {disableWait: true}", set), ""},
		"a Kustomization":       {ruletest.Kustomized("wait: true", set), ""},
		"parallel at install":   {ruletest.Released("upgrade: {disableWait: true}", slow("StatefulSet", 120, "replicas: 3, podManagementPolicy: Parallel")), ""},
		"but not on upgrade":    {ruletest.Released("", slow("StatefulSet", 120, "replicas: 3, podManagementPolicy: Parallel")), found},
		"a partition":           {ruletest.Released("install: {disableWait: true}", slow("StatefulSet", 120, "replicas: 3, updateStrategy: {rollingUpdate: {partition: 1}}")), ""},
		"OnDelete":              {ruletest.Released("", slow("StatefulSet", 400, "updateStrategy: {type: OnDelete}")), ""},
		"half at a time":        {ruletest.Released("", slow("Deployment", 120, "replicas: 8")), ""},
		"a surge of one":        {ruletest.Released("", slow("Deployment", 120, "replicas: 3")), found},
		"Recreate":              {ruletest.Released("", slow("Deployment", 120, "replicas: 3, strategy: {type: Recreate}")), ""},
		"minReadySeconds":       {ruletest.Released("", slow("DaemonSet", 0, "minReadySeconds: 400")), found},
		"a set's last pod":      {ruletest.Released("", slow("StatefulSet", 0, "minReadySeconds: 400")), ""},
		"scaled to 0":           {ruletest.Released("", slow("Deployment", 400, "replicas: 0")), ""},
		"a startup probe":       {ruletest.Released("", ruletest.Workload("Deployment", "a", "containers: [{name: a, startupProbe: {initialDelaySeconds: 400}}]")), found},
		"a patient one is fine": {ruletest.Released("", ruletest.Workload("Deployment", "a", "containers: [{name: a, startupProbe: {failureThreshold: 400}}]")), ""},
	})
}

func TestHostPortRolloutDeadlock(t *testing.T) {
	const (
		onHost  = "hostNetwork: true, containers: [{name: a, ports: [{containerPort: 80}]}]"
		surges  = "updateStrategy: {rollingUpdate: {maxSurge: 10%, maxUnavailable: 0}}"
		daemons = " a spec.updateStrategy.rollingUpdate.maxSurge"
	)
	one := func(kind, pod, spec string) func(*ruletest.Cluster) {
		return ruletest.Released("", withSpec(ruletest.Workload(kind, "a", pod), spec))
	}
	ruletest.Run(t, "host-port-rollout-deadlock", map[string]ruletest.Case{
		"a DaemonSet":       {one("DaemonSet", onHost, surges), "error" + daemons},
		"a hostPort":        {one("DaemonSet", "containers: [{name: a, ports: [{containerPort: 80, hostPort: 80}]}]", surges), "error" + daemons},
		"only a flag":       {one("DaemonSet", "hostNetwork: true, containers: [{name: a, args: [--port=80]}]", surges), "warning" + daemons},
		"no port":           {one("DaemonSet", "hostNetwork: true, containers: [{name: a}]", surges), ""},
		"the pod network":   {one("DaemonSet", "containers: [{name: a, ports: [{containerPort: 80}]}]", surges), ""},
		"its default":       {one("DaemonSet", onHost, "minReadySeconds: 1"), ""},
		"OnDelete":          {one("DaemonSet", onHost, strings.Replace(surges, "{", "{type: OnDelete, ", 1)), ""},
		"a Deployment":      {one("Deployment", onHost, "replicas: 1"), "warning a spec.strategy.rollingUpdate.maxSurge"},
		"one pod may stop":  {one("Deployment", onHost, "replicas: 4"), ""},
		"Recreate":          {one("Deployment", onHost, "strategy: {type: Recreate}"), ""},
		"sets do not surge": {one("StatefulSet", onHost, "replicas: 1"), ""},
	})
}
