package eval

import (
	"fmt"
	"testing"

	"github.com/open-policy-agent/opa/v1/ast"

	"github.com/gitlint/gitlint/internal/cache"
)

func TestCachedRulesEqualFreshOnes(t *testing.T) {
	store := cache.Open(t.TempDir())
	fresh, err := compileBuiltin(store)
	if err != nil {
		t.Fatal(err)
	}
	cached, err := compileBuiltin(store)
	if err != nil {
		t.Fatal(err)
	}
	for file, want := range fresh.compiler.Modules {
		got := cached.compiler.Modules[file+" (compiled)"]
		if got == nil || len(got.Rules) != len(want.Rules) || !got.Package.Equal(want.Package) {
			t.Fatalf("%s comes from the cache as:\n%v", file, got)
		}
		for i, rule := range want.Rules {
			if !normalised(t, got.Rules[i]).Equal(normalised(t, rule)) {
				t.Errorf("%s: from the cache:\n%s\nfresh:\n%s", file, got.Rules[i], rule)
			}
		}
	}
}

// normalised numbers the wildcards. Each prints as "_", so one that the compiler has put in two places
// would come back as two. It forgets whether an else had ":=", which only the compiler's checks read.
func normalised(t *testing.T, rule *ast.Rule) *ast.Rule {
	t.Helper()
	names, numbered := map[ast.Var]ast.Var{}, rule.Copy()
	for other := numbered.Else; other != nil; other = other.Else {
		other.Head.Assign = false
	}
	_, err := ast.TransformVars(numbered, func(v ast.Var) (ast.Value, error) {
		if !v.IsWildcard() {
			return v, nil
		}
		if names[v] == "" {
			names[v] = ast.Var(fmt.Sprint("wildcard ", len(names)))
		}
		return names[v], nil
	})
	if err != nil {
		t.Fatal(err)
	}
	return numbered
}

func TestNoBuiltinRuleNeedsAComprehensionIndex(t *testing.T) {
	loaded, err := loadBuiltin("gitlint", false)
	if err != nil {
		t.Fatal(err)
	}
	whole, err := loaded.compileWithout(nil)
	if err != nil {
		t.Fatal(err)
	}
	for _, module := range whole.compiler.Modules {
		ast.WalkTerms(module, func(term *ast.Term) bool {
			if whole.compiler.ComprehensionIndex(term) != nil {
				t.Errorf("%s: this is quadratic without a stage that the cached rules skip; group the facts in Go", term.Location)
			}
			return false
		})
	}
}
