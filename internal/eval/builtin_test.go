package eval

import (
	"testing"

	"github.com/open-policy-agent/opa/v1/ast"

	"github.com/gitlint/gitlint/internal/cache"
)

func TestCachedRulesEqualFreshOnes(t *testing.T) {
	store := cache.Open(t.TempDir())
	if _, err := compileBuiltin(store); err != nil {
		t.Fatal(err)
	}
	fresh := compiledWithAllStages(t)
	cached, err := compileBuiltin(store)
	if err != nil {
		t.Fatal(err)
	}
	for file, want := range fresh.compiler.Modules {
		got := cached.compiler.Modules[file]
		if got == nil || len(got.Rules) != len(want.Rules) || !got.Package.Equal(want.Package) {
			t.Fatalf("%s comes from the cache as:\n%v", file, got)
		}
		for i, rule := range want.Rules {
			if !got.Rules[i].Equal(withoutAssign(rule)) {
				t.Errorf("%s: from the cache:\n%s\nfresh:\n%s", file, got.Rules[i], rule)
			}
		}
	}
}

// withoutAssign forgets whether a head had ":=", which only the compiler's checks read.
func withoutAssign(rule *ast.Rule) *ast.Rule {
	plain := rule.Copy()
	for other := plain; other != nil; other = other.Else {
		other.Head.Assign = false
	}
	return plain
}

func compiledWithAllStages(t *testing.T) *program {
	t.Helper()
	loaded, err := loadBuiltin("gitlint", false)
	if err != nil {
		t.Fatal(err)
	}
	whole, err := loaded.compileWith(ast.NewCompiler())
	if err != nil {
		t.Fatal(err)
	}
	return whole
}

func TestNoBuiltinRuleNeedsAComprehensionIndex(t *testing.T) {
	whole := compiledWithAllStages(t)
	for _, module := range whole.compiler.Modules {
		ast.WalkTerms(module, func(term *ast.Term) bool {
			if whole.compiler.ComprehensionIndex(term) != nil {
				t.Errorf("%s: this is quadratic without a stage that the cached rules skip; group the facts in Go", term.Location)
			}
			return false
		})
	}
}
