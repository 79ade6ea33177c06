package admit

import (
	"context"
	"slices"
	"strings"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/gitlint/gitlint/internal/admit/decode"
	"github.com/gitlint/gitlint/internal/admit/engine"
	"github.com/gitlint/gitlint/internal/admit/kube"
	"github.com/gitlint/gitlint/internal/cache"
	"github.com/gitlint/gitlint/internal/cache/once"
	"github.com/gitlint/gitlint/internal/model"
)

// binding is an admission policy of Kubernetes' own that is in force. A mutating one has the same fields for
// matching and parameters, so the validating types hold both.
type binding struct {
	admissionv1.ValidatingAdmissionPolicyBindingSpec
	// object is nil for a MutatingPolicy of Kyverno, which needs no binding.
	policyObject, object *model.Object
	policy               engine.Spec
	// mutations are those of a MutatingAdmissionPolicy.
	mutations []admissionv1.Mutation
	digest    string
	// parameters has those of each namespace.
	parameters once.Map[string, []map[string]any]
}

// policiesLink asks the cluster's ValidatingAdmissionPolicies.
func (c *check) policiesLink() link {
	bindings := slices.DeleteFunc(c.readBindings("ValidatingAdmissionPolicy"), func(b *binding) bool {
		return !slices.Contains(b.ValidationActions, admissionv1.Deny) && !slices.Contains(b.ValidationActions, admissionv1.Warn)
	})
	if len(bindings) == 0 {
		return nil
	}
	return func(ctx context.Context, r *request) error {
		for _, b := range bindings {
			err := c.consult(ctx, b, r, func(answer engine.Answer) error {
				for _, f := range answer.Failures {
					c.deny(b, r, f)
				}
				return nil
			})
			if err != nil {
				return err
			}
		}
		return nil
	}
}

// readBindings leaves out what does not decode, which is reported as an object.
func (c *check) readBindings(kind string) []*binding {
	var all []*binding
	for _, object := range c.OfKind(admissionGroup, kind+"Binding") {
		spec, unreadable := decode.As[admissionv1.ValidatingAdmissionPolicyBindingSpec](object.Manifest["spec"])
		policyObject := c.Find(admissionGroup, kind, "", spec.PolicyName)
		if len(unreadable) > 0 || policyObject == nil || c.IsRepeat(object) {
			continue
		}
		b := &binding{ValidatingAdmissionPolicyBindingSpec: spec, policyObject: policyObject, object: object}
		written := policyObject.Manifest["spec"]
		b.policy, unreadable = decode.As[engine.Spec](written)
		b.mutations, _ = decode.As[[]admissionv1.Mutation](model.Field(written, "mutations"))
		if len(unreadable) == 0 && b.policy.MatchConstraints != nil {
			b.digest = cache.Digest(written)
			all = append(all, b)
		}
	}
	return all
}

func (c *check) deny(b *binding, r *request, f engine.Failure) {
	denial := r.denial(b.policyObject, f)
	denial.Binding = b.object
	denial.Denies = b.mutations != nil || slices.Contains(b.ValidationActions, admissionv1.Deny)
	if names := namesIn(f.Source); f.Message != "" {
		if denial.Assumes = c.assumesUnwritten(r, names, true); denial.Assumes == nil {
			denial.Assumes = c.assumesNamespaceUnwritten(r, b.policyObject, names)
		}
	}
	r.answers.Denials = append(r.answers.Denials, denial)
}

// denial places a policy's failure in the rendered object.
func (r *request) denial(policy *model.Object, f engine.Failure) model.Denial {
	return model.Denial{
		Object: r.object, Policy: policy, Path: writtenPart(r.at.With(f.Path...), r.object.Manifest),
		Message: f.Message, Expression: f.Rule, OfPods: r.parent != nil && r.GVK == podKind,
	}
}

// isOperators is true for what an operator makes from a template, which it may change in any way.
func (r *request) isOperators() bool {
	if r.parent == nil {
		return false
	}
	_, builtIn := kube.Scope(r.parent.GVK.Group, r.parent.GVK.Kind)
	return !builtIn
}

// consult asks one binding's policy, once for each of its parameters, and hands each answer to use.
func (c *check) consult(ctx context.Context, b *binding, r *request, use func(engine.Answer) error) error {
	isPolicy := r.GVK.Group == admissionGroup && strings.Contains(r.GVK.Kind, "AdmissionPolicy")
	if r.unsent || isPolicy || r.isOperators() {
		return nil
	}
	matched := min(c.matches(b.policy.MatchConstraints, r), c.matches(b.MatchResources, r))
	if matched == no {
		return nil
	}
	parameters, _ := b.parameters.Get(r.Namespace, func() ([]map[string]any, error) {
		return c.parameters(b, r.Namespace), nil
	})
	// A Secret that a policy has changed would end up in the cache.
	mutatesSecret := b.mutations != nil && r.GVK.Kind == "Secret"
	if len(parameters) == 0 || model.IsUnknown(b.policyObject.Manifest["spec"]) || mutatesSecret {
		return use(engine.Unjudged(engine.Deny))
	}
	for _, params := range parameters {
		answer, err := c.askBinding(ctx, b, r, params)
		switch isStopped := r.passedLimit(b.policyObject, err); {
		case isStopped && b.mutations != nil:
			return use(engine.Unjudged(engine.Deny))
		case isStopped:
			return nil
		case err != nil:
			return err
		case matched == maybe && len(answer.Failures)+len(answer.Mutated) > 0:
			answer = engine.Unjudged(engine.Deny)
		}
		if err := use(answer); err != nil {
			return err
		}
	}
	return nil
}

func (c *check) askBinding(ctx context.Context, b *binding, r *request, params map[string]any) (engine.Answer, error) {
	return c.askPolicy(ctx, r, b.digest, []any{"policy", b.digest, params}, func(t *task) (err error) {
		unknown := slices.Concat(c.unknownInputs(r), placeholderNames(r.sent), placeholderNames(sent{Manifest: params}))
		unknown = append(unknown, "userInfo.uid", "userInfo.extra", "authorizer", "dryRun", "request.options")
		if t.Source, _, err = c.kindOf(ctx, r); t.Source.Origin == nowhere { // Its CRD may have defaults.
			unknown = append(unknown, "object.spec")
		}
		t.Review.Group, t.Review.Digest = b.policyObject.Group(), b.digest
		t.Review.Spec, t.Review.Mutations = &b.policy, b.mutations
		t.Review.Inputs = engine.Inputs{Params: params, Unknown: unknown}
		return err
	})
}

// parameters gives one nil for a policy without any, and none where Git does not hold them.
func (c *check) parameters(b *binding, namespace string) (all []map[string]any) {
	if b.policy.ParamKind == nil || b.ParamRef == nil {
		return []map[string]any{nil}
	}
	if b.ParamRef.Namespace != "" {
		namespace = b.ParamRef.Namespace
	}
	kind := schema.FromAPIVersionAndKind(b.policy.ParamKind.APIVersion, b.policy.ParamKind.Kind).GroupKind()
	clusterScoped, _ := c.Scope(kind)
	for _, object := range c.OfKind(kind.Group, kind.Kind) {
		isNamed := b.ParamRef.Name == "" || b.ParamRef.Name == object.Name
		if isNamed && (clusterScoped || object.Namespace == namespace) && kind.Kind != "Secret" &&
			engine.Selects(b.ParamRef.Selector, model.Map(object.Manifest, "metadata", "labels"), true) == yes {
			all = append(all, object.Manifest)
		}
	}
	return all
}
