package admit

import (
	"context"
	"errors"
	"slices"

	"github.com/gitlint/gitlint/internal/cluster"
	"github.com/gitlint/gitlint/internal/model"
	"github.com/gitlint/gitlint/internal/worker"
)

// validateLink runs the checks of the object's kind: on its creation, and with a base on its update.
func (c *check) validateLink() link {
	known := knownAPIs(c.Head.Kube.Minor)
	return func(ctx context.Context, r *request) error {
		if r.unsent {
			return nil
		}
		if r.parent != nil {
			return c.validateMade(ctx, r)
		}
		err := c.validate(ctx, r)
		if stopped, is := errors.AsType[*worker.Error](err); is {
			r.unchecked("rules", limitGap("the CEL of its validation", stopped))
			return nil
		}
		if err == nil && r.source.Origin == nowhere {
			r.answers.Unvalidated = []*model.Object{r.object}
			c.checkUnknownKind(r, known)
		}
		return err
	}
}

func (c *check) validate(ctx context.Context, r *request) error {
	from, problems, err := c.created(ctx, r, c.Head.Kube.Minor)
	if err != nil {
		return err
	}
	r.source = from
	if err := c.addFaults(ctx, r, problems); err != nil {
		return err
	}
	if r.old == nil || !differsBeyondLabels(r.old.Manifest, r.object.Manifest) || c.change.Updated(r.object) == nil {
		return nil
	}
	faults, err := c.updateFaults(ctx, r)
	ignored := cluster.IgnoredBy(model.List(r.object.Owner.Object.Manifest, "spec", "ignore"), r.object)
	for _, fault := range faults {
		fault.Changes = slices.DeleteFunc(slices.Clone(fault.Changes), ignored.Covers)
		if !ignored.Covers(fault.Path) && (fault.Kind != model.Immutable || len(fault.Changes) > 0) {
			r.refuse(fault)
		}
	}
	return err
}

// validateMade checks a pod where its template was not checked, or where the pod differs from it in
// a way that can be refused. Only labels, resources and the plugins' refusals count: the rest is the template's.
func (c *check) validateMade(ctx context.Context, r *request) error {
	if r.GVK != podKind {
		return nil
	}
	hasOwnResources := model.Field(r.Manifest, "spec", "resources") != nil
	isPlain := r.parent.source.Origin == fromKubernetes
	if isPlain && !r.mutated && !hasOwnResources && !r.Defaults.fillsDevices && !r.Defaults.mayRefuse(r.Manifest["spec"]) {
		return nil
	}
	_, problems, err := c.created(ctx, r, c.Head.Kube.Minor)
	isExcused := c.excuses(r)
	for _, problem := range problems {
		counts := labelFault(r.Manifest, problem) != "" || problem.Class != "" || isPlain && problem.Reason == pluginOrigin
		problem.Path = r.at.With(problem.Path...)
		if value, _ := problem.Path.Get(r.parent.Manifest); counts && !isExcused(problem, value) {
			r.refuse(model.Fault{Problem: problem})
		}
	}
	return err
}

// created judges an object by the first source that has a schema for it. Where the cluster renders
// several CRDs of one kind, any of them may be the last one applied, so only what all refuse counts.
func (c *check) created(ctx context.Context, r *request, minor int) (source, []model.Problem, error) {
	for tier := range c.sourcesOf(ctx, r) {
		var from *source
		var problems []model.Problem
		for _, candidate := range tier {
			v, err := c.askCreation(ctx, r, task{Minor: minor, Source: candidate})
			switch {
			case err != nil:
				return source{}, nil, err
			case v.Note != "":
				r.answers.Notes = append(r.answers.Notes, v.Note)
			case v.NoSchema:
			case from == nil:
				from, problems = &candidate, slices.Clone(v.Problems)
			default:
				isCommon := hasLike(v.Problems)
				problems = slices.DeleteFunc(problems, func(problem model.Problem) bool { return !isCommon(problem) })
			}
		}
		if from != nil {
			return *from, problems, nil
		}
	}
	return source{}, nil, errNoSchema
}

// askCreation judges a CRD's metadata apart from the rest. Its schemas are slow to check, and outlast the labels
// that each release and each version of a chart give it.
func (c *check) askCreation(ctx context.Context, r *request, t task) (verdict, error) {
	t.Object = r.sent
	return c.verdicts.Get(ctx, t.keyWith([]any{"create", r.content()}), func() (verdict, error) {
		if r.object.SchemaDigest == "" {
			return c.do(ctx, t)
		}
		bare := *r.object
		bare.Manifest = model.Set(bare.Manifest, model.PathOf("metadata"), map[string]any{"name": r.Name})
		bareKey := []any{"create bare", bare.Manifest, bare.SchemaDigest, r.ByFlux, r.Pending.Variables}
		v, err := c.ask(ctx, t, bareKey, func(t *task) (err error) {
			t.Object.Manifest, err = bare.Whole()
			return err
		})
		if err != nil {
			return v, err
		}
		t.Object.Manifest = withOpenSchemas(r.object)
		outline, err := c.compiled.answer(ctx, t)
		inMetadata := func(p model.Problem) bool { return p.Path.HasPrefix(model.PathOf("metadata")) }
		v.Problems = slices.Concat(
			slices.DeleteFunc(outline.Problems, func(p model.Problem) bool { return !inMetadata(p) }),
			slices.DeleteFunc(slices.Clone(v.Problems), inMetadata))
		return v, err
	})
}

// updateFaults judges an update by the method that Git shows. Helm's first server-side upgrade takes over the
// defaults that a client-side apply left, so it comes to the same as a client-side one.
func (c *check) updateFaults(ctx context.Context, r *request) ([]model.Fault, error) {
	last, next := model.ByFlux, model.ByFlux
	if !r.ByFlux {
		last, next = c.change.UpgradeMethods(r.object.Owner)
	}
	problems, err := c.updated(ctx, r, last == model.HelmClientSide || next == model.HelmClientSide)
	byEither := problems
	if len(problems) > 0 && last == model.HelmEither {
		byEither, err = c.updated(ctx, r, true)
	}
	isSure, faults := hasLike(byEither), make([]model.Fault, len(problems))
	for i, problem := range problems {
		faults[i].Problem = problem
		if !isSure(problem) {
			faults[i].Assumes = assumesServerSide
		}
	}
	return faults, err
}

func (c *check) updated(ctx context.Context, r *request, clientSide bool) ([]model.Problem, error) {
	if r.object.APIVersion != r.old.APIVersion && r.source.Origin != fromKubernetes {
		return nil, nil // Only the CRD's own webhook could convert it.
	}
	key := []any{"update", r.content(), contentOf(r.old), clientSide}
	v, err := c.ask(ctx, task{Minor: c.Head.Kube.Minor, Source: r.source, ClientSide: clientSide}, key, func(t *task) error {
		// Both forms are as rendered, since mutators and plugins would do the same to each.
		t.Object = sent{Manifest: withOpenSchemas(r.object), ByFlux: r.ByFlux, Pending: r.Pending}
		t.Old = &sent{Manifest: withOpenSchemas(r.old), ByFlux: r.ByFlux, Pending: r.Pending}
		return nil
	})
	return v.Problems, err
}

// differsBeyondLabels is false for most objects in a chart's new version. No check compares labels.
func differsBeyondLabels(old, now map[string]any) bool {
	return slices.ContainsFunc(model.Differences(old, now), func(path model.Path) bool {
		return !path.HasPrefix(model.PathOf("metadata", "labels"))
	})
}

// withOpenSchemas gives a CRD schemas that take anything. Its own are slow to check, and no update
// is refused for them that a creation is not.
func withOpenSchemas(object *model.Object) map[string]any {
	if object.SchemaDigest == "" {
		return object.Manifest
	}
	open := map[string]any{"openAPIV3Schema": map[string]any{"type": "object", "x-kubernetes-preserve-unknown-fields": true}}
	return model.WithSchemas(object.Manifest, slices.Repeat([]any{open}, len(model.List(object.Manifest, "spec", "versions"))))
}
