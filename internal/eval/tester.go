package eval

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/open-policy-agent/opa/v1/ast"
	"github.com/open-policy-agent/opa/v1/rego"
	"github.com/open-policy-agent/opa/v1/tester"
)

// Test runs the test_ rules of the user's policies, and writes each failure and a summary to out.
// Policies that do not compile, or that have no test, are an error.
func Test(ctx context.Context, policies []Policy, out io.Writer) (passed bool, err error) {
	engine, err := New(policies)
	if err != nil {
		return false, err
	}
	if _, err := engine.user(); err != nil {
		return false, err
	}
	results, err := within(ctx, engine.limits, func(ctx context.Context) ([]*tester.Result, error) {
		return runTests(ctx, policies, engine.limits)
	})
	if err != nil {
		return false, err
	}
	if len(results) == 0 {
		return false, errors.New("found no test: a test is a rule named test_…, in a file named …_test.rego")
	}
	var report strings.Builder
	var failed, skipped int
	for _, result := range results {
		switch {
		case result.Skip:
			skipped++
		case !result.Pass():
			failed++
			describeFailure(&report, result)
		}
	}
	fmt.Fprintf(&report, "%d passed, %d failed, %d skipped\n", len(results)-failed-skipped, failed, skipped)
	_, err = io.WriteString(out, report.String())
	return failed == 0, err
}

func runTests(ctx context.Context, files []Policy, bounds limits) ([]*tester.Result, error) {
	modules, err := parsePolicies(files, true)
	if err != nil {
		return nil, err
	}
	loaded, err := userBundle(files, modules)
	if err != nil || len(modules) == 0 {
		return nil, err
	}
	stream, err := tester.NewRunner().SetCompiler(sandboxCompiler().WithEnablePrintStatements(true)).
		SetModules(loaded.modules).SetStore(loaded.store()).AddCustomBuiltins(testerBuiltins(files)).
		SetTimeout(bounds.time).CapturePrintOutput(true).RaiseBuiltinErrors(true).RunTests(ctx, nil)
	if err != nil {
		return nil, explain(err)
	}
	var results []*tester.Result
	for result := range stream {
		results = append(results, result)
	}
	slices.SortFunc(results, func(a, b *tester.Result) int {
		return cmp.Or(cmp.Compare(a.Location.File, b.Location.File), cmp.Compare(a.Location.Row, b.Location.Row))
	})
	return results, context.Cause(ctx)
}

func testerBuiltins(files []Policy) []*tester.Builtin {
	var functions []*tester.Builtin
	for _, p := range parsers() {
		functions = append(functions, &tester.Builtin{
			Decl: p.declaration,
			Func: rego.FunctionDyn(&rego.Function{Name: p.declaration.Name, Decl: p.declaration.Decl},
				func(call rego.BuiltinContext, operands []*ast.Term) (*ast.Term, error) {
					value, err := p.value(files, call.Location, operands)
					if err != nil {
						return nil, rego.NewHaltError(err)
					}
					return value, nil
				}),
		})
	}
	return functions
}

func describeFailure(report *strings.Builder, result *tester.Result) {
	fmt.Fprintf(report, "%s: %s fails\n", position(result.Location), result.Name)
	if result.Error != nil {
		fmt.Fprintf(report, "    %v\n", explain(result.Error))
	}
	for name, part := range result.SubResults.Iter {
		if part.Fail && len(part.SubResults) == 0 {
			fmt.Fprintf(report, "    case %s\n", strings.Join(name, "/"))
		}
	}
	for line := range strings.Lines(string(result.Output)) {
		report.WriteString("    " + line)
	}
}
