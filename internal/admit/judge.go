package admit

import (
	"context"
	"maps"
	"slices"

	"github.com/fluxcd/pkg/ssa/normalize"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/gitlint/gitlint/internal/model"
)

// kind is the server's code for one apiVersion and kind.
type kind interface {
	shape() *shape
	// create returns the object as the server would store it, and what is wrong with it. It may
	// change fields, which fits the shape.
	create(ctx context.Context, s sent, fields map[string]any) (map[string]any, []model.Problem, error)
	// update returns what only an update runs into.
	update(ctx context.Context, before, after *inspection, clientSide bool) ([]model.Problem, error)
}

// sent is an object on its way to the server.
type sent struct {
	manifest map[string]any
	// byFlux is false for a chart's object, which nothing normalises.
	byFlux bool
	// variablesPending is true where something that gitlint did not see may yet replace a ${NAME}.
	variablesPending bool

	builtIn bool
	// normalised is true where Flux passes the object through its Go type.
	normalised bool
}

// prepare does to an object what comes before the apply, and finds what does not fit its kind.
func prepare(k kind, s sent) (*inspection, error) {
	_, s.builtIn = k.(*builtIn)
	if s.byFlux {
		// Flux's own code shows which fields of this kind it keeps.
		probe := &unstructured.Unstructured{Object: map[string]any{
			"apiVersion": s.manifest["apiVersion"], "kind": s.manifest["kind"], "unknown": true, "status": map[string]any{},
		}}
		if err := normalize.UnstructuredList([]*unstructured.Unstructured{probe}); err != nil {
			return nil, err
		}
		if s.normalised = probe.Object["unknown"] == nil; probe.Object["status"] == nil {
			s.manifest = without(s.manifest, "status")
		}
	}
	return inspect(k.shape(), s), nil
}

// applied returns a fresh copy of what the server gets.
func (in *inspection) applied() (map[string]any, error) {
	object := &unstructured.Unstructured{Object: model.Clone(in.clean)}
	if object.GetName() == "" && object.GetGenerateName() != "" {
		object.SetName(object.GetGenerateName() + "x")
	}
	if !in.byFlux {
		return object.Object, nil
	}
	err := normalize.UnstructuredList([]*unstructured.Unstructured{object})
	return object.Object, err
}

func (in *inspection) create(ctx context.Context, k kind) (map[string]any, []model.Problem, error) {
	fields, err := in.applied()
	if err != nil {
		return nil, nil, err
	}
	stored, problems, err := k.create(ctx, in.sent, fields)
	return stored, in.withoutEchoes(append(problems, in.later...)), err
}

// judge finds all the problems of a new object.
func judge(ctx context.Context, k kind, s sent) ([]model.Problem, error) {
	in, err := prepare(k, s)
	if err != nil {
		return nil, err
	}
	_, refusals, err := in.create(ctx, k)
	if err != nil {
		return nil, err
	}
	misfits := in.misfits()
	for i, misfit := range misfits {
		if misfit.Kind == model.UnknownField && len(refusals) > 0 {
			if refusals, err = in.blame(ctx, k, &misfits[i], refusals); err != nil {
				return nil, err
			}
		}
	}
	misfits = slices.DeleteFunc(misfits, func(misfit model.Problem) bool {
		value, _ := misfit.Path.Get(in.manifest)
		return misfit.Dropped && (isEmpty(value) || misfit.Path[0] == "status" || misfit.Path[0] == "sops") ||
			misfit.Kind != model.UnknownField && misfit.ServerSideOnly && slices.ContainsFunc(refusals, func(refusal model.Problem) bool {
				return refusal.Kind == misfit.Kind && related(refusal.Path, itemOf(misfit.Path))
			})
	})
	return withoutConsequences(distinct(append(misfits, refusals...), in.manifest), in.manifest), nil
}

// withoutConsequences drops the refusals that only follow from another.
func withoutConsequences(problems []model.Problem, manifest map[string]any) []model.Problem {
	return slices.DeleteFunc(slices.Clone(problems), func(effect model.Problem) bool {
		return mountsRefusedVolume(effect, manifest) || slices.ContainsFunc(problems, func(cause model.Problem) bool {
			switch {
			case cause.Kind == model.UnknownField || isSame(cause, effect):
				return false
			case lastKey(effect.Path) == "selector":
				return effect.Kind == model.Invalid && len(cause.Path) > len(effect.Path) && cause.Path.HasPrefix(effect.Path)
			}
			return cause.Kind == model.Missing && lastKey(cause.Path) == "selector" && mentions(effect.Detail, "selector")
		})
	})
}

// mountsRefusedVolume is true where a volume is not found only because the server forgets one that it refuses.
func mountsRefusedVolume(problem model.Problem, manifest map[string]any) bool {
	const belowPod = 5 // containers[i].volumeMounts[j].name
	depth := len(problem.Path) - belowPod
	if problem.Kind != model.NotFound || depth < 0 || problem.Path[depth+2] != "volumeMounts" && problem.Path[depth+2] != "volumeDevices" {
		return false
	}
	wanted, _ := problem.Path.Get(manifest)
	pod, _ := problem.Path[:depth].Get(manifest)
	return slices.ContainsFunc(model.List(pod, "volumes"), func(volume any) bool { return wanted == model.Text(volume, "name") })
}

// misfits are the inspection's problems, with what Flux and the server make of each.
func (in *inspection) misfits() []model.Problem {
	misfits := distinct(slices.Clone(in.problems), in.manifest)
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

// blame tries a misspelt or misplaced field where it was meant. The refusals that this mends have
// the field as their cause, and are reported there.
func (in *inspection) blame(ctx context.Context, k kind, misfit *model.Problem, refusals []model.Problem) ([]model.Problem, error) {
	target := misfit.Belongs
	if misfit.Meant != "" {
		target = misfit.Path[:len(misfit.Path)-1].With(misfit.Meant)
	}
	if taken, _ := target.Get(in.manifest); taken != nil { // An empty path gives the whole manifest.
		return refusals, nil
	}
	value, _ := misfit.Path.Get(in.manifest)
	mended := in.sent
	mended.manifest = model.Set(in.manifest, target, value)
	_, left, err := inspect(k.shape(), mended).create(ctx, k)
	if err != nil {
		return nil, err
	}
	return slices.DeleteFunc(refusals, func(refusal model.Problem) bool {
		if refusal.Dropped || slices.ContainsFunc(left, func(other model.Problem) bool { return isSame(other, refusal) }) {
			return false
		}
		misfit.Dropped, misfit.ServerSideOnly, misfit.Detail = false, false, "there is no such field, and "+lastKey(target)+" is missing"
		return true
	}), nil
}

// judgeUpdate finds the problems that only the change from one form of an object to another has.
func judgeUpdate(ctx context.Context, k kind, old, now sent, clientSide bool) ([]model.Problem, error) {
	// Git's last word may be in another version of the API, which the server would convert.
	old.manifest = model.Set(old.manifest, model.PathOf("apiVersion"), now.manifest["apiVersion"])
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
	var kept []model.Problem
	for _, problem := range problems {
		problem.OnUpdate = true
		if problem.Kind != model.Immutable {
			kept = append(kept, after.withoutEchoes([]model.Problem{problem})...)
		} else if problem.Changes = slices.DeleteFunc(problem.Changes, after.hides); len(problem.Changes) > 0 {
			kept = append(kept, problem)
		}
	}
	// What else is wrong with the update of a field that cannot change follows from that.
	all := distinct(kept, after.manifest)
	return slices.DeleteFunc(slices.Clone(all), func(effect model.Problem) bool {
		return effect.Kind != model.Immutable && slices.ContainsFunc(all, func(cause model.Problem) bool {
			return cause.Kind == model.Immutable && slices.ContainsFunc(cause.Changes, func(change model.Path) bool { return related(change, effect.Path) })
		})
	}), nil
}

// hides reports whether a difference may come from a value that is not known.
func (in *inspection) hides(change model.Path) bool {
	return slices.ContainsFunc(in.blind, func(field blindField) bool {
		if len(field.path) > 0 && field.path[0] == "stringData" {
			field.path = model.PathOf("data").With(field.path[1:]...)
		}
		return (field.placeholder || field.refused) && related(field.path, change)
	})
}

func isSame(a, b model.Problem) bool {
	return a.Kind == b.Kind && a.Detail == b.Detail && slices.Equal(a.Path, b.Path)
}

// itemOf cuts a path after its last list item.
func itemOf(path model.Path) model.Path {
	for i, step := range slices.Backward(path) {
		if _, isIndex := step.(int); isIndex {
			return path[:i+1]
		}
	}
	return path
}

func isEmpty(value any) bool {
	empty := true
	model.WalkLeaves(value, func(_ model.Path, leaf any) { empty = empty && (leaf == nil || leaf == "") })
	return empty
}

func without(fields map[string]any, key string) map[string]any {
	if _, has := fields[key]; has {
		fields = maps.Clone(fields)
		delete(fields, key)
	}
	return fields
}
