package render

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/gitlint/gitlint/internal/model"
)

// task renders one Kustomization, HelmRelease or ResourceSet.
type task struct {
	*pass
	object *model.Object
	// home is the cluster that holds the object, and target the one that gets what it applies.
	home, target *site
	depth        int

	urgency urgency
	owner   *model.Owner
	recipe  *recipe
	gaps    []model.Verdict
	guesses []guess
	// required are the ConfigMaps and Secrets that it needs and went without.
	required      []objectKey
	missingSource *missingSource
	// apis and flux are what a release was rendered with.
	apis *apiView
	flux model.Flux
}

// attempt returns the finished task, or nil if it has to wait.
func (t *task) attempt(ctx context.Context, urgency urgency) (*task, error) {
	try := &task{pass: t.pass, object: t.object, home: t.home, depth: t.depth, urgency: urgency, recipe: &recipe{}}
	try.owner = &model.Owner{Ref: t.object.Ref, Object: t.object, Suspended: model.Field(t.object.Manifest, "spec", "suspend") == true}
	try.inherit(t.object)
	try.owner.DependsOn = dependencies(t.object)
	err := try.render(ctx)
	if missing, is := errors.AsType[*missingSource](err); is {
		try.missingSource = missing
		return try, nil
	}
	switch {
	case ctx.Err() != nil:
		return nil, ctx.Err()
	case errors.Is(err, errWait):
		return nil, nil //nolint:nilnil // Waiting is no error.
	case err != nil:
		try.fail(err)
	default:
		try.owner.Rendered = true
	}
	return try, nil
}

func (t *task) render(ctx context.Context) error {
	if t.object.Kind == "HelmRelease" {
		t.owner.Release = &model.Release{}
	}
	if err := t.checkGraphSize(); err != nil {
		return err
	}
	switch t.object.Kind {
	case "HelmRelease":
		return t.renderRelease(ctx)
	case "ResourceSet":
		return t.renderResourceSet(ctx)
	default:
		return t.renderKustomization(ctx)
	}
}

// inherit notes the Secret values that may have been substituted into an object that the task reads.
func (t *task) inherit(object *model.Object) {
	if object.Owner != nil && (len(object.Variables) > 0 || object.Owner.Kind != "Kustomization") {
		t.owner.Secrets = append(t.owner.Secrets, object.Owner.Secrets...)
	}
}

func dependencies(object *model.Object) []model.Dependency {
	var all []model.Dependency
	for i, item := range model.List(object.Manifest, "spec", "dependsOn") {
		ref := model.Ref{APIVersion: object.APIVersion, Kind: object.Kind, Namespace: cmp.Or(model.Text(item, "namespace"), object.Namespace), Name: model.Text(item, "name")}
		// A ResourceSet can depend on objects of any kind.
		if object.Kind != "ResourceSet" {
			all = append(all, model.Dependency{Ref: ref, Path: model.Path{"spec", "dependsOn", i}})
		}
	}
	return all
}

// ask answers a question about the task's own cluster. While there is no answer the task waits, up
// to the given urgency. Then it takes the previous pass's answer, which is checked at the end.
func (t *task) ask(patience urgency, question func(*site) []*model.Object) ([]*model.Object, error) {
	answer := question(t.home)
	if len(answer) == 0 && t.urgency <= patience {
		return nil, errWait
	}
	if t.previous != nil && t.previous.site(t.home.name) != nil {
		if earlier := question(t.previous.site(t.home.name)); len(earlier) > len(answer) {
			answer = earlier
		}
	}
	t.guesses = append(t.guesses, guess{question, answer})
	return answer, nil
}

// find looks one object up, and gives nil if Git does not hold it.
func (t *task) find(patience urgency, key objectKey) (*model.Object, error) {
	found, err := t.ask(patience, func(s *site) []*model.Object {
		if object := s.index[key]; object != nil {
			return []*model.Object{object}
		}
		if !t.Fragment {
			return nil
		}
		// A fragment gets its namespaces from an overlay that is not there.
		return slices.DeleteFunc(slices.Clone(s.byKind[key.kind]), func(o *model.Object) bool { return o.Name != key.name })
	})
	if len(found) == 0 {
		return nil, err
	}
	return found[0], nil
}

// replaceObjects swaps the objects that the task's result refers to.
func (t *task) replaceObjects(replace func(*model.Object) *model.Object) {
	fields := []**model.Object{&t.object, &t.owner.Object, &t.owner.Source}
	for i := range t.gaps {
		fields = append(fields, &t.gaps[i].Subject, &t.gaps[i].At.Object)
	}
	for i := range t.owner.IdlePatches {
		fields = append(fields, &t.owner.IdlePatches[i].At.Object)
	}
	if release := t.owner.Release; release != nil {
		fields = append(fields, &release.Chart.PickedAt.Object, &release.Chart.StrategyAt.Object)
		for i := range release.Layers {
			fields = append(fields, &release.Layers[i].Holder)
		}
	}
	for _, field := range fields {
		if *field != nil {
			*field = replace(*field)
		}
	}
	for name, variable := range t.owner.Variables {
		if variable.Holder != nil {
			variable.Holder = replace(variable.Holder)
			t.owner.Variables[name] = variable
		}
	}
}
