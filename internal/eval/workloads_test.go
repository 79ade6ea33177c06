package eval_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/gitlint/gitlint/internal/model"
)

func plainJob(spec, container string) string {
	return fmt.Sprintf(`{apiVersion: batch/v1, kind: Job, metadata: {name: a, namespace: ns}, spec: {template: {spec: {containers: [{name: a, %s}]}}, %s}}`, container, spec)
}

// withSpec adds fields to the spec of a podWorkload.
func withSpec(workload, spec string) string {
	return strings.Replace(workload, "spec: {template:", "spec: {"+spec+", template:", 1)
}

// kustomized builds the Kustomization apps with these objects.
func kustomized(spec string, documents ...string) func(*wiring) {
	return func(w *wiring) {
		apps := w.kustomization(w.root, "apps", spec)
		for _, document := range documents {
			w.apply(apps, document)
		}
	}
}

func TestJobTTLRace(t *testing.T) {
	const ttl = " a spec.ttlSecondsAfterFinished"
	job := plainJob("ttlSecondsAfterFinished: 0", "")
	old := func(build func(*wiring)) func(*wiring) {
		return changed(build, func(w *wiring, _ []*model.Object) { w.Flux.Minor = 7 })
	}
	unknown := func(build func(*wiring)) func(*wiring) {
		return changed(build, func(w *wiring, _ []*model.Object) { w.Flux.Origin = model.Assumed })
	}
	runWiringCases(t, "job-ttl-race", map[string]wiringCase{
		"Flux 2.7":             {old(released("", job)), "error" + ttl},
		"a short TTL":          {old(released("", plainJob("ttlSecondsAfterFinished: 20", ""))), "warning" + ttl},
		"a placeholder":        {old(released("", plainJob("ttlSecondsAfterFinished: "+model.UnknownMarker, ""))), ""},
		"Flux 2.9":             {released("", job), ""},
		"the legacy wait":      {released("waitStrategy: {name: legacy}", job), "error" + ttl},
		"an unknown Flux":      {unknown(released("", job)), "error" + ttl},
		"the newest Flux":      {unknown(released("", job, customResource(model.OperatorGroup+"/v1", "FluxInstance", ""))), ""},
		"upgrades still wait":  {old(released("install: {disableWaitForJobs: true}", job)), "error" + ttl},
		"nothing waits":        {old(released("install: {disableWaitForJobs: true}, upgrade: {disableWait: true}", job)), ""},
		"a hook":               {old(released("", hookJob("a", "pre-install", "ttlSecondsAfterFinished: 0", ""))), ""},
		"a Kustomization":      {old(kustomized("", job)), ""},
		"one that waits":       {old(kustomized("wait: true", job)), "error" + ttl},
		"a health check":       {old(kustomized("healthChecks: [{kind: Job, name: a}]", job)), "error" + ttl},
		"a check of another's": {old(kustomized("healthChecks: [{kind: Job, name: b}]", job)), ""},
		"only in an upgrade": {old(changed(released("upgrade: {disableWaitForJobs: true}", job), func(_ *wiring, objects []*model.Object) {
			objects[0].Phase = model.Upgrade
		})), ""},
	})
}

func TestUndersizedJobsAndClients(t *testing.T) {
	const limit = " a spec.template.spec.containers[0].resources.limits.memory"
	job := func(memory, container string) string {
		return plainJob("", "resources: {limits: {memory: "+memory+"}}, "+container)
	}
	private := func(args string) func(*wiring) { return released("", job("64Mi", "image: own/hook, args: ["+args+"]")) }
	apply := job("256Mi", "command: [kubectl, apply, -f, x]")
	runWiringCases(t, "hook-undersized", map[string]wiringCase{
		"a release's Job":          {released("", apply), "error" + limit},
		"one that nothing awaits":  {kustomized("", apply), ""},
		"a Kustomization waits":    {kustomized("wait: true", apply), "error" + limit},
		"a private apply":          {private("apply, --server-side, -f, /crds"), "error" + limit},
		"a private delete":         {private("-n, ns, delete, deployments.apps/a"), "error" + limit},
		"a private helm":           {private("upgrade, --install, a, ./chart"), "error" + limit},
		"a renamed client":         {released("", job("64Mi", "command: [/bin/client, apply, --server-side, -f, x]")), "error" + limit},
		"certgen":                  {private("create, --host=a, --namespace=ns, --secret-name=a"), ""},
		"terraform":                {private("apply, -auto-approve"), ""},
		"a migration":              {private("create, database, -n, a"), ""},
		"another project's client": {released("", job("64Mi", "image: kumahq/kumactl, args: [apply, -f, x]")), ""},
		"a named program":          {released("", job("64Mi", "command: [atlas, apply, -f, x]")), ""},
	})
}

func TestTimeoutTooShort(t *testing.T) {
	const found = "warning a spec.timeout"
	slow := func(kind string, seconds int, spec string) string {
		return withSpec(podWorkload(kind, "a", fmt.Sprintf("containers: [{name: a, readinessProbe: {initialDelaySeconds: %d}}]", seconds)), spec)
	}
	set := slow("StatefulSet", 120, "replicas: 3")
	runWiringCases(t, "timeout-too-short", map[string]wiringCase{
		"one after the other":   {released("", set), found},
		"a longer timeout":      {released("timeout: 7m", set), ""},
		"the upgrade's own":     {released("timeout: 7m, upgrade: {timeout: 5m}", set), "warning a spec.upgrade.timeout"},
		"a placeholder":         {released("timeout: "+model.UnknownMarker, set), ""},
		"no waiting":            {released("install: {disableWait: true}, upgrade: {disableWait: true}", set), ""},
		"a Kustomization":       {kustomized("wait: true", set), ""},
		"parallel at install":   {released("upgrade: {disableWait: true}", slow("StatefulSet", 120, "replicas: 3, podManagementPolicy: Parallel")), ""},
		"but not on upgrade":    {released("", slow("StatefulSet", 120, "replicas: 3, podManagementPolicy: Parallel")), found},
		"a partition":           {released("install: {disableWait: true}", slow("StatefulSet", 120, "replicas: 3, updateStrategy: {rollingUpdate: {partition: 1}}")), ""},
		"OnDelete":              {released("", slow("StatefulSet", 400, "updateStrategy: {type: OnDelete}")), ""},
		"half at a time":        {released("", slow("Deployment", 120, "replicas: 8")), ""},
		"a surge of one":        {released("", slow("Deployment", 120, "replicas: 3")), found},
		"Recreate":              {released("", slow("Deployment", 120, "replicas: 3, strategy: {type: Recreate}")), ""},
		"minReadySeconds":       {released("", slow("DaemonSet", 0, "minReadySeconds: 400")), found},
		"a set's last pod":      {released("", slow("StatefulSet", 0, "minReadySeconds: 400")), ""},
		"scaled to 0":           {released("", slow("Deployment", 400, "replicas: 0")), ""},
		"a startup probe":       {released("", podWorkload("Deployment", "a", "containers: [{name: a, startupProbe: {initialDelaySeconds: 400}}]")), found},
		"a patient one is fine": {released("", podWorkload("Deployment", "a", "containers: [{name: a, startupProbe: {failureThreshold: 400}}]")), ""},
	})
}

func TestHostPortRolloutDeadlock(t *testing.T) {
	const (
		onHost  = "hostNetwork: true, containers: [{name: a, ports: [{containerPort: 80}]}]"
		surges  = "updateStrategy: {rollingUpdate: {maxSurge: 10%, maxUnavailable: 0}}"
		daemons = " a spec.updateStrategy.rollingUpdate.maxSurge"
	)
	one := func(kind, pod, spec string) func(*wiring) {
		return released("", withSpec(podWorkload(kind, "a", pod), spec))
	}
	runWiringCases(t, "host-port-rollout-deadlock", map[string]wiringCase{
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

func TestPodCannotStart(t *testing.T) {
	const container = "error a spec.template.spec.containers[0]."
	pod := func(spec string) func(*wiring) { return released("", podWorkload("Deployment", "a", spec)) }
	image := func(reference string) func(*wiring) {
		return pod("containers: [{name: a, image: '" + reference + "'}]")
	}
	runWiringCases(t, "pod-cannot-start", map[string]wiringCase{
		"a port, tag and digest": {image("example.test:5000/a:1@sha256:" + strings.Repeat("0", 64)), ""},
		"a short digest":         {image("a@sha256:00"), container + "image"},
		"a capital":              {image("example.test/Team/a:1"), container + "image"},
		"a scheme":               {image("oci://example.test/a:1"), container + "image"},
		"an empty tag":           {image("a:"), container + "image"},
		"build metadata":         {image("a:1.0.0+b"), container + "image"},
		"a variable as text":     {image("a:${TAG}"), container + "image"},
		"one of a fragment":      {changed(image("a:${TAG}"), func(w *wiring, _ []*model.Object) { w.Fragment = true }), ""},
		"a placeholder":          {image("a@" + model.UnknownMarker), ""},
		"an operator's template": {released("", customResource("example.test/v1", "Task", "template: {spec: {containers: [{name: a, image: $(image)}]}}")), ""},
		"root under the pod's":   {pod("securityContext: {runAsNonRoot: true}, containers: [{name: a, securityContext: {runAsUser: 0}}]"), container + "securityContext.runAsUser"},
		"the pod's root":         {pod("securityContext: {runAsUser: 0}, containers: [{name: a, securityContext: {runAsNonRoot: true}}]"), "error a spec.template.spec.securityContext.runAsUser"},
		"the container allows":   {pod("securityContext: {runAsNonRoot: true}, containers: [{name: a, securityContext: {runAsUser: 0, runAsNonRoot: false}}]"), ""},
		"it has another user":    {pod("securityContext: {runAsUser: 0, runAsNonRoot: true}, containers: [{name: a, securityContext: {runAsUser: 1}}]"), ""},
		"bytes":                  {pod("containers: [{name: a, resources: {limits: {memory: 512}}}]"), container + "resources.limits.memory"},
		"thousandths":            {pod("containers: [{name: a, resources: {limits: {memory: 512m}}}]"), ""},
		"a small request":        {pod("containers: [{name: a, resources: {requests: {memory: 1Mi}}}]"), ""},
	})
}

func TestForceRecreatesData(t *testing.T) {
	const marker = "kustomize.toolkit.fluxcd.io/"
	claim := func(annotations string) string {
		return `{apiVersion: v1, kind: PersistentVolumeClaim, metadata: {name: a, namespace: ns, annotations: {` + annotations + `}}}`
	}
	runWiringCases(t, "force-recreates-data", map[string]wiringCase{
		"a claim":            {kustomized("force: true", claim("")), "warning a spec.force"},
		"no force":           {kustomized("", claim("")), ""},
		"its own marker":     {kustomized("", claim(marker+"force: Enabled")), `warning a metadata.annotations["` + marker + `force"]`},
		"no opting out":      {kustomized("force: true", claim(marker+"force: disabled")), "warning a spec.force"},
		"never updated":      {kustomized("force: true", claim(marker+"ssa: IfNotPresent")), ""},
		"a database":         {kustomized("force: true", customResource("postgresql.cnpg.io/v1", "Cluster", "")), "warning a spec.force"},
		"another Cluster":    {kustomized("force: true", customResource("cluster.x-k8s.io/v1beta1", "Cluster", "")), ""},
		"a Job":              {kustomized("force: true", plainJob("", "")), ""},
		"Helm's force":       {released("upgrade: {force: true}", claim(marker+"force: enabled")), ""},
		"a StatefulSet, too": {kustomized("force: true", podWorkload("StatefulSet", "a", "")), "warning a spec.force"},
	})
}
