package admit

import (
	"cmp"
	"context"
	"regexp"
	"slices"
	"strings"
	"unicode"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apiserver/pkg/admission"
	"k8s.io/apiserver/pkg/admission/plugin/cel"
	"k8s.io/apiserver/pkg/admission/plugin/policy/mutating/patch"
	"k8s.io/apiserver/pkg/admission/plugin/policy/validating"
	"k8s.io/apiserver/pkg/admission/plugin/webhook/matchconditions"
	celconfig "k8s.io/apiserver/pkg/apis/cel"
	"k8s.io/apiserver/pkg/cel/environment"

	"github.com/gitlint/gitlint/internal/admit/decode"
	"github.com/gitlint/gitlint/internal/admit/kyverno"
	"github.com/gitlint/gitlint/internal/model"
)

// policy is a compiled ValidatingAdmissionPolicy or MutatingAdmissionPolicy.
type policy struct {
	spec       *admissionv1.ValidatingAdmissionPolicySpec
	conditions matchconditions.Matcher
	validator  validating.Validator
	// errors are those of the expressions that do not compile.
	errors    []error
	mutations mutations
}

// failure is a validation that an object does not pass.
type failure struct {
	Path       model.Path
	Expression string
	// Message is empty where the answer rests on something that Git does not hold.
	Message string
	// Names are the fields and keys that the expression reads.
	Names []string
}

// compilePolicy does what the server's plugin does, which does not export it.
func compilePolicy(env *environment.EnvSet, name string, spec *admissionv1.ValidatingAdmissionPolicySpec, patches ...admissionv1.Mutation) (*policy, error) {
	compiler, err := cel.NewCompositedCompiler(env)
	if err != nil {
		return nil, err
	}
	declared := cel.OptionalVariableDeclarations{HasParams: spec.ParamKind != nil, HasAuthorizer: true}
	p := &policy{spec: spec}
	compile := func(expressions []cel.ExpressionAccessor) cel.ConditionEvaluator {
		evaluator := compiler.CompileCondition(expressions, declared, environment.StoredExpressions)
		p.errors = append(p.errors, evaluator.CompilationErrors()...)
		return evaluator
	}
	for _, variable := range spec.Variables {
		named := &validating.Variable{Name: variable.Name, Expression: variable.Expression}
		if result := compiler.CompileAndStoreVariable(named, declared, environment.StoredExpressions); result.Error != nil {
			p.errors = append(p.errors, result.Error)
		}
	}
	var conditions, validations []cel.ExpressionAccessor
	for _, condition := range spec.MatchConditions {
		conditions = append(conditions, new(matchconditions.MatchCondition(condition)))
	}
	messages := make([]cel.ExpressionAccessor, len(spec.Validations))
	for i, v := range spec.Validations {
		validations = append(validations, &validating.ValidationCondition{Expression: v.Expression, Message: v.Message, Reason: v.Reason})
		if v.MessageExpression != "" {
			messages[i] = &validating.MessageExpressionCondition{MessageExpression: v.MessageExpression}
		}
	}
	p.conditions = matchconditions.NewMatcher(compile(conditions), spec.FailurePolicy, "policy", "validate", name)
	p.validator = validating.NewValidator(compile(validations), nil, compile(nil), compile(messages), spec.FailurePolicy, nil)
	p.mutations = compileMutations(compiler, declared, patches)
	p.errors = append(p.errors, p.mutations.errors...)
	return p, nil
}

// review is what a task needs to ask a policy.
type review struct {
	target
	Policy, Digest string
	Spec           *admissionv1.ValidatingAdmissionPolicySpec
	Mutations      []admissionv1.Mutation
	OfKyverno      bool
	// Params and NamespaceObject may be nil.
	Params, NamespaceObject map[string]any
	// Unknown are the names by which an expression would read what Git does not hold.
	Unknown []string
}

// review shows a policy the object, and the one that it updates, as the server would store them.
func (c *compiled) review(ctx context.Context, k kind, t task) (verdict, error) {
	r := *t.Review
	p, err := c.policies.Get(r.Digest, func() (*policy, error) {
		if !r.OfKyverno {
			return compilePolicy(environment.MustBaseEnvSet(environment.DefaultCompatibilityVersion()), r.Policy, r.Spec, r.Mutations...)
		}
		env, err := kyverno.Environment()
		if err != nil {
			return nil, err
		}
		return compilePolicy(env, r.Policy, kyverno.Lenient(r.Spec), r.Mutations...)
	})
	if err != nil || len(p.errors) > 0 { // The server refuses a policy that does not compile.
		return unjudged, err
	}
	r.Unknown = slices.Concat(r.Unknown, placeholderNames(t.Object), placeholderNames(sent{Manifest: r.Params}))
	if t.Source.Origin == nowhere { // Its CRD may have defaults.
		r.Unknown = append(r.Unknown, "object.spec")
	}
	var old map[string]any
	object, err := storedBy(ctx, k, t.Object)
	if err == nil && t.Old != nil {
		old, err = storedBy(ctx, k, *t.Old)
	}
	if err != nil {
		return verdict{}, err
	}
	return p.review(ctx, k, r, object, old)
}

// review needs the kind only for a policy that mutates.
func (p *policy) review(ctx context.Context, k kind, r review, object, old map[string]any) (verdict, error) {
	request, readable, err := r.request(object, old)
	if !readable || err != nil {
		return unjudged, err
	}
	unsure := slices.ContainsFunc(p.spec.MatchConditions, func(condition admissionv1.MatchCondition) bool { return p.reads(condition.Expression, r.Unknown) })
	matched := p.conditions.Match(ctx, request.VersionedAttributes, request.OptionalVariables.VersionedParams, nil)
	switch {
	case !unsure && matched.Error != nil && r.GVK.Kind == "Secret": // The error may quote its data.
		return verdict{Failures: []failure{{Message: "a match condition resulted in an error"}}}, nil
	case !unsure && matched.Error != nil:
		return verdict{Failures: []failure{{Message: oneLine(matched.Error.Error())}}}, nil
	case !unsure && !matched.Matches:
		return verdict{}, nil
	case r.Mutations != nil:
		return p.mutate(ctx, k, r, request, unsure)
	}
	return verdict{Failures: p.validate(ctx, r, request, object, unsure)}, nil
}

// request gathers what an expression can read. A Namespace that is not readable is reported as an object.
func (r review) request(object, old map[string]any) (request patch.Request, readable bool, err error) {
	wrap := func(fields map[string]any) runtime.Object {
		if fields == nil {
			return nil
		}
		return &unstructured.Unstructured{Object: fields}
	}
	request = patch.Request{MatchedResource: r.Resource, ObjectInterfaces: admission.NewObjectInterfacesFromScheme(scheme())}
	request.OptionalVariables.VersionedParams = wrap(r.Params)
	request.VersionedAttributes, err = admission.NewVersionedAttributes(r.attributes(wrap(object), wrap(old)), r.GVK, request.ObjectInterfaces)
	var unreadable []model.Path
	if r.NamespaceObject != nil {
		request.Namespace, unreadable = decode.As[*corev1.Namespace](r.NamespaceObject)
	}
	return request, len(unreadable) == 0, err
}

func (p *policy) validate(ctx context.Context, r review, request patch.Request, object map[string]any, unsure bool) []failure {
	var failures []failure
	decisions := p.validator.Validate(ctx, r.Resource, request.VersionedAttributes, request.OptionalVariables.VersionedParams,
		request.Namespace, celconfig.RuntimeCELCostBudget, nil).Decisions
	for i, decision := range decisions {
		if len(decisions) != len(p.spec.Validations) { // The policy as a whole ran out of its budget.
			return unjudged.Failures
		}
		v := p.spec.Validations[i]
		switch denies := decision.Action == validating.ActionDeny; {
		case p.reads(v.Expression, r.Unknown) || unsure && denies:
			failures = append(failures, failure{Expression: v.Expression})
		case denies:
			message := strings.TrimRight(oneLine(decision.Message), ".")
			if r.GVK.Kind == "Secret" { // A computed message or an error may quote its data.
				message = oneLine(cmp.Or(v.Message, v.Expression))
			}
			failures = append(failures, failure{fieldRead(p.spelledOut(v.Expression), object), v.Expression, message, namesIn(p.spelledOut(v.Expression))})
		}
	}
	return failures
}

// spelledOut is an expression followed by those of the variables that it uses, which come before it.
func (p *policy) spelledOut(expression string) string {
	for _, variable := range slices.Backward(p.spec.Variables) {
		if strings.Contains(expression, "variables."+variable.Name) {
			expression += "\n" + variable.Expression
		}
	}
	return expression
}

func (p *policy) reads(expression string, names []string) bool {
	whole := p.spelledOut(expression)
	return slices.ContainsFunc(names, func(name string) bool {
		// A longer name that starts alike, as priorityClassName does for priority, is another field.
		return slices.ContainsFunc(strings.Split(whole, name)[1:], func(rest string) bool { return rest == "" || !unicode.IsLetter(rune(rest[0])) })
	})
}

var objectField = regexp.MustCompile(`\bobject((\.\??\w+)+)`)

// fieldRead is the deepest field of the object that an expression names.
func fieldRead(expression string, object map[string]any) (deepest model.Path) {
	for _, found := range objectField.FindAllStringSubmatch(expression, -1) {
		path := writtenPart(model.PathOf(strings.Split(strings.ReplaceAll(found[1][1:], "?", ""), ".")...), object)
		if len(path) > len(deepest) {
			deepest = path
		}
	}
	return deepest
}

// openMappings have keys of the user's choice, over which an expression may loop.
var openMappings = []string{"labels", "annotations", "data", "stringData", "requests", "limits"}

// placeholderNames lists the names by which an expression can reach a placeholder: the key that
// holds it, and that of a mapping of labels or the like.
func placeholderNames(s sent) (names []string) {
	model.WalkLeaves(s.Manifest, func(path model.Path, value any) {
		if !s.isPlaceholder(path, value) {
			return
		}
		names = append(names, path.LastKey())
		if holder := path[:len(path)-1].LastKey(); slices.Contains(openMappings, holder) {
			names = append(names, strings.Replace(holder, "stringData", "data", 1))
		}
	})
	return model.Sorted(names)
}
