package workloads_test

import (
	"strings"
	"testing"

	"github.com/gitlint/gitlint/internal/eval"
	"github.com/gitlint/gitlint/internal/eval/ruletest"
	"github.com/gitlint/gitlint/internal/model"
)

func TestPodCannotStart(t *testing.T) {
	const container = "error a spec.template.spec.containers[0]."
	pod := func(spec string) func(*ruletest.Cluster) {
		return ruletest.Released("", ruletest.Workload("Deployment", "a", spec))
	}
	image := func(reference string) func(*ruletest.Cluster) {
		return pod("containers: [{name: a, image: '" + reference + "'}]")
	}
	ruletest.Run(t, "pod-cannot-start", map[string]ruletest.Case{
		"a port, tag and digest": {image("example.test:5000/a:1@sha256:" + strings.Repeat("0", 64)), ""},
		"a short digest":         {image("a@sha256:00"), container + "image"},
		"a capital":              {image("example.test/Team/a:1"), container + "image"},
		"a scheme":               {image("oci://example.test/a:1"), container + "image"},
		"an empty tag":           {image("a:"), container + "image"},
		"build metadata":         {image("a:1.0.0+b"), container + "image"},
		"a variable as text":     {image("a:${TAG}"), container + "image"},
		"one of a fragment":      {ruletest.Changed(image("a:${TAG}"), func(w *ruletest.Cluster, _ []*model.Object) { w.Fragment = true }), ""},
		"a placeholder":          {image("a@" + model.UnknownMarker), ""},
		"an operator's template": {ruletest.Released("", "{apiVersion: example.test/v1, kind: Task, metadata: {name: a, namespace: ns}, spec: {template: {spec: {containers: [{name: a, image: $(image)}]}}}}"), ""},
		"root under the pod's":   {pod("securityContext: {runAsNonRoot: true}, containers: [{name: a, securityContext: {runAsUser: 0}}]"), container + "securityContext.runAsUser"},
		"the pod's root":         {pod("securityContext: {runAsUser: 0}, containers: [{name: a, securityContext: {runAsNonRoot: true}}]"), "error a spec.template.spec.securityContext.runAsUser"},
		"the container allows":   {pod("securityContext: {runAsNonRoot: true}, containers: [{name: a, securityContext: {runAsUser: 0, runAsNonRoot: false}}]"), ""},
		"it has another user":    {pod("securityContext: {runAsUser: 0, runAsNonRoot: true}, containers: [{name: a, securityContext: {runAsUser: 1}}]"), ""},
		"bytes":                  {pod("containers: [{name: a, resources: {limits: {memory: 512}}}]"), container + "resources.limits.memory"},
		"a small request":        {pod("containers: [{name: a, resources: {requests: {memory: 1Mi}}}]"), ""},
	})
}

func TestBadImageQuotesNoPartOfASecret(t *testing.T) {
	c := ruletest.New(t)
	c.Root.Secrets = []string{"example.test/HiddenTeam"}
	c.Apply(c.Root, ruletest.Workload("Deployment", "a", "containers: [{name: a, image: 'example.test/HiddenTeam/a:1'}]"))
	found := ruletest.Verdicts(t, "pod-cannot-start", eval.Request{Cluster: c.Cluster})
	if len(found) != 1 || strings.Contains(found[0].Message, "HiddenTeam") {
		t.Errorf("got %v, want one finding without the repository", found)
	}
}
