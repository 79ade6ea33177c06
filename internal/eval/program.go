package eval

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/open-policy-agent/opa/v1/ast"
	"github.com/open-policy-agent/opa/v1/storage"
	"github.com/open-policy-agent/opa/v1/storage/inmem"
	"github.com/open-policy-agent/opa/v1/topdown"
	"github.com/open-policy-agent/opa/v1/topdown/print"

	"github.com/gitlint/gitlint/internal/syntax/quantity"
	"github.com/gitlint/gitlint/internal/worker"
)

// program is compiled Rego with its data. It is safe for concurrent use.
type program struct {
	compiler *ast.Compiler
	store    storage.Store
	// functions are those that Rego lacks.
	functions map[string]*topdown.Builtin
}

// bundle is parsed Rego with its data.
type bundle struct {
	modules map[string]*ast.Module
	data    map[string]any
}

func (b *bundle) store() storage.Store {
	return inmem.NewFromObjectWithOpts(b.data, inmem.OptReturnASTValuesOnRead(true))
}

// session evaluates documents on one input, and shares what they have in common.
type session struct {
	*program
	input *ast.Term
	cache topdown.VirtualCache
	// lenient makes a built-in function's error an undefined value.
	lenient bool
	with    []*ast.With
	tracer  topdown.QueryTracer
	// printer is nil where print goes nowhere.
	printer print.Hook
}

func (p *program) on(input ast.Value) *session {
	return &session{program: p, input: ast.NewTerm(input), cache: topdown.NewVirtualCache()}
}

// value evaluates a document. It is nil where the document is undefined.
func (s *session) value(ctx context.Context, document ast.Ref) (ast.Value, error) {
	txn, err := s.store.NewTransaction(ctx)
	if err != nil {
		return nil, err
	}
	defer s.store.Abort(ctx, txn)
	cancel := topdown.NewCancel()
	defer context.AfterFunc(ctx, cancel.Cancel)()

	const result = ast.Var("result")
	var value ast.Value
	query := ast.Equality.Expr(ast.NewTerm(document), ast.NewTerm(result))
	query.With = s.with
	run := topdown.NewQuery(ast.NewBody(query)).WithBuiltins(s.functions).
		WithCompiler(s.compiler).WithStore(s.store).WithTransaction(txn).WithInput(s.input).
		WithVirtualCache(s.cache).WithCancel(cancel).WithStrictBuiltinErrors(!s.lenient).WithPrintHook(s.printer)
	if s.tracer != nil {
		run = run.WithQueryTracer(s.tracer)
	}
	err = run.Iter(ctx, func(found topdown.QueryResult) error {
		value = found[result].Value
		return nil
	})
	if ctx.Err() != nil {
		return nil, context.Cause(ctx)
	}
	return value, err
}

// maxPrinted bounds what the policies print for one cluster.
const maxPrinted = 1 << 20

// printed collects the lines of print. It never cuts a line, since half of a Secret's value could not be masked.
type printed struct {
	lines []string
	size  int
}

// Print implements OPA's hook.
func (p *printed) Print(call print.Context, text string) error {
	if p.size > maxPrinted {
		return nil
	}
	at := position(call.Location) + ": "
	if p.size += len(at) + len(text); p.size > maxPrinted {
		text = "print stops at 1 MiB for a cluster; `gitlint render --format input` shows the whole input"
	}
	p.lines = append(p.lines, at+text)
	return nil
}

// defaultLimits bounds what the user's policies may spend on one cluster, or on their tests.
var defaultLimits = worker.Limits{Time: 20 * time.Second, Memory: 1 << 30}

// withheld are the built-in functions that reach outside the input. The two for JSON schemas would
// follow a $ref to any file or URL.
var withheld = []string{"http.send", "net.lookup_ip_addr", "opa.runtime", "json.match_schema", "json.verify_schema"}

// sandboxCompiler compiles the user's policies, which a pull request can edit.
func sandboxCompiler(extra ...*ast.Builtin) *ast.Compiler {
	capabilities := ast.CapabilitiesForThisVersion()
	capabilities.AllowNet = []string{}
	isWithheld := func(b *ast.Builtin) bool { return slices.Contains(withheld, b.Name) }
	capabilities.Builtins = slices.DeleteFunc(capabilities.Builtins, isWithheld)
	capabilities.Builtins = slices.Concat(capabilities.Builtins, parserDeclarations(), extra)
	return ast.NewCompiler().WithCapabilities(capabilities).WithEnablePrintStatements(true)
}

// Rego's units.parse and units.parse_bytes get the limits of every other quantity.
func init() { //nolint:gochecknoinits // OPA's table of functions has no lock, so it can change only now.
	for _, name := range []string{ast.UnitsParse.Name, ast.UnitsParseBytes.Name} {
		parse := topdown.GetBuiltin(name)
		topdown.RegisterBuiltinFunc(name, func(call topdown.BuiltinContext, operands []*ast.Term, yield func(*ast.Term) error) error {
			text, _ := operands[0].Value.(ast.String)
			if err := quantity.CheckSize(string(text)); err != nil {
				return fmt.Errorf("%s: %w", name, err)
			}
			return parse(call, operands, yield)
		})
	}
}
