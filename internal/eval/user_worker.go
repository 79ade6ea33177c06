package eval

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"

	"github.com/open-policy-agent/opa/v1/ast"
	"github.com/open-policy-agent/opa/v1/util"

	"github.com/gitlint/gitlint/internal/eval/facts"
	"github.com/gitlint/gitlint/internal/worker"
)

// policyJob asks only to say which rule it starts on, so that a limit can be blamed on that one.
var policyJob = worker.Job[policyRequest, string, worker.None, policyOutcome]{Name: "policies"}

func init() { //nolint:gochecknoinits // See Handle.
	policyJob.Handle(func(o *policyRequest, ask func(string) *worker.None) *policyOutcome {
		var output printed
		outcome, err := o.run(func(position string) { ask(position) }, &output)
		if err != nil {
			outcome = &policyOutcome{Failure: err.Error()}
		}
		outcome.Printed = output.lines
		return outcome
	})
	testJob.Handle(testInWorker)
}

// policyRequest is one cluster on its way to the user's policies. With Files alone, they are only compiled.
type policyRequest struct {
	Files   []Policy
	Cluster string
	// Rules names the own rules that are on, and Input is their JSON.
	Rules    []string
	Input    []byte
	Conftest *conftestRequest
}

type policyOutcome struct {
	// Findings has each rule's as JSON, by its name.
	Findings map[string][]byte
	Denials  []denial
	Printed  []string
	Failure  string
}

// userPolicies are the user's own rules and conftest policies, compiled apart from the built-in rules.
type userPolicies struct {
	*program
	files    []Policy
	own      []rule
	conftest *conftest
}

// compiled is what this worker's last job compiled.
var compiled *userPolicies

func (o *policyRequest) run(starting func(position string), output *printed) (_ *policyOutcome, err error) {
	if compiled == nil || !reflect.DeepEqual(compiled.files, o.Files) {
		if compiled, err = compileUser(o.Files); err != nil {
			return nil, err
		}
	}
	outcome := &policyOutcome{Findings: map[string][]byte{}}
	if len(o.Rules) > 0 {
		in, err := lazyJSON(o.Input)
		if err != nil {
			return nil, err
		}
		run := compiled.on(in)
		run.printer = output
		for _, r := range compiled.own {
			if !slices.Contains(o.Rules, r.Name) {
				continue
			}
			starting(r.file)
			if outcome.Findings[r.Name], err = run.findings(context.Background(), r); err != nil {
				return nil, r.blame(err, o.Cluster)
			}
		}
	}
	if o.Conftest != nil {
		outcome.Denials, err = compiled.denials(o.Conftest, o.Cluster, starting, output)
	}
	return outcome, err
}

func lazyJSON(data []byte) (ast.Value, error) {
	var fields map[string]any
	err := util.UnmarshalJSON(data, &fields)
	return ast.LazyObject(fields), err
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

func compileUser(files []Policy) (*userPolicies, error) {
	modules, err := parsePolicies(files, false)
	if err != nil {
		return nil, err
	}
	loaded, err := userBundle(files, modules)
	if err != nil {
		return nil, err
	}
	compiler := sandboxCompiler()
	if compiler.Compile(loaded.modules); compiler.Failed() {
		return nil, explain(compiler.Errors)
	}
	if hasHelpers := len(loaded.modules) > len(modules); hasHelpers {
		if err := checkInputUse(loaded.modules, regoType(reflect.TypeFor[facts.Input](), nil)); err != nil {
			return nil, err
		}
	}
	user := &userPolicies{program: &program{compiler: compiler, store: loaded.store(), functions: parserBuiltins(files)}, files: files}
	if user.conftest, err = findConftest(modules); err != nil {
		return nil, err
	}
	user.own, err = ownRules(modules, nil)
	return user, err
}

// runPolicies has a worker run the policies.
func (e *Engine) runPolicies(ctx context.Context, o *policyRequest) (*policyOutcome, error) {
	o.Files = e.policies
	running := ""
	outcome, err := policyJob.Run(ctx, e.limits, o, func(position string) (*worker.None, error) {
		running = position + ": "
		return new(worker.None), nil
	})
	switch _, isLost := errors.AsType[*worker.Error](err); {
	case isLost && o.Cluster != "":
		return nil, fmt.Errorf("%sthe policy %w (cluster %s)", running, err, o.Cluster)
	case isLost:
		return nil, fmt.Errorf("compiling the policies %w", err)
	case err != nil:
		return nil, err
	case outcome.Failure != "":
		return nil, errors.New(strings.Join(append([]string{outcome.Failure}, outcome.Printed...), "\n"))
	}
	return outcome, nil
}
