package admission_test

import (
	"strings"
	"testing"

	"github.com/gitlint/gitlint/internal/eval/ruletest"
	"github.com/gitlint/gitlint/internal/model"
)

func TestPodSecurity(t *testing.T) {
	namespace := func(labels string) string {
		return `{apiVersion: v1, kind: Namespace, metadata: {name: team, labels: {` + strings.ReplaceAll(labels, "@", "pod-security.kubernetes.io/") + `}}}`
	}
	pod := func(spec string) string { return ruletest.InTeam("v1", "Pod", "p", "spec: {"+spec+"}") }
	const locked = `securityContext: {runAsNonRoot: true, seccompProfile: {type: RuntimeDefault}},
		containers: [{name: a, securityContext: {allowPrivilegeEscalation: false, capabilities: {drop: [ALL]}}}]`
	baseline, restricted := namespace("@enforce: baseline"), namespace("@enforce: restricted")
	probed := pod("containers: [{name: a, livenessProbe: {httpGet: {host: example.test, port: 80}}}]")
	ruletest.RunAdmission(t, map[string]ruletest.AdmissionCase{
		"the field at fault": {
			Objects: []string{baseline, pod("containers: [{name: a}, {name: b, securityContext: {allowPrivilegeEscalation: true, privileged: true}}]")},
			Want:    []string{"error pod-security-violation p spec.containers[1].securityContext.privileged: privileged"},
		},
		"a volume": {
			Objects: []string{baseline, pod("containers: [{name: a}], volumes: [{name: x, emptyDir: {}}, {name: z, hostPath: {path: /}}]")},
			Want:    []string{"error pod-security-violation p spec.volumes[1]: hostPath"},
		},
		"a missing setting": {
			Objects: []string{restricted, pod(locked + ", initContainers: [{name: setup}]")},
			Want:    []string{"error pod-security-violation p spec.initContainers[0].securityContext: allowPrivilegeEscalation"},
		},
		"a policy that may add the setting": {
			Objects: []string{restricted, pod("containers: [{name: a}]"),
				`{apiVersion: mutations.gatekeeper.sh/v1, kind: Assign, metadata: {name: harden}, spec: {location: spec.securityContext}}`},
			Want: []string{"warning pod-security-violation p spec.containers[0].securityContext: restricted"},
		},
		"a volume without a source": {Objects: []string{restricted, pod(locked + ", volumes: [{name: x, emptyDir: null}]")}},
		"a placeholder":             {Objects: []string{restricted, pod(strings.Replace(locked, "true", "gitlint-unknown", 1))}},
		"warn and audit":            {Objects: []string{namespace("@warn: restricted, @audit: restricted"), pod("hostPID: true, containers: [{name: a}]")}},
		"a check of 1.34":           {Objects: []string{baseline, probed}, Want: []string{"error pod-security-violation p spec.containers[0].securityContext: probe"}},
		"a level pinned before it":  {Objects: []string{namespace("@enforce: baseline, @enforce-version: v1.33"), probed}},
		"a cluster before it":       {Objects: []string{baseline, probed}, Change: func(c *model.Cluster) { c.Kube.Minor = 33 }},
		"a misspelt level": {
			Objects: []string{namespace("@enforce: basline"), probed},
			Want:    []string{`error label-invalid team metadata.labels["pod-security.kubernetes.io/enforce"]: no such level`},
		},
	})
}

func TestLabels(t *testing.T) {
	labelled := func(labels string) string {
		return ruletest.InTeam("apps/v1", "Deployment", "web",
			"spec: {selector: {matchLabels: {"+labels+"}}, template: {metadata: {labels: {"+labels+"}}, spec: {containers: [{name: a}]}}}")
	}
	long := strings.Repeat("x", 64)
	ruletest.RunAdmission(t, map[string]ruletest.AdmissionCase{
		"each once": {
			Objects: []string{labelled("a: 1.0+abc, b: 2, c: " + long + ", d/e/f: x")},
			Want: []string{
				"error label-invalid web spec.template.metadata.labels.a: only letters", "error label-invalid web spec.template.metadata.labels.b: as text",
				"error label-invalid web spec.template.metadata.labels.c: longer than 63", "error label-invalid web spec.template.metadata.labels.d/e/f: key",
			},
		},
		"valid or unknown": {Objects: []string{labelled(`a: 1.0_abc, b: "", c: null, d: "gitlint-unknown:1", e: ` + long[1:])}},
		"a Job's name":     {Objects: []string{ruletest.InTeam("batch/v1", "Job", long, "spec: {template: {spec: {containers: [{name: a}]}}}")}, Want: []string{"error label-invalid " + long + " metadata.name: Job's name"}},
	})
}

func TestServedAPIs(t *testing.T) {
	crd := func(versions string) string {
		return `{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, metadata: {name: widgets.example.test},
			spec: {group: example.test, names: {kind: Widget}, versions: [` + versions + `]}}`
	}
	budget, widget := ruletest.InTeam("policy/v1beta1", "PodDisruptionBudget", "b", ""), ruletest.InTeam("example.test/v1beta1", "Widget", "w", "")
	dropped := crd("{name: v1beta1, served: false}, {name: v1, served: true}")
	ruletest.RunAdmission(t, map[string]ruletest.AdmissionCase{
		"removed":               {Objects: []string{budget}, Want: []string{"error api-not-served b apiVersion: 1.25 removed it"}},
		"deprecated but served": {Objects: []string{budget}, Change: func(c *model.Cluster) { c.Kube.Minor = 24 }},
		"an assumed version": {
			Objects: []string{budget}, Change: func(c *model.Cluster) { c.Kube.Origin = model.Assumed },
			Want: []string{"warning api-not-served b apiVersion: removed it"},
		},
		"misspelt":               {Objects: []string{ruletest.InTeam("apps/v2", "Deployment", "d", "")}, Want: []string{"error api-not-served d apiVersion: no such version"}},
		"dropped by its CRD":     {Objects: []string{dropped, widget}, Want: []string{"error api-not-served w apiVersion: the CRD"}},
		"served by another copy": {Objects: []string{dropped, crd("{name: v1beta1, served: true}"), widget}},
		"an unknown CRD":         {Objects: []string{widget}},
	})
}

func TestSmallMemoryLimits(t *testing.T) {
	limited := func(size string) []string {
		return []string{ruletest.InTeam("v1", "Pod", "p", "spec: {containers: [{name: a, resources: {limits: {memory: "+size+"}}}]}")}
	}
	const field = " p spec.containers[0].resources.limits.memory: "
	ruletest.RunAdmission(t, map[string]ruletest.AdmissionCase{
		"too small for any runtime": {Objects: limited("512"), Want: []string{"error pod-cannot-start" + field + "runtime"}},
		"enough for crun":           {Objects: limited("4Mi"), Want: []string{"warning pod-cannot-start" + field + "runtime"}},
		"thousandths":               {Objects: limited("512m"), Want: []string{"error resources-invalid" + field + "thousandths"}},
	})
}
