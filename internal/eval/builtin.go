package eval

import (
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strings"
	"sync"

	"github.com/open-policy-agent/opa/v1/ast"

	"github.com/gitlint/gitlint/internal/cache"
	"github.com/gitlint/gitlint/policies"
)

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

var (
	// indexingStages are all that compiled modules still need.
	indexingStages = []ast.StageID{ast.StageSetModuleTree, ast.StageSetRuleTree, ast.StageBuildRuleIndices}
	// checkingStages rewrite nothing. The tests run them on the built-in rules.
	checkingStages = []ast.StageID{
		ast.StageCheckUnusedImports, ast.StageCheckVoidCalls, ast.StageCheckRuleConflicts, ast.StageCheckUndefinedFuncs,
		ast.StageCheckSafetyRuleHeads, ast.StageCheckRecursion, ast.StageCheckTypes, ast.StageCheckUnsafeBuiltins,
		ast.StageCheckDeprecatedBuiltins, ast.StageBuildComprehensionIndices, ast.StageBuildRequiredCapabilities,
	}

	compiledKey = cache.KeyOf("the built-in rules, compiled")

	compiledBuiltin struct {
		sync.Once
		program *program
		err     error
	}
)

// builtinProgram compiles the built-in rules once for the process.
func builtinProgram(store *cache.Store) (*program, error) {
	compiledBuiltin.Do(func() { compiledBuiltin.program, compiledBuiltin.err = compileBuiltin(store) })
	return compiledBuiltin.program, compiledBuiltin.err
}

// compileBuiltin keeps the compiler's output in the cache.
func compileBuiltin(store *cache.Store) (*program, error) {
	if stored := new(storedRules); store.Load(compiledKey, stored) {
		return indexed(stored.takeModules())
	}
	loaded, err := loadBuiltin("gitlint", false)
	if err != nil {
		return nil, err
	}
	compiled, err := loaded.compileWith(ast.NewCompiler().WithSkipStages(checkingStages...))
	if err != nil {
		return nil, err
	}
	stored, err := storeModules(compiled.compiler.Modules)
	if err != nil {
		return nil, err
	}
	return compiled, store.Save(compiledKey, stored)
}

// indexed takes compiled modules. It hands them over in a stage, because Compile would copy them.
func indexed(modules map[string]*ast.Module) (*program, error) {
	indexes := func(stage ast.StageID) bool { return slices.Contains(indexingStages, stage) }
	take := ast.CompilerStageDefinition{Name: "TakeModules", Stage: func(c *ast.Compiler) *ast.Error {
		c.Modules, c.ModuleTree = modules, ast.NewModuleTree(modules)
		return nil
	}}
	compiler := ast.NewCompiler().WithSkipStages(slices.DeleteFunc(ast.AllStages(), indexes)...)
	return (&bundle{data: map[string]any{}}).compileWith(compiler.WithStageAfterID(ast.StageSetModuleTree, take))
}

func (b *bundle) compileWith(compiler *ast.Compiler) (*program, error) {
	compiler.Compile(b.modules)
	if compiler.Failed() {
		return nil, fmt.Errorf("compile the built-in rules: %w", compiler.Errors)
	}
	return &program{compiler: compiler, store: b.store()}, nil
}
