package cluster_test

import (
	"testing"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/gitlint/gitlint/internal/cluster"
	"github.com/gitlint/gitlint/internal/eval/evaltest"
)

func TestAClusterSharesItsIndexAndACopyDoesNot(t *testing.T) {
	rendered := evaltest.Cluster(t, manifest("v1", "Secret", "a", "data: {}"))
	index := cluster.New(rendered)
	rendered.Index = index
	narrowed := *rendered
	narrowed.Objects = nil
	if cluster.Of(rendered) != index || cluster.Of(&narrowed).Get(id("Secret team a")) != nil {
		t.Error("only the cluster itself may get the stored index")
	}
}

func TestALookupSeesWhatWasAddedAfterTheLast(t *testing.T) {
	index := cluster.New(evaltest.Cluster(t))
	before := index.Lookup(id("Secret team db")).Presence
	index.Add(evaltest.Object(t, manifest("external-secrets.io/v1", "ExternalSecret", "db", "spec: {}")))
	if after := index.Lookup(id("Secret team db")).Presence; before != cluster.Absent || after != cluster.Present {
		t.Errorf("the Secret is %s, and then %s", before, after)
	}
}

func TestACRDGivesItsKindAScope(t *testing.T) {
	const spec = "spec: {group: example.test, scope: Cluster, names: {kind: Widget}}"
	index := cluster.New(evaltest.Cluster(t, manifest(cluster.CRDGroup+"/v1", cluster.CRDKind, "widgets", spec)))
	kind := schema.GroupKind{Group: "example.test", Kind: "Widget"}
	if clusterScoped, known := index.Scope(kind); !clusterScoped || !known || len(index.Definitions(kind)) != 1 {
		t.Errorf("cluster-scoped %v, known %v, CRDs %v", clusterScoped, known, index.Definitions(kind))
	}
}

func TestSelectedBy(t *testing.T) {
	deployment := func(name, labels string) string {
		return manifest("apps/v1", "Deployment", name, "spec: {template: {metadata: {labels: {"+labels+"}}, spec: {}}}")
	}
	index := cluster.New(evaltest.Cluster(t, deployment("web", "app: shop, tier: web"), deployment("db", "app: shop, tier: db")))
	for selector, want := range map[string]int{"app: shop": 2, "app: shop, tier: db": 1, "app: shop, zone: a": 0, "": 0} {
		service := evaltest.Object(t, manifest("v1", "Service", "a", "spec: {selector: {"+selector+"}}"))
		if got := index.SelectedBy(service); len(got) != want {
			t.Errorf("{%s} selects %d pods, want %d", selector, len(got), want)
		}
	}
}
