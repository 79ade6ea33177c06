package render

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/gitlint/gitlint/internal/admit/decode"
	"github.com/gitlint/gitlint/internal/cluster"
	"github.com/gitlint/gitlint/internal/model"
	"github.com/gitlint/gitlint/internal/render/manifest"
)

// urgency says how much a render may go without.
type urgency int

const (
	neverWait urgency = iota
	waitForAll
	waitForSource
	waitForNothing
)

// assumption is an answer that a render took before everything was rendered. It reports whether a
// finished pass gives the same answer.
type assumption func(*pass) bool

// task is the render of one owner. Other tasks run at the same time, so it changes nothing but its result.
type task struct {
	*walk
	*result
	// now is the pass so far, and earlier the one before it, or nil. What their drafts hold is read through
	// ask and assume.
	now, earlier *pass
	urgency      urgency
	sourcesRead  int
}

func (t *task) isRoot() bool { return t.depth == 0 }

// ask answers a question about the owner's own cluster. While there is no answer it gives
// errWait, up to the given urgency.
func (t *task) ask(patience urgency, question func(*draft) []*model.Object) ([]*model.Object, error) {
	if t.urgency <= patience && len(question(t.now.named(t.home))) == 0 {
		return nil, errWait
	}
	return t.assume(t.home, question), nil
}

// assume answers at once. It takes the previous pass's answer where that knows more.
func (t *task) assume(name string, question func(*draft) []*model.Object) []*model.Object {
	in := func(p *pass) []*model.Object {
		if p == nil || p.named(name) == nil {
			return nil
		}
		return question(p.named(name))
	}
	answer := in(t.now)
	if earlier := in(t.earlier); len(earlier) > len(answer) {
		answer = earlier
	}
	t.assumptions = append(t.assumptions, func(final *pass) bool { return slices.Equal(in(final), answer) })
	return answer
}

// find looks one object up, and gives nil if Git does not hold it.
func (t *task) find(patience urgency, key cluster.ID) (*model.Object, error) {
	found, err := t.ask(patience, func(d *draft) []*model.Object { return d.find(key) })
	if len(found) == 0 {
		return nil, err
	}
	return found[0], nil
}

// input is a ConfigMap or Secret that an owner reads. Without object, its content is not known.
type input struct {
	ref    model.Ref
	object *model.Object
	data   map[string]cluster.Entry
	// partial is true where the cluster may add keys to data.
	partial bool
	// expected is false for an optional one of which nothing shows that it exists.
	expected bool
	// origin ends a sentence about the input, and says why its content is not known.
	origin string
}

// readInput finds an entry of valuesFrom or substituteFrom, which lies at the given field.
func (t *task) readInput(kind, name string, optional bool, at model.Path) (input, error) {
	key := cluster.ID{Kind: kind, Namespace: t.object.Namespace, Name: name}
	if kind != "ConfigMap" && kind != "Secret" {
		return input{}, failAt(at.With("kind"), fmt.Sprintf("the kind must be ConfigMap or Secret, not %q", kind), "")
	}
	object, err := t.find(waitForAll, key)
	if err != nil {
		return input{}, err
	}
	if object != nil {
		data, _ := t.data.Get(object, func() (map[string]cluster.Entry, error) {
			data := cluster.Data(object.Manifest)
			maps.DeleteFunc(data, func(_ string, entry cluster.Entry) bool { return entry.Text == notCopied })
			return data, nil
		})
		filled := cluster.IsFilled(object)
		if len(data) == 0 && filled {
			return input{ref: key.Ref(), expected: true, origin: "is copied on the cluster"}, nil
		}
		t.inherit(object)
		t.noteFiles(object.File)
		return input{
			ref: key.Ref(), object: object, data: data, expected: true,
			partial: filled && copiedFrom(object) == "", origin: "gets more keys on the cluster",
		}, nil
	}
	makers, err := t.ask(waitForAll, func(d *draft) []*model.Object { return d.makersOf(key) })
	if len(makers) > 0 {
		return input{ref: key.Ref(), expected: true, origin: "is made by " + masked(makers[0]).String()}, nil
	}
	if !optional {
		if failure := t.refused[clusterKey{t.home, key}]; failure != nil {
			return input{}, failure.At(t.object, at.With("name")...)
		}
		t.wentWithout = append(t.wentWithout, key)
	}
	return input{ref: key.Ref(), expected: !optional, origin: "is not in Git"}, err
}

// decodeSpec reads an object's spec into Flux's own type, without its values. A placeholder in a
// field that is no string is left out.
func decodeSpec[T any](object *model.Object) (T, error) {
	return decodeSpecAt[T](object, model.PathOf("spec"))
}

// decodeSpecAt is decodeSpec for a spec that may lie deeper, as the template for a source does.
func decodeSpecAt[T any](object *model.Object, at model.Path) (T, error) {
	written, _ := at.Get(object.Manifest)
	fields := model.Without(model.Map(written), "values")
	spec, unreadable := decode.As[T](fields)
	slices.SortFunc(unreadable, func(a, b model.Path) int { return strings.Compare(a.String(), b.String()) })
	for _, field := range unreadable {
		value, _ := field.Get(fields)
		var failure *manifest.Failure
		model.WalkLeaves(value, func(below model.Path, leaf any) {
			if failure == nil && !model.IsUnknown(leaf) {
				failure = wrongType(slices.Concat(at, field, below), leaf)
			}
		})
		if !model.IsUnknown(value) { // An empty mapping or list has no leaf.
			failure = cmp.Or(failure, wrongType(at.With(field...), value))
		}
		if failure != nil {
			return spec, failure.At(object)
		}
	}
	return spec, nil
}

func wrongType(path model.Path, value any) *manifest.Failure {
	if _, isText := value.(string); isText {
		return failAt(path, "the API server refuses the value or the shape of "+path.String(), "")
	}
	return failAt(path, "the API server refuses the type of "+path.String(),
		"if it is meant as text, put it in quotes; a variable's quotes must be part of its value")
}

// needKnown refuses to go on where a field that picks the content holds a placeholder.
func needKnown(object *model.Object, paths ...model.Path) error {
	for _, path := range paths {
		if value, _ := path.Get(object.Manifest); model.IsUnknown(value) {
			failure := &manifest.Failure{
				Unchecked: true, Cause: causeVariables,
				Message: path.String() + " depends on a value that Git does not hold",
				Help:    "give the variable a stand-in under the cluster's `variables` in .gitlint.yaml",
			}
			return failure.At(object, path...)
		}
	}
	return nil
}
