package engine

import (
	"cmp"
	"context"
	"encoding/json"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"unicode"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/managedfields"
	"k8s.io/apiserver/pkg/admission"
	"k8s.io/apiserver/pkg/admission/plugin/cel"
	"k8s.io/apiserver/pkg/admission/plugin/policy/mutating/patch"
	"k8s.io/apiserver/pkg/admission/plugin/policy/validating"
	"k8s.io/apiserver/pkg/admission/plugin/webhook/matchconditions"
	celconfig "k8s.io/apiserver/pkg/apis/cel"
	"k8s.io/apiserver/pkg/cel/environment"
	"k8s.io/kubernetes/pkg/api/legacyscheme"

	"github.com/gitlint/gitlint/internal/admit/decode"
	"github.com/gitlint/gitlint/internal/model"
)

// Spec is that of a ValidatingAdmissionPolicy. A mutating one has the same fields, apart from its mutations.
type Spec = admissionv1.ValidatingAdmissionPolicySpec

// CEL is a compiled ValidatingAdmissionPolicy or MutatingAdmissionPolicy. Each failure's Rule is its expression.
type CEL struct {
	// Source has its conditions, validations and patches, with the variables that they use.
	Source string

	spec       *Spec
	compiler   *cel.CompositedCompiler
	conditions matchconditions.Matcher
	validator  validating.Validator
	patchers   []patcher
	// isBroken is true where an expression does not compile. The server refuses such a policy.
	isBroken bool
}

type patcher struct {
	patch.Patcher
	expression string
}

// Inputs are what a policy in CEL gets beside the request.
type Inputs struct {
	// Params may be nil.
	Params map[string]any
	// Unknown are the names by which an expression would read what Git does not hold.
	Unknown []string
	// Converter says how the lists of a patched object merge. It gives nil for a kind without a schema.
	Converter func() (managedfields.TypeConverter, error) `json:"-"`
}

// CompileCEL does what the server's plugins do, which do not export it.
func CompileCEL(env *environment.EnvSet, spec *Spec, mutations ...admissionv1.Mutation) (*CEL, error) {
	compiler, err := cel.NewCompositedCompiler(env)
	if err != nil {
		return nil, err
	}
	declared := cel.OptionalVariableDeclarations{HasParams: spec.ParamKind != nil, HasAuthorizer: true}
	p := &CEL{spec: spec, compiler: compiler}
	compile := func(expressions []cel.ExpressionAccessor) cel.ConditionEvaluator {
		evaluator := compiler.CompileCondition(expressions, declared, environment.StoredExpressions)
		p.isBroken = p.isBroken || len(evaluator.CompilationErrors()) > 0
		return evaluator
	}
	for _, variable := range spec.Variables {
		named := &validating.Variable{Name: variable.Name, Expression: variable.Expression}
		if compiler.CompileAndStoreVariable(named, declared, environment.StoredExpressions).Error != nil {
			p.isBroken = true
		}
	}
	var conditions, validations []cel.ExpressionAccessor
	for _, condition := range spec.MatchConditions {
		conditions = append(conditions, new(matchconditions.MatchCondition(condition)))
	}
	messages := make([]cel.ExpressionAccessor, len(spec.Validations))
	for i, v := range spec.Validations {
		validations = append(validations, &validating.ValidationCondition{Expression: v.Expression, Message: v.Message})
		if v.MessageExpression != "" {
			messages[i] = &validating.MessageExpressionCondition{MessageExpression: v.MessageExpression}
		}
	}
	for _, expression := range slices.Concat(conditions, validations) {
		p.Source += p.spelledOut(expression.GetExpression()) + "\n"
	}
	onError := spec.FailurePolicy
	p.conditions = matchconditions.NewMatcher(compile(conditions), onError, "policy", "validate", "")
	p.validator = validating.NewValidator(compile(validations), nil, compile(nil), compile(messages), onError, nil)

	declared.HasPatchTypes = true
	addPatch := func(written cel.ExpressionAccessor, newPatcher func(cel.MutatingEvaluator) patch.Patcher) {
		evaluator := compiler.CompileMutatingEvaluator(written, declared, environment.StoredExpressions)
		p.isBroken = p.isBroken || len(evaluator.CompilationErrors()) > 0
		p.patchers = append(p.patchers, patcher{newPatcher(evaluator), written.GetExpression()})
		p.Source += p.spelledOut(written.GetExpression()) + "\n"
	}
	for _, m := range mutations {
		switch {
		case m.PatchType == admissionv1.PatchTypeJSONPatch && m.JSONPatch != nil:
			addPatch(new(patch.JSONPatchCondition(*m.JSONPatch)), patch.NewJSONPatcher)
		case m.PatchType == admissionv1.PatchTypeApplyConfiguration && m.ApplyConfiguration != nil:
			addPatch(new(patch.ApplyConfigurationCondition(*m.ApplyConfiguration)), patch.NewApplyConfigurationPatcher)
		}
	}
	return p, nil
}

// Run checks the policy's match conditions, and then applies its patches or else its validations.
func (p *CEL) Run(ctx context.Context, r *Request, in Inputs) (Answer, error) {
	wrap := func(fields map[string]any) runtime.Object {
		if fields == nil {
			return nil
		}
		return &unstructured.Unstructured{Object: fields}
	}
	// A Namespace that is not readable is reported as an object.
	namespace, unreadable := decode.As[corev1.Namespace](r.NamespaceObject)
	types := admission.NewObjectInterfacesFromScheme(legacyscheme.Scheme)
	attributes, err := admission.NewVersionedAttributes(r.Attributes(wrap(r.Object), wrap(r.Old)), r.GVK, types)
	if err != nil || p.isBroken || len(unreadable) > 0 {
		return Unjudged(Deny), err
	}
	request := patch.Request{MatchedResource: r.Resource, ObjectInterfaces: types, VersionedAttributes: attributes}
	request.OptionalVariables.VersionedParams = wrap(in.Params)
	if r.NamespaceObject != nil {
		request.Namespace = &namespace
	}
	unsure := slices.ContainsFunc(p.spec.MatchConditions, func(condition admissionv1.MatchCondition) bool {
		return p.reads(condition.Expression, in.Unknown)
	})
	switch matched := p.conditions.Match(ctx, attributes, wrap(in.Params), nil); {
	case unsure:
	case matched.Error != nil && r.GVK.Kind == "Secret": // The error may quote its data.
		return Answer{Failures: []Failure{{Message: "a match condition resulted in an error"}}}, nil
	case matched.Error != nil:
		return Answer{Failures: []Failure{{Message: OneLine(matched.Error.Error())}}}, nil
	case !matched.Matches:
		return Answer{}, nil
	}
	readsUnknown := func(one patcher) bool { return p.reads(one.expression, in.Unknown) }
	switch {
	case p.patchers == nil:
		return p.validate(ctx, r, request, in.Unknown, unsure), nil
	case unsure || slices.ContainsFunc(p.patchers, readsUnknown):
		return Unjudged(Deny), nil
	}
	return p.mutate(ctx, request, in)
}

// validate takes no denial as certain where it is unsure whether the match conditions hold.
func (p *CEL) validate(ctx context.Context, r *Request, request patch.Request, unknown []string, unsure bool) Answer {
	var failures []Failure
	decisions := p.validator.Validate(ctx, r.Resource, request.VersionedAttributes,
		request.OptionalVariables.VersionedParams, request.Namespace, celconfig.RuntimeCELCostBudget, nil).Decisions
	for i, decision := range decisions {
		if len(decisions) != len(p.spec.Validations) { // The policy as a whole ran out of its budget.
			return Unjudged(Deny)
		}
		v := p.spec.Validations[i]
		switch denies := decision.Action == validating.ActionDeny; {
		case p.reads(v.Expression, unknown) || unsure && denies:
			failures = append(failures, Failure{Rule: v.Expression})
		case denies:
			message, source := strings.TrimRight(OneLine(decision.Message), "."), p.spelledOut(v.Expression)
			if r.GVK.Kind == "Secret" { // A computed message or an error may quote its data.
				message = OneLine(cmp.Or(v.Message, v.Expression))
			}
			path := FieldRead(source, r.Object)
			failures = append(failures, Failure{Rule: v.Expression, Message: message, Path: path, Source: source})
		}
	}
	return Answer{Failures: failures}
}

// mutate applies the policy's patches in turn. One that fails denies the request, unless the policy ignores failures.
func (p *CEL) mutate(ctx context.Context, request patch.Request, in Inputs) (answer Answer, err error) {
	lists, err := in.Converter()
	if err != nil {
		return answer, err
	}
	request.TypeConverter = lists
	if lists == nil {
		request.TypeConverter = managedfields.NewDeducedTypeConverter()
	}
	ctx = p.compiler.CreateContext(ctx)
	before := request.VersionedAttributes.VersionedObject.Object()
	after := before
	for _, one := range p.patchers {
		switch patched, refusal := one.Patch(ctx, request, celconfig.RuntimeCELCostBudget); {
		case refusal == nil:
			after = patched
			request.VersionedAttributes.UpdateObject(patched)
		case lists == nil:
			return Unjudged(Deny), nil
		case p.spec.FailurePolicy == nil || *p.spec.FailurePolicy == admissionv1.Fail:
			answer.Failures = append(answer.Failures, Failure{
				Rule: one.expression, Message: OneLine(refusal.Error()), Source: p.spelledOut(one.expression),
			})
		}
	}
	if !reflect.DeepEqual(before, after) {
		answer.Mutated, err = json.Marshal(after)
	}
	return answer, err
}

// spelledOut is an expression followed by those of the variables that it uses, which come before it.
func (p *CEL) spelledOut(expression string) string {
	for _, variable := range slices.Backward(p.spec.Variables) {
		if strings.Contains(expression, "variables."+variable.Name) {
			expression += "\n" + variable.Expression
		}
	}
	return expression
}

func (p *CEL) reads(expression string, names []string) bool {
	whole := p.spelledOut(expression)
	// A longer name that starts alike, as priorityClassName does for priority, is another field.
	endsName := func(rest string) bool { return rest == "" || !unicode.IsLetter(rune(rest[0])) }
	return slices.ContainsFunc(names, func(name string) bool {
		return slices.ContainsFunc(strings.Split(whole, name)[1:], endsName)
	})
}

var objectField = regexp.MustCompile(`\bobject((\.\??\w+)+)`)

// FieldRead is the deepest field of the object that an expression names.
func FieldRead(expression string, object map[string]any) (deepest model.Path) {
	for _, found := range objectField.FindAllStringSubmatch(expression, -1) {
		path := model.PathOf(strings.Split(strings.ReplaceAll(found[1][1:], "?", ""), ".")...)
		for ; len(path) > len(deepest); path = path[:len(path)-1] {
			if _, isWritten := path.Get(object); isWritten {
				deepest = path
			}
		}
	}
	return deepest
}

// OneLine puts one space in place of each line break or run of spaces.
func OneLine(text string) string { return strings.Join(strings.Fields(text), " ") }
