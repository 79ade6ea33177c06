package eval

import (
	"context"

	"github.com/open-policy-agent/opa/v1/ast"
	"github.com/open-policy-agent/opa/v1/storage"
	"github.com/open-policy-agent/opa/v1/storage/inmem"
	"github.com/open-policy-agent/opa/v1/topdown"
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
		WithVirtualCache(s.cache).WithCancel(cancel).WithStrictBuiltinErrors(!s.lenient)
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
