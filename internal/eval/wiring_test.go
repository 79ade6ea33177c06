package eval_test

import (
	"testing"

	"github.com/gitlint/gitlint/internal/eval/evaltest"
	"github.com/gitlint/gitlint/internal/model"
)

func TestMissingDependency(t *testing.T) {
	const missing = "error apps spec.dependsOn[0]"
	with := func(change func(w *wiring, apps *model.Owner)) func(*wiring) {
		return func(w *wiring) { change(w, w.kustomization(w.root, "apps", `dependsOn: [{name: db}]`)) }
	}
	runWiringCases(t, "dependency-unresolved", map[string]wiringCase{
		"found":               {with(func(w *wiring, _ *model.Owner) { w.kustomization(w.root, "db", "") }), ""},
		"of another kind":     {with(func(w *wiring, _ *model.Owner) { w.release(w.root, "db", "") }), missing},
		"maybe not rendered":  {with(func(w *wiring, _ *model.Owner) { w.kustomization(w.root, "tenants", "").Rendered = false }), ""},
		"itself not rendered": {with(func(_ *wiring, apps *model.Owner) { apps.Rendered = false }), missing},
		"suspended":           {with(func(_ *wiring, apps *model.Owner) { apps.Suspended = true }), ""},
		"a folder by itself":  {with(func(w *wiring, _ *model.Owner) { w.Fragment = true }), ""},
		"maybe in the hub": {with(func(w *wiring, _ *model.Owner) {
			w.Hub = &model.Cluster{Owners: []*model.Owner{{Object: &model.Object{}}}}
		}), ""},
		"declared as external": {with(func(w *wiring, _ *model.Owner) {
			w.Externals = append(w.Externals, evaltest.Object(t, `{apiVersion: kustomize.toolkit.fluxcd.io/v1, kind: Kustomization, metadata: {name: db, namespace: ns}}`))
		}), ""},
	})
}

func TestDependencyCycle(t *testing.T) {
	siblings := func(specs ...string) func(*wiring) {
		return func(w *wiring) {
			for i, spec := range specs {
				w.kustomization(w.root, string(rune('a'+i)), spec)
			}
		}
	}
	family := func(parent, child string) func(*wiring) {
		return func(w *wiring) { w.kustomization(w.kustomization(w.root, "a", parent), "b", child) }
	}
	const onA, onB, onC, entry = `dependsOn: [{name: a}]`, `dependsOn: [{name: b}]`, `dependsOn: [{name: c}]`, " spec.dependsOn[0]"
	runWiringCases(t, "dependency-unresolved", map[string]wiringCase{
		"on itself":             {siblings(onA), "error a" + entry},
		"a ring, reported once": {siblings(onB, onC, onA, onA), "error a" + entry},
		"two rings":             {siblings(onB, onA, onC), "error a" + entry + "; error c" + entry},
		"a diamond":             {siblings("", onA, onA, `dependsOn: [{name: b}, {name: c}]`), ""},
		"a test of its own":     {siblings(onB, `dependsOn: [{name: a, readyExpr: "true"}]`), ""},
		"on its parent":         {family("", onA), ""},
		"on a waiting parent":   {family("wait: true", onA), "error b" + entry},
		"on a checking parent":  {family("healthChecks: [{kind: Kustomization, name: b, namespace: ns}]", onA), "error b" + entry},
		"on its child":          {family(onB, ""), "warning a" + entry},
		"on a root that it applies": {func(w *wiring) {
			w.root.Object.Owner = w.kustomization(w.root, "a", `dependsOn: [{name: flux-system, namespace: flux-system}]`)
		}, ""},
	})
}

func TestCRDNotOrdered(t *testing.T) {
	const crd = `{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, metadata: {name: widgets}, spec: {group: example.test, names: {kind: Widget}}}`
	with := func(change func(w *wiring, apps *model.Owner)) func(*wiring) {
		return func(w *wiring) {
			apps := w.kustomization(w.root, "apps", "")
			w.apply(apps, `{apiVersion: example.test/v1, kind: Widget, metadata: {name: first, namespace: ns}}`)
			change(w, apps)
		}
	}
	beside := func(change func(w *wiring, apps *model.Owner)) func(*wiring) {
		return with(func(w *wiring, apps *model.Owner) {
			w.apply(w.release(apps, "widgets", ""), crd)
			change(w, apps)
		})
	}
	runWiringCases(t, "crd-not-ordered", map[string]wiringCase{
		"a sibling is not rendered": {beside(func(w *wiring, apps *model.Owner) { w.release(apps, "other", "").Rendered = false }), "error first kind"},
		"a plain CRD as well":       {beside(func(w *wiring, apps *model.Owner) { w.apply(apps, crd) }), ""},
		"another release as well":   {beside(func(w *wiring, _ *model.Owner) { w.apply(w.release(w.root, "crds", ""), crd) }), ""},
		"maybe not rendered":        {beside(func(w *wiring, _ *model.Owner) { w.release(w.root, "crds", "").Rendered = false }), ""},
		"declared as external":      {beside(func(w *wiring, _ *model.Owner) { w.Externals = append(w.Externals, evaltest.Object(t, crd)) }), ""},
		"from a child":              {with(func(w *wiring, apps *model.Owner) { w.apply(w.kustomization(apps, "crds", ""), crd) }), "warning first kind"},
		"Helm installed Flux": {beside(func(w *wiring, apps *model.Owner) {
			w.release(apps, "flux", "").Release.Chart.Name = "flux-instance"
			w.apply(apps, `{apiVersion: example.test/v1, kind: Widget, metadata: {name: second, namespace: ns}}`)
		}), "warning first kind"},
		"an unknown CRD": {with(func(*wiring, *model.Owner) {}), ""},
	})
}
