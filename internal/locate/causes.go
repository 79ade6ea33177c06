package locate

import (
	"cmp"
	"context"
	"errors"
	"path"
	"reflect"
	"slices"
	"strings"

	"github.com/gitlint/gitlint/internal/model"
	"github.com/gitlint/gitlint/internal/repo/tree"
	"github.com/gitlint/gitlint/internal/syntax/kustomization"
)

// maxProbes bounds the renders that look for the values key behind one finding.
const maxProbes = 16

// A search gives a line of the change, or nil.
type search func(context.Context, model.Verdict) (*model.Position, error)

// cause tries the searches, from the surest to the vaguest.
func (c *Change) cause(ctx context.Context, verdict model.Verdict) (*model.Position, error) {
	for _, find := range []search{c.formerSetting, c.newName, c.releaseEdit, c.kustomizationEdit, c.ownerEdit, c.newMetadata} {
		if line, err := find(ctx, verdict); line != nil || err != nil {
			return line, err
		}
	}
	return nil, nil
}

// formerSetting finds the line that set the field in the base, if the change removed it.
func (c *Change) formerSetting(ctx context.Context, verdict model.Verdict) (*model.Position, error) {
	if verdict.At.InBase {
		return nil, nil
	}
	old := verdict.At
	old.Object, old.InBase = c.Pairs.Before(old.Object), true
	return c.firstChanged(ctx, old)
}

// newName finds where an object that the base lacks gets its identity.
func (c *Change) newName(ctx context.Context, verdict model.Verdict) (*model.Position, error) {
	object := verdict.At.Object
	if verdict.At.InBase || object == nil || c.Pairs.Before(object) != nil {
		return nil, nil
	}
	return c.firstChanged(ctx, model.Place{Object: object, Path: model.PathOf("metadata", "name")},
		model.Place{Object: object, Path: model.PathOf("metadata", "namespace")}, model.Place{Object: object, Path: model.PathOf("kind")})
}

// newMetadata finds a change to the labels or annotations by which a patch may pick the object.
func (c *Change) newMetadata(ctx context.Context, verdict model.Verdict) (*model.Position, error) {
	old, now := c.versions(verdict.At.Object, verdict.At.InBase)
	if old == nil || now == nil {
		return nil, nil
	}
	var places []model.Place
	for _, field := range changedLeaves(model.Map(old.Manifest, "metadata"), model.Map(now.Manifest, "metadata")) {
		field = model.PathOf("metadata").With(field...)
		places = append(places, model.Place{Object: now, Path: field}, model.Place{Object: old, Path: field, InBase: true})
	}
	return c.firstChanged(ctx, places...)
}

type ownerPair struct{ base, head *model.Owner }

// lastingOwners lists the owners above an object that both revisions have, the nearest first.
// A HelmRelease is the first of its own.
func (c *Change) lastingOwners(object *model.Object) []ownerPair {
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
		if pair := (ownerPair{c.Pairs.BaseOwner(id), c.Pairs.HeadOwner(id)}); pair.base != nil && pair.head != nil {
			pairs = append(pairs, pair)
		}
	}
	return pairs
}

// releaseEdit finds the value, template or version that changed a release or its object.
func (c *Change) releaseEdit(ctx context.Context, verdict model.Verdict) (*model.Position, error) {
	owners := c.lastingOwners(verdict.At.Object)
	if len(owners) == 0 || owners[0].base.Release == nil || !owners[0].base.Rendered || !owners[0].head.Rendered {
		return nil, nil
	}
	pair := owners[0]
	old, now := pair.base.Release, pair.head.Release
	keys := changedLeaves(old.Values, now.Values)
	valuePlaces := func(keys ...model.Path) []model.Place {
		var places []model.Place
		for _, key := range keys {
			places = append(places, model.Place{Object: pair.head.Object, Values: key}, model.Place{Object: pair.base.Object, Values: key, InBase: true})
		}
		return places
	}
	keys = keys[:min(len(keys), maxProbes)]
	for _, key := range keys {
		restores, err := c.restores(ctx, pair, key, verdict.At)
		if err != nil {
			return nil, err
		}
		if restores {
			return c.firstChanged(ctx, valuePlaces(key)...)
		}
	}
	if old.Chart.Digest != now.Chart.Digest {
		if now.Chart.Dir == "" || now.Chart.Dir != old.Chart.Dir {
			return c.firstChanged(ctx, now.Chart.PickedAt)
		}
		files := []string{verdict.At.Object.Template, "values.yaml", "Chart.yaml"}
		for i, name := range files {
			files[i] = path.Join(now.Chart.Dir, name)
		}
		return c.editIn(slices.Concat(files, pair.head.Files), nil)
	}
	return c.firstChanged(ctx, valuePlaces(keys...)...)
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
func (c *Change) restores(ctx context.Context, pair ownerPair, key model.Path, field model.Place) (bool, error) {
	wanted, _ := c.versions(field.Object, field.InBase)
	if wanted == nil || wanted.Template == "" {
		return false, nil
	}
	values := model.Clone(pair.head.Release.Values)
	if old, had := key.Get(pair.base.Release.Values); had {
		values = model.Set(values, key, old)
	} else if parent, _ := key[:len(key)-1].Get(values); parent != nil {
		name, _ := key[len(key)-1].(string)
		delete(model.Map(parent), name)
	}
	objects, err := c.Head.Rerenderer.Vary(ctx, pair.head, model.Variation{Values: values})
	if errors.Is(err, model.ErrRefused) {
		return false, nil
	}
	old, _ := field.Path.Get(wanted.Manifest)
	name := cmp.Or(wanted.StableName, wanted.Name)
	return slices.ContainsFunc(objects, func(object *model.Object) bool {
		now, _ := field.Path.Get(object.Manifest)
		return object.Kind == wanted.Kind && (object.Name == wanted.Name || object.StableName == name) && reflect.DeepEqual(old, now)
	}), err
}

// kustomizationEdit finds a change to the files that lead to the object or to the setting that it
// lost: first one that names such a file or its folder, else any in a patch or kustomization of the object.
func (c *Change) kustomizationEdit(ctx context.Context, verdict model.Verdict) (*model.Position, error) {
	object := verdict.At.Object
	for object != nil && object.Template != "" {
		object = object.Owner.Object
	}
	owners := slices.DeleteFunc(c.lastingOwners(object), func(pair ownerPair) bool { return pair.head.Release != nil })
	if len(owners) == 0 {
		return nil, nil
	}
	old, now := c.versions(object, verdict.At.InBase)
	before, err := c.Base.writerFiles(ctx, old)
	if err != nil {
		return nil, err
	}
	after, err := c.Head.writerFiles(ctx, now)
	if err != nil {
		return nil, err
	}
	var names []string
	for _, file := range slices.Concat(before, after) {
		if slices.Contains(before, file) != slices.Contains(after, file) {
			names = append(names, file)
		}
	}
	for _, at := range verdict.Related {
		names = append(names, at.File)
	}
	lists := slices.DeleteFunc(slices.Concat(before, after, owners[0].head.Files), func(file string) bool { return !kustomization.IsFile(file) })
	if line, err := c.editIn(lists, func(file, text string) bool { return c.refersTo(file, text, names) }); line != nil || err != nil {
		return line, err
	}
	// Other objects' lines in a file of resources say nothing of this one.
	shapers := slices.DeleteFunc(slices.Concat(after, before), func(file string) bool { return file == object.File })
	if line, err := c.editIn(shapers, func(_, text string) bool { return strings.Contains(text, object.Name) }); line != nil || err != nil {
		return line, err
	}
	if line, err := c.ownerEdit(ctx, verdict); line != nil || err != nil {
		return line, err
	}
	return c.editIn(shapers, nil)
}

func (r Revision) writerFiles(ctx context.Context, object *model.Object) ([]string, error) {
	if object == nil {
		return nil, nil
	}
	writers, err := r.Rerenderer.Writers(ctx, object)
	var files []string
	for _, writer := range writers {
		if writer.File != "" {
			files = append(files, writer.File)
		}
	}
	return files, err
}

// refersTo reports whether a line of a kustomization file, in either revision, names one of the
// files or a folder above one.
func (c *Change) refersTo(name, line string, files []string) bool {
	words := strings.FieldsFunc(withoutComment(line), func(r rune) bool { return strings.ContainsRune(" \t,[]{}\"'", r) })
	return slices.ContainsFunc([]Revision{c.Head, c.Base}, func(side Revision) bool {
		return slices.ContainsFunc(kustomization.ReferencesIn(side.Locator.files.get(name).data), func(ref kustomization.Reference) bool {
			return slices.Contains(words, *ref.Entry) && slices.ContainsFunc(files, func(file string) bool { return tree.Within(file, ref.From(name)) })
		})
	})
}

// ownerEdit finds a change to what an owner above the object builds, or to the variables it uses.
func (c *Change) ownerEdit(ctx context.Context, verdict model.Verdict) (*model.Position, error) {
	var places []model.Place
	for _, pair := range c.lastingOwners(verdict.At.Object) {
		for _, use := range verdict.At.Object.Variables {
			if old, now := pair.base.Variables[use.Name], pair.head.Variables[use.Name]; old.Value != now.Value {
				places = append(places, model.Place{Object: now.Holder, Path: now.Path}, model.Place{Object: old.Holder, Path: old.Path, InBase: true})
			}
		}
		for _, field := range model.Differences(pair.base.Object.Manifest, pair.head.Object.Manifest) {
			if len(field) > 1 && field[0] == "spec" && !isTiming(field[1]) {
				places = append(places, model.Place{Object: pair.head.Object, Path: field}, model.Place{Object: pair.base.Object, Path: field, InBase: true})
			}
		}
	}
	return c.firstChanged(ctx, places...)
}

// isTiming is true for the fields of an owner's spec that say when it applies, not what.
func isTiming(field any) bool {
	return slices.Contains([]any{"interval", "retryInterval", "timeout", "wait", "dependsOn", "healthChecks", "healthCheckExprs"}, field)
}
