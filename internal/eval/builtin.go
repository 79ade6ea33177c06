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
	texts := map[string]string{}
	err := fs.WalkDir(policies.Files, dir, func(file string, _ fs.DirEntry, err error) error {
		if err != nil || path.Ext(file) != ".rego" || !withTests && strings.HasSuffix(file, "_test.rego") {
			return err
		}
		source, err := policies.Files.ReadFile(file)
		texts[file] = string(source)
		return err
	})
	if err != nil {
		return nil, fmt.Errorf("load the built-in rules: %w", err)
	}
	return parseBuiltin(texts)
}

func parseBuiltin(texts map[string]string) (_ *bundle, err error) {
	loaded := &bundle{modules: map[string]*ast.Module{}, data: map[string]any{}}
	options := ast.ParserOptions{RegoVersion: ast.RegoV1, Capabilities: ast.CapabilitiesForThisVersion()}
	for file, text := range texts {
		loaded.modules[file], err = ast.ParseModuleWithOpts(file, text, options)
		if err != nil {
			return nil, fmt.Errorf("parse the built-in rules: %w", err)
		}
	}
	return loaded, nil
}

var (
	// indexingStages are all that compiled modules still need.
	indexingStages = []ast.StageID{ast.StageSetModuleTree, ast.StageSetRuleTree, ast.StageBuildRuleIndices}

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

// compileBuiltin keeps the compiler's output as Rego text, which takes half the time to read again.
func compileBuiltin(store *cache.Store) (*program, error) {
	texts := map[string]string{}
	if store.Load(compiledKey, &texts) {
		loaded, err := parseBuiltin(texts)
		if err != nil {
			return nil, err
		}
		indexes := func(stage ast.StageID) bool { return slices.Contains(indexingStages, stage) }
		return loaded.compileWithout(slices.DeleteFunc(ast.AllStages(), indexes))
	}
	loaded, err := loadBuiltin("gitlint", false)
	if err != nil {
		return nil, err
	}
	compiled, err := loaded.compileWithout(nil)
	if err != nil {
		return nil, err
	}
	for file, module := range compiled.compiler.Modules {
		texts[file+" (compiled)"] = module.String() // The name says that an error's line is not the file's.
	}
	return compiled, store.Save(compiledKey, texts)
}

func (b *bundle) compileWithout(stages []ast.StageID) (*program, error) {
	compiler := ast.NewCompiler().WithSkipStages(stages...)
	compiler.Compile(b.modules)
	if compiler.Failed() {
		return nil, fmt.Errorf("compile the built-in rules: %w", compiler.Errors)
	}
	return &program{compiler: compiler, store: b.store()}, nil
}
