package admit

import (
	"context"
	"errors"
	"slices"
	"strings"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/gitlint/gitlint/internal/admit/decode"
	"github.com/gitlint/gitlint/internal/admit/kube"
	"github.com/gitlint/gitlint/internal/cache"
	"github.com/gitlint/gitlint/internal/cache/once"
	"github.com/gitlint/gitlint/internal/model"
	"github.com/gitlint/gitlint/internal/worker"
)

// binding is an admission policy of Kubernetes' own that is in force. A mutating one has the same fields for
// matching and parameters, so the validating types hold both.
type binding struct {
	admissionv1.ValidatingAdmissionPolicyBindingSpec
	// object is nil for a MutatingPolicy of Kyverno, which needs no binding.
	policyObject, object *model.Object
	policy               admissionv1.ValidatingAdmissionPolicySpec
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
			err := c.consult(ctx, b, r, func(v verdict) {
				for _, f := range v.Failures {
					c.deny(b, r, f)
				}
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
		b.policy, unreadable = decode.As[admissionv1.ValidatingAdmissionPolicySpec](written)
		b.mutations, _ = decode.As[[]admissionv1.Mutation](model.Field(written, "mutations"))
		if len(unreadable) == 0 && b.policy.MatchConstraints != nil {
			b.digest = cache.Digest(written)
			all = append(all, b)
		}
	}
	return all
}

func (c *check) deny(b *binding, r *request, f failure) {
	denial := model.Denial{
		Object: r.object, Policy: b.policyObject, Binding: b.object, Path: writtenPart(r.at.With(f.Path...), r.object.Manifest),
		Message: f.Message, Expression: f.Expression, OfPods: r.parent != nil && r.GVK == podKind,
		Denies: b.mutations != nil || slices.Contains(b.ValidationActions, admissionv1.Deny),
	}
	if f.Message != "" {
		if denial.Assumes = c.assumesUnwritten(r, f.Names, true); denial.Assumes == nil {
			denial.Assumes = c.assumesNamespaceUnwritten(r, b.policyObject, f.Names)
		}
	}
	r.answers.Denials = append(r.answers.Denials, denial)
}

// isOperators is true for what an operator makes from a template, which it may change in any way.
func (r *request) isOperators() bool {
	if r.parent == nil {
		return false
	}
	_, builtIn := kube.Scope(r.parent.GVK.Group, r.parent.GVK.Kind)
	return !builtIn
}

// PolicyLimit is the cause of a gap where a policy ran out of time or memory.
const PolicyLimit = "a policy passed a limit"

func (r *request) passedLimit(policy *model.Object, stopped *worker.Error) {
	gap := limitGap(policy.String(), stopped)
	gap.Cause, gap.Help = PolicyLimit, "make the policy cheaper, or raise --render-timeout"
	gap.Related = []model.Place{{Object: policy, Path: model.PathOf("spec"), Label: "the policy"}}
	r.unchecked(policy.ID(), gap)
}

// unjudged is a policy's verdict where the answer rests on something that Git does not hold.
var unjudged = verdict{Failures: []failure{{}}}

// consult asks one binding's policy, once for each of its parameters, and hands each verdict to use.
func (c *check) consult(ctx context.Context, b *binding, r *request, use func(verdict)) error {
	isPolicy := r.GVK.Group == admissionGroup && strings.Contains(r.GVK.Kind, "AdmissionPolicy")
	if r.unsent || isPolicy || r.isOperators() {
		return nil
	}
	matched := min(c.matches(b.policy.MatchConstraints, r), c.matches(b.MatchResources, r))
	if matched == no {
		return nil
	}
	parameters, _ := b.parameters.Get(r.Namespace, func() ([]map[string]any, error) { return c.parameters(b, r.Namespace), nil })
	// A Secret that a policy has changed would end up in the cache.
	if len(parameters) == 0 || model.IsUnknown(b.policyObject.Manifest["spec"]) || b.mutations != nil && r.GVK.Kind == "Secret" {
		use(unjudged)
		return nil
	}
	for _, params := range parameters {
		v, err := c.review(ctx, b, r, params)
		if stopped, is := errors.AsType[*worker.Error](err); is {
			r.passedLimit(b.policyObject, stopped)
			if b.mutations != nil {
				use(unjudged)
			}
			return nil
		}
		if err != nil {
			return err
		}
		if matched == maybe && !v.isEmpty() {
			v = unjudged
		}
		use(v)
	}
	return nil
}

func (c *check) review(ctx context.Context, b *binding, r *request, params map[string]any) (verdict, error) {
	asked := review{target: r.target, Policy: b.policyObject.Name, Digest: b.digest, Spec: &b.policy, Mutations: b.mutations, Params: params}
	asked.OfKyverno = b.object == nil
	asked.Unknown = append([]string{"userInfo.uid", "userInfo.extra", "authorizer", "dryRun", "request.options"}, r.Defaults.unknown()...)
	if !r.User.known() {
		asked.Unknown = append(asked.Unknown, "userInfo")
	}
	if r.Namespace != "" {
		var known bool
		asked.NamespaceObject, known = c.namespace(r.Namespace)
		if !known || model.IsUnknown(asked.NamespaceObject) {
			asked.Unknown = append(asked.Unknown, "namespaceObject")
		}
	}
	from, _, err := c.kindOf(ctx, r)
	if err != nil {
		return verdict{}, err
	}
	key := []string{
		"policy", b.digest, r.digest(), r.Resource.Resource, r.User.String(),
		cache.Digest([]any{asked.NamespaceObject, len(asked.Unknown), params}),
	}
	t := task{Minor: c.Head.Kube.Minor, Source: from, Review: &asked}
	if r.old != nil {
		key, t.Old = append(key, digestOf(r.old)), new(r.sent)
		t.Old.Manifest = model.Set(r.old.Manifest, model.PathOf("apiVersion"), r.object.APIVersion)
	}
	return c.ask(ctx, t, key, func(t *task) (err error) {
		t.Object, err = r.whole()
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
		if (clusterScoped || object.Namespace == namespace) && (b.ParamRef.Name == "" || b.ParamRef.Name == object.Name) &&
			matchLabels(b.ParamRef.Selector, model.Map(object.Manifest, "metadata", "labels"), true) == yes && kind.Kind != "Secret" {
			all = append(all, object.Manifest)
		}
	}
	return all
}
