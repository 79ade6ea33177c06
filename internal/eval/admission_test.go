package eval_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/gitlint/gitlint/internal/eval"
	"github.com/gitlint/gitlint/internal/eval/evaltest"
	"github.com/gitlint/gitlint/internal/model"
)

func admissionVerdicts(t *testing.T, request eval.Request) []model.Verdict {
	t.Helper()
	engine, err := eval.New(nil, nil)
	if err != nil {
		t.Fatal(err)
	}
	result, err := engine.Judge(t.Context(), request)
	if err != nil {
		t.Fatal(err)
	}
	rules := engine.Rules()
	return slices.DeleteFunc(result.Verdicts, func(verdict model.Verdict) bool {
		return !slices.ContainsFunc(rules, func(r model.Rule) bool { return r.Name == verdict.Rule && r.Category == "admission" })
	})
}

// admissionCase wants one verdict for each entry, as "severity rule name path: part of the message".
type admissionCase struct {
	objects []string
	change  func(*model.Cluster)
	want    []string
}

func checkAdmission(t *testing.T, cases map[string]admissionCase) {
	t.Helper()
	for name, c := range cases {
		t.Run(name, func(t *testing.T) {
			cluster := evaltest.Cluster(t, c.objects...)
			if c.change != nil {
				c.change(cluster)
			}
			var got []string
			for _, v := range admissionVerdicts(t, eval.Request{Cluster: cluster}) {
				path := strings.TrimPrefix(v.At.Path.String(), "spec.template.spec.")
				got = append(got, fmt.Sprintf("%s %s %s %s: %s", v.Severity, v.Rule, v.Subject.Name, path, v.Message))
			}
			if !slices.EqualFunc(got, c.want, func(got, want string) bool {
				place, words, _ := strings.Cut(want, ": ")
				return strings.HasPrefix(got, place+": ") && strings.Contains(got, words)
			}) {
				t.Errorf("got:\n%s\nwant:\n%s", strings.Join(got, "\n"), strings.Join(c.want, "\n"))
			}
		})
	}
}

func teamObject(apiVersion, kind, name, rest string) string {
	return fmt.Sprintf(`{apiVersion: %s, kind: %s, metadata: {name: %s, namespace: team}, %s}`, apiVersion, kind, name, rest)
}

func teamQuota(hard string) string {
	return teamObject("v1", "ResourceQuota", "q", "spec: {hard: {"+hard+"}}")
}

// sizedWorkload has one container with a memory limit, and the settings in its spec.
func sizedWorkload(apiVersion, kind, name, memory, settings string) string {
	return teamObject(apiVersion, kind, name,
		`spec: {template: {spec: {containers: [{name: app, image: app, resources: {limits: {memory: `+memory+`}}}]}}, `+settings+`}`)
}

func sizedDeployment(name, memory, settings string) string {
	return sizedWorkload("apps/v1", "Deployment", name, memory, settings)
}

func sizedHook(memory, events string) string {
	return strings.Replace(sizedWorkload("batch/v1", "Job", "hook", memory, ""), "metadata: {", "metadata: {annotations: {helm.sh/hook: "+events+"}, ", 1)
}

func teamClaim(name, size string) string {
	return teamObject("v1", "PersistentVolumeClaim", name, "spec: {storageClassName: fast, resources: {requests: {storage: "+size+"}}}")
}

func TestQuotas(t *testing.T) {
	quota, recreated := teamQuota("limits.memory: 1Gi"), "strategy: {type: Recreate}"
	full := sizedDeployment("web", "1Gi", recreated)
	const limit = "containers[0].resources.limits.memory"
	checkAdmission(t, map[string]admissionCase{
		"only a known lack counts": {
			objects: []string{teamQuota("cpu: 2"), teamObject("v1", "Pod", "p", `spec: {hostNetwork: "yes", containers: [
				{name: a, resources: {limits: {cpu: 1}}}, {name: b}, {name: c, resources: {limits: {cpu: gitlint-unknown}}}]}`)},
			want: []string{"error quota-missing-resources p spec.containers[1]: lacks requests.cpu"},
		},
		"one pod": {
			objects: []string{quota, sizedDeployment("web", "2Gi", "")},
			want:    []string{"error quota-exceeded web " + limit + ": needs 2Gi of limits.memory"},
		},
		"replicas": {
			objects: []string{quota, sizedDeployment("web", "512Mi", "replicas: 3")},
			want:    []string{"error quota-exceeded web spec.replicas: 3 pods need 1536Mi"},
		},
		"a custom resource's replicas": {
			objects: []string{quota, sizedWorkload("argoproj.io/v1alpha1", "Rollout", "web", "512Mi", "replicas: 3")},
			want:    []string{"error quota-exceeded web spec.replicas: 3 pods need 1536Mi"},
		},
		"an autoscaler's minimum": {
			objects: []string{quota, sizedDeployment("web", "512Mi", ""), teamObject("autoscaling/v2", "HorizontalPodAutoscaler", "web",
				"spec: {minReplicas: 4, maxReplicas: 9, scaleTargetRef: {kind: Deployment, name: web}}")},
			want: []string{"error quota-exceeded web spec.replicas: 4 pods need 2Gi"},
		},
		"the total": {
			objects: []string{quota, full, sizedWorkload("apps/v1", "DaemonSet", "agent", "8Mi", "")},
			want:    []string{`error quota-exceeded q spec.hard["limits.memory"]: needs 1032Mi`},
		},
		"the total under a quota outside Git": {
			objects: []string{quota, full, sizedDeployment("small", "8Mi", "")},
			change:  func(c *model.Cluster) { c.Externals, c.Objects = c.Objects[:1], c.Objects[1:] },
			want:    []string{"error quota-exceeded web " + limit + ": needs 1032Mi"},
		},
		"an exact fit":          {objects: []string{quota, full}},
		"two copies are one":    {objects: []string{quota, full, full}},
		"scaled to zero":        {objects: []string{quota, sizedDeployment("web", "2Gi", "replicas: 0")}},
		"unknown replicas":      {objects: []string{quota, sizedDeployment("web", "512Mi", "replicas: gitlint-unknown")}},
		"an unknown quota":      {objects: []string{teamQuota("limits.memory: gitlint-unknown"), full}},
		"a pod may stop first":  {objects: []string{quota, sizedDeployment("web", "256Mi", "replicas: 4")}},
		"a rollout never grows": {objects: []string{quota, sizedDeployment("web", "1Gi", "strategy: {rollingUpdate: {maxSurge: 0}}")}},
		"no room to roll": {
			objects: []string{quota, sizedDeployment("web", "256Mi", "replicas: 4, strategy: {rollingUpdate: {maxUnavailable: 0}}")},
			want:    []string{"warning quota-exceeded web spec.replicas: 1280Mi of limits.memory (1Gi allowed)"},
		},
		"no room for a hook": {
			objects: []string{quota, full, sizedHook("64Mi", "pre-upgrade")},
			want:    []string{"warning quota-exceeded hook : this hook"},
		},
		"a hook before its release": {objects: []string{quota, full, sizedHook("64Mi", "pre-install")}},
		"a hook that never fits": {
			objects: []string{quota, sizedHook("2Gi", "pre-install")},
			want:    []string{"error quota-exceeded hook " + limit + ": needs 2Gi"},
		},
		"a Job only passes through": {
			objects: []string{quota, full, sizedWorkload("batch/v1", "Job", "once", "64Mi", "")},
			want:    []string{"warning quota-exceeded once : beside the running"},
		},
		"a runtime's overhead": {
			objects: []string{
				quota, strings.Replace(full, "containers:", "runtimeClassName: vm, containers:", 1),
				`{apiVersion: node.k8s.io/v1, kind: RuntimeClass, metadata: {name: vm}, overhead: {podFixed: {memory: 64Mi}}}`,
			},
			want: []string{"error quota-exceeded web " + limit + ": needs 1088Mi"},
		},
		"storage": {
			objects: []string{teamQuota("requests.storage: 3Gi, slow.storageclass.storage.k8s.io/requests.storage: 0"), teamClaim("data", "2Gi"),
				sizedWorkload("apps/v1", "StatefulSet", "db", "1Gi", "replicas: 2, volumeClaimTemplates: [{spec: {resources: {requests: {storage: 1Gi}}}}]")},
			want: []string{`error quota-exceeded q spec.hard["requests.storage"]: needs 4Gi`},
		},
		"counts": {
			objects: []string{teamQuota("services.loadbalancers: 0, services: 1, count/deployments.apps: 1"), full,
				teamObject("v1", "Service", "edge", "spec: {type: LoadBalancer}")},
			want: []string{"error quota-exceeded edge metadata.name: services.loadbalancers"},
		},
	})
}

func TestResourcesOutsideContainers(t *testing.T) {
	claimSizes := teamObject("v1", "LimitRange", "sizes", "spec: {limits: [{type: PersistentVolumeClaim, min: {storage: 1Gi}, max: {storage: 5Gi}}]}")
	checkAdmission(t, map[string]admissionCase{
		"claims under a LimitRange": {
			objects: []string{claimSizes, teamClaim("fits", "5Gi"), teamClaim("large", "6Gi"), teamClaim("small", "1G")},
			want: []string{
				"error limitrange-violation large spec.resources.requests.storage: maximum of 5Gi",
				"error limitrange-violation small spec.resources.requests.storage: minimum of 1Gi",
			},
		},
		"a pod's own huge pages are no limit to a LimitRange": {
			objects: []string{
				teamObject("v1", "LimitRange", "pages", "spec: {limits: [{type: Pod, max: {hugepages-2Mi: 8Mi, memory: 1Gi}}]}"),
				teamObject("v1", "Pod", "p", "spec: {resources: {limits: {hugepages-2Mi: 4Mi, memory: 1Gi}}, containers: [{name: a}]}"),
			},
			want: []string{"error limitrange-violation p spec.resources.limits.hugepages-2Mi: no hugepages-2Mi limit"},
		},
		"quantities that do not parse": {
			objects: []string{teamClaim("data", "10GB"), teamQuota("requests.storage: 1TB")},
			want: []string{
				"error resources-invalid data spec.resources.requests.storage: not a quantity",
				`error resources-invalid q spec.hard["requests.storage"]: not a quantity`,
			},
		},
		"an absurd exponent": {
			objects: []string{teamQuota("limits.memory: 1Gi"), sizedDeployment("web", `"1e999999999"`, "")},
			want:    []string{"error resources-invalid web containers[0].resources.limits.memory: not a quantity"},
		},
		"millibytes that make whole bytes": {
			objects: []string{sizedDeployment("web", "2000m", "")},
			want:    []string{"error resources-invalid web containers[0].resources.limits.memory: 2000m is 2 bytes"},
		},
		"a template for a controller": {objects: []string{sizedWorkload("example.test/v1", "Runner", "ci", `"{{size}}"`, "")}},
		"a variable in a folder that no cluster reads": {
			objects: []string{sizedDeployment("web", `"${SIZE}"`, "")}, change: func(c *model.Cluster) { c.Fragment = true },
		},
	})
}

func TestPodSecurity(t *testing.T) {
	namespace := func(labels string) string {
		return `{apiVersion: v1, kind: Namespace, metadata: {name: team, labels: {` + strings.ReplaceAll(labels, "@", "pod-security.kubernetes.io/") + `}}}`
	}
	pod := func(spec string) string { return teamObject("v1", "Pod", "p", "spec: {"+spec+"}") }
	const locked = `securityContext: {runAsNonRoot: true, seccompProfile: {type: RuntimeDefault}},
		containers: [{name: a, securityContext: {allowPrivilegeEscalation: false, capabilities: {drop: [ALL]}}}]`
	baseline, restricted := namespace("@enforce: baseline"), namespace("@enforce: restricted")
	probed := pod("containers: [{name: a, livenessProbe: {httpGet: {host: example.test, port: 80}}}]")
	checkAdmission(t, map[string]admissionCase{
		"the field at fault": {
			objects: []string{baseline, pod("containers: [{name: a}, {name: b, securityContext: {allowPrivilegeEscalation: true, privileged: true}}]")},
			want:    []string{"error pod-security-violation p spec.containers[1].securityContext.privileged: privileged"},
		},
		"a volume": {
			objects: []string{baseline, pod("containers: [{name: a}], volumes: [{name: x, emptyDir: {}}, {name: z, hostPath: {path: /}}]")},
			want:    []string{"error pod-security-violation p spec.volumes[1]: hostPath"},
		},
		"a missing setting": {
			objects: []string{restricted, pod(locked + ", initContainers: [{name: setup}]")},
			want:    []string{"error pod-security-violation p spec.initContainers[0].securityContext: allowPrivilegeEscalation"},
		},
		"a volume without a source": {objects: []string{restricted, pod(locked + ", volumes: [{name: x, emptyDir: null}]")}},
		"a placeholder":             {objects: []string{restricted, pod(strings.Replace(locked, "true", "gitlint-unknown", 1))}},
		"warn and audit":            {objects: []string{namespace("@warn: restricted, @audit: restricted"), pod("hostPID: true, containers: [{name: a}]")}},
		"a check of 1.34":           {objects: []string{baseline, probed}, want: []string{"error pod-security-violation p spec.containers[0].securityContext: probe"}},
		"a level pinned before it":  {objects: []string{namespace("@enforce: baseline, @enforce-version: v1.33"), probed}},
		"a cluster before it":       {objects: []string{baseline, probed}, change: func(c *model.Cluster) { c.Kube.Minor = 33 }},
		"a misspelt level": {
			objects: []string{namespace("@enforce: basline"), probed},
			want:    []string{`error label-invalid team metadata.labels["pod-security.kubernetes.io/enforce"]: no such level`},
		},
	})
}

func TestLabels(t *testing.T) {
	labelled := func(labels string) string {
		return teamObject("apps/v1", "Deployment", "web",
			"spec: {selector: {matchLabels: {"+labels+"}}, template: {metadata: {labels: {"+labels+"}}, spec: {containers: [{name: a}]}}}")
	}
	long := strings.Repeat("x", 64)
	checkAdmission(t, map[string]admissionCase{
		"each once": {
			objects: []string{labelled("a: 1.0+abc, b: 2, c: " + long + ", d/e/f: x")},
			want: []string{
				"error label-invalid web spec.template.metadata.labels.a: only letters", "error label-invalid web spec.template.metadata.labels.b: as text",
				"error label-invalid web spec.template.metadata.labels.c: longer than 63", "error label-invalid web spec.template.metadata.labels.d/e/f: key",
			},
		},
		"valid or unknown": {objects: []string{labelled(`a: 1.0_abc, b: "", c: null, d: "gitlint-unknown:1", e: ` + long[1:])}},
		"a Job's name":     {objects: []string{teamObject("batch/v1", "Job", long, "")}, want: []string{"error label-invalid " + long + " metadata.name: Job's name"}},
	})
}

func TestServedAPIs(t *testing.T) {
	crd := func(versions string) string {
		return `{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, metadata: {name: widgets.example.test},
			spec: {group: example.test, names: {kind: Widget}, versions: [` + versions + `]}}`
	}
	budget, widget := teamObject("policy/v1beta1", "PodDisruptionBudget", "b", ""), teamObject("example.test/v1beta1", "Widget", "w", "")
	dropped := crd("{name: v1beta1, served: false}, {name: v1, served: true}")
	checkAdmission(t, map[string]admissionCase{
		"removed":               {objects: []string{budget}, want: []string{"error api-not-served b apiVersion: 1.25 removed it"}},
		"deprecated but served": {objects: []string{budget}, change: func(c *model.Cluster) { c.Kube.Minor = 24 }},
		"an assumed version": {
			objects: []string{budget}, change: func(c *model.Cluster) { c.Kube.Origin = model.Assumed },
			want: []string{"warning api-not-served b apiVersion: assumed 1.34.0"},
		},
		"misspelt":               {objects: []string{teamObject("apps/v2", "Deployment", "d", "")}, want: []string{"error api-not-served d apiVersion: no such version"}},
		"dropped by its CRD":     {objects: []string{dropped, widget}, want: []string{"error api-not-served w apiVersion: the CRD"}},
		"served by another copy": {objects: []string{dropped, crd("{name: v1beta1, served: true}"), widget}},
		"an unknown CRD":         {objects: []string{widget}},
	})
}
