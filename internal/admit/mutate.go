package admit

import (
	"context"
	"maps"
	"slices"
	"strings"

	admissionv1 "k8s.io/api/admissionregistration/v1"

	"github.com/gitlint/gitlint/internal/admit/decode"
	"github.com/gitlint/gitlint/internal/model"
)

// A mutation is a mutator that gitlint runs. It gives nil for a request that it does not match, and
// otherwise a function that changes a copy of the stored object.
type mutation func(*request) func(ctx context.Context, stored map[string]any) error

// mutateLink writes what each mutation changes into the request, for the later links and for the rules.
func (c *check) mutateLink() link {
	if len(c.mutations) == 0 {
		return nil
	}
	return func(ctx context.Context, r *request) error {
		for _, match := range c.mutations {
			change := match(r)
			if change == nil || r.unsent {
				continue
			}
			before, err := c.stored(ctx, r)
			if before == nil || err != nil {
				return err
			}
			after := model.Clone(before)
			if err := change(ctx, after); err != nil {
				return err
			}
			for _, difference := range (model.Comparison{}).Differences(before, after) {
				r.set(difference.Path, difference.After)
			}
		}
		return nil
	}
}

// set changes one field. The rules find a change to a pod in the template that it is made from.
func (r *request) set(path model.Path, value any) {
	r.Manifest, r.mutated = model.Set(r.Manifest, path, value), true
	if r.answers.Mutated == nil {
		r.answers.Mutated = map[*model.Object]map[string]any{r.object: r.object.Manifest}
	}
	r.answers.Mutated[r.object] = model.Set(r.answers.Mutated[r.object], r.at.With(path...), value)
}

// mutator is a webhook or a policy that may change objects, and that gitlint does not run.
type mutator struct {
	name     string
	criteria admissionv1.MatchResources
}

// readMutators leaves out what does not decode, which is reported as an object. A webhook for every
// kind belongs to a policy engine, which changes nothing until a policy tells it to.
func (c *check) readMutators() []mutator {
	var all []mutator
	add := func(object *model.Object, fields any, needsPolicy bool) {
		criteria, unreadable := decode.As[admissionv1.MatchResources](fields)
		isIdle := needsPolicy && slices.ContainsFunc(criteria.ResourceRules, takesEveryKind)
		if len(unreadable) == 0 && len(criteria.ResourceRules) > 0 && !isIdle {
			all = append(all, mutator{object.String(), criteria})
		}
	}
	unconfigured := !slices.ContainsFunc(c.mutatingPolicies(), func(policy *model.Object) bool {
		return policy.Group() != admissionGroup
	})
	for _, object := range c.OfKind(admissionGroup, "MutatingWebhookConfiguration") {
		for _, webhook := range model.List(object.Manifest, "webhooks") {
			criteria := map[string]any{"resourceRules": model.Field(webhook, "rules")}
			maps.Copy(criteria, model.Map(webhook))
			add(object, criteria, unconfigured)
		}
	}
	for _, object := range c.OfKind(admissionGroup, "MutatingAdmissionPolicy") {
		add(object, model.Field(object.Manifest, "spec", "matchConstraints"), false)
	}
	return all
}

func takesEveryKind(rule admissionv1.NamedRuleWithOperations) bool {
	return slices.Contains(rule.APIGroups, "*") && (slices.Contains(rule.Resources, "*") || slices.Contains(rule.Resources, "*/*"))
}

// mutatingPolicies lists the objects that tell the server or a policy engine what to change.
func (c *check) mutatingPolicies() []*model.Object {
	return slices.DeleteFunc(slices.Concat(c.Head.Objects, c.Head.Externals), func(object *model.Object) bool {
		switch group := object.Group(); group {
		case admissionGroup:
			return object.Kind != "MutatingAdmissionPolicy"
		case "kyverno.io":
			return !slices.ContainsFunc(model.List(object.Manifest, "spec", "rules"), func(rule any) bool {
				return model.Field(rule, "mutate") != nil
			})
		default:
			isMutating := strings.Contains(strings.ToLower(group+object.Kind), "mutat") || model.Field(object.Manifest, "spec", "mutating") == true
			return !isMutating
		}
	})
}

// mutatorOf names what may change a request's object, or gives "".
func (c *check) mutatorOf(r *request) string {
	for _, m := range c.mutators() {
		if r.GVK.Group != admissionGroup && c.matches(&m.criteria, r) != no {
			return m.name
		}
	}
	return ""
}

// fillable are the fields of built-in kinds in or below which mutators add what is required. The rest,
// such as a selector or a Service's ports, is structure that only the object's author can give.
var fillable = []any{
	"accessModes", "annotations", "caBundle", "data", "image", "resources", "securityContext", "volumeMounts",
}

func isFillable(path model.Path) bool {
	return slices.ContainsFunc(path, func(step any) bool { return slices.Contains(fillable, step) })
}
