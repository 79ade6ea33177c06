// Package eval runs the built-in rules and the user's policies on a rendered cluster.
package eval

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"runtime"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/open-policy-agent/opa/v1/ast"

	"github.com/gitlint/gitlint/internal/cache"
	"github.com/gitlint/gitlint/internal/cluster"
	"github.com/gitlint/gitlint/internal/config"
	"github.com/gitlint/gitlint/internal/eval/facts"
	"github.com/gitlint/gitlint/internal/eval/facts/references"
	"github.com/gitlint/gitlint/internal/model"
	"github.com/gitlint/gitlint/internal/worker"
)

// Policy is one of the user's .rego or data files.
type Policy struct {
	// Name is shown in errors.
	Name string
	Data []byte
	// Dir is the policy folder with which Name begins. A data file's place in `data` is counted from it.
	Dir string
}

// Request is one cluster to judge.
type Request struct {
	Cluster    *model.Cluster
	Rerenderer model.Rerenderer
	// Base and BaseRerenderer are nil without a base revision.
	Base           *model.Cluster
	BaseRerenderer model.Rerenderer
	// Change, if set, is the caller's comparison of Base and Cluster, which saves making another.
	Change *cluster.Change
	// TouchedGaps is as in facts.Source.
	TouchedGaps map[*model.Object]bool
	// Root and BaseRoot are nil for a remote cluster. HasBranch is set with BaseRoot.
	Root, BaseRoot *cluster.Root
	HasBranch      func(ctx context.Context, branch string) (bool, error)
	// History and Siblings may be nil even then.
	History  facts.History
	Siblings facts.Siblings
	// Answers is what the API server says to the cluster's objects.
	Answers model.Answers
	// Rules are the config's settings, by the rule's name.
	Rules map[string]config.Rule
	// Only, unless nil, has the built-in rules to run. The user's own run in any case.
	Only map[string]bool
	// Registry is nil unless the user lets gitlint ask about images.
	Registry facts.Registry
}

// Engine holds the rules. It is safe for concurrent use.
type Engine struct {
	// shipped are the built-in rules, and own the user's.
	shipped, own []rule
	// policies is empty where the user has no Rego.
	policies                []Policy
	hasConftest, repeatable bool
	limits                  worker.Limits
	cache                   *cache.Store
}

// New reads the rules' metadata and parses the user's policies. All are compiled on first use.
// The store may be nil.
func New(policies []Policy, store *cache.Store) (*Engine, error) {
	shipped, err := shippedRules()
	if err != nil {
		return nil, err
	}
	modules, err := parsePolicies(policies, false)
	if err != nil {
		return nil, err
	}
	e := &Engine{shipped: slices.Clone(shipped), repeatable: isRepeatable(modules), limits: defaultLimits, cache: store}
	if len(modules) > 0 {
		e.policies = policies
	}
	if e.own, err = ownRules(modules, e.shipped); err != nil {
		return nil, err
	}
	if len(e.own) > 0 {
		if err := checkRemovedKeys(modules); err != nil {
			return nil, err
		}
	}
	checks, err := findConftest(modules)
	e.hasConftest = err != nil || len(checks.checks) > 0 // Compile reports the error.
	return e, nil
}

// Rules returns the catalogue, by category and name.
func (e *Engine) Rules() []model.Rule {
	var rules []model.Rule
	for _, r := range slices.Concat(e.shipped, e.own) {
		rules = append(rules, r.Rule)
	}
	slices.SortFunc(rules, func(a, b model.Rule) int {
		return cmp.Or(cmp.Compare(a.Category, b.Category), cmp.Compare(a.Name, b.Name))
	})
	return rules
}

// Repeatable is false where the user's policies read the clock or draw random numbers.
func (e *Engine) Repeatable() bool { return e.repeatable }

// Compile compiles the rules and reads their tables, once.
func (e *Engine) Compile(ctx context.Context) error {
	err := Prepare(e.cache)
	if err == nil && e.policies != nil {
		_, err = e.runPolicies(ctx, &policyRequest{})
	}
	return err
}

// ReadCatalogue does ahead of time what the first New would.
func ReadCatalogue() error {
	_, err := shippedRules()
	return err
}

// Prepare is the part of Compile that is the same for every Engine. The store may be nil.
func Prepare(store *cache.Store) error {
	cluster.LoadTables()
	_, err := builtinProgram(store)
	return err
}

// PrepareBase does the part of Judge that needs only the base, and keeps the result with that cluster.
func PrepareBase(base *model.Cluster) { references.Prepare(facts.RevisionOf(base).Index) }

// ReadsFaults reports whether one of some built-in rules needs more of the API server than its mutations.
func (e *Engine) ReadsFaults(rules map[string]bool) bool {
	return slices.ContainsFunc(e.shipped, func(r rule) bool {
		return rules[r.Name] && slices.ContainsFunc(r.Needs, func(need string) bool { return families[need].ReadsAnswers })
	})
}

// CheckOption refuses a value from which the facts could not be built.
func (e *Engine) CheckOption(name, option string, value any) error {
	for _, r := range e.shipped {
		if check := optionTypes[r.types[option]]; r.Name == name && check != nil {
			return check(value)
		}
	}
	return nil
}

// Result is what the rules say about a cluster.
type Result struct {
	// Verdicts are in a fixed order.
	Verdicts []model.Verdict
	// Unjudged has the object of each check that could not be made.
	Unjudged []*model.Object
	// Printed has the masked lines that the user's policies gave to print.
	Printed []string
}

// Judge runs every rule that is not switched off and whose needs are met. If one of the user's
// policies fails, the result still has the built-in rules' verdicts.
func (e *Engine) Judge(ctx context.Context, request Request) (Result, error) {
	source := e.source(request)
	published := facts.Build(source)
	in, err := gather(ctx, source, published)
	if err != nil {
		return Result{}, fmt.Errorf("cluster %s: %w", request.Cluster.Name, err)
	}
	builtin, err := builtinProgram(e.cache)
	if err != nil {
		return Result{}, err
	}
	result, err := builtin.judge(ctx, in, request.builtIn(e.shipped), source)
	if err != nil {
		return Result{}, err
	}
	if e.policies != nil {
		var own Result
		own, err = e.judgeByPolicies(ctx, request, published, source)
		result.Verdicts, result.Printed = append(result.Verdicts, own.Verdicts...), own.Printed
	}
	for i, verdict := range result.Verdicts {
		result.Verdicts[i] = verdict.Weighed(request.Cluster, request.Rules[verdict.Rule].Severity)
	}
	slices.SortStableFunc(result.Verdicts, compareVerdicts)
	return result, err
}

// enabled leaves out the rules that are switched off, or that need what the request lacks.
func (request Request) enabled(rules []rule) []rule {
	given := model.Given{Base: request.Base != nil, Live: request.Cluster.Live != nil, Network: request.Registry != nil}
	return slices.DeleteFunc(slices.Clone(rules), func(r rule) bool {
		return cmp.Or(request.Rules[r.Name].Severity, r.Severity) == model.Off || given.Lacks(r.Rule) != ""
	})
}

// builtIn is enabled for the rules that gitlint ships.
func (request Request) builtIn(rules []rule) []rule {
	return slices.DeleteFunc(request.enabled(rules), func(r rule) bool { return request.Only != nil && !request.Only[r.Name] })
}

func (e *Engine) source(request Request) *facts.Source {
	source := facts.NewSource(request.Cluster, request.Base)
	source.Answers = request.Answers
	source.Rerenderer, source.BaseRerenderer = request.Rerenderer, request.BaseRerenderer
	source.History, source.Change = request.History, cmp.Or(request.Change, source.Change)
	if request.Siblings != nil {
		source.Siblings = request.Siblings
	}
	source.Root, source.BaseRoot, source.HasBranch = request.Root, request.BaseRoot, request.HasBranch
	source.Registry, source.TouchedGaps = request.Registry, request.TouchedGaps
	for _, r := range slices.Concat(e.shipped, e.own) {
		options := map[string]any{}
		maps.Copy(options, r.Options)
		maps.Copy(options, request.Rules[r.Name].Options)
		source.Options[r.Name] = options
		for option, kind := range r.types {
			source.Settings[kind] = options[option]
		}
	}
	for _, r := range slices.Concat(request.builtIn(e.shipped), request.enabled(e.own)) {
		for _, need := range r.Needs {
			family, _, _ := strings.Cut(need, ".") // "values.unused" is a part of "values".
			source.Needs[need], source.Needs[family] = true, true
		}
	}
	return source
}

// judge shares the rules out among the cores. Each has its own session, since a lazy object is for one goroutine.
func (p *program) judge(ctx context.Context, in map[string]any, rules []rule, source *facts.Source) (Result, error) {
	each, errs := make([]Result, len(rules)), make([]error, len(rules))
	var next atomic.Int64
	var all sync.WaitGroup
	for range min(runtime.GOMAXPROCS(0), mostSessions) {
		all.Go(func() {
			s := p.on(ast.LazyObject(in))
			for i := next.Add(1) - 1; i < int64(len(rules)); i = next.Add(1) - 1 {
				each[i], errs[i] = s.judge(ctx, rules[i], source)
			}
		})
	}
	all.Wait()
	var result Result
	for i, r := range rules {
		if errs[i] != nil {
			return Result{}, r.blame(errs[i], source.Cluster.Name)
		}
		result.Verdicts = append(result.Verdicts, each[i].Verdicts...)
		result.Unjudged = append(result.Unjudged, each[i].Unjudged...)
	}
	return result, nil
}

// mostSessions is small, since each converts the manifests that its rules read.
const mostSessions = 2

func (s *session) judge(ctx context.Context, r rule, source *facts.Source) (result Result, err error) {
	if r.findings == nil {
		return result, nil
	}
	if result.Verdicts, err = s.verdicts(ctx, r, source); err != nil || s.compiler.GetRulesExact(r.unjudged) == nil {
		return result, err
	}
	unjudged, err := s.value(ctx, r.unjudged)
	for _, check := range members(unjudged) {
		key, _ := check.Get(ast.InternedTerm(0)).Value.(ast.String)
		result.Unjudged = append(result.Unjudged, source.Head.Object(string(key)))
	}
	return result, err
}

func (s *session) verdicts(ctx context.Context, r rule, source *facts.Source) ([]model.Verdict, error) {
	findings, err := s.findings(ctx, r)
	if err != nil {
		return nil, err
	}
	return verdictsOf(findings, r, source)
}

func compareVerdicts(a, b model.Verdict) int {
	if order := cmp.Or(cmp.Compare(a.Rule, b.Rule), cmp.Compare(a.Subject.Key, b.Subject.Key)); order != 0 {
		return order
	}
	return cmp.Or(cmp.Compare(a.At.Path.String(), b.At.Path.String()), cmp.Compare(a.Key, b.Key), cmp.Compare(a.Message, b.Message))
}
