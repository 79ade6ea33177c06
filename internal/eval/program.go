package eval

import (
	"context"
	"fmt"
	"io/fs"
	"path"
	"strings"
	"sync"

	"github.com/open-policy-agent/opa/v1/ast"
	"github.com/open-policy-agent/opa/v1/storage"
	"github.com/open-policy-agent/opa/v1/storage/inmem"
	"github.com/open-policy-agent/opa/v1/topdown"

	"github.com/gitlint/gitlint/policies"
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

// loadBuiltin parses the embedded files below dir.
func loadBuiltin(dir string, withTests bool) (*bundle, error) {
	loaded := &bundle{modules: map[string]*ast.Module{}, data: map[string]any{}}
	options := ast.ParserOptions{RegoVersion: ast.RegoV1, Capabilities: ast.CapabilitiesForThisVersion()}
	err := fs.WalkDir(policies.Files, dir, func(file string, _ fs.DirEntry, err error) error {
		if err != nil || path.Ext(file) != ".rego" || !withTests && strings.HasSuffix(file, "_test.rego") {
			return err
		}
		source, err := policies.Files.ReadFile(file)
		if err == nil {
			loaded.modules[file], err = ast.ParseModuleWithOpts(file, string(source), options)
		}
		return err
	})
	if err != nil {
		return nil, fmt.Errorf("load the built-in rules: %w", err)
	}
	return loaded, nil
}

var builtinProgram = sync.OnceValues(compileBuiltin)

func compileBuiltin() (*program, error) {
	loaded, err := loadBuiltin("gitlint", false)
	if err != nil {
		return nil, err
	}
	// The tests make these checks; they need not be made again on every run.
	compiler := ast.NewCompiler().WithSkipStages(ast.StageCheckTypes, ast.StageCheckRecursion, ast.StageSetGraph,
		ast.StageCheckUnsafeBuiltins, ast.StageCheckDeprecatedBuiltins, ast.StageBuildRequiredCapabilities,
		ast.StageCheckUnusedImports, ast.StageCheckKeywordOverrides, ast.StageCheckDuplicateImports, ast.StageCheckVoidCalls,
		ast.StageCheckRuleConflicts, ast.StageCheckUndefinedFuncs, ast.StageCheckSafetyRuleHeads,
		// These serve print, rego.metadata and with, which no built-in rule uses.
		ast.StageRewritePrintCalls, ast.StageParseMetadataBlocks, ast.StageSetAnnotationSet, ast.StageRewriteRegoMetadataCalls, ast.StageRewriteWithValues)
	if compiler.Compile(loaded.modules); compiler.Failed() {
		return nil, fmt.Errorf("compile the built-in rules: %w", compiler.Errors)
	}
	return &program{compiler: compiler, store: loaded.store()}, nil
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
