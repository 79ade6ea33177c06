package limits_test

import (
	"strings"
	"testing"

	"github.com/gitlint/gitlint/internal/eval/ruletest"
	"github.com/gitlint/gitlint/internal/model"
)

func teamQuota(hard string) string {
	return ruletest.InTeam("v1", "ResourceQuota", "q", "spec: {hard: {"+hard+"}}")
}

// sizedWorkload has one container with a memory limit, and the settings in its spec.
func sizedWorkload(apiVersion, kind, name, memory, settings string) string {
	return ruletest.InTeam(apiVersion, kind, name,
		`spec: {template: {spec: {containers: [{name: app, image: app, resources: {limits: {memory: `+memory+`}}}]}}, `+settings+`}`)
}

func sizedDeployment(name, memory, settings string) string {
	return sizedWorkload("apps/v1", "Deployment", name, memory, settings)
}

func sizedHook(memory, events string) string {
	return strings.Replace(sizedWorkload("batch/v1", "Job", "hook", memory, ""), "metadata: {", "metadata: {annotations: {helm.sh/hook: "+events+"}, ", 1)
}

func teamClaim(name, size string) string {
	return ruletest.InTeam("v1", "PersistentVolumeClaim", name, "spec: {storageClassName: fast, resources: {requests: {storage: "+size+"}}}")
}

func TestQuotas(t *testing.T) {
	quota, recreated := teamQuota("limits.memory: 1Gi"), "strategy: {type: Recreate}"
	full := sizedDeployment("web", "1Gi", recreated)
	const limit = "containers[0].resources.limits.memory"
	ruletest.RunAdmission(t, map[string]ruletest.AdmissionCase{
		"only a known lack counts": {
			Objects: []string{teamQuota("cpu: 2"), ruletest.InTeam("v1", "Pod", "p", `spec: {hostNetwork: "yes", containers: [
				{name: a, resources: {limits: {cpu: 1}}}, {name: b}, {name: c, resources: {limits: {cpu: gitlint-unknown}}}]}`)},
			Want: []string{"error quota-missing-resources p spec.containers[1]: lacks requests.cpu"},
		},
		"one pod": {
			Objects: []string{quota, sizedDeployment("web", "2Gi", "")},
			Want:    []string{"error quota-exceeded web " + limit + ": needs 2Gi of limits.memory"},
		},
		"replicas": {
			Objects: []string{quota, sizedDeployment("web", "512Mi", "replicas: 3")},
			Want:    []string{"error quota-exceeded web spec.replicas: 3 pods need 1536Mi"},
		},
		"a custom resource's replicas": {
			Objects: []string{quota, sizedWorkload("argoproj.io/v1alpha1", "Rollout", "web", "512Mi", "replicas: 3")},
			Want:    []string{"error quota-exceeded web spec.replicas: 3 pods need 1536Mi"},
		},
		"an autoscaler's minimum": {
			Objects: []string{quota, sizedDeployment("web", "512Mi", ""), ruletest.InTeam("autoscaling/v2", "HorizontalPodAutoscaler", "web",
				"spec: {minReplicas: 4, maxReplicas: 9, scaleTargetRef: {kind: Deployment, name: web}}")},
			Want: []string{"error quota-exceeded web spec.replicas: 4 pods need 2Gi"},
		},
		"the total": {
			Objects: []string{quota, full, sizedWorkload("apps/v1", "DaemonSet", "agent", "8Mi", "")},
			Want:    []string{`error quota-exceeded q spec.hard["limits.memory"]: needs 1032Mi`},
		},
		"the total under a quota outside Git": {
			Objects: []string{quota, full, sizedDeployment("small", "8Mi", "")},
			Change:  func(c *model.Cluster) { c.Externals, c.Objects = c.Objects[:1], c.Objects[1:] },
			Want:    []string{"error quota-exceeded web " + limit + ": needs 1032Mi"},
		},
		"an exact fit":          {Objects: []string{quota, full}},
		"two copies are one":    {Objects: []string{quota, full, full}},
		"scaled to zero":        {Objects: []string{quota, sizedDeployment("web", "2Gi", "replicas: 0")}},
		"unknown replicas":      {Objects: []string{quota, sizedDeployment("web", "512Mi", "replicas: gitlint-unknown")}},
		"an unknown quota":      {Objects: []string{teamQuota("limits.memory: gitlint-unknown"), full}},
		"a pod may stop first":  {Objects: []string{quota, sizedDeployment("web", "256Mi", "replicas: 4")}},
		"a rollout never grows": {Objects: []string{quota, sizedDeployment("web", "1Gi", "strategy: {rollingUpdate: {maxSurge: 0}}")}},
		"no room to roll": {
			Objects: []string{quota, sizedDeployment("web", "256Mi", "replicas: 4, strategy: {rollingUpdate: {maxUnavailable: 0}}")},
			Want:    []string{"warning quota-exceeded web spec.replicas: 1280Mi of limits.memory (1Gi allowed)"},
		},
		"no room for a hook": {
			Objects: []string{quota, full, sizedHook("64Mi", "pre-upgrade")},
			Want:    []string{"warning quota-exceeded hook : this hook"},
		},
		"a hook before its release": {Objects: []string{quota, full, sizedHook("64Mi", "pre-install")}},
		"a hook that never fits": {
			Objects: []string{quota, sizedHook("2Gi", "pre-install")},
			Want:    []string{"error quota-exceeded hook " + limit + ": needs 2Gi"},
		},
		"a Job only passes through": {
			Objects: []string{quota, full, sizedWorkload("batch/v1", "Job", "once", "64Mi", "")},
			Want:    []string{"warning quota-exceeded once : beside the running"},
		},
		"a runtime's overhead": {
			Objects: []string{
				quota, strings.Replace(full, "containers:", "runtimeClassName: vm, containers:", 1),
				`{apiVersion: node.k8s.io/v1, kind: RuntimeClass, metadata: {name: vm}, overhead: {podFixed: {memory: 64Mi}}}`,
			},
			Want: []string{"error quota-exceeded web " + limit + ": needs 1088Mi"},
		},
		"storage": {
			Objects: []string{teamQuota("requests.storage: 3Gi, slow.storageclass.storage.k8s.io/requests.storage: 0"), teamClaim("data", "2Gi"),
				sizedWorkload("apps/v1", "StatefulSet", "db", "1Gi", "replicas: 2, volumeClaimTemplates: [{spec: {resources: {requests: {storage: 1Gi}}}}]")},
			Want: []string{`error quota-exceeded q spec.hard["requests.storage"]: needs 4Gi`},
		},
		"a plural that only the CRD knows": {
			Objects: []string{teamQuota("count/mice.example.test: 0"), ruletest.InTeam("example.test/v1", "Mouse", "m", ""),
				`{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, metadata: {name: mice.example.test},
				spec: {group: example.test, scope: Namespaced, names: {kind: Mouse, plural: mice}}}`},
			Want: []string{"error quota-exceeded m metadata.name: count/mice.example.test"},
		},
		"counts": {
			Objects: []string{teamQuota("services.loadbalancers: 0, services: 1, count/deployments.apps: 1"), full,
				ruletest.InTeam("v1", "Service", "edge", "spec: {type: LoadBalancer}")},
			Want: []string{"error quota-exceeded edge metadata.name: services.loadbalancers"},
		},
	})
}

func TestResourcesOutsideContainers(t *testing.T) {
	claimSizes := ruletest.InTeam("v1", "LimitRange", "sizes", "spec: {limits: [{type: PersistentVolumeClaim, min: {storage: 1Gi}, max: {storage: 5Gi}}]}")
	ruletest.RunAdmission(t, map[string]ruletest.AdmissionCase{
		"claims under a LimitRange": {
			Objects: []string{claimSizes, teamClaim("fits", "5Gi"), teamClaim("large", "6Gi"), teamClaim("small", "1G")},
			Want: []string{
				"error limitrange-violation large spec.resources.requests.storage: maximum of 5Gi",
				"error limitrange-violation small spec.resources.requests.storage: minimum of 1Gi",
			},
		},
		"a pod's own huge pages are no limit to a LimitRange": {
			Objects: []string{
				ruletest.InTeam("v1", "LimitRange", "pages", "spec: {limits: [{type: Pod, max: {hugepages-2Mi: 8Mi, memory: 1Gi}}]}"),
				ruletest.InTeam("v1", "Pod", "p", "spec: {resources: {limits: {hugepages-2Mi: 4Mi, memory: 1Gi}}, containers: [{name: a}]}"),
			},
			Want: []string{"error limitrange-violation p spec.resources.limits.hugepages-2Mi: no hugepages-2Mi limit"},
		},
		"quantities that do not parse": {
			Objects: []string{teamClaim("data", "10GB"), teamQuota("requests.storage: 1TB")},
			Want: []string{
				"error resources-invalid data spec.resources.requests.storage: not a quantity",
				`error resources-invalid q spec.hard["requests.storage"]: not a quantity`,
			},
		},
		"an absurd exponent": {
			Objects: []string{teamQuota("limits.memory: 1Gi"), sizedDeployment("web", `"1e999999999"`, "")},
			Want:    []string{"error resources-invalid web containers[0].resources.limits.memory: not a quantity"},
		},
		"millibytes that make whole bytes": {
			Objects: []string{sizedDeployment("web", "2000m", "")},
			Want:    []string{"error resources-invalid web containers[0].resources.limits.memory: 2000m is 2 bytes"},
		},
		"the pod of a custom resource": {
			Objects: []string{sizedWorkload("example.test/v1", "Runner", "ci", "-1Gi", "")},
			Want:    []string{"error resources-invalid ci containers[0].resources.limits.memory: negative"},
		},
		"a template for a controller": {Objects: []string{sizedWorkload("example.test/v1", "Runner", "ci", `"{{size}}"`, "")}},
		"a variable in a folder that no cluster reads": {
			Objects: []string{sizedDeployment("web", `"${SIZE}"`, "")}, Change: func(c *model.Cluster) { c.Fragment = true },
		},
	})
}
