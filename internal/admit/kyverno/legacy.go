package kyverno

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/kyverno/kyverno/ext/wildcard"
	"github.com/kyverno/kyverno/pkg/engine/jmespath"
	registrationv1 "k8s.io/api/admissionregistration/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apiserver/pkg/admission"

	"github.com/gitlint/gitlint/internal/admit/engine"
	"github.com/gitlint/gitlint/internal/model"
)

// errUnknown is for an answer that rests on something that Git does not hold.
var errUnknown = errors.New("the answer is not known offline")

// legacy is a ClusterPolicy or a Policy.
type legacy struct {
	*program
	spec struct {
		Rules                            []json.RawMessage
		ApplyRules                       string
		Admission                        *bool
		ValidationFailureAction          string
		ValidationFailureActionOverrides []override
	}
	// rules has those of autogen too.
	rules    []*rule
	jmespath jmespath.Interface
}

type rule struct {
	Name             string
	Match, Exclude   criteria
	Context          []contextEntry
	Preconditions    any
	CELPreconditions []registrationv1.MatchCondition
	Validate         *validation
	Generate         *generation
	VerifyImages     []struct{ FailureAction string }
	Mutate           any
	ImageExtractors  any

	// written is its name in the policy, and template leads to the pod in what it matches.
	written  string
	template model.Path
	// reads is the text in which it names fields.
	reads string
}

type validation struct {
	check
	Message                 string
	FailureAction           string
	FailureActionOverrides  []override
	AllowExistingViolations *bool
	PodSecurity             *podSecurity
	CEL                     *struct {
		Expressions []registrationv1.Validation
		Variables   []registrationv1.Variable
		ParamKind   *registrationv1.ParamKind
		ParamRef    *registrationv1.ParamRef
	}
}

type override struct {
	Action            string
	Namespaces        []string
	NamespaceSelector *metav1.LabelSelector
}

func newLegacy(p *program, spec any) (*legacy, error) {
	l := &legacy{program: p, jmespath: jmespath.New(p.config)}
	data, err := json.Marshal(spec)
	if err == nil {
		err = json.Unmarshal(data, &l.spec)
	}
	for _, source := range l.spec.Rules {
		parsed, unreadable := parseRule(string(source))
		l.rules, err = append(l.rules, parsed), errors.Join(err, unreadable)
	}
	if err != nil {
		return nil, err
	}
	return l, l.autogen()
}

func parseRule(source string) (*rule, error) {
	r := &rule{}
	if err := json.Unmarshal([]byte(source), r); err != nil {
		return r, err
	}
	parts := []any{r.Context, r.Preconditions, r.CELPreconditions}
	if v := r.Validate; v != nil {
		parts = append(parts, v.check)
	}
	// Go spells the structs' own keys with a capital, so they name no field.
	reads, err := json.Marshal(parts)
	r.written, r.reads = r.Name, strings.NewReplacer(`\n`, " ", `\t`, " ").Replace(string(reads))
	return r, err
}

// Review implements engine.Reviewer.
func (l *legacy) Review(ctx context.Context, r *engine.Request) (answer engine.Answer, err error) {
	seen := l.sees(ctx, r)
	for _, rule := range l.rules {
		applies := min(seen, rule.matches(r))
		switch {
		case applies == no:
			continue
		case l.Rules == "generate":
			if rule.Generate != nil && applies == yes {
				answer.Generated = append(answer.Generated, l.generate(rule, r)...)
			}
		case rule.Validate != nil || rule.VerifyImages != nil:
			if failure := l.judge(ctx, rule, r, applies); failure != nil {
				failure.Rule = rule.written
				answer.Failures = append(answer.Failures, *failure)
			}
		default:
			continue
		}
		if l.spec.ApplyRules == "One" { // Whether a later rule runs depends on how this one passed.
			seen = min(seen, maybe)
		}
	}
	return answer, nil
}

func (r *rule) matches(request *engine.Request) truth {
	return min(r.Match.matches(request), -r.Exclude.matches(request))
}

// judge gives nil for an object that passes.
func (l *legacy) judge(ctx context.Context, rule *rule, r *engine.Request, applies truth) *engine.Failure {
	action, isSure := l.action(rule, r)
	excepted, controls := l.excepts(rule, r)
	if applies = min(applies, -excepted, max(maybe, is(isSure))); applies == no {
		return nil
	}
	failure, err := l.validate(ctx, rule, r, controls)
	switch {
	case failure == nil && err == nil, err != nil && !errors.Is(err, errUnknown) && l.IgnoresErrors:
		return nil
	case errors.Is(err, errUnknown) || applies == maybe:
		return &engine.Failure{Action: action}
	case err != nil: // Kyverno refuses the request, as its failurePolicy says.
		failure = cmp.Or(failure, &engine.Failure{Message: fmt.Sprintf("rule %s cannot run: %v", rule.Name, err), Source: rule.reads})
	case r.Old != nil && action == engine.Deny && rule.Validate.CEL == nil && *cmp.Or(rule.Validate.AllowExistingViolations, new(true)):
		before := *r
		before.Object, before.Old, before.Operation = r.Old, nil, admission.Create
		had, err := l.validate(ctx, rule, &before, controls)
		if errors.Is(err, errUnknown) {
			return &engine.Failure{}
		}
		if had != nil && rule.matches(&before) != no && (rule.Validate.PodSecurity == nil || had.Message == failure.Message) {
			action = engine.Admit
		}
	}
	if failure.Action = action; r.GVK.Kind == "Secret" { // A variable or an error may quote its data.
		failure.Message = cmp.Or(rule.Validate.Message, "rule "+rule.Name+" fails")
	}
	return failure
}

// action is not sure where it depends on a namespace that Git does not hold, or on a placeholder.
func (l *legacy) action(rule *rule, r *engine.Request) (action engine.Action, isSure bool) {
	var choices []override
	if v := rule.Validate; v != nil {
		choices = slices.Concat(v.FailureActionOverrides, []override{{Action: v.FailureAction}})
	}
	for _, image := range rule.VerifyImages {
		choices = append(choices, override{Action: image.FailureAction})
	}
	choices = slices.Concat(choices, l.spec.ValidationFailureActionOverrides, []override{{Action: l.spec.ValidationFailureAction}})
	for _, choice := range choices {
		applies := min(is(choice.Action != "" && *cmp.Or(l.spec.Admission, new(true))), selectsNamespace(choice.NamespaceSelector, r))
		if choice.Namespaces != nil {
			takes := func(pattern string) truth { return like(pattern, r.Namespace) }
			applies = min(applies, anyOf(choice.Namespaces, takes))
		}
		switch {
		case applies == no:
		case applies == maybe || model.IsUnknown(choice.Action):
			return engine.Deny, false
		case strings.EqualFold(choice.Action, "enforce"):
			return engine.Deny, true
		default:
			return engine.Audit, true
		}
	}
	return engine.Audit, true
}

// excepts says whether an exception frees the object from a rule, or else from which controls of Pod Security.
func (l *legacy) excepts(rule *rule, r *engine.Request) (excepted truth, controls []control) {
	excepted = no
	for _, e := range l.Exceptions {
		applies := min(is(wildcard.CheckPatterns(e.RuleNames, rule.Name)), e.Match.matches(r))
		if applies != no && e.Conditions != nil {
			holds, _, err := l.scopeOf(rule, r).holds(e.Conditions)
			if applies = min(applies, is(holds)); errors.Is(err, errUnknown) {
				applies = maybe
			}
		}
		if applies == yes && len(e.PodSecurity) > 0 && rule.Validate != nil && rule.Validate.PodSecurity != nil {
			controls = append(controls, e.PodSecurity...)
		} else {
			excepted = max(excepted, applies)
		}
	}
	return excepted, controls
}

// validate gives a failure together with an error where Kyverno calls a pattern's mismatch an error.
func (l *legacy) validate(ctx context.Context, rule *rule, r *engine.Request, controls []control) (*engine.Failure, error) {
	s, v := l.scopeOf(rule, r), rule.Validate
	if len(r.Unseen(rule.reads)) > 0 || model.IsUnknown(rule.reads) {
		return nil, errUnknown
	}
	switch holds, _, err := s.holds(rule.Preconditions); {
	case v == nil && (holds || err != nil):
		return nil, errUnknown
	case !holds:
		return nil, err
	case v.CEL != nil:
		return l.validateCEL(ctx, rule, r)
	case v.PodSecurity != nil:
		return v.PodSecurity.check(r, controls)
	case v.Deny == nil && v.Pattern == nil && v.AnyPattern == nil && v.Foreach == nil: // It checks signatures, or is an assertion tree.
		return nil, errUnknown
	}
	return v.run(s, subject{value: r.Object}, rule)
}

func (l *legacy) validateCEL(ctx context.Context, rule *rule, r *engine.Request) (*engine.Failure, error) {
	given := rule.Validate.CEL
	spec := &engine.Spec{MatchConditions: rule.CELPreconditions, Variables: given.Variables, ParamKind: given.ParamKind}
	for _, v := range given.Expressions {
		if v.Message = cmp.Or(v.Message, rule.Validate.Message); model.IsUnknown(v.Expression) {
			return nil, errUnknown
		}
		spec.Validations = append(spec.Validations, v)
	}
	var params map[string]any
	if kind, ref := given.ParamKind, given.ParamRef; kind != nil && ref != nil {
		params = r.Get(engine.Lookup{
			APIVersion: kind.APIVersion, Kind: kind.Kind, Namespace: cmp.Or(ref.Namespace, r.Namespace), Name: ref.Name,
		})
		if params == nil {
			return nil, errUnknown
		}
	}
	return l.cel.validate(ctx, r, spec, params)
}

type generation struct {
	product
	Foreach []struct {
		product
		loop
	}
}

type product struct {
	APIVersion, Kind, Name, Namespace string
	Data, Clone                       map[string]any
}

// generate leaves out what it cannot work out. The table of makers still lets references to that resolve.
func (l *legacy) generate(rule *rule, r *engine.Request) (all []engine.Generated) {
	s := l.scopeOf(rule, r)
	if holds, _, _ := s.holds(rule.Preconditions); !holds || len(r.Unseen(rule.reads)) > 0 {
		return nil
	}
	all = rule.Generate.fill(s)
	for _, each := range rule.Generate.Foreach {
		scopes, _ := each.iterate(s)
		for _, inner := range scopes {
			all = append(all, each.fill(inner)...)
		}
	}
	return all
}

func (p *product) fill(s *scope) []engine.Generated {
	manifest := model.Set(p.Data, model.PathOf("apiVersion"), cmp.Or(p.APIVersion, "v1"))
	manifest = model.Set(manifest, model.PathOf("kind"), p.Kind)
	manifest = model.Set(manifest, model.PathOf("metadata", "name"), p.Name)
	manifest = model.Set(manifest, model.PathOf("metadata", "namespace"), cmp.Or(p.Namespace, s.policy.Namespace))
	filled, err := s.fill([]any{manifest, p.Clone})
	mayCopySecret := s.request.GVK.Kind == "Secret" && model.Mentions(p.Data, "{{")
	if err != nil || p.Kind == "" || p.Name == "" || mayCopySecret {
		return nil
	}
	var generated engine.Generated
	if generated.JSON, err = json.Marshal(model.List(filled)[0]); err != nil {
		return nil
	}
	if source := model.List(filled)[1]; len(p.Clone) > 0 {
		generated.CloneOf = &engine.Lookup{
			APIVersion: model.Text(manifest, "apiVersion"), Kind: p.Kind,
			Namespace: model.Text(source, "namespace"), Name: model.Text(source, "name"),
		}
	}
	return []engine.Generated{generated}
}
