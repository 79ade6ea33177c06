package order_test

import (
	"strings"
	"testing"

	"github.com/gitlint/gitlint/internal/eval/evaltest"
	"github.com/gitlint/gitlint/internal/eval/ruletest"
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
	both := func(change func(c *ruletest.Cluster, objects []*model.Object)) func(*ruletest.Cluster) {
		return ruletest.Changed(ruletest.Released("", gadgetCRD, gadget), change)
	}
	ruletest.Run(t, "crd-not-ordered", map[string]ruletest.Case{
		"both are templates":       {ruletest.Released("", gadgetCRD, gadget), "error a kind"},
		"the CRD is a hook":        {ruletest.Released("", hook(gadgetCRD, "pre-install"), gadget), "error a kind"},
		"the resource comes after": {ruletest.Released("", gadgetCRD, hook(gadget, "post-install")), ""},
		"or before":                {ruletest.Released("", gadgetCRD, hook(gadget, "pre-install")), "error a kind"},
		"the crds folder":          {both(func(_ *ruletest.Cluster, objects []*model.Object) { objects[0].FromCRDFolder = true }), ""},
		"only on upgrade":          {both(func(_ *ruletest.Cluster, objects []*model.Object) { objects[1].Phase = model.Upgrade }), ""},
		"another has it too":       {both(func(c *ruletest.Cluster, _ []*model.Object) { c.Apply(c.Root, gadgetCRD) }), ""},
		"a bootstrap has it":       {both(func(c *ruletest.Cluster, _ []*model.Object) { c.Bootstrapped = []string{"shop"} }), ""},
		"another may have it":      {both(func(c *ruletest.Cluster, _ []*model.Object) { c.Release(c.Root, "other", "").Rendered = false }), "warning a kind"},
		"the snapshot has it": {both(func(c *ruletest.Cluster, _ []*model.Object) {
			c.Live = &model.Snapshot{APIs: []string{"example.test/v1/Gadget"}}
		}), ""},
		"a Kustomization's": {ruletest.Kustomized("", gadgetCRD, gadget), ""},
	})
}

func TestDependencyDoesNotWait(t *testing.T) {
	const found, depends = "warning a spec.wait", "dependsOn: [{name: operator}]"
	// The Kustomization operator applies the release that has the CRD.
	ordered := func(operatorSpec string, user func(c *ruletest.Cluster) *model.Owner) func(*ruletest.Cluster) {
		return func(c *ruletest.Cluster) {
			c.Apply(c.Release(c.Kustomization(c.Root, "operator", operatorSpec), "gadgets", ""), gadgetCRD)
			c.Apply(user(c), gadget)
		}
	}
	apps := func(spec string) func(*ruletest.Cluster) *model.Owner {
		return func(c *ruletest.Cluster) *model.Owner { return c.Kustomization(c.Root, "apps", spec) }
	}
	ruletest.Run(t, "crd-not-ordered", map[string]ruletest.Case{
		"no wait":            {ordered("", apps(depends)), found},
		"wait":               {ordered("wait: true", apps(depends)), ""},
		"a check of it":      {ordered("healthChecks: [{kind: HelmRelease, name: gadgets, namespace: ns}]", apps(depends)), ""},
		"a check of its CRD": {ordered("healthChecks: [{kind: CustomResourceDefinition, name: gadgets.example.test}]", apps(depends)), ""},
		"a check of another": {ordered("healthChecks: [{kind: HelmRelease, name: other, namespace: ns}]", apps(depends)), found},
		"a test of its own":  {ordered("wait: true, healthCheckExprs: [{kind: HelmRelease}]", apps(depends)), ""},
		"no dependency":      {ordered("", apps("")), ""},
		"through another": {ordered("", func(c *ruletest.Cluster) *model.Owner {
			c.Kustomization(c.Root, "between", depends+", wait: true")
			return apps("dependsOn: [{name: between}]")(c)
		}), found},
		"a release below": {ordered("", func(c *ruletest.Cluster) *model.Owner { return c.Release(apps(depends)(c), "shop", "") }), found},
		"that waits itself": {ordered("", func(c *ruletest.Cluster) *model.Owner {
			return c.Release(apps(depends)(c), "shop", "dependsOn: [{name: gadgets}]")
		}), ""},
		"a plain CRD": {func(c *ruletest.Cluster) {
			c.Apply(c.Kustomization(c.Root, "operator", ""), gadgetCRD)
			c.Apply(apps(depends)(c), gadget)
		}, ""},
	})
}

func TestDependencyCycle(t *testing.T) {
	siblings := func(specs ...string) func(*ruletest.Cluster) {
		return func(c *ruletest.Cluster) {
			for i, spec := range specs {
				c.Kustomization(c.Root, string(rune('a'+i)), spec)
			}
		}
	}
	family := func(parent, child string) func(*ruletest.Cluster) {
		return func(c *ruletest.Cluster) { c.Kustomization(c.Kustomization(c.Root, "a", parent), "b", child) }
	}
	const onA, onB, onC, entry = `dependsOn: [{name: a}]`, `dependsOn: [{name: b}]`, `dependsOn: [{name: c}]`, " spec.dependsOn[0]"
	ruletest.Run(t, "dependency-unresolved", map[string]ruletest.Case{
		"on itself":             {siblings(onA), "error a" + entry},
		"a ring, reported once": {siblings(onB, onC, onA, onA), "error a" + entry},
		"two rings":             {siblings(onB, onA, onC), "error a" + entry + "; error c" + entry},
		"a diamond":             {siblings("", onA, onA, `dependsOn: [{name: b}, {name: c}]`), ""},
		"a test of its own":     {siblings(onB, `dependsOn: [{name: a, readyExpr: "true"}]`), ""},
		"on its parent":         {family("", onA), ""},
		"on a waiting parent":   {family("wait: true", onA), "error b" + entry},
		"on a checking parent":  {family("healthChecks: [{kind: Kustomization, name: b, namespace: ns}]", onA), "error b" + entry},
		"on its child":          {family(onB, ""), "warning a" + entry},
		"on a root that it applies": {func(c *ruletest.Cluster) {
			c.Root.Object.Owner = c.Kustomization(c.Root, "a", `dependsOn: [{name: flux-system, namespace: flux-system}]`)
		}, ""},
	})
}

func TestCRDNotOrdered(t *testing.T) {
	const crd = `{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, metadata: {name: widgets}, spec: {group: example.test, names: {kind: Widget}}}`
	with := func(change func(c *ruletest.Cluster, apps *model.Owner)) func(*ruletest.Cluster) {
		return func(c *ruletest.Cluster) {
			apps := c.Kustomization(c.Root, "apps", "")
			c.Apply(apps, `{apiVersion: example.test/v1, kind: Widget, metadata: {name: first, namespace: ns}}`)
			change(c, apps)
		}
	}
	beside := func(change func(c *ruletest.Cluster, apps *model.Owner)) func(*ruletest.Cluster) {
		return with(func(c *ruletest.Cluster, apps *model.Owner) {
			c.Apply(c.Release(apps, "widgets", ""), crd)
			change(c, apps)
		})
	}
	ruletest.Run(t, "crd-not-ordered", map[string]ruletest.Case{
		"a sibling is not rendered": {beside(func(c *ruletest.Cluster, apps *model.Owner) { c.Release(apps, "other", "").Rendered = false }), "error first kind"},
		"a plain CRD as well":       {beside(func(c *ruletest.Cluster, apps *model.Owner) { c.Apply(apps, crd) }), ""},
		"another release as well":   {beside(func(c *ruletest.Cluster, _ *model.Owner) { c.Apply(c.Release(c.Root, "crds", ""), crd) }), ""},
		"maybe not rendered":        {beside(func(c *ruletest.Cluster, _ *model.Owner) { c.Release(c.Root, "crds", "").Rendered = false }), ""},
		"declared as external":      {beside(func(c *ruletest.Cluster, _ *model.Owner) { c.Externals = append(c.Externals, evaltest.Object(t, crd)) }), ""},
		"from a child":              {with(func(c *ruletest.Cluster, apps *model.Owner) { c.Apply(c.Kustomization(apps, "crds", ""), crd) }), "warning first kind"},
		"Helm installed Flux": {beside(func(c *ruletest.Cluster, apps *model.Owner) {
			c.Release(apps, "flux", "").Release.Chart.Name = "flux-instance"
			c.Apply(apps, `{apiVersion: example.test/v1, kind: Widget, metadata: {name: second, namespace: ns}}`)
		}), "warning first kind"},
		"an unknown CRD": {with(func(*ruletest.Cluster, *model.Owner) {}), ""},
	})
}
