package eval

import (
	"maps"
	"path"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/open-policy-agent/opa/v1/ast"
	"github.com/open-policy-agent/opa/v1/types"

	"github.com/gitlint/gitlint/internal/config"
	"github.com/gitlint/gitlint/internal/eval/evaltest"
	"github.com/gitlint/gitlint/internal/eval/facts"
	"github.com/gitlint/gitlint/internal/model"
)

// Each rule is checked against an input that has only the published keys and what the rule says it needs, so
// that an undeclared need cannot pass for "nothing found".
func TestRulesReadOnlyWhatTheyNeed(t *testing.T) {
	loaded, err := loadBuiltin("gitlint", false)
	if err != nil {
		t.Fatal(err)
	}
	rules, err := builtinRules()
	if err != nil {
		t.Fatal(err)
	}
	for _, r := range rules {
		t.Run(r.Name, func(t *testing.T) {
			if err := checkInputUse(importedBy(loaded.modules, path.Dir(r.file)), inputFor(t, r)); err != nil {
				t.Errorf("%v\nthe rule needs only %v", err, r.Needs)
			}
			for option, kind := range r.types {
				if standard, has := r.Options[option]; !has || optionTypes[kind] == nil || optionTypes[kind](standard) != nil {
					t.Errorf("the option %s has no default of the type %s", option, kind)
				}
			}
		})
	}
}

// importedBy returns the modules of a folder, and all that they import.
func importedBy(all map[string]*ast.Module, dir string) map[string]*ast.Module {
	found := maps.Clone(all)
	maps.DeleteFunc(found, func(file string, _ *ast.Module) bool { return path.Dir(file) != dir })
	for size := 0; size != len(found); {
		size = len(found)
		for _, module := range maps.Clone(found) {
			for _, imported := range module.Imports {
				for file, other := range all {
					if ref, isRef := imported.Path.Value.(ast.Ref); isRef && ref.HasPrefix(other.Package.Path) {
						found[file] = other
					}
				}
			}
		}
	}
	return found
}

func inputFor(t *testing.T, r rule) types.Type {
	t.Helper()
	published := regoType(reflect.TypeFor[facts.Input](), nil).(*types.Object)
	keys := published.StaticProperties()
	var sectionKeys []*types.StaticProperty
	var internal []*types.StaticProperty
	for _, need := range r.Needs {
		name, part, _ := strings.Cut(need, ".")
		if family, is := families[name]; is {
			held := regoType(family.Type, nil)
			if part != "" {
				held = types.NewObject([]*types.StaticProperty{types.NewStaticProperty(part, types.Select(held, part))}, nil)
			}
			internal = append(internal, types.NewStaticProperty(name, held))
		} else if key := types.NewObject(sectionKeys, nil).Select(need); key != nil {
			keys = append(keys, types.NewStaticProperty(need, key))
		} else if published.Select(need) == nil && (model.Given{}).Lacks(model.Rule{Needs: []string{need}}) == "" {
			t.Errorf("%q is no key of the input, no family of facts and nothing that a run is given", need)
		}
	}
	return types.NewObject(slices.Concat(keys, []*types.StaticProperty{types.NewStaticProperty("internal", types.NewObject(internal, nil))}), nil)
}

func TestOnlyNeededFactsAreBuilt(t *testing.T) {
	const own = "package gitlint.rules.own\nfindings contains {} if count(input.%s) > 9"
	for name, test := range map[string]struct {
		policy, on string
		want       []string
	}{
		"nothing":              {},
		"one built-in rule":    {on: "variable-not-substituted", want: []string{"variables"}},
		"a rule without base":  {on: "limit-lowered"},
		"a part of a family":   {on: "values-suspect", want: []string{"values", "values.suspects"}},
		"an own rule":          {policy: strings.Replace(own, "%s", "owners", 1)},
		"one about the change": {policy: strings.Replace(own, "input.%s", `input["change"]`, 1), want: []string{"change"}},
	} {
		t.Run(name, func(t *testing.T) {
			engine, err := New([]Policy{{Name: "own.rego", Data: []byte(test.policy)}}[:min(len(test.policy), 1)], nil)
			if err != nil {
				t.Fatal(err)
			}
			request := Request{Cluster: evaltest.Cluster(t, quotaAndPod), Rules: map[string]config.Rule{}}
			for _, r := range engine.shipped {
				if r.Name != test.on {
					request.Rules[r.Name] = config.Rule{Severity: model.Off}
				}
			}
			source := engine.source(request)
			if got := slices.Sorted(maps.Keys(source.Needs)); !slices.Equal(got, test.want) {
				t.Errorf("needs %v, want %v", got, test.want)
			}
			in, err := gather(t.Context(), source, facts.Build(source))
			if err != nil {
				t.Fatal(err)
			}
			wantBuilt := slices.DeleteFunc(slices.Clone(test.want), func(need string) bool { return families[need].Type == nil })
			if built := slices.Sorted(maps.Keys(in["internal"].(map[string]any))); !slices.Equal(built, wantBuilt) {
				t.Errorf("built the families %v, want %v", built, wantBuilt)
			}
		})
	}
}

const quotaAndPod = `
apiVersion: v1
kind: ResourceQuota
metadata: {name: all, namespace: team}
spec: {hard: {pods: "3"}}
---
apiVersion: v1
kind: Pod
metadata: {name: web, namespace: team}
spec: {containers: [{name: web, image: web}]}
`

func TestOwnRulesThatTakeTheInputWholeGetAllOfIt(t *testing.T) {
	for _, body := range []string{"x := input", "x := count(input)", "x contains k if input[k]", "import input as all\nx := all.pods", `x := object.get(input, "pods", [])`} {
		if !mayRead(map[string]*ast.Module{"a": ast.MustParseModule("package a\n" + body)}, "change") {
			t.Errorf("%s: does not get input.change", body)
		}
	}
}

func TestOwnRulesCannotReadInternalFacts(t *testing.T) {
	engine, err := New([]Policy{{Name: "own.rego", Data: []byte("package gitlint.rules.own\nfindings contains {} if input.internal")}}, nil)
	if err == nil {
		err = engine.Compile(t.Context())
	}
	if err == nil || !strings.Contains(err.Error(), "internal") {
		t.Errorf("got %v, want a refusal that names the key", err)
	}
}
