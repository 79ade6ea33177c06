package admit

import (
	"context"
	"errors"
	"strings"

	admissionv1 "k8s.io/api/admission/v1"
	registrationv1 "k8s.io/api/admissionregistration/v1"
	"k8s.io/apiserver/pkg/cel/environment"

	"github.com/gitlint/gitlint/internal/admit/engine"
	"github.com/gitlint/gitlint/internal/admit/gatekeeper"
	"github.com/gitlint/gitlint/internal/admit/kyverno"
)

// engineTask asks a policy of Kyverno or Gatekeeper. Only a worker does one.
type engineTask struct {
	Target target
	// Group is the policy's API group, and Digest stands for its program.
	Group, Digest string
	Request       engine.Request
}

// targetKey finds the target in the context of a review.
type targetKey struct{}

// askEngine reads the policy's program where this process has not compiled it yet.
func (c *compiled) askEngine(ctx context.Context, t *engineTask, read func() (crdVersion, error)) (verdict, error) {
	policy, err := c.engines.Get(t.Digest, func() (engine.Reviewer, error) {
		program, err := read()
		if err != nil || t.Group == gatekeeper.Group {
			return gatekeeper.Compile(program.entry), err
		}
		return kyverno.Compile(program.entry, compileKyvernos)
	})
	if err != nil { // A placeholder may stand in a field of another type.
		return verdict{Engine: &engine.Answer{Failures: []engine.Failure{{}}}}, nil //nolint:nilerr // The policy is unjudged.
	}
	t.Request.Header.Operation = admissionv1.Operation(t.Target.Operation)
	answer, err := policy.Review(context.WithValue(ctx, targetKey{}, t.Target), &t.Request)
	if answer.Wants = t.Request.Wants(); len(answer.Failures)+len(answer.Generated)+len(answer.Wants) == 0 {
		return verdict{}, err
	}
	return verdict{Engine: &answer}, err
}

// compileKyvernos runs Kyverno's CEL as that of a ValidatingAdmissionPolicy.
func compileKyvernos(env *environment.EnvSet, spec *registrationv1.ValidatingAdmissionPolicySpec) (kyverno.CELValidator, error) {
	p, err := compilePolicy(env, "kyverno", spec)
	if err != nil {
		return nil, err
	}
	if len(p.errors) > 0 {
		return nil, errors.Join(p.errors...)
	}
	var source strings.Builder
	for _, condition := range spec.MatchConditions {
		source.WriteString(p.spelledOut(condition.Expression) + "\n")
	}
	for _, validation := range spec.Validations {
		source.WriteString(p.spelledOut(validation.Expression) + "\n")
	}
	return func(ctx context.Context, r *engine.Request, params map[string]any) (all []engine.Failure, err error) {
		to, _ := ctx.Value(targetKey{}).(target)
		asked := review{target: to, Params: params, NamespaceObject: r.Namespace, Unknown: r.Unseen(source.String())}
		v, err := p.review(ctx, nil, asked, r.Object, r.Old)
		for _, f := range v.Failures {
			all = append(all, engine.Failure{Rule: oneLine(f.Expression), Message: f.Message, Path: f.Path, Source: p.spelledOut(f.Expression)})
		}
		return all, err
	}, nil
}
