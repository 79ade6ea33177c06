package locate

import (
	"cmp"
	"errors"
	"path"
	"slices"
	"strings"

	"github.com/gitlint/gitlint/internal/model"
	"github.com/gitlint/gitlint/internal/repo/tree"
	"github.com/gitlint/gitlint/internal/syntax/kustomization"
)

// maxProbes bounds the renders that look for the values key behind one finding.
const maxProbes = 16

// cause finds the line of the change that most likely led to a verdict, or nil. It asks from the surest
// question to the vaguest.
func (s *search) cause(v model.Verdict) *model.Position {
	for _, find := range []func(model.Verdict) *model.Position{
		s.formerSetting, s.newName, s.releaseEdit, s.kustomizationEdit, s.ownerEdit, s.newMetadata,
	} {
		if line := find(v); line != nil {
			return line
		}
	}
	return nil
}

// versions gives an object in the base and in the head. Either may be nil.
func (s *search) versions(object *model.Object, inBase bool) (old, now *model.Object) {
	if inBase {
		return object, s.Pairs.After(object)
	}
	return s.Pairs.Before(object), object
}

// onBothSides is a place in the head's version of an object, and then in the base's.
func onBothSides(at model.Place, old, now *model.Object) []model.Place {
	inBase := at
	at.Object, inBase.Object, inBase.InBase = now, old, true
	return []model.Place{at, inBase}
}

// formerSetting finds the line that set the field in the base, if the change removed it.
func (s *search) formerSetting(v model.Verdict) *model.Position {
	if v.At.InBase {
		return nil
	}
	old := v.At
	old.Object, old.InBase = s.Pairs.Before(old.Object), true
	return s.firstChanged(old)
}

// newName finds where an object that the base lacks gets its identity.
func (s *search) newName(v model.Verdict) *model.Position {
	object := v.At.Object
	if v.At.InBase || s.Pairs.Before(object) != nil {
		return nil
	}
	field := func(keys ...any) model.Place { return model.Place{Object: object, Path: keys} }
	return s.firstChanged(field("metadata", "name"), field("metadata", "namespace"), field("kind"))
}

// newMetadata finds a change to the labels or annotations by which a patch may pick the object.
func (s *search) newMetadata(v model.Verdict) *model.Position {
	old, now := s.versions(v.At.Object, v.At.InBase)
	if old == nil || now == nil {
		return nil
	}
	var places []model.Place
	for _, field := range changedLeaves(model.Map(old.Manifest, "metadata"), model.Map(now.Manifest, "metadata")) {
		places = append(places, onBothSides(model.Place{Path: model.PathOf("metadata").With(field...)}, old, now)...)
	}
	return s.firstChanged(places...)
}

type ownerPair struct{ base, head *model.Owner }

// lastingOwners lists the owners above an object that both revisions have, the nearest first.
// A HelmRelease is the first of its own.
func (s *search) lastingOwners(object *model.Object) []ownerPair {
	if object == nil {
		return nil
	}
	var ids []string
	if object.Is(model.HelmGroup, "HelmRelease") {
		ids = append(ids, object.ID())
	}
	for _, owner := range object.Lineage() {
		ids = append(ids, owner.ID())
	}
	var pairs []ownerPair
	for _, id := range ids {
		if pair := (ownerPair{s.Pairs.BaseOwner(id), s.Pairs.HeadOwner(id)}); pair.base != nil && pair.head != nil {
			pairs = append(pairs, pair)
		}
	}
	return pairs
}

// releaseEdit finds the value, template or version that changed a release or its object.
func (s *search) releaseEdit(v model.Verdict) *model.Position {
	owners := s.lastingOwners(v.At.Object)
	if len(owners) == 0 || owners[0].base.Release == nil || !owners[0].base.Rendered || !owners[0].head.Rendered {
		return nil
	}
	pair := owners[0]
	changedValue := func(keys ...model.Path) *model.Position {
		var places []model.Place
		for _, key := range keys {
			places = append(places, onBothSides(model.Place{Values: key}, pair.base.Object, pair.head.Object)...)
		}
		return s.firstChanged(places...)
	}
	keys := changedLeaves(pair.base.Release.Values, pair.head.Release.Values)
	keys = keys[:min(len(keys), maxProbes)]
	if at := slices.IndexFunc(keys, func(key model.Path) bool { return s.restores(pair, key, v.At) }); at >= 0 {
		return changedValue(keys[at])
	}
	old, now := pair.base.Release.Chart, pair.head.Release.Chart
	switch {
	case old.Digest == now.Digest:
		return changedValue(keys...)
	case now.Dir == "" || now.Dir != old.Dir:
		return s.firstChanged(now.PickedAt)
	}
	var files []string
	for _, name := range []string{v.At.Object.Template, "values.yaml", "Chart.yaml"} {
		files = append(files, path.Join(now.Dir, name))
	}
	return s.editIn(append(files, pair.head.Files...), nil)
}

// changedLeaves lists the keys that differ, down to single values.
func changedLeaves(before, after map[string]any) []model.Path {
	var keys []model.Path
	for _, key := range model.Differences(before, after) {
		value, remains := key.Get(after)
		if !remains {
			value, _ = key.Get(before)
		}
		count := len(keys)
		if _, isMap := value.(map[string]any); isMap {
			model.WalkLeaves(value, func(below model.Path, _ any) { keys = append(keys, key.With(below...)) })
		}
		if len(keys) == count {
			keys = append(keys, key)
		}
	}
	return keys
}

// restores reports whether a field is as in the base again once one values key is.
func (s *search) restores(pair ownerPair, key model.Path, field model.Place) bool {
	wanted, _ := s.versions(field.Object, field.InBase)
	if wanted == nil || wanted.Template == "" {
		return false
	}
	values := model.Clone(pair.head.Release.Values)
	if old, had := key.Get(pair.base.Release.Values); had {
		values = model.Set(values, key, old)
	} else if parent, _ := key[:len(key)-1].Get(values); parent != nil {
		delete(model.Map(parent), model.Text(key.Last()))
	}
	objects, err := s.Head.Rerenderer.Vary(s.head.ctx, pair.head, model.Variation{Values: values})
	if errors.Is(err, model.ErrRefused) {
		return false
	}
	s.err = cmp.Or(s.err, err)
	old, _ := field.Path.Get(wanted.Manifest)
	return slices.ContainsFunc(objects, func(object *model.Object) bool {
		now, _ := field.Path.Get(object.Manifest)
		sameName := object.Name == wanted.Name || object.StableName == cmp.Or(wanted.StableName, wanted.Name)
		return object.Kind == wanted.Kind && sameName && model.Equal(old, now)
	})
}

// kustomizationEdit finds a change to the files that lead to the object or to the setting that it
// lost: first one that names such a file or its folder, else any in a patch or kustomization of the object.
func (s *search) kustomizationEdit(v model.Verdict) *model.Position {
	object := v.At.Object
	for object != nil && object.Template != "" {
		object = object.Owner.Object
	}
	owners := slices.DeleteFunc(s.lastingOwners(object), func(pair ownerPair) bool { return pair.head.Release != nil })
	if len(owners) == 0 {
		return nil
	}
	old, now := s.versions(object, v.At.InBase)
	before, after := s.writerFiles(s.base, old), s.writerFiles(s.head, now)
	names := slices.DeleteFunc(slices.Concat(before, after), func(file string) bool {
		return slices.Contains(before, file) && slices.Contains(after, file)
	})
	for _, at := range v.Related {
		names = append(names, at.File)
	}
	lists := slices.Concat(before, after, owners[0].head.Files)
	lists = slices.DeleteFunc(lists, func(file string) bool { return !kustomization.IsFile(file) })
	if line := s.editIn(lists, func(file, text string) bool { return s.refersTo(file, text, names) }); line != nil {
		return line
	}
	// Other objects' lines in a file of resources say nothing of this one.
	shapers := slices.DeleteFunc(slices.Concat(after, before), func(file string) bool { return file == object.File })
	if line := s.editIn(shapers, func(_, text string) bool { return strings.Contains(text, object.Name) }); line != nil {
		return line
	}
	return cmp.Or(s.ownerEdit(v), s.editIn(shapers, nil))
}

func (s *search) writerFiles(side *tracer, object *model.Object) []string {
	if object == nil {
		return nil
	}
	writers, err := side.rerenderer.Writers(side.ctx, object)
	s.err = cmp.Or(s.err, err)
	var files []string
	for _, writer := range writers {
		if writer.File != "" {
			files = append(files, writer.File)
		}
	}
	return files
}

// refersTo reports whether a line of a kustomization file, in either revision, names one of the
// files or a folder above one.
func (s *search) refersTo(name, line string, files []string) bool {
	isSeparator := func(r rune) bool { return strings.ContainsRune(" \t,[]{}\"'", r) }
	words := strings.FieldsFunc(withoutComment(line), isSeparator)
	leadsToOne := func(ref kustomization.Reference) bool {
		return slices.Contains(words, *ref.Entry) &&
			slices.ContainsFunc(files, func(file string) bool { return tree.Within(file, ref.From(name)) })
	}
	return slices.ContainsFunc(s.head.file(name).references(), leadsToOne) ||
		slices.ContainsFunc(s.base.file(name).references(), leadsToOne)
}

// ownerEdit finds a change to what an owner above the object builds, or to the variables it uses.
func (s *search) ownerEdit(v model.Verdict) *model.Position {
	var places []model.Place
	for _, pair := range s.lastingOwners(v.At.Object) {
		for _, use := range v.At.Object.Variables {
			if old, now := pair.base.Variables[use.Name], pair.head.Variables[use.Name]; old.Value != now.Value {
				places = append(places, model.Place{Object: now.Holder, Path: now.Path},
					model.Place{Object: old.Holder, Path: old.Path, InBase: true})
			}
		}
		for _, field := range model.Differences(pair.base.Object.Manifest, pair.head.Object.Manifest) {
			if len(field) > 1 && field[0] == "spec" && !isTiming(field[1]) {
				places = append(places, onBothSides(model.Place{Path: field}, pair.base.Object, pair.head.Object)...)
			}
		}
	}
	return s.firstChanged(places...)
}

// isTiming is true for the fields of an owner's spec that say when it applies, not what.
func isTiming(field any) bool {
	return slices.Contains([]any{"interval", "retryInterval", "timeout", "wait", "dependsOn", "healthChecks", "healthCheckExprs"}, field)
}
