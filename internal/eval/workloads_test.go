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

// kustomized builds the Kustomization apps with these objects.
func kustomized(spec string, documents ...string) func(*wiring) {
	return func(w *wiring) {
		apps := w.kustomization(w.root, "apps", spec)
		for _, document := range documents {
			w.apply(apps, document)
		}
	}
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
