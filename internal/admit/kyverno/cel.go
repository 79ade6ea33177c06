package kyverno

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"slices"
	"strings"
	"sync"

	"github.com/google/cel-go/cel"
	"github.com/google/cel-go/common/ast"
	"github.com/google/cel-go/common/types"
	"github.com/google/cel-go/common/types/ref"
	"github.com/google/cel-go/ext"
	"github.com/kyverno/sdk/extensions/cel/libs/hash"
	"github.com/kyverno/sdk/extensions/cel/libs/image"
	jsonlib "github.com/kyverno/sdk/extensions/cel/libs/json"
	"github.com/kyverno/sdk/extensions/cel/libs/math"
	"github.com/kyverno/sdk/extensions/cel/libs/resource"
	"github.com/kyverno/sdk/extensions/cel/libs/transform"
	"github.com/kyverno/sdk/extensions/cel/libs/user"
	"github.com/kyverno/sdk/extensions/cel/libs/yaml"
	registrationv1 "k8s.io/api/admissionregistration/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/version"
	"k8s.io/apiserver/pkg/cel/environment"

	"github.com/gitlint/gitlint/internal/admit/engine"
	"github.com/gitlint/gitlint/internal/cache/once"
	"github.com/gitlint/gitlint/internal/model"
)

// celRunner runs the CEL of one policy, one request at a time. It is also what that CEL knows as `resource`.
type celRunner struct {
	environment func() (*environment.EnvSet, error)
	compiled    once.Map[string, *engine.CEL]

	request *engine.Request
	// missed is set when CEL asks for something that Git does not hold.
	missed bool
}

func newCELRunner(namespace string) *celRunner {
	c := &celRunner{}
	c.environment = sync.OnceValues(func() (*environment.EnvSet, error) {
		return newEnvironment(resource.Lib(resource.Context{ContextInterface: c}, namespace, resource.Latest()))
	})
	return c
}

// newEnvironment is Kubernetes' CEL with Kyverno's libraries. It leaves out those for HTTP, registries, the global
// context, the clock and chance, so what calls them does not compile, and is unjudged.
func newEnvironment(more ...cel.EnvOption) (*environment.EnvSet, error) {
	libraries := []cel.EnvOption{
		ext.Bindings(), ext.Encoders(), ext.Math(), ext.Regex(), image.Lib(image.Latest()), user.Lib(user.Latest()),
		hash.Lib(hash.Latest()), math.Lib(math.Latest()), transform.Lib(transform.Latest()),
		jsonlib.Lib(&jsonlib.JsonImpl{}, jsonlib.Latest()), yaml.Lib(&yaml.YamlImpl{}, yaml.Latest()),
	}
	return environment.MustBaseEnvSet(environment.DefaultCompatibilityVersion()).Extend(environment.VersionedOptions{
		IntroducedVersion: version.MajorMinor(1, 0), EnvOptions: slices.Concat(lenientOrValue(), libraries, more),
	})
}

// CompileMutations compiles a MutatingPolicy as a MutatingAdmissionPolicy, which cannot read other objects.
func CompileMutations(spec *engine.Spec, mutations []registrationv1.Mutation) (*engine.CEL, error) {
	env, err := newEnvironment()
	if err != nil {
		return nil, err
	}
	return engine.CompileCEL(env, lenient(spec), mutations...)
}

// lenientOrValue lets orValue follow a plain value too, as it may in Kyverno.
func lenientOrValue() []cel.EnvOption {
	const name = "@orValue"
	expand := func(factory cel.MacroExprFactory, target ast.Expr, args []ast.Expr) (ast.Expr, *cel.Error) {
		return factory.NewCall(name, target, args[0]), nil
	}
	choose := cel.BinaryBinding(func(value, fallback ref.Val) ref.Val {
		optional, isOptional := value.(*types.Optional)
		switch {
		case !isOptional:
			return value
		case optional.HasValue():
			return optional.GetValue()
		}
		return fallback
	})
	return []cel.EnvOption{
		cel.Macros(cel.ReceiverMacro("orValue", 1, expand)),
		cel.Function(name, cel.Overload(name, []*cel.Type{cel.DynType, cel.DynType}, cel.DynType, choose)),
	}
}

// GetResource answers from the rendered cluster.
func (c *celRunner) GetResource(apiVersion, plural, namespace, name string) (*unstructured.Unstructured, error) {
	object := c.request.Get(engine.Lookup{APIVersion: apiVersion, Resource: plural, Namespace: namespace, Name: name})
	if object == nil {
		return nil, c.miss()
	}
	return &unstructured.Unstructured{Object: object}, nil
}

// ListResources has no answer, because a cluster holds more than Git does.
func (c *celRunner) ListResources(_, _, _ string, _ map[string]string) (*unstructured.UnstructuredList, error) {
	return nil, c.miss()
}

// PostResource has no answer.
func (c *celRunner) PostResource(_, _, _ string, _ map[string]any) (*unstructured.Unstructured, error) {
	return nil, c.miss()
}

// ToGVR follows English. A wrong plural finds no object.
func (c *celRunner) ToGVR(apiVersion, kind string) (*schema.GroupVersionResource, error) {
	plural, _ := meta.UnsafeGuessKindToResource(schema.FromAPIVersionAndKind(apiVersion, kind))
	return &plural, nil
}

func (c *celRunner) miss() error {
	c.missed = true
	return errUnknown
}

// validate returns the first validation that fails, or nil.
func (c *celRunner) validate(
	ctx context.Context, r *engine.Request, spec *engine.Spec, params map[string]any,
) (*engine.Failure, error) {
	key, err := json.Marshal(spec)
	if err != nil {
		return nil, err
	}
	policy, err := c.compiled.Get(string(key), func() (*engine.CEL, error) {
		env, err := c.environment()
		if err != nil {
			return nil, err
		}
		return engine.CompileCEL(env, lenient(spec))
	})
	if err != nil {
		return nil, errors.Join(errUnknown, err)
	}
	c.request, c.missed = r, false
	answer, err := policy.Run(ctx, r, engine.Inputs{Params: params, Unknown: r.Unseen(policy.Source)})
	if err != nil {
		return nil, errors.Join(errUnknown, err)
	}
	for _, failure := range answer.Failures {
		isUnanswered := c.missed && (strings.Contains(failure.Message, errUnknown.Error()) || r.GVK.Kind == "Secret")
		if failure.Message != "" && !isUnanswered {
			failure.Rule = engine.OneLine(failure.Rule)
			return &failure, nil
		}
	}
	if len(answer.Failures) > 0 || c.missed {
		return nil, errUnknown
	}
	return nil, nil
}

// lenient casts each expression to the type that Kubernetes demands, since Kyverno takes one whose type is not known
// until it runs.
func lenient(strict *engine.Spec) *engine.Spec {
	spec := strict.DeepCopy()
	for i, v := range spec.Validations {
		spec.Validations[i].Message = cmp.Or(v.Message, "failed expression: "+v.Expression)
		spec.Validations[i].Expression = "bool(" + v.Expression + "\n)"
		if v.MessageExpression != "" {
			spec.Validations[i].MessageExpression = "string(" + v.MessageExpression + "\n)"
		}
	}
	for i, condition := range spec.MatchConditions {
		spec.MatchConditions[i].Expression = "bool(" + condition.Expression + "\n)"
	}
	return spec
}

// holds says whether all conditions are true. It is maybe where one fails to run.
func (c *celRunner) holds(ctx context.Context, r *engine.Request, conditions []registrationv1.MatchCondition) truth {
	if len(conditions) == 0 {
		return yes
	}
	always := registrationv1.Validation{Expression: "false", Message: "matched"}
	spec := &engine.Spec{MatchConditions: conditions, Validations: []registrationv1.Validation{always}}
	failure, err := c.validate(ctx, r, spec, nil)
	if err != nil || failure != nil && failure.Message != always.Message {
		return maybe
	}
	return is(failure != nil)
}

// celPolicy is a ValidatingPolicy, or one of a kind of which it only says whether it applies.
type celPolicy struct {
	*program
	spec   engine.Spec
	action engine.Action
	// isSettled is false for a policy with a placeholder, and for one that checks signatures.
	isSettled bool
}

func newCELPolicy(p *program, source any) (*celPolicy, error) {
	spec, err := engine.Convert[engine.Spec](source)
	// What exceptions allow reaches the expressions as their parameters.
	asParams := strings.NewReplacer("exceptions.allowed", "params.allowed")
	for i := range spec.Variables {
		spec.Variables[i].Expression = asParams.Replace(spec.Variables[i].Expression)
	}
	for i := range spec.Validations {
		spec.Validations[i].Expression = asParams.Replace(spec.Validations[i].Expression)
	}
	spec.ParamKind, spec.AuditAnnotations = &registrationv1.ParamKind{}, nil
	if p.IgnoresErrors {
		spec.FailurePolicy = new(registrationv1.Ignore)
	}
	return &celPolicy{p, spec, celAction(source), !model.IsUnknown(source) && !strings.Contains(p.Kind, "Image")}, err
}

func celAction(spec any) engine.Action {
	switch actions := model.List(spec, "validationActions"); {
	case len(actions) == 0 || slices.Contains(actions, "Deny") || model.IsUnknown(actions):
		return engine.Deny
	case slices.Contains(actions, "Warn"):
		return engine.Warn
	}
	return engine.Audit
}

// applies also returns the values that the exceptions for a part of the object allow.
func (p *celPolicy) applies(ctx context.Context, r *engine.Request) (truth, map[string]any) {
	applies, images, values := p.sees(ctx, r), []any{}, []any{}
	for _, e := range p.Exceptions {
		if excepted := p.cel.holds(ctx, r, e.MatchConditions); excepted == yes && len(e.Images)+len(e.AllowedValues) > 0 {
			images, values = append(images, e.Images...), append(values, e.AllowedValues...)
		} else {
			applies = min(applies, -excepted)
		}
	}
	return applies, map[string]any{"allowedImages": images, "allowedValues": values}
}

// Review implements engine.Reviewer.
func (p *celPolicy) Review(ctx context.Context, r *engine.Request) (engine.Answer, error) {
	applies, allowed := p.applies(ctx, r)
	if applies == no {
		return engine.Answer{}, nil
	}
	failure := &engine.Failure{}
	if strings.Contains(p.Kind, "Mutating") {
		return engine.Answer{Mutates: applies == yes, Failures: []engine.Failure{*failure}}, nil
	}
	if p.isSettled {
		found, err := p.cel.validate(ctx, r, &p.spec, allowed)
		if found == nil && err == nil {
			return engine.Answer{}, nil
		}
		if found != nil && applies == yes {
			failure = found
		}
	}
	failure.Action = p.action
	failure.Rule = strings.NewReplacer("spec.jobTemplate.", "", "spec.template.", "").Replace(failure.Rule)
	return engine.Answer{Failures: []engine.Failure{*failure}}, nil
}
