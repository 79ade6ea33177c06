package eval

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"reflect"
	"slices"

	"github.com/open-policy-agent/opa/v1/ast"

	"github.com/gitlint/gitlint/internal/eval/input"
	"github.com/gitlint/gitlint/internal/model"
	"github.com/gitlint/gitlint/internal/secret"
)

// userPolicies are the user's own rules and conftest policies, compiled apart from the built-in rules.
type userPolicies struct {
	*program
	conftest *conftest
}

// userBundle joins the user's modules with their data, and with gitlint's helpers if they use them.
func userBundle(files []Policy, modules map[string]*ast.Module) (*bundle, error) {
	data, err := loadData(files, modules)
	if err != nil {
		return nil, err
	}
	loaded := &bundle{modules: maps.Clone(modules), data: data}
	if !slices.ContainsFunc(slices.Collect(maps.Values(modules)), func(m *ast.Module) bool { return packageSteps(m)[0] == "gitlint" }) {
		return loaded, nil
	}
	helpers, err := loadBuiltin("gitlint/lib", false)
	if err != nil {
		return nil, err
	}
	maps.Copy(loaded.modules, helpers.modules)
	return loaded, nil
}

func compileUser(files []Policy, modules map[string]*ast.Module) (*userPolicies, error) {
	loaded, err := userBundle(files, modules)
	if err != nil {
		return nil, err
	}
	compiler := sandboxCompiler()
	if compiler.Compile(loaded.modules); compiler.Failed() {
		return nil, explain(compiler.Errors)
	}
	if hasHelpers := len(loaded.modules) > len(modules); hasHelpers {
		if err := checkInputUse(loaded.modules, regoType(reflect.TypeFor[input.Input](), nil)); err != nil {
			return nil, err
		}
	}
	checks, err := findConftest(modules)
	if err != nil {
		return nil, err
	}
	return &userPolicies{program: &program{compiler: compiler, store: loaded.store(), functions: parserBuiltins(files)}, conftest: checks}, nil
}

// userVerdicts runs the user's policies within the limits, and lets no Secret's value out.
func (e *Engine) userVerdicts(ctx context.Context, request Request, in *input.Input, source *input.Source) ([]model.Verdict, error) {
	user, err := e.user()
	if err != nil {
		return nil, err
	}
	whole := *in
	whole.Objects = maps.Clone(in.Objects)
	for key, item := range whole.Objects {
		if item.Manifest, err = source.Facts.Object(key).Whole(); err != nil {
			return nil, err
		}
		whole.Objects[key] = item
	}
	verdicts, err := within(ctx, e.limits, func(ctx context.Context) ([]model.Verdict, error) {
		own, err := user.on(regoValue(&whole)).judge(ctx, request.enabled(e.own), source)
		if err != nil || request.Rules[model.Conftest].Severity == model.Off {
			return own.Verdicts, err
		}
		more, err := user.conftestVerdicts(ctx, source, len(e.own) > 0)
		return append(own.Verdicts, more...), err
	})
	switch {
	case ctx.Err() != nil:
		return nil, ctx.Err()
	case err != nil:
		return nil, errors.New(secret.Of(source.Cluster, source.Base).All(true).Hide(fmt.Sprint(err)))
	case len(verdicts) > 0:
		redactVerdicts(verdicts, secret.Of(source.Cluster, source.Base))
	}
	return verdicts, nil
}
