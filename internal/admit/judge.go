package admit

import (
	"context"
	"maps"
	"slices"

	"github.com/fluxcd/pkg/ssa/normalize"
	ssautils "github.com/fluxcd/pkg/ssa/utils"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/gitlint/gitlint/internal/cluster"
	"github.com/gitlint/gitlint/internal/model"
)

// kind is the server's code for one apiVersion and kind.
type kind interface {
	schema() *fieldSchema
	// stored returns the object as the server would store it, without checking it. Like create, it
	// may change fields, which fits the schema.
	stored(ctx context.Context, s sent, fields map[string]any) (map[string]any, error)
	// create returns what is wrong with a new object.
	create(ctx context.Context, s sent, fields map[string]any) ([]model.Problem, error)
	// update returns what only an update runs into.
	update(ctx context.Context, before, after *inspection, clientSide bool) ([]model.Problem, error)
}

// prepare does to an object what comes before the apply, and finds what does not fit its kind.
func prepare(k kind, s sent) (*inspection, error) {
	_, s.builtIn = k.(*builtIn)
	if s.ByFlux {
		// Flux's own code shows which fields of this kind it keeps.
		probe := &unstructured.Unstructured{Object: map[string]any{
			"apiVersion": s.Manifest["apiVersion"], "kind": s.Manifest["kind"], "unknown": true, "status": map[string]any{},
		}}
		if err := normalize.UnstructuredList([]*unstructured.Unstructured{probe}); err != nil {
			return nil, err
		}
		if s.normalised = probe.Object["unknown"] == nil; probe.Object["status"] == nil {
			s.Manifest = model.Without(s.Manifest, "status")
		}
		s.Manifest = withoutInvalidBundle(s.Manifest)
	}
	return inspect(k.schema(), s), nil
}

// withoutInvalidBundle has Flux's own code take a placeholder out of a CRD's caBundle.
func withoutInvalidBundle(manifest map[string]any) map[string]any {
	at := model.PathOf("spec", "conversion", "webhook", "clientConfig")
	config, _ := at.Get(manifest)
	if model.Field(config, "caBundle") == nil {
		return manifest
	}
	manifest = model.Set(manifest, at, maps.Clone(model.Map(config)))
	ssautils.RemoveCABundleFromCRD(&unstructured.Unstructured{Object: manifest})
	return manifest
}

// applied returns a fresh copy of what the server gets.
func (in *inspection) applied() (map[string]any, error) {
	object := &unstructured.Unstructured{Object: model.Clone(in.clean)}
	if object.GetName() == "" && object.GetGenerateName() != "" {
		object.SetName(object.GetGenerateName() + "x")
	}
	if !in.ByFlux {
		return object.Object, nil
	}
	err := normalize.UnstructuredList([]*unstructured.Unstructured{object})
	return object.Object, err
}

func (in *inspection) create(ctx context.Context, k kind) (_ []model.Problem, err error) {
	fields := in.clean
	// A built-in kind only reads its fields, so most of a chart's objects need no copy.
	if !in.builtIn || in.ByFlux || model.Text(fields, "metadata", "name") == "" {
		if fields, err = in.applied(); err != nil {
			return nil, err
		}
	}
	problems, err := k.create(ctx, in.sent, fields)
	return in.withoutBlindSpots(append(problems, in.later...)), err
}

func (in *inspection) stored(ctx context.Context, k kind) (map[string]any, error) {
	fields, err := in.applied()
	if err != nil {
		return nil, err
	}
	return k.stored(ctx, in.sent, fields)
}

// storedBy is an object as the server would store it, without the fields that do not fit its kind.
func storedBy(ctx context.Context, k kind, s sent) (map[string]any, error) {
	in, err := prepare(k, s)
	if err != nil {
		return nil, err
	}
	return in.stored(ctx, k)
}

// judge finds all the problems of a new object.
func judge(ctx context.Context, k kind, s sent) ([]model.Problem, error) {
	in, err := prepare(k, s)
	if err != nil {
		return nil, err
	}
	refusals, err := in.create(ctx, k)
	if err != nil {
		return nil, err
	}
	misfits := in.misfits()
	if refusals, err = in.blame(ctx, k, misfits, refusals); err != nil {
		return nil, err
	}
	refused := pathsByKind(refusals)
	misfits = slices.DeleteFunc(misfits, func(misfit model.Problem) bool {
		value, _ := misfit.Path.Get(in.Manifest)
		return misfit.Dropped && (isEmpty(value) || misfit.Path[0] == "status" || misfit.Path[0] == "sops") ||
			misfit.Kind != model.UnknownField && misfit.ServerSideOnly && refused(misfit.Kind).touches(itemOf(misfit.Path))
	})
	return withoutConsequences(distinct(append(misfits, refusals...), in.Manifest), in.Manifest), nil
}

// pathsByKind returns a function that gives the fields with a problem of one kind.
func pathsByKind(problems []model.Problem) func(model.ProblemKind) *pathSet {
	sets := map[model.ProblemKind]*pathSet{}
	of := func(kind model.ProblemKind) *pathSet {
		if sets[kind] == nil {
			sets[kind] = &pathSet{}
		}
		return sets[kind]
	}
	for _, problem := range problems {
		of(problem.Kind).add(problem.Path)
	}
	return of
}

// withoutConsequences drops the refusals that only follow from another.
func withoutConsequences(problems []model.Problem, manifest map[string]any) []model.Problem {
	var causes pathSet
	lacksSelector := false
	for _, cause := range problems {
		if cause.Kind != model.UnknownField {
			causes.add(cause.Path)
		}
		lacksSelector = lacksSelector || cause.Kind == model.Missing && cause.Path.LastKey() == "selector"
	}
	volumes := map[string]bool{}
	for _, template := range cluster.PodTemplatePaths(model.RefOf(manifest), manifest) {
		pod, _ := template.Get(manifest)
		for _, volume := range model.List(pod, "spec", "volumes") {
			volumes[model.Text(volume, "name")] = true
		}
	}
	return slices.DeleteFunc(problems, func(effect model.Problem) bool {
		if effect.Kind == model.NotFound && (slices.Contains(effect.Path, "volumeMounts") || slices.Contains(effect.Path, "volumeDevices")) {
			// The server forgets a volume that it refuses.
			if name, _ := effect.Path.Get(manifest); volumes[model.Text(name)] {
				return true
			}
		}
		if effect.Path.LastKey() == "selector" {
			inside, _ := causes.at(effect.Path)
			return effect.Kind == model.Invalid && inside.below != nil
		}
		return lacksSelector && mentions(effect.Detail, "selector")
	})
}

// misfits are the inspection's problems, with what Flux and the server make of each.
func (in *inspection) misfits() []model.Problem {
	misfits := distinct(slices.Clone(in.problems), in.Manifest)
	for i, misfit := range misfits {
		switch {
		case misfit.Kind == model.UnknownField && in.normalised:
			misfits[i].Dropped, misfits[i].ServerSideOnly = true, false
		case misfit.Kind == model.WrongType && misfit.Path[0] == "status" && !in.builtIn:
			misfits[i].ServerSideOnly = true
		}
	}
	return misfits
}

// blame tries misspelt and misplaced fields where they were meant. The refusals that this mends have
// the field as their cause, so they are left out and the misfit says so.
func (in *inspection) blame(ctx context.Context, k kind, misfits, refusals []model.Problem) ([]model.Problem, error) {
	// Each try costs as much as the whole object, so one slip is tried in all items of a list at once.
	const mostTries = 16
	var slips []string
	alike := map[string][]*model.Problem{}
	for i, misfit := range misfits {
		// An empty path gives the whole manifest.
		if taken, _ := meantPath(misfit).Get(in.Manifest); taken != nil {
			continue
		}
		slip := slices.DeleteFunc(slices.Clone(misfit.Path), model.IsIndex).String()
		if alike[slip] == nil {
			slips = append(slips, slip)
		}
		alike[slip] = append(alike[slip], &misfits[i])
	}
	for _, slip := range slips[:min(len(slips), mostTries)] {
		if len(refusals) == 0 {
			break
		}
		mended := in.sent
		mended.Manifest = model.Clone(in.Manifest)
		for _, misfit := range alike[slip] {
			value, _ := misfit.Path.Get(in.Manifest)
			setInPlace(mended.Manifest, meantPath(*misfit), value)
		}
		left, err := inspect(k.schema(), mended).create(ctx, k)
		if err != nil {
			return nil, err
		}
		isLeft, before := hasSame(left), len(refusals)
		refusals = slices.DeleteFunc(refusals, func(refusal model.Problem) bool { return !refusal.Dropped && !isLeft(refusal) })
		if len(refusals) == before {
			continue
		}
		for _, misfit := range alike[slip] {
			misfit.Dropped, misfit.ServerSideOnly = false, false
			misfit.Detail = "there is no such field, and " + meantPath(*misfit).LastKey() + " is missing"
		}
	}
	return refusals, nil
}

// meantPath is where an unknown field was meant to be. It is empty where nothing suggests itself.
func meantPath(misfit model.Problem) model.Path {
	if misfit.Meant != "" {
		return misfit.Path[:len(misfit.Path)-1].With(misfit.Meant)
	}
	return misfit.Belongs
}

// setInPlace sets a key. Unlike model.Set, it copies no list on the way.
func setInPlace(root map[string]any, path model.Path, value any) {
	depth := len(writtenPart(path[:len(path)-1], root))
	holder, _ := path[:depth].Get(root)
	if fields := model.Map(holder); fields != nil {
		maps.Copy(fields, model.Set(nil, path[depth:], value))
	} else if depth > 0 && !model.IsIndex(path[depth-1]) {
		setInPlace(root, path[:depth], model.Set(nil, path[depth:], value))
	}
}

// judgeUpdate finds the problems that only the change from one form of an object to another has.
func judgeUpdate(ctx context.Context, k kind, old, now sent, clientSide bool) ([]model.Problem, error) {
	// Git's last word may be in another version of the API, which the server would convert.
	old.Manifest = model.Set(old.Manifest, model.PathOf("apiVersion"), now.Manifest["apiVersion"])
	before, err := prepare(k, old)
	if err != nil {
		return nil, err
	}
	after, err := prepare(k, now)
	if err != nil {
		return nil, err
	}
	problems, err := k.update(ctx, before, after, clientSide)
	if err != nil || len(problems) == 0 {
		return nil, err
	}
	after.blind = append(after.blind, before.blind...)
	unknown := after.unknownValues()
	var fixed, others []model.Problem
	var changes pathSet
	for _, problem := range problems {
		problem.OnUpdate, problem.Class = true, ""
		problem.Changes = slices.DeleteFunc(problem.Changes, unknown.touches)
		if problem.Kind != model.Immutable {
			others = append(others, problem)
		} else if len(problem.Changes) > 0 {
			fixed = append(fixed, problem)
		}
		for _, change := range problem.Changes {
			changes.add(change)
		}
	}
	// What else is wrong with the update of a field that cannot change follows from that.
	others = slices.DeleteFunc(after.withoutBlindSpots(others), func(effect model.Problem) bool { return changes.touches(effect.Path) })
	return distinct(append(fixed, others...), after.Manifest), nil
}

// unknownValues has the stored fields in which a difference may come from a value that is not known.
func (in *inspection) unknownValues() *pathSet {
	unknown := &pathSet{}
	for _, field := range in.blind {
		if len(field.path) > 0 && field.path[0] == "stringData" {
			field.path = model.PathOf("data").With(field.path[1:]...)
		}
		if field.placeholder || field.refused {
			unknown.add(field.path)
		}
	}
	return unknown
}
