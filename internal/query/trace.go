package query

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/gitlint/gitlint/internal/cluster/secret"
	"github.com/gitlint/gitlint/internal/locate"
	"github.com/gitlint/gitlint/internal/model"
)

// Trace says where an object, or one of its fields, comes from.
type Trace struct {
	Answer
	Object model.Ref `json:"object"`
	Field  string    `json:"field,omitempty"`
	// Set is false for a field that the object lacks.
	Set   bool `json:"set"`
	Value any  `json:"value,omitempty"`
	// Line is the line that wins.
	Line
	// Overrides are the lines that set the field too, and lose: the strongest first.
	Overrides []Line `json:"overrides,omitempty"`
	// ValuesKey is the key of a release's values that controls the field. Default is true where only the chart sets it.
	ValuesKey string          `json:"valuesKey,omitempty"`
	Default   bool            `json:"default,omitempty"`
	Template  *model.Template `json:"template,omitempty"`
	// Uses is the line that spells a variable in place of the value, where that is not Line.
	Uses      *Line      `json:"uses,omitempty"`
	Variables []Variable `json:"variables,omitempty"`
	// Owners is the chain up to the root, for a whole object.
	Owners []Link `json:"owners,omitempty"`
}

// Line is a place in the repository.
type Line struct {
	Location model.Position `json:"location,omitzero"`
	// Excerpt is the line's text, unless that may hold a Secret's value.
	Excerpt string `json:"excerpt,omitempty"`
	// Indirect is true where the line does not spell what was asked for, and is the nearest that leads to it.
	Indirect bool `json:"indirect,omitempty"`
}

// Link is an owner, and the line that declares it. A root that Git does not hold has none.
type Link struct {
	Owner    model.Ref      `json:"owner"`
	Location model.Position `json:"location,omitzero"`
}

// Variable is a postBuild variable, as one object gets it.
type Variable struct {
	Name string `json:"name"`
	// Set is false where nothing defines it. Line is empty where the repository does not.
	Set   bool   `json:"set"`
	Value string `json:"value"`
	Line
}

func (in asked) variable(ctx context.Context, object *model.Object, name string) Variable {
	if object.Owner == nil {
		return Variable{Name: name}
	}
	defined, isSet := object.Owner.Variables[name]
	mask := in.masks.About(object, object.Owner.Object, defined.Holder)
	variable := Variable{Name: name, Set: isSet, Value: mask.Hide(defined.Value), Line: shown(in.Defines(ctx, defined), mask)}
	if isSet && (isSecret(defined.Holder) || isSecret(object)) && !model.IsUnknown(defined.Value) {
		variable.Value, variable.Excerpt = secret.Masked, ""
	}
	return variable
}

// Why follows a field of the objects that have a name back to the repository. The empty field is the object itself.
// In a HelmRelease, a field below spec.values is that key of its values, whichever layer sets it.
func (c Clusters) Why(ctx context.Context, name, field string) ([]*Trace, error) {
	objects, err := Objects.named(c.rendered(), name)
	if err != nil {
		return nil, err
	}
	find := func(manifest map[string]any) (model.Path, error) { return parseField(field, manifest) }
	return c.traceEach(ctx, objects, find)
}

// fieldFinder finds a field's path in a manifest.
type fieldFinder func(manifest map[string]any) (model.Path, error)

// traceEach traces one field in some objects. A field that fits none of them is an error.
func (c Clusters) traceEach(ctx context.Context, objects map[*model.Object]bool, field fieldFinder) ([]*Trace, error) {
	var unfit error
	fits := false
	traces, err := ask(c, func(in asked) ([]*Trace, error) {
		var answers []*Trace
		for _, object := range in.picked(func(o *model.Object) bool { return objects[o] }) {
			answer, err := in.trace(ctx, object, field)
			if unknown, is := errors.AsType[*UnknownError](err); is {
				unfit = cmp.Or(unfit, err)
				answer = &Trace{Object: in.ref(object), Field: unknown.Name}
			} else if err != nil {
				return nil, err
			}
			fits, answers = fits || err == nil, append(answers, answer)
		}
		return answers, nil
	})
	if err == nil && !fits && unfit != nil {
		return nil, unfit
	}
	return traces, err
}

func (in asked) trace(ctx context.Context, object *model.Object, field fieldFinder) (*Trace, error) {
	in, release := in.whereReleased(object)
	manifest, err := in.maskedManifest(ctx, object, release)
	if err != nil {
		return nil, err
	}
	path, err := field(manifest)
	if err != nil {
		return nil, err
	}
	if len(path) == 0 {
		return in.traceObject(ctx, object)
	}
	var found locate.Trace
	// holder and at are the field in which a variable may stand for the value.
	holder, at := object, path
	if release != nil && len(path) > len(valuesField) && path.HasPrefix(valuesField) {
		found, err = in.TraceValue(ctx, release, path[len(valuesField):])
	} else if found, err = in.Trace(ctx, object, path); found.ValuesKey != nil {
		release = object.Owner
		holder, at = release.Object, valuesField.With(found.ValuesKey...)
		if given, _ := found.ValuesKey.Get(in.maskedValues(release, release.Release.Values)); given == secret.Masked {
			hide(manifest, path)
		}
	}
	mask := in.quotable(object)
	answer := &Trace{
		Object: in.ref(object), Field: mask.Hide(path.In(manifest)), Line: shown(found.Line, mask),
		ValuesKey: mask.Hide(found.ValuesKey.String()), Default: found.Default, Template: template(found.Template, mask),
	}
	answer.Value, answer.Set = path.Get(manifest)
	answer.Default = answer.Default && answer.Set
	for _, line := range found.Overrides {
		answer.Overrides = append(answer.Overrides, shown(line, mask))
	}
	if found.Uses != nil {
		answer.Uses = new(shown(*found.Uses, mask))
	}
	for _, use := range holder.Variables {
		isKnown := slices.ContainsFunc(answer.Variables, func(v Variable) bool { return v.Name == use.Name })
		switch {
		case !at.HasPrefix(use.Path) || isKnown:
		case secret.IsPiece(holder, use):
			answer.Variables = append(answer.Variables, Variable{Name: secret.Masked})
		default:
			answer.Variables = append(answer.Variables, in.variable(ctx, holder, use.Name))
		}
	}
	if model.Mentions(answer.Value, secret.Masked) {
		answer.hideSources()
	}
	if len(answer.Variables) > 0 || model.IsUnknown(answer.Value) || release != nil && release.Release.ValuesUnknown {
		answer.RestsOn = in.lineage(object)
	}
	if holder == object && release != nil && (!answer.Set || release.Release.ValuesUnknown) {
		answer.RestsOn = append(answer.RestsOn, answer.Object)
	}
	return answer, err
}

// hideSources is for a value that is masked in whole or in part. Its lines and variables may spell it, and those
// that it overrides its predecessor.
func (t *Trace) hideSources() {
	if len(t.Variables) == 0 || t.Uses != nil || t.Value == secret.Masked {
		t.Excerpt = ""
	}
	for i := range t.Overrides {
		t.Overrides[i].Excerpt = ""
	}
	for i, variable := range t.Variables {
		if variable.Set && !model.Mentions(t.Value, variable.Value) {
			t.Variables[i].Value, t.Variables[i].Excerpt = secret.Masked, ""
		}
	}
}

func (in asked) traceObject(ctx context.Context, object *model.Object) (*Trace, error) {
	mask := in.quotable(object)
	found, err := in.Declares(ctx, object)
	if err != nil {
		return nil, err
	}
	answer := &Trace{Object: in.ref(object), Set: true, Line: shown(found.Line, mask), Template: template(found.Template, mask)}
	for _, owner := range object.Lineage() {
		if owner.Object == object { // A bootstrapped root applies itself.
			continue
		}
		link := Link{Owner: in.ref(owner.Object)}
		if !owner.Synthetic {
			if found, err = in.Declares(ctx, owner.Object); err != nil {
				return nil, err
			}
			link.Location = found.Position
		}
		answer.Owners = append(answer.Owners, link)
	}
	return answer, nil
}

// whereReleased finds the owner that a HelmRelease is, and the cluster that its objects land in, which may be a
// remote one. Any other object has no such owner.
func (in asked) whereReleased(object *model.Object) (asked, *model.Owner) {
	for _, revision := range in.all {
		if revision.Cluster != in.Cluster && revision.Cluster.Hub != in.Cluster {
			continue
		}
		for _, owner := range revision.Cluster.Owners {
			if owner.Object == object && owner.Release != nil {
				return asked{revision, secret.Of(revision.Cluster), in.all}, owner
			}
		}
	}
	return in, nil
}

// maskedManifest is a copy that the caller may change. A release's has all of its values under spec.values.
func (in asked) maskedManifest(ctx context.Context, object *model.Object, release *model.Owner) (map[string]any, error) {
	whole, err := object.Whole()
	if err != nil {
		return nil, err
	}
	manifest := model.Clone(in.masks.In(object).Manifest(whole, nil, ""))
	for _, use := range secretUses(object) {
		hide(manifest, use.Path)
	}
	if release == nil || release.Release.Values == nil {
		return manifest, nil
	}
	values, _, err := in.overDefaults(ctx, release)
	return model.Set(manifest, valuesField, in.maskedValues(release, values)), err
}

// quotable masks what the lines behind an object may hold: they lie in it, in its owners or in their inputs.
func (in asked) quotable(object *model.Object) secret.Mask {
	objects := []*model.Object{object}
	for _, owner := range object.Lineage() {
		objects = append(objects, owner.Object)
	}
	return in.masks.About(objects...)
}

func shown(line locate.Line, mask secret.Mask) Line {
	if mask.Hide(line.Excerpt) != line.Excerpt {
		line.Excerpt = ""
	}
	return Line{line.Position, strings.TrimSpace(line.Excerpt), line.Indirect}
}

func template(t *model.Template, mask secret.Mask) *model.Template {
	if t == nil {
		return nil
	}
	return &model.Template{Chart: mask.Hide(t.Chart), Version: mask.Hide(t.Version), File: t.File, Line: t.Line}
}
