package variables_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/gitlint/gitlint/internal/eval/evaltest"
	"github.com/gitlint/gitlint/internal/eval/facts"
	"github.com/gitlint/gitlint/internal/eval/facts/variables"
	"github.com/gitlint/gitlint/internal/eval/ruletest"
	"github.com/gitlint/gitlint/internal/model"
)

func TestVariableUndefined(t *testing.T) {
	script := func(strict bool) func(*ruletest.Cluster) {
		return func(c *ruletest.Cluster) {
			c.Flux.StrictSubstitution = strict
			c.Apply(c.Root, `{apiVersion: v1, kind: ConfigMap, metadata: {name: script}}`).Variables = []model.VariableUse{
				{Name: "TIER", Path: model.PathOf("data", "a"), Raw: "${TIER}"},
				{Name: "DIR", Path: model.PathOf("data", "b"), Raw: "${DIR} ${DIR}", Undefined: true},
			}
		}
	}
	ruletest.Run(t, "variable-undefined", map[string]ruletest.Case{
		"strict":  {script(true), "error script data.b"},
		"lenient": {script(false), "warning script data.b"},
		"a folder by itself": {func(c *ruletest.Cluster) {
			script(true)(c)
			c.Fragment = true
		}, "warning script data.b"},
	})
}

// keptIn applies objects without a postBuild, beside a Kustomization that has the variables A and B.
func keptIn(documents ...string) func(*ruletest.Cluster) {
	return func(c *ruletest.Cluster) {
		c.Kustomization(c.Root, "other", "postBuild: {substitute: {A: a, B: b}}").Variables = map[string]model.Variable{"A": {}, "B": {}}
		ruletest.Kustomized("", documents...)(c)
	}
}

func file(text string) string {
	return fmt.Sprintf(`{apiVersion: v1, kind: ConfigMap, metadata: {name: file, namespace: ns}, data: {a: %q}}`, text)
}

func TestVariableNotSubstituted(t *testing.T) {
	const kept = "warning file data.a"
	mounting := func(name, container string) string {
		return ruletest.Workload("Deployment", "web", "volumes: [{name: v, configMap: {name: "+name+"}}], containers: [{"+container+"}]")
	}
	ruletest.Run(t, "variable-not-substituted", map[string]ruletest.Case{
		"twice in one field":       {keptIn(file("${A} ${A}")), kept},
		"escaped":                  {keptIn(file("$${A}")), ""},
		"nobody's variable":        {keptIn(file("${C}")), ""},
		"a script's own":           {keptIn(file("A= B=2; echo ${A} ${B}")), ""},
		"a longer name":            {keptIn(file("AB=1; echo ${A}")), kept},
		"assigned from Flux's":     {keptIn(file(`A="${A}"`)), kept},
		"a loop's and a read's":    {keptIn(file("for A in 1; do read -r B; echo ${A} ${B}; done")), ""},
		"a dashboard's own":        {keptIn(file(`{"uid": "${A}", "list": [{"name": "A"}]}`)), ""},
		"in the environment":       {keptIn(file("${A}"), mounting("file", "env: [{name: A}]")), ""},
		"maybe in envFrom":         {keptIn(file("${A}"), mounting("file", "envFrom: [{secretRef: {name: x}}]")), ""},
		"another file's container": {keptIn(file("${A}"), mounting("file-2", "env: [{name: A}]")), kept},
	})
}

// BenchmarkDashboard has a dashboard of 600 kB that uses its own variable 1,000 times.
func BenchmarkDashboard(b *testing.B) {
	panel := `{"uid": "${A}", "title": "` + strings.Repeat("0", 570) + `"},`
	rendered := evaltest.Cluster(b, file(strings.Repeat(panel, 1000)+`{"name": "A"}`))
	rendered.Owners[0].Synthetic = false
	definer := evaltest.Object(b, `{kind: Kustomization, spec: {postBuild: {substitute: {A: a}}}}`)
	rendered.Owners = append(rendered.Owners, &model.Owner{Object: definer, Variables: map[string]model.Variable{"A": {}}})
	source := facts.NewSource(rendered, nil)
	for b.Loop() {
		if found, err := variables.Build(b.Context(), source); err != nil || len(found.Kept) > 0 {
			b.Fatal(found.Kept, err)
		}
	}
}

func TestEarlyUses(t *testing.T) {
	env := func(entries, rest string) func(*ruletest.Cluster) {
		return ruletest.Kustomized("", ruletest.Workload("Deployment", "a", "containers: [{name: a, env: ["+entries+"], "+rest+"}]"))
	}
	const use, definition = "{name: URL, value: 'a:$(KEY)'}", "{name: KEY, value: b}"
	ruletest.Run(t, "variable-not-substituted", map[string]ruletest.Case{
		"later":              {env(use+", "+definition, ""), "warning a spec.template.spec.containers[0].env[0].value"},
		"earlier":            {env(definition+", "+use, ""), ""},
		"earlier and later":  {env(definition+", "+use+", "+definition, ""), ""},
		"nowhere":            {env(use, ""), ""},
		"escaped":            {env("{name: URL, value: '$$(KEY)'}, "+definition, ""), ""},
		"perhaps by envFrom": {env(use+", "+definition, "envFrom: [{secretRef: {name: outside}}]"), ""},
	})
}
