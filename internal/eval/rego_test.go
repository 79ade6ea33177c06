package eval

import (
	"strings"
	"testing"

	"github.com/open-policy-agent/opa/v1/ast"
	"github.com/open-policy-agent/opa/v1/tester"
)

// TestRego runs every rule_test.rego, as `opa test` would.
func TestRego(t *testing.T) {
	loaded, err := loadBuiltin("gitlint", true)
	if err != nil {
		t.Fatal(err)
	}
	results, err := tester.NewRunner().SetCompiler(ast.NewCompiler().WithStrict(true).WithEnablePrintStatements(true)).
		SetStore(loaded.store()).SetModules(loaded.modules).CapturePrintOutput(true).RaiseBuiltinErrors(true).
		RunTests(t.Context(), nil)
	if err != nil {
		t.Fatal(err)
	}
	tested := map[string]bool{}
	for result := range results {
		tested[strings.Replace(result.Location.File, "_test.rego", ".rego", 1)] = true
		if !result.Pass() {
			t.Errorf("%s: %s fails (error: %v)\n%s", result.Location, result.Name, result.Error, result.Output)
		}
	}
	rules, err := builtinRules()
	if err != nil {
		t.Fatal(err)
	}
	for _, r := range rules {
		if !tested[r.file] {
			t.Errorf("%s has no test", r.file)
		}
	}
}
