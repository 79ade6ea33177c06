package diff

import (
	"fmt"
	"strings"
	"testing"

	"github.com/gitlint/gitlint/internal/model"
)

func stack(t *testing.T, version string, manifests ...string) Side {
	t.Helper()
	owner := release()
	owner.Release = &model.Release{Chart: model.Chart{Name: "stack", Version: version, Wanted: ">=1"}}
	return side(rendered(t, "prod", owner, manifests...))
}

func workload(kind, name, spec, containers string) string {
	return fmt.Sprintf(`{apiVersion: apps/v1, kind: %s, metadata: {name: %s, namespace: team}, spec: {%s template: {spec: {containers: %s}}}}`, kind, name, spec, containers)
}

func crd(versions string) string {
	return `{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, metadata: {name: boards.example.test}, spec: {versions: ` + versions + `}}`
}

func TestVersionsComeFirst(t *testing.T) {
	digest := "@sha256:" + strings.Repeat("ab", 32)
	got := write(t,
		stack(t, "1.0.0",
			workload("Deployment", "operator", "", `[{image: "r.test/op:1", args: ["--reloader=r.test/reload:1"]}, {image: "old.test:5000/proxy:1"}]`),
			workload("Deployment", "scaled", "replicas: 1,", `[{image: same}]`),
			workload("StatefulSet", "by-hand", "updateStrategy: {type: OnDelete},", `[{image: "db:1"}]`),
			workload("DaemonSet", "was", "", `[{image: "agent:1"}, {image: gone}]`)),
		stack(t, "2.0.0",
			workload("Deployment", "operator", "", `[{image: "r.test/op:2`+digest+`", args: ["--reloader=r.test/reload:2"]}, {image: "new.test/proxy:1"}]`),
			workload("Deployment", "scaled", "replicas: 2,", `[{image: same}]`),
			workload("StatefulSet", "by-hand", "updateStrategy: {type: OnDelete},", `[{image: "db:2"}]`),
			workload("DaemonSet", "is", "", `[{image: "agent:1"}]`)))
	head, _, _ := strings.Cut(got.markdown, "\n<details>")
	want := strings.ReplaceAll(`## Rendered difference

3 changed, 1 added, 1 removed, in 1 of 1 cluster.

| | Before | After | Used by |
|---|---|---|---|
| Chart 'stack' | '1.0.0' | '2.0.0' | 'team/shop' |
| Image 'r.test/op' | '1' | '2@sha256:abababababab…' | 'team/shop' |
| Image 'r.test/reload' | '1' | '2' | 'team/shop' |
| Image 'new.test/proxy' | 'old.test:5000/proxy:1' | '1' | 'team/shop' |
| Image 'db' | '1' | '2' | 'team/shop' |
| Image 'gone' | 'latest' | none | 'team/shop' |

**Deleted:** 'DaemonSet team/was'

**Added:** 'DaemonSet team/is'

**Restarted:** 'Deployment team/operator'
`, "'", "`")
	if head != want {
		t.Errorf("got:\n%s\nwant:\n%s", head, want)
	}
	contains(t, got.text, "prod: chart stack 1.0.0 -> 2.0.0 (HelmRelease team/shop)\n")
}

func TestAnUnrenderedRangeIsNoBump(t *testing.T) {
	head := stack(t, "", configMap("a", "{}"))
	head.Clusters[0].Unmasked().Owners[0].Rendered = false
	if got := write(t, stack(t, "1.0.0", configMap("a", "{}")), head).markdown; strings.Contains(got, "Chart") {
		t.Error(got)
	}
}

func TestCRDsAndLargeConfigMapsTakeOneLine(t *testing.T) {
	revision := func(versions, line string) Side {
		return stack(t, "1.0.0", crd(versions), configMap("boards", `{kept: x, board.json: "`+strings.Repeat(line+`\n`, 400)+`"}`))
	}
	schema := func(properties string) string {
		return `{name: v1, served: true, schema: {openAPIV3Schema: {properties: {spec: {items: {properties: ` + properties + `}}}}}}`
	}
	base := revision(`[{name: v1beta1, served: true}, `+schema(`{old: {}, kept: {description: before}}`)+`]`, "old panel")
	head := revision(`[{name: v1beta1, served: false}, `+schema(`{new: {properties: {deep: {}}}, kept: {description: reworded}}`)+`]`, "new panel")
	got := write(t, base, head)
	contains(t, got.markdown,
		"- `CustomResourceDefinition boards.example.test` changed: `1 version removed (v1beta1); 1 field removed (spec.old); 1 field added (spec.new)`\n",
		"- `ConfigMap boards` changed: `1 key changed (board.json); +400 -400 lines`\n")
	if all := got.markdown + got.text; strings.Contains(all, "reworded") || strings.Contains(all, "panel") {
		t.Error(all)
	}
	contains(t, writeWith(t, base, head, Options{InFull: true}).text, "reworded", "new panel")
}

func TestFilters(t *testing.T) {
	head := stack(t, "1.0.0", configMap("global", "{}"), workload("Deployment", "web", "", "[]"), workload("DaemonSet", "agent", "", "[]"),
		`{apiVersion: v1, kind: Namespace, metadata: {name: team}}`)
	for want, options := range map[string]Options{
		"`Deployment team/web`": {Filter: model.Filter{Kinds: []string{"deployment"}}},
		"`Namespace team` · `DaemonSet team/agent` · `Deployment team/web`": {Filter: model.Filter{Namespaces: []string{"team"}}},
		"`DaemonSet team/agent`": {Filter: model.Filter{Kinds: []string{"ConfigMap", "DaemonSet"}, Namespaces: []string{"team"}}},
	} {
		contains(t, writeWith(t, stack(t, "1.0.0"), head, options).markdown, "**Added:** "+want+"\n")
	}
}
