package owners_test

import (
	"testing"

	"github.com/gitlint/gitlint/internal/eval/ruletest"
)

func TestForceRecreatesData(t *testing.T) {
	const marker = "kustomize.toolkit.fluxcd.io/"
	claim := func(annotations string) string {
		return `{apiVersion: v1, kind: PersistentVolumeClaim, metadata: {name: a, namespace: ns, annotations: {` + annotations + `}}}`
	}
	ruletest.Run(t, "force-recreates-data", map[string]ruletest.Case{
		"a claim":            {ruletest.Kustomized("force: true", claim("")), "warning a spec.force"},
		"no force":           {ruletest.Kustomized("", claim("")), ""},
		"its own marker":     {ruletest.Kustomized("", claim(marker+"force: Enabled")), `warning a metadata.annotations["` + marker + `force"]`},
		"no opting out":      {ruletest.Kustomized("force: true", claim(marker+"force: disabled")), "warning a spec.force"},
		"never updated":      {ruletest.Kustomized("force: true", claim(marker+"ssa: IfNotPresent")), ""},
		"a database":         {ruletest.Kustomized("force: true", "{apiVersion: postgresql.cnpg.io/v1, kind: Cluster, metadata: {name: a, namespace: ns}, spec: {}}"), "warning a spec.force"},
		"another Cluster":    {ruletest.Kustomized("force: true", "{apiVersion: cluster.x-k8s.io/v1beta1, kind: Cluster, metadata: {name: a, namespace: ns}, spec: {}}"), ""},
		"a Job":              {ruletest.Kustomized("force: true", ruletest.Job("a", "", "", "")), ""},
		"Helm's force":       {ruletest.Released("upgrade: {force: true}", claim(marker+"force: enabled")), ""},
		"a StatefulSet, too": {ruletest.Kustomized("force: true", ruletest.Workload("StatefulSet", "a", "")), "warning a spec.force"},
	})
}
