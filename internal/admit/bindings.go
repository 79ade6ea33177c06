package admit

import (
	"context"
	"errors"
	"slices"
	"strings"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/gitlint/gitlint/internal/admit/decode"
	"github.com/gitlint/gitlint/internal/cache"
	"github.com/gitlint/gitlint/internal/cache/once"
	"github.com/gitlint/gitlint/internal/model"
	"github.com/gitlint/gitlint/internal/worker"
)

// binding is a ValidatingAdmissionPolicy that is in force.
type binding struct {
	admissionv1.ValidatingAdmissionPolicyBindingSpec
	policyObject, object *model.Object
	policy               admissionv1.ValidatingAdmissionPolicySpec
	digest               string
	// parameters has those of each namespace.
	parameters once.Map[string, []map[string]any]
}

// policiesLink asks the cluster's ValidatingAdmissionPolicies.
func (c *check) policiesLink() link {
	bindings := c.readBindings()
	if len(bindings) == 0 {
		return nil
	}
	return func(ctx context.Context, r *request) error {
		isPolicy := r.GVK.Group == admissionGroup && strings.Contains(r.GVK.Kind, "AdmissionPolicy")
		// An operator may change a template in any way.
		if r.unsent || isPolicy || r.parent != nil && (r.GVK != podKind || r.parent.source.Origin != fromKubernetes) {
			return nil
		}
		for _, b := range bindings {
			failures, err := c.failures(ctx, b, r)
			if stopped, is := errors.AsType[*worker.Error](err); is {
				gap := limitGap(b.policyObject.String(), stopped)
				gap.Related = []model.Place{{Object: b.policyObject, Path: model.PathOf("spec", "validations"), Label: "the policy"}}
				r.unchecked(b.policyObject.ID(), gap)
			} else if err != nil {
				return err
			}
			for _, f := range failures {
				r.answers.Denials = append(r.answers.Denials, c.denial(b, r, f))
			}
		}
		return nil
	}
}

// readBindings leaves out what does not decode, which is reported as an object.
func (c *check) readBindings() []*binding {
	var all []*binding
	for _, object := range c.OfKind(admissionGroup, "ValidatingAdmissionPolicyBinding") {
		spec, unreadable := decode.As[admissionv1.ValidatingAdmissionPolicyBindingSpec](object.Manifest["spec"])
		policyObject := c.Find(admissionGroup, "ValidatingAdmissionPolicy", "", spec.PolicyName)
		acts := slices.Contains(spec.ValidationActions, admissionv1.Deny) || slices.Contains(spec.ValidationActions, admissionv1.Warn)
		if len(unreadable) > 0 || policyObject == nil || c.IsRepeat(object) || !acts {
			continue
		}
		b := &binding{ValidatingAdmissionPolicyBindingSpec: spec, policyObject: policyObject, object: object}
		b.policy, unreadable = decode.As[admissionv1.ValidatingAdmissionPolicySpec](policyObject.Manifest["spec"])
		if len(unreadable) == 0 && b.policy.MatchConstraints != nil {
			b.digest = cache.Digest(policyObject.Manifest["spec"])
			all = append(all, b)
		}
	}
	return all
}

func (c *check) denial(b *binding, r *request, f failure) model.Denial {
	denial := model.Denial{
		Object: r.object, Policy: b.policyObject, Binding: b.object, Path: writtenPart(r.at.With(f.Path...), r.object.Manifest),
		Message: f.Message, Expression: f.Expression, OfPods: r.parent != nil,
		Denies: slices.Contains(b.ValidationActions, admissionv1.Deny),
	}
	if f.Message != "" {
		denial.Assumes = c.assumesUnwritten(r, f.Names, true)
	}
	return denial
}

// failures asks one binding's policy, once for each of its parameters.
func (c *check) failures(ctx context.Context, b *binding, r *request) ([]failure, error) {
	matched := min(c.matches(b.policy.MatchConstraints, r), c.matches(b.MatchResources, r))
	if matched == no {
		return nil, nil
	}
	parameters, _ := b.parameters.Get(r.Namespace, func() ([]map[string]any, error) { return c.parameters(b, r.Namespace), nil })
	if len(parameters) == 0 || model.IsUnknown(b.policyObject.Manifest["spec"]) {
		return []failure{{}}, nil
	}
	// Flux's --default-service-account and a cluster's rights are not read, so the caller is not certain.
	asked := review{target: r.target, Policy: b.policyObject.Name, Digest: b.digest, Spec: &b.policy}
	asked.Unknown = []string{"userInfo", "authorizer", "dryRun", "request.options"}
	if r.Namespace != "" {
		var known bool
		asked.NamespaceObject, known = c.namespace(r.Namespace)
		if !known || model.IsUnknown(asked.NamespaceObject) {
			asked.Unknown = append(asked.Unknown, "namespaceObject")
		}
	}
	key := []string{"policy", b.digest, r.digest(), r.Resource.Resource, cache.Digest([]any{asked.NamespaceObject, len(asked.Unknown)})}
	t := task{Minor: c.Head.Kube.Minor, Source: r.source, Review: &asked}
	if r.old != nil {
		key, t.Old = append(key, digestOf(r.old)), new(r.sent)
		t.Old.Manifest = model.Set(r.old.Manifest, model.PathOf("apiVersion"), r.object.APIVersion)
	}
	var all []failure
	for _, asked.Params = range parameters {
		v, err := c.ask(ctx, t, append(key, cache.Digest(asked.Params)), func(t *task) (err error) {
			t.Object, err = r.whole()
			return err
		})
		if err != nil {
			return nil, err
		}
		all = append(all, v.Failures...)
	}
	if matched == maybe && len(all) > 0 {
		return []failure{{}}, nil
	}
	return all, nil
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
