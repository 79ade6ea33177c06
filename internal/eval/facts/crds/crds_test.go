package crds_test

import (
	"testing"

	"github.com/gitlint/gitlint/internal/eval"
	"github.com/gitlint/gitlint/internal/eval/ruletest"
	"github.com/gitlint/gitlint/internal/model"
)

const gadgetCRD = `{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, metadata: {name: gadgets.example.test},
		spec: {group: example.test, names: {kind: Gadget}, versions: [{name: v1, served: true}]}}`

func TestCRDsNotUpgraded(t *testing.T) {
	// revision has the release shop, whose crds/ hold one CRD unless schema is empty.
	revision := func(schema, spec string, documents ...string) *ruletest.Cluster {
		c := ruletest.New(t)
		ruletest.Released(spec, documents...)(c)
		shop := c.Owners[1]
		shop.Release.Chart = model.Chart{Digest: schema, PickedAt: model.Place{Object: shop.Object, Path: model.PathOf("spec", "chart")}}
		if schema != "" {
			crd := c.Apply(shop, gadgetCRD)
			crd.FromCRDFolder, crd.SchemaDigest = true, schema
		}
		return c
	}
	shared := revision("b", "")
	shared.Apply(shared.Root, gadgetCRD)
	for name, test := range map[string]struct {
		base, head *ruletest.Cluster
		want       int
	}{
		"a new schema":           {revision("a", ""), revision("b", ""), 1},
		"a server-side upgrade":  {revision("a", ""), revision("b", "upgrade: {serverSideApply: enabled}"), 0},
		"the same":               {revision("a", ""), revision("a", ""), 0},
		"CreateReplace":          {revision("a", ""), revision("b", "upgrade: {crds: CreateReplace}"), 0},
		"but only for installs":  {revision("a", ""), revision("b", "install: {crds: CreateReplace}"), 1},
		"a new CRD":              {revision("", ""), revision("b", ""), 0},
		"a new CRD under Skip":   {revision("", ""), revision("b", "upgrade: {crds: Skip}"), 1},
		"a new release":          {ruletest.New(t), revision("b", "upgrade: {crds: Skip}"), 0},
		"a hook applies them":    {revision("a", ""), revision("b", "", ruletest.Job("upgrade-crds", "pre-upgrade", "", "")), 0},
		"a hook for installs":    {revision("a", ""), revision("b", "", ruletest.Job("install-crds", "pre-install", "", "")), 1},
		"a Kustomization has it": {revision("a", ""), shared, 0},
	} {
		if got := ruletest.Verdicts(t, "crds-not-upgraded", eval.Request{Cluster: test.head.Cluster, Base: test.base.Cluster}); len(got) != test.want {
			t.Errorf("%s: got %v, want %d findings", name, got, test.want)
		}
	}
}
