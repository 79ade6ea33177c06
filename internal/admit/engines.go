package admit

import (
	"context"
	"slices"
	"strings"
	"sync"

	kjson "k8s.io/apimachinery/pkg/util/json"
	"k8s.io/apiserver/pkg/admission"

	"github.com/gitlint/gitlint/internal/admit/engine"
	"github.com/gitlint/gitlint/internal/admit/gatekeeper"
	"github.com/gitlint/gitlint/internal/admit/kyverno"
	"github.com/gitlint/gitlint/internal/cache"
	"github.com/gitlint/gitlint/internal/cluster"
	"github.com/gitlint/gitlint/internal/model"
)

// enginePolicy is a policy of Kyverno or Gatekeeper, ready to be asked.
type enginePolicy struct {
	engine.Policy
	digest    func() string
	namesKind func(*request) bool
	// settled is maybe where a variable may still be replaced in the policy.
	settled engine.Truth
	// awaited has the owners that apply their objects before the policy exists.
	awaited func() map[*model.Owner]bool
}

func (c *check) enginePolicies(policies []engine.Policy) (all []*enginePolicy) {
	for _, p := range policies {
		settled := yes
		if c.VariablesPending() && model.Mentions(p.Program["spec"], "${") {
			settled = maybe
		}
		all = append(all, &enginePolicy{
			Policy: p, settled: settled, namesKind: namesKind(p.Kinds),
			digest:  sync.OnceValue(func() string { return cache.Digest(p.Program) }),
			awaited: sync.OnceValue(func() map[*model.Owner]bool { return c.Awaited(p.Object.Owner) }),
		})
	}
	return all
}

// takes passes over a doubt about the engine's own exemptions: a namespace outside Git seldom has their labels.
func (c *check) takes(p *enginePolicy, r *request) engine.Truth {
	if !p.namesKind(r) {
		return no
	}
	matched := min(p.settled, c.matches(p.Criteria, r))
	if matched == no || c.matches(p.Webhook, r) == no {
		return no
	}
	return matched
}

// enginesLink asks the validating policies of Kyverno and Gatekeeper.
func (c *check) enginesLink() link {
	policies := c.enginePolicies(slices.DeleteFunc(slices.Concat(kyverno.Validators(c.Index), gatekeeper.Constraints(c.Index)),
		func(p engine.Policy) bool { return p.Audits && !c.Audits }))
	if len(policies) == 0 {
		return nil
	}
	return func(ctx context.Context, r *request) error {
		// An API that only the assumed version of Kubernetes lacks may well be served.
		mayBeSent := func(f model.Fault) bool { return r.parent == nil && f.Class == model.OfAPI && f.Assumes != nil }
		if r.unsent && !slices.ContainsFunc(r.answers.Faults, mayBeSent) || r.isOperators() {
			return nil
		}
		for _, p := range policies {
			matched := c.takes(p, r)
			if matched == no || p.Object == r.object {
				continue
			}
			answer, err := c.askEngine(ctx, p, r)
			if err != nil {
				return err
			}
			for _, f := range answer.Failures {
				if matched == maybe {
					f.Message = ""
				}
				c.addFailure(p, r, f)
			}
		}
		return nil
	}
}

// addFailure reports a rule once for a workload and its pods.
func (c *check) addFailure(p *enginePolicy, r *request, f engine.Failure) {
	key := p.Object.ID() + " " + f.Rule
	isReported := func(d model.Denial) bool { return d.Policy == p.Object && d.Expression == f.Rule && d.Message != "" }
	switch {
	case f.Action == engine.Admit:
		r.tolerated = append(r.tolerated, key)
		return
	case f.Action == engine.Audit && (!c.Audits || f.Message == ""), slices.ContainsFunc(r.answers.Denials, isReported):
		return
	case r.parent != nil && slices.Contains(r.parent.tolerated, key) && keepsItsPods(r):
		return
	}
	if len(f.Path) == 0 {
		fields := strings.NewReplacer("object.metadata.name", "", "object.kind", "").Replace(f.Source)
		f.Path = engine.FieldRead(fields, r.Manifest)
	}
	denial := r.denial(p.Object, f)
	denial.Message = strings.TrimRight(engine.OneLine(f.Message), ".")
	denial.Denies, denial.Audits = f.Action == engine.Deny, f.Action == engine.Audit
	if f.Message != "" {
		denial.Assumes = c.failureAssumes(r, p.Object, f)
	}
	r.answers.Denials = append(r.answers.Denials, denial)
}

// keepsItsPods is true where an update leaves a workload's template alone, so that no pod is made.
func keepsItsPods(pod *request) bool {
	if pod.parent.old == nil {
		return false
	}
	before, _ := pod.at.Get(pod.parent.old.Manifest)
	after, _ := pod.at.Get(pod.object.Manifest)
	return model.Equal(before, after)
}

// failureAssumes names what could still make the object pass: a mutator, a CRD's defaults, or another object.
func (c *check) failureAssumes(r *request, policy *model.Object, f engine.Failure) (assumes []model.Assumption) {
	names := slices.DeleteFunc(namesIn(strings.ReplaceAll(f.Source, "variables.", "")), func(name string) bool {
		return slices.Contains([]string{"review", "parameters", "name", "kind", "namespace"}, name)
	})
	lacks := func(name string) bool { return !model.Mentions(r.Manifest, name) }
	mayBeDefaulted := strings.Contains(f.Source, "spec") && slices.ContainsFunc(names, lacks)
	_, isWritten := f.Path.Get(r.Manifest)
	if f.Source == "" && len(f.Path) > 0 || len(names) == 0 && len(f.Path) > 0 && f.Path[0] == "spec" {
		names, mayBeDefaulted = []string{f.Path.LastKey()}, !isWritten && f.Path[0] != "metadata"
	}
	// Webhooks add fields, and seldom change one that is written, apart from images and resources.
	byWebhook := f.Source != "" || !isWritten || slices.Contains(f.Path, "image") || slices.Contains(f.Path, "resources")
	byPolicy := func(m mutator) bool { return overwrites(m.writes, names[0]) }
	if len(names) > 0 && (byWebhook || slices.ContainsFunc(slices.Concat(r.skipped, c.mutators()), byPolicy)) {
		assumes = c.assumesUnwritten(r, names, byWebhook)
	}
	if assumes == nil {
		assumes = c.assumesNamespaceUnwritten(r, policy, names)
	}
	if r.source.Origin == nowhere && mayBeDefaulted {
		assumes = append(assumes, assume(model.AssumesSchema, "the CRD, which Git does not hold, gives the field no default")...)
	}
	if f.RestsOnAbsence {
		assumes = append(assumes, assume(model.AssumesOutside, "the constraint finds nothing in the cluster that Git does not hold")...)
	}
	return assumes
}

// overwrites reports whether a mutator names a field outside Kyverno's +(…), which only adds what is missing.
func overwrites(writes any, name string) bool {
	for key, inner := range model.Map(writes) {
		if !strings.HasPrefix(key, "+(") && (strings.Contains(key, name) || overwrites(inner, name)) {
			return true
		}
	}
	return strings.Contains(model.Text(writes), name) ||
		slices.ContainsFunc(model.List(writes), func(item any) bool { return overwrites(item, name) })
}

// askEngine asks again for as long as the policy wants other objects. One that passes a limit leaves a gap.
func (c *check) askEngine(ctx context.Context, p *enginePolicy, r *request) (engine.Answer, error) {
	found, predates := map[string]any{}, c.predates(p, r)
	complete := func(t *task) error {
		t.Source.read = func() (map[string]any, error) { return p.Program, nil }
		t.Review.Group, t.Review.Digest = p.Object.Group(), p.digest()
		asked := &t.Review.Request
		if asked.Found = found; predates {
			asked.Old, asked.Operation = asked.Object, admission.Update
		}
		return nil
	}
	for {
		answer, err := c.askPolicy(ctx, r, p.Object.ID(), []any{"engine", p.digest(), found, predates}, complete)
		if r.passedLimit(p.Object, err) {
			return engine.Answer{}, nil
		}
		if err != nil || len(answer.Wants) == 0 {
			return answer, err
		}
		for _, want := range answer.Wants {
			found[want.String()] = nil
			if object := c.lookUp(want); object != nil && object.Kind != "Secret" && !model.IsUnknown(object.Manifest) {
				found[want.String()] = object.Manifest
			}
		}
	}
}

// predates is true for an object that Flux applies before a legacy policy exists, which then sees only its
// updates. With a base, that shows what exists.
func (c *check) predates(p *enginePolicy, r *request) bool {
	if c.change != nil || r.parent != nil || p.Object.Owner == nil || p.Program["rules"] != "validate" || !cluster.InInventory(r.object) {
		return false
	}
	_, isAwaited := p.awaited()[r.object.Owner]
	isFluxItself := strings.Contains(r.object.File, "/gotk-")
	return isFluxItself || isAwaited && r.object.Owner != p.Object.Owner && !p.Object.Owner.IsBelow(r.object.Owner)
}

func (c *check) lookUp(l engine.Lookup) *model.Object {
	group := model.Ref{APIVersion: l.APIVersion}.Group()
	if l.Kind == "" {
		l.Kind = c.kinds()[l.Resource+"."+group]
	}
	if object := c.Find(group, l.Kind, l.Namespace, l.Name); object != nil {
		return object
	}
	return c.Find(group, l.Kind, "", l.Name)
}

// findKinds has the kind of each resource, such as deployments.apps, of which the cluster has an object.
func (c *check) findKinds() map[string]string {
	kinds := map[string]string{}
	for _, object := range slices.Concat(c.Head.Objects, c.Head.Externals) {
		kind := cluster.IDOf(object.Ref).GroupKind()
		kinds[c.resourceOf(kind.WithVersion("")).Resource+"."+kind.Group] = kind.Kind
	}
	return kinds
}

// Generate returns the objects that Kyverno makes from a cluster's own, and that Git does not hold. A policy that
// passes a limit leaves a gap.
func (s *Server) Generate(ctx context.Context, in Input) (made []*model.Object, gaps []model.Verdict, err error) {
	generators := kyverno.Generators(cluster.Of(in.Head))
	if len(generators) == 0 {
		return nil, nil, nil
	}
	c, seen := s.newCheck(in), map[cluster.ID]bool{}
	policies := c.enginePolicies(generators)
	for _, trigger := range in.Head.Objects {
		r := c.requestFor(trigger, &model.Answers{})
		for _, p := range policies {
			if !cluster.Applied(trigger) || c.takes(p, r) == no {
				continue
			}
			answer, err := c.askEngine(ctx, p, r)
			if err != nil { // The object does not get past validation, which says why.
				continue
			}
			for _, generated := range answer.Generated {
				object, err := c.objectOf(generated)
				if err != nil {
					return nil, nil, err
				}
				if object != nil && !seen[cluster.IDOf(object.Ref)] && c.Get(cluster.IDOf(object.Ref)) == nil {
					made, seen[cluster.IDOf(object.Ref)] = append(made, object), true
				}
			}
		}
		gaps = append(gaps, r.answers.Gaps...)
	}
	return made, gaps, ctx.Err()
}

// objectOf is nil for a clone of something that Git does not hold.
func (c *check) objectOf(generated engine.Generated) (*model.Object, error) {
	object := &model.Object{}
	if err := kjson.Unmarshal(generated.JSON, &object.Manifest); err != nil {
		return nil, err
	}
	if generated.CloneOf != nil {
		source := c.lookUp(*generated.CloneOf)
		if source == nil || cluster.IsFilled(source) {
			return nil, nil
		}
		object.Manifest = model.Set(source.Manifest, model.PathOf("metadata"), object.Manifest["metadata"])
		object.Encrypted = source.Encrypted
	}
	object.Ref = model.RefOf(object.Manifest)
	object.Key = object.ID()
	return object, nil
}
