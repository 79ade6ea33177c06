package workloads_test

import (
	"strings"
	"testing"

	"github.com/gitlint/gitlint/internal/eval"
	"github.com/gitlint/gitlint/internal/eval/ruletest"
	"github.com/gitlint/gitlint/internal/model"
)

const mountsData = "volumes: [{name: a, persistentVolumeClaim: {claimName: data}}], containers: [{name: a}]"

func storageClass(provisioner, mode string) string {
	return `{apiVersion: storage.k8s.io/v1, kind: StorageClass, provisioner: ` + provisioner + `, volumeBindingMode: ` + mode + `,
		metadata: {name: block, annotations: {storageclass.kubernetes.io/is-default-class: "true"}}}`
}

func dataClaim(spec string) string {
	return `{apiVersion: v1, kind: PersistentVolumeClaim, metadata: {name: data, namespace: ns}, spec: {` + spec + `}}`
}

func TestRolloutOverAClaim(t *testing.T) {
	const once = "accessModes: [ReadWriteOnce]"
	const found = "warning a spec.template.spec.volumes[0].persistentVolumeClaim.claimName"
	disk, web := storageClass("ebs.csi.aws.com", "Immediate"), ruletest.Workload("Deployment", "a", mountsData)
	with := func(field string) string { return strings.Replace(web, "spec: {", "spec: {"+field+", ", 1) }
	placed := func(field string) string { return ruletest.Workload("Deployment", "a", field+", "+mountsData) }
	const share = `{apiVersion: v1, kind: PersistentVolume, metadata: {name: v}, spec: {nfs: {server: a}}}`
	ruletest.Run(t, "rollout-deadlock", map[string]ruletest.Case{
		"a disk":             {ruletest.Released("", disk, dataClaim(once), web), found},
		"Recreate":           {ruletest.Released("", disk, dataClaim(once), with("strategy: {type: Recreate}")), ""},
		"no replicas":        {ruletest.Released("", disk, dataClaim(once), with("replicas: 0")), ""},
		"a StatefulSet":      {ruletest.Released("", disk, dataClaim(once), ruletest.Workload("StatefulSet", "a", mountsData)), ""},
		"a shared claim":     {ruletest.Released("", disk, dataClaim("accessModes: [ReadWriteMany]"), web), ""},
		"a local class":      {ruletest.Released("", storageClass("rancher.io/local-path", "Immediate"), dataClaim(once), web), ""},
		"one outside Git":    {ruletest.Released("", dataClaim(once+", storageClassName: local-path"), web), ""},
		"an unknown default": {ruletest.Released("", dataClaim(once), web), ""},
		"a disk outside Git": {ruletest.Released("", dataClaim(once+", storageClassName: gp3"), web), found},
		"a file server":      {ruletest.Released("", disk, share, dataClaim(once+", volumeName: v"), web), ""},
		"one node":           {ruletest.Released("", disk, dataClaim(once), placed("nodeSelector: {kubernetes.io/hostname: a}")), ""},
		"one pod on a node":  {ruletest.Released("", dataClaim("accessModes: [ReadWriteOncePod]"), placed("nodeName: a")), found},
	})
}

func TestWaitForAClaim(t *testing.T) {
	const found = " data spec.storageClassName"
	late, claim := storageClass("a", "WaitForFirstConsumer"), dataClaim("")
	web := ruletest.Workload("Deployment", "a", mountsData)
	inOther := func(spec string, rendered bool) func(*ruletest.Cluster) {
		return ruletest.Changed(ruletest.Kustomized("wait: true", late, claim), func(c *ruletest.Cluster, _ []*model.Object) {
			other := c.Kustomization(c.Root, "other", spec)
			if other.Rendered = rendered; rendered {
				c.Apply(other, web)
			}
		})
	}
	const database = `{apiVersion: example.test/v1, kind: Database, metadata: {name: a, namespace: ns}, spec: {claim: data}}`
	ruletest.Run(t, "wait-never-ends", map[string]ruletest.Case{
		"no pod":              {ruletest.Released("", late, claim), "error" + found},
		"a running pod":       {ruletest.Released("", late, claim, web), ""},
		"a later hook":        {ruletest.Released("", late, claim, ruletest.Job("a", "post-install", "", mountsData)), "error" + found},
		"no replicas":         {ruletest.Released("", late, claim, strings.Replace(web, "spec: {", "spec: {replicas: 0, ", 1)), "warning" + found},
		"another owner's pod": {inOther("", true), ""},
		"a dependant's pod":   {inOther("dependsOn: [{name: apps}]", true), "error" + found},
		"an unrendered owner": {inOther("", false), ""},
		"an operator's pod":   {ruletest.Released("", late, claim, database), ""},
		"a class that binds":  {ruletest.Released("", storageClass("a", "Immediate"), claim), ""},
		"a bound claim":       {ruletest.Released("", late, dataClaim("volumeName: v")), ""},
		"no wait":             {ruletest.Kustomized("", late, claim), ""},
		"a test of one's own": {ruletest.Kustomized("wait: true, healthCheckExprs: [{kind: PersistentVolumeClaim}]", late, claim), ""},
	})
	base, head := ruletest.New(t), ruletest.New(t)
	ruletest.Released("", late, claim, web)(base)
	ruletest.Released("", late, claim)(head)
	if got := ruletest.Verdicts(t, "wait-never-ends", eval.Request{Cluster: head.Cluster, Base: base.Cluster}); len(got) > 0 {
		t.Errorf("a claim that the base has bound: %+v", got)
	}
}

func TestBlindHealthChecks(t *testing.T) {
	check := func(entry string) func(*ruletest.Cluster) {
		return ruletest.Kustomized("healthChecks: [{name: a, " + entry + "}]")
	}
	const found = "error apps spec.healthChecks[0].name"
	ruletest.Run(t, "wait-never-ends", map[string]ruletest.Case{
		"no namespace":        {check("apiVersion: apps/v1, kind: Deployment"), found},
		"none for a release":  {check("apiVersion: helm.toolkit.fluxcd.io/v2, kind: HelmRelease"), found},
		"no apiVersion":       {check("kind: HelmRelease, namespace: ns"), found},
		"the default version": {check("kind: Deployment, namespace: ns"), ""},
		"a cluster's kind":    {check("apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition"), ""},
		"an unknown scope":    {check("apiVersion: example.test/v1, kind: Gadget"), ""},
		"under wait":          {ruletest.Kustomized("wait: true, healthChecks: [{kind: Deployment, name: a}]"), ""},
	})
}

func TestRequestsOfOperatorsPods(t *testing.T) {
	sized := func(apiVersion, kind, limit string) func(*ruletest.Cluster) {
		return ruletest.Kustomized("", `{apiVersion: `+apiVersion+`, kind: `+kind+`, metadata: {name: a, namespace: ns},
			spec: {resources: {requests: {memory: 1Gi}, limits: {memory: `+limit+`}}}}`)
	}
	const found = " a spec.resources.requests.memory"
	ruletest.Run(t, "request-exceeds-limit", map[string]ruletest.Case{
		"a known operator": {sized("postgresql.cnpg.io/v1", "Cluster", "1G"), "error" + found},
		"another":          {sized("example.test/v1", "Cache", "1G"), "warning" + found},
		"equal":            {sized("postgresql.cnpg.io/v1", "Cluster", "1024Mi"), ""},
		"a placeholder":    {sized("postgresql.cnpg.io/v1", "Cluster", model.UnknownMarker), ""},
	})
}

func TestSealedMounts(t *testing.T) {
	pod := func(others, mounts string) func(*ruletest.Cluster) {
		return ruletest.Released("", ruletest.Workload("Deployment", "a", "volumes: [{name: e, emptyDir: {}}, {name: c, configMap: {}}], "+
			others+"containers: [{name: a, volumeMounts: [{name: e, mountPath: /a/, readOnly: true}, "+mounts+"]}]"))
	}
	const inside, found = "{name: c, mountPath: /a/b}", "error a spec.template.spec.containers[0].volumeMounts[1].mountPath"
	ruletest.Run(t, "pod-cannot-start", map[string]ruletest.Case{
		"inside":             {pod("", inside), found},
		"only the outermost": {pod("", inside+", {name: c, mountPath: /a/b/c}"), found},
		"beside":             {pod("", "{name: c, mountPath: /ab}"), ""},
		"another fills it":   {pod("initContainers: [{name: i, volumeMounts: [{name: e, mountPath: /e}]}], ", inside), ""},
	})
}

func TestAwaitedGroups(t *testing.T) {
	awaits := func(name string) func(*ruletest.Cluster) {
		return ruletest.Kustomized("", `{apiVersion: fluxcd.controlplane.io/v1, kind: ResourceSet, metadata: {name: a, namespace: ns},
			spec: {dependsOn: [{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, name: `+name+`}]}}`)
	}
	ruletest.Run(t, "wait-never-ends", map[string]ruletest.Case{
		"a group": {awaits(model.KustomizeGroup), "error a spec.dependsOn[0].name"},
		"a CRD":   {awaits("kustomizations." + model.KustomizeGroup), ""},
	})
}
