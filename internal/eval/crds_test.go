package eval_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/gitlint/gitlint/internal/eval"
	"github.com/gitlint/gitlint/internal/model"
)

const (
	gadgetCRD = `{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, metadata: {name: gadgets.example.test},
		spec: {group: example.test, names: {kind: Gadget}, versions: [{name: v1, served: true}]}}`
	gadget = `{apiVersion: example.test/v1, kind: Gadget, metadata: {name: a, namespace: ns}}`
)

func TestChartUsesItsOwnCRD(t *testing.T) {
	hook := func(document, events string) string {
		return strings.Replace(document, "metadata: {", "metadata: {annotations: {helm.sh/hook: "+events+"}, ", 1)
	}
	both := func(change func(w *wiring, objects []*model.Object)) func(*wiring) {
		return changed(released("", gadgetCRD, gadget), change)
	}
	runWiringCases(t, "crd-not-ordered", map[string]wiringCase{
		"both are templates":       {released("", gadgetCRD, gadget), "error a kind"},
		"the CRD is a hook":        {released("", hook(gadgetCRD, "pre-install"), gadget), "error a kind"},
		"the resource comes after": {released("", gadgetCRD, hook(gadget, "post-install")), ""},
		"or before":                {released("", gadgetCRD, hook(gadget, "pre-install")), "error a kind"},
		"the crds folder":          {both(func(_ *wiring, objects []*model.Object) { objects[0].FromCRDFolder = true }), ""},
		"only on upgrade":          {both(func(_ *wiring, objects []*model.Object) { objects[1].Phase = model.Upgrade }), ""},
		"another has it too":       {both(func(w *wiring, _ []*model.Object) { w.apply(w.root, gadgetCRD) }), ""},
		"a bootstrap has it":       {both(func(w *wiring, _ []*model.Object) { w.Bootstrapped = []string{"shop"} }), ""},
		"another may have it":      {both(func(w *wiring, _ []*model.Object) { w.release(w.root, "other", "").Rendered = false }), "warning a kind"},
		"the snapshot has it":      {both(func(w *wiring, _ []*model.Object) { w.Live = &model.Snapshot{APIs: []string{"example.test/v1/Gadget"}} }), ""},
		"a Kustomization's":        {kustomized("", gadgetCRD, gadget), ""},
	})
}

func TestDependencyDoesNotWait(t *testing.T) {
	const found, depends = "warning a spec.wait", "dependsOn: [{name: operator}]"
	// The Kustomization operator applies the release that has the CRD.
	ordered := func(operatorSpec string, user func(w *wiring) *model.Owner) func(*wiring) {
		return func(w *wiring) {
			w.apply(w.release(w.kustomization(w.root, "operator", operatorSpec), "gadgets", ""), gadgetCRD)
			w.apply(user(w), gadget)
		}
	}
	apps := func(spec string) func(*wiring) *model.Owner {
		return func(w *wiring) *model.Owner { return w.kustomization(w.root, "apps", spec) }
	}
	runWiringCases(t, "crd-not-ordered", map[string]wiringCase{
		"no wait":            {ordered("", apps(depends)), found},
		"wait":               {ordered("wait: true", apps(depends)), ""},
		"a check of it":      {ordered("healthChecks: [{kind: HelmRelease, name: gadgets}]", apps(depends)), ""},
		"a check of its CRD": {ordered("healthChecks: [{kind: CustomResourceDefinition, name: gadgets.example.test}]", apps(depends)), ""},
		"a check of another": {ordered("healthChecks: [{kind: HelmRelease, name: other}]", apps(depends)), found},
		"a test of its own":  {ordered("wait: true, healthCheckExprs: [{kind: HelmRelease}]", apps(depends)), ""},
		"no dependency":      {ordered("", apps("")), ""},
		"through another": {ordered("", func(w *wiring) *model.Owner {
			w.kustomization(w.root, "between", depends+", wait: true")
			return apps("dependsOn: [{name: between}]")(w)
		}), found},
		"a release below": {ordered("", func(w *wiring) *model.Owner { return w.release(apps(depends)(w), "shop", "") }), found},
		"that waits itself": {ordered("", func(w *wiring) *model.Owner {
			return w.release(apps(depends)(w), "shop", "dependsOn: [{name: gadgets}]")
		}), ""},
		"a plain CRD": {func(w *wiring) {
			w.apply(w.kustomization(w.root, "operator", ""), gadgetCRD)
			w.apply(apps(depends)(w), gadget)
		}, ""},
	})
}

func TestCRDsNotUpgraded(t *testing.T) {
	engine, err := wiringEngine()
	if err != nil {
		t.Fatal(err)
	}
	// revision has the release shop, whose crds/ hold one CRD unless schema is empty.
	revision := func(schema, spec string, documents ...string) *wiring {
		w := newWiring(t)
		released(spec, documents...)(w)
		shop := w.Owners[1]
		shop.Release.Chart = model.Chart{Digest: schema, PickedAt: model.Place{Object: shop.Object, Path: model.PathOf("spec", "chart")}}
		if schema != "" {
			crd := w.apply(shop, gadgetCRD)
			crd.FromCRDFolder, crd.SchemaDigest = true, schema
		}
		return w
	}
	shared := revision("b", "")
	shared.apply(shared.root, gadgetCRD)
	for name, test := range map[string]struct {
		base, head *wiring
		want       int
	}{
		"a new schema":           {revision("a", ""), revision("b", ""), 1},
		"the same":               {revision("a", ""), revision("a", ""), 0},
		"CreateReplace":          {revision("a", ""), revision("b", "upgrade: {crds: CreateReplace}"), 0},
		"but only for installs":  {revision("a", ""), revision("b", "install: {crds: CreateReplace}"), 1},
		"a new CRD":              {revision("", ""), revision("b", ""), 0},
		"a new CRD under Skip":   {revision("", ""), revision("b", "upgrade: {crds: Skip}"), 1},
		"a new release":          {newWiring(t), revision("b", "upgrade: {crds: Skip}"), 0},
		"a hook applies them":    {revision("a", ""), revision("b", "", hookJob("upgrade-crds", "pre-upgrade", "", "")), 0},
		"a hook for installs":    {revision("a", ""), revision("b", "", hookJob("install-crds", "pre-install", "", "")), 1},
		"a Kustomization has it": {revision("a", ""), shared, 0},
	} {
		if got := verdictsOfRule(t, engine, "crds-not-upgraded", eval.Request{Cluster: test.head.Cluster, Base: test.base.Cluster}); len(got) != test.want {
			t.Errorf("%s: got %v, want %d findings", name, got, test.want)
		}
	}
}

// verdictsOfRule spells each verdict of one rule as its severity and path.
func verdictsOfRule(t *testing.T, engine *eval.Engine, rule string, request eval.Request) []string {
	t.Helper()
	result, err := engine.Judge(t.Context(), request)
	if err != nil {
		t.Fatal(err)
	}
	var found []string
	for _, verdict := range result.Verdicts {
		if verdict.Rule == rule {
			found = append(found, fmt.Sprint(verdict.Severity, " ", verdict.At.Path))
		}
	}
	return found
}
