package admit

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	kjson "k8s.io/apimachinery/pkg/util/json"
	"k8s.io/apiserver/pkg/admission"

	"github.com/gitlint/gitlint/internal/admit/decode"
	"github.com/gitlint/gitlint/internal/admit/engine"
	"github.com/gitlint/gitlint/internal/admit/kyverno"
	"github.com/gitlint/gitlint/internal/model"
)

// mutateLink runs the cluster's MutatingAdmissionPolicies, and once more those that ask for it after a later change.
func (c *check) mutateLink() link {
	bindings := c.readBindings("MutatingAdmissionPolicy")
	bindings = slices.DeleteFunc(bindings, func(b *binding) bool { return len(b.mutations) == 0 })
	if len(bindings) == 0 {
		return nil
	}
	slices.SortStableFunc(bindings, func(a, b *binding) int { return cmp.Compare(a.PolicyName, b.PolicyName) })
	return func(ctx context.Context, r *request) error {
		apply := func(b *binding) (changed bool, err error) {
			return r.orAsCreated(func() (bool, error) { return c.mutateBy(ctx, b, r) })
		}
		lastChange := 0
		for i, b := range bindings {
			changed, err := apply(b)
			if err != nil {
				return err
			}
			if changed {
				lastChange = i
			}
		}
		for _, b := range bindings[:lastChange] {
			if model.Text(b.policyObject.Manifest, "spec", "reinvocationPolicy") != string(admissionv1.IfNeededReinvocationPolicy) {
				continue
			}
			if _, err := apply(b); err != nil {
				return err
			}
		}
		return nil
	}
}

// kyvernoMutateLink runs Kyverno's MutatingPolicies as MutatingAdmissionPolicies, where Kyverno would see the request.
func (c *check) kyvernoMutateLink() link {
	policies := c.enginePolicies(kyverno.Mutators(c.Index))
	if len(policies) == 0 {
		return nil
	}
	slices.SortStableFunc(policies, func(a, b *enginePolicy) int { return cmp.Compare(a.Object.Name, b.Object.Name) })
	bindings := make([]binding, len(policies))
	for i, p := range policies {
		b, spec := &bindings[i], p.Program["spec"]
		b.policy, _ = decode.As[engine.Spec](spec)
		b.mutations, _ = decode.As[[]admissionv1.Mutation](model.Field(spec, "mutations"))
		b.policyObject, b.digest, b.policy.FailurePolicy = p.Object, p.digest(), nil
	}
	return func(ctx context.Context, r *request) error {
		for i, p := range policies {
			if _, err := r.orAsCreated(func() (bool, error) { return c.mutateByKyverno(ctx, p, &bindings[i], r) }); err != nil {
				return err
			}
		}
		return nil
	}
}

func (c *check) mutateByKyverno(ctx context.Context, p *enginePolicy, b *binding, r *request) (changed bool, err error) {
	matched := c.takes(p, r)
	if r.unsent || matched == no || len(b.mutations) == 0 {
		return false, nil
	}
	answer, err := c.askEngine(ctx, p, r)
	switch {
	case err != nil:
	case answer.Mutates && matched == yes && !r.isOperators():
		return c.mutateBy(ctx, b, r)
	case len(answer.Failures) > 0:
		r.notRun(p.Object)
	}
	return false, err
}

// orAsCreated runs a mutator. Where that leaves an update as it is, it runs it on the object's creation too, since an
// apply leaves in place what a mutator added then. The object exists, so nothing denied that creation.
func (r *request) orAsCreated(mutate func() (changed bool, err error)) (bool, error) {
	changed, err := mutate()
	if changed || err != nil || r.old == nil {
		return changed, err
	}
	old, denials := r.old, len(r.answers.Denials)
	r.old, r.Operation, r.question = nil, admission.Create, question{}
	changed, err = mutate()
	r.old, r.Operation, r.question = old, admission.Update, question{}
	r.answers.Denials = r.answers.Denials[:denials]
	return changed, err
}

// mutateNamespaces comes before all other objects, since policies and Pod Security read a Namespace's labels.
func (c *check) mutateNamespaces(ctx context.Context, links []link) {
	for _, namespace := range c.OfKind("", "Namespace") {
		var answers model.Answers // The Namespace's turn in the whole chain gives them again.
		c.admit(ctx, links, namespace, &answers)
		maps.Copy(c.mutatedNamespaces, answers.Mutated)
	}
}

func (c *check) mutateBy(ctx context.Context, b *binding, r *request) (changed bool, err error) {
	err = c.consult(ctx, b, r, func(answer engine.Answer) error {
		for _, f := range answer.Failures {
			if b.object == nil { // Kyverno takes patches that Kubernetes' own code refuses.
				f = engine.Failure{}
			}
			c.deny(b, r, f)
			if f.Message == "" {
				r.notRun(b.policyObject)
			}
		}
		if answer.Mutated == nil {
			return nil
		}
		var after map[string]any
		before, err := c.stored(ctx, r, r.sent)
		if err := errors.Join(err, kjson.Unmarshal(answer.Mutated, &after)); err != nil {
			return err
		}
		r.mutate(before, after)
		changed = true
		return nil
	})
	return changed, err
}

// mutate takes over the change that a mutator makes to the stored object, for the later links and for the rules.
// The rules find a change to a pod in the template that it is made from.
func (r *request) mutate(before, after map[string]any) {
	r.Manifest, r.mutated, r.question = model.Map(merged(r.Manifest, before, after, false)), true, question{}
	if r.answers.Mutated == nil {
		r.answers.Mutated = map[*model.Object]map[string]any{r.object: r.object.Manifest}
	}
	written, _ := r.at.Get(r.answers.Mutated[r.object])
	r.answers.Mutated[r.object] = model.Set(r.answers.Mutated[r.object], r.at, merged(written, before, after, true))
}

// merged makes to a written value the change from before to after, which also hold the server's defaults.
// With inPlace, named items keep their index, so that findings on them keep their line. New ones then come
// last, and those that the server adds are left out.
func merged(written, before, after any, inPlace bool) any {
	switch changed, _ := after.(map[string]any); {
	case model.Equal(before, after):
		return written
	case changed != nil && model.Map(before) != nil:
		fields := map[string]any{}
		maps.Copy(fields, model.Map(written))
		for key := range model.Map(before) {
			if _, stays := changed[key]; !stays {
				delete(fields, key)
			}
		}
		for key, value := range changed {
			if inner := merged(fields[key], model.Field(before, key), value, inPlace); inner != nil {
				fields[key] = inner
			}
		}
		return fields
	case len(model.List(after)) > 0:
		return mergedList(model.List(written), model.List(before), model.List(after), inPlace)
	}
	return after
}

func mergedList(written, before, after []any, inPlace bool) []any {
	own, _ := indexByName(written)
	was, wereNamed := indexByName(before)
	if _, areNamed := indexByName(after); !areNamed || !wereNamed {
		return after
	}
	items := make([]any, 0, len(after))
	for _, item := range after {
		i, isOwn := own[model.Text(item, "name")]
		switch j, existed := was[model.Text(item, "name")]; {
		case isOwn && existed:
			items = append(items, merged(written[i], before[j], item, inPlace))
		case !existed || !inPlace || !model.Equal(before[j], item):
			items = append(items, item)
		}
	}
	place := func(item any) int {
		if i, isOwn := own[model.Text(item, "name")]; isOwn && inPlace {
			return i
		}
		return len(written)
	}
	slices.SortStableFunc(items, func(a, b any) int { return cmp.Compare(place(a), place(b)) })
	return items
}

func indexByName(items []any) (indexes map[string]int, allNamed bool) {
	indexes = make(map[string]int, len(items))
	for i, item := range items {
		if name := model.Text(item, "name"); name != "" {
			indexes[name] = i
		}
	}
	return indexes, len(indexes) == len(items)
}
