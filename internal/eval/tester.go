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

	"github.com/gitlint/gitlint/internal/worker"
)

var testJob = worker.Job[[]Policy, worker.None, worker.None, testOutcome]{Name: "policy tests"}

type testOutcome struct {
	Report, Failure string
	Passed          bool
}

// Test runs the test_ rules of the user's policies, and writes each failure and a summary to out.
// Policies that do not compile, or that have no test, are an error.
func Test(ctx context.Context, policies []Policy, out io.Writer) (passed bool, err error) {
	if _, err := New(policies, nil); err != nil {
		return false, err
	}
	outcome, err := testJob.Run(ctx, defaultLimits, &policies, nil)
	if err != nil {
		return false, fmt.Errorf("the policies' test run %w", err)
	}
	if outcome.Failure != "" {
		return false, errors.New(outcome.Failure)
	}
	_, err = io.WriteString(out, outcome.Report)
	return outcome.Passed, err
}

func testInWorker(files *[]Policy, _ func(worker.None) *worker.None) *testOutcome {
	results, err := runTests(*files)
	if err != nil {
		return &testOutcome{Failure: err.Error()}
	}
	if len(results) == 0 {
		return &testOutcome{Failure: "found no test: a test is a rule named test_…, in a file named …_test.rego"}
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
	return &testOutcome{Report: report.String(), Passed: failed == 0}
}

func runTests(files []Policy) ([]*tester.Result, error) {
	if _, err := compileUser(files); err != nil {
		return nil, err
	}
	modules, err := parsePolicies(files, true)
	if err != nil {
		return nil, err
	}
	loaded, err := userBundle(files, modules)
	if err != nil || len(modules) == 0 {
		return nil, err
	}
	stream, err := tester.NewRunner().SetCompiler(sandboxCompiler()).
		SetModules(loaded.modules).SetStore(loaded.store()).AddCustomBuiltins(testerBuiltins(files)).
		SetTimeout(defaultLimits.Time).CapturePrintOutput(true).RaiseBuiltinErrors(true).RunTests(context.Background(), nil)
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
	return results, nil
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
