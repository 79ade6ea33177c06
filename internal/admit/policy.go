package admit

import (
	"context"
	"regexp"
	"slices"
	"strings"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apiserver/pkg/admission"
	"k8s.io/apiserver/pkg/admission/plugin/cel"
	"k8s.io/apiserver/pkg/admission/plugin/policy/validating"
	"k8s.io/apiserver/pkg/admission/plugin/webhook/matchconditions"
	celconfig "k8s.io/apiserver/pkg/apis/cel"
	"k8s.io/apiserver/pkg/cel/environment"

	"github.com/gitlint/gitlint/internal/model"
)

// policy is a compiled ValidatingAdmissionPolicy.
type policy struct {
	spec       *admissionv1.ValidatingAdmissionPolicySpec
	conditions matchconditions.Matcher
	validator  validating.Validator
}

// failure is a validation that an object does not pass.
type failure struct {
	Path       model.Path
	Expression string
	// Message is empty where the answer rests on something that Git does not hold.
	Message string
}

// compilePolicy does what the server's plugin does, which does not export it.
func compilePolicy(name string, spec *admissionv1.ValidatingAdmissionPolicySpec) (*policy, error) {
	compiler, err := cel.NewCompositedCompiler(environment.MustBaseEnvSet(environment.DefaultCompatibilityVersion()))
	if err != nil {
		return nil, err
	}
	declared := cel.OptionalVariableDeclarations{HasParams: spec.ParamKind != nil, HasAuthorizer: true}
	compile := func(expressions []cel.ExpressionAccessor) cel.ConditionEvaluator {
		return compiler.CompileCondition(expressions, declared, environment.StoredExpressions)
	}
	for _, variable := range spec.Variables {
		compiler.CompileAndStoreVariable(&validating.Variable{Name: variable.Name, Expression: variable.Expression}, declared, environment.StoredExpressions)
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
	return &policy{
		spec:       spec,
		conditions: matchconditions.NewMatcher(compile(conditions), spec.FailurePolicy, "policy", "validate", name),
		validator:  validating.NewValidator(compile(validations), nil, compile(nil), compile(messages), spec.FailurePolicy, nil),
	}, nil
}

// review is one request to a policy.
type review struct {
	target
	// object is as the server would store it. Old and params may be nil.
	object, old, params map[string]any
	namespace           map[string]any
	// unknown are the names by which an expression would read what Git does not hold.
	unknown []string
}

func (p *policy) review(ctx context.Context, r review) ([]failure, error) {
	wrap := func(fields map[string]any) runtime.Object {
		if fields == nil {
			return nil
		}
		return &unstructured.Unstructured{Object: fields}
	}
	attributes, err := admission.NewVersionedAttributes(r.attributes(wrap(r.object), wrap(r.old)), r.gvk, admission.NewObjectInterfacesFromScheme(scheme()))
	if err != nil {
		return nil, err
	}
	var namespace *corev1.Namespace
	if r.namespace != nil {
		if namespace, err = decode[corev1.Namespace](r.namespace); err != nil {
			return []failure{{}}, nil //nolint:nilerr // The Namespace is reported as an object.
		}
	}
	unsure := slices.ContainsFunc(p.spec.MatchConditions, func(condition admissionv1.MatchCondition) bool { return p.reads(condition.Expression, r.unknown) })
	if matched := p.conditions.Match(ctx, attributes, wrap(r.params), nil); !unsure && matched.Error != nil {
		return []failure{{Message: shortened(matched.Error.Error())}}, nil
	} else if !unsure && !matched.Matches {
		return nil, nil
	}
	var failures []failure
	decisions := p.validator.Validate(ctx, r.resource, attributes, wrap(r.params), namespace, celconfig.RuntimeCELCostBudget, nil).Decisions
	for i, decision := range decisions {
		if len(decisions) != len(p.spec.Validations) { // The policy as a whole ran out of its budget.
			return []failure{{}}, nil
		}
		v := p.spec.Validations[i]
		switch denies := decision.Action == validating.ActionDeny; {
		case p.reads(v.Expression, r.unknown) || unsure && denies:
			failures = append(failures, failure{Expression: v.Expression})
		case denies && r.gvk.Kind == "Secret": // A computed message or an error may quote its data.
			failures = append(failures, failure{p.fieldRead(v.Expression, r.object), v.Expression, shortened(strings.TrimSpace(v.Message + "\n" + v.Expression))})
		case denies:
			failures = append(failures, failure{p.fieldRead(v.Expression, r.object), v.Expression, shortened(strings.Join(strings.Fields(decision.Message), " "))})
		}
	}
	return failures, nil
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
	return slices.ContainsFunc(names, func(name string) bool { return strings.Contains(whole, name) })
}

var objectField = regexp.MustCompile(`\bobject((\.\??\w+)+)`)

// fieldRead is the deepest field of the object that an expression names.
func (p *policy) fieldRead(expression string, object map[string]any) (deepest model.Path) {
	for _, found := range objectField.FindAllStringSubmatch(p.spelledOut(expression), -1) {
		path := model.PathOf(strings.Split(strings.ReplaceAll(found[1][1:], "?", ""), ".")...)
		for _, has := path.Get(object); !has; _, has = path.Get(object) {
			path = path[:len(path)-1]
		}
		if len(path) > len(deepest) {
			deepest = path
		}
	}
	return deepest
}

// placeholderNames lists the names by which an expression can reach a placeholder: the key that
// holds it, and that of a mapping of labels or the like.
func placeholderNames(s sent) (names []string) {
	model.WalkLeaves(s.manifest, func(path model.Path, value any) {
		if !s.isPlaceholder(path, value) {
			return
		}
		names = append(names, lastKey(path))
		if holder := lastKey(path[:len(path)-1]); slices.Contains([]string{"labels", "annotations", "data", "stringData", "requests", "limits"}, holder) {
			names = append(names, strings.Replace(holder, "stringData", "data", 1))
		}
	})
	return names
}
