package fix

import (
	"cmp"
	"fmt"
	"maps"
	"reflect"
	"slices"

	"github.com/gitlint/gitlint/internal/model"
)

// difference is one value that edits change, add or remove. Without a path it is a whole object.
type difference struct {
	cluster string
	// object is as it was before the edits, unless they add it.
	object        *model.Object
	path          model.Path
	before, after any
	// item is the outermost new list item that holds the value.
	item any
}

// differences compares what two states render. renamed has the names that changed only in their hash.
func differences(earlier, later *State) (found []difference, renamed map[any]any) {
	renamed = map[any]any{}
	manifestBefore, manifestAfter := earlier.manifests(), later.manifests()
	for _, base := range earlier.Clusters {
		var objects []*model.Object
		if at := slices.IndexFunc(later.Clusters, func(c *model.Cluster) bool { return c.Name == base.Name }); at >= 0 {
			objects = later.Clusters[at].Objects
		}
		unrendered := base.Unrendered()
		for _, pair := range paired(base.Objects, objects) {
			old, now := pair[0], pair[1]
			d := difference{cluster: base.Name, object: cmp.Or(old, now)}
			switch {
			case old == nil && unrendered.Hides(now):
			case old == nil || now == nil:
				found = append(found, d)
			default:
				if old.Name != now.Name && stableName(old) == stableName(now) {
					renamed[old.Name] = now.Name
				}
				found = d.within(manifestBefore(old), manifestAfter(now), found)
			}
		}
	}
	return found, renamed
}

// manifests gives a HelmRelease the values of all its layers, so that a key of a values text counts as a field.
func (s *State) manifests() func(*model.Object) any {
	releases := map[*model.Object]*model.Release{}
	for _, cluster := range s.Clusters {
		for _, owner := range cluster.Owners {
			releases[owner.Object] = owner.Release
		}
	}
	return func(object *model.Object) any {
		if release := releases[object]; release != nil && len(release.Values) > 0 {
			return model.Set(object.Manifest, model.PathOf("spec", "values"), release.Values)
		}
		return object.Manifest
	}
}

func stableName(object *model.Object) string { return cmp.Or(object.StableName, object.Name) }

// paired matches objects by identity, and then those that were only moved or only renamed.
func paired(before, after []*model.Object) (pairs [][2]*model.Object) {
	for _, identity := range []func(*model.Object) string{
		func(o *model.Object) string { return o.Namespace + "/" + stableName(o) },
		stableName,
		func(o *model.Object) string { return o.Namespace + "/" + o.File + "/" + o.Template },
	} {
		key := func(o *model.Object) string { return fmt.Sprint(o.Kind, o.Hook != nil, identity(o)) }
		waiting := map[string][]*model.Object{}
		for _, now := range after {
			waiting[key(now)] = append(waiting[key(now)], now)
		}
		taken := map[*model.Object]bool{}
		for _, old := range before {
			if alike := waiting[key(old)]; len(alike) > 0 {
				pairs, waiting[key(old)] = append(pairs, [2]*model.Object{old, alike[0]}), alike[1:]
				taken[old], taken[alike[0]] = true, true
			}
		}
		isTaken := func(o *model.Object) bool { return taken[o] }
		before, after = slices.DeleteFunc(slices.Clone(before), isTaken), slices.DeleteFunc(slices.Clone(after), isTaken)
	}
	for _, old := range before {
		pairs = append(pairs, [2]*model.Object{old, nil})
	}
	for _, now := range after {
		pairs = append(pairs, [2]*model.Object{nil, now})
	}
	return pairs
}

func (d difference) at(step any) difference {
	d.path = d.path.With(step)
	return d
}

// within appends the single values in which two states of d's field differ.
func (d difference) within(before, after any, found []difference) []difference {
	isOr := func(is func(any) bool) bool { return (before == nil || is(before)) && (after == nil || is(after)) }
	switch {
	case reflect.DeepEqual(before, after):
	case len(model.Map(before))+len(model.Map(after)) > 0 && isOr(func(v any) bool { return model.Map(v) != nil }):
		keys := slices.AppendSeq(slices.Collect(maps.Keys(model.Map(before))), maps.Keys(model.Map(after)))
		slices.Sort(keys)
		for _, key := range slices.Compact(keys) {
			found = d.at(key).within(model.Field(before, key), model.Field(after, key), found)
		}
	case len(model.List(before))+len(model.List(after)) > 0 && isOr(func(v any) bool { return model.List(v) != nil }):
		found = d.withinItems(model.List(before), model.List(after), found)
	default:
		d.before, d.after = before, after
		found = append(found, d)
	}
	return found
}

// withinItems keeps the indexes that a list had, and numbers its new items from there on.
func (d difference) withinItems(before, after []any, found []difference) []difference {
	var added []any
	for i, old := range before {
		at := 0
		if len(before)-i != len(after) {
			at = model.FindItem(before[i:], 0, after)
		}
		if at < 0 {
			found = d.at(i).within(old, nil, found)
			continue
		}
		found = d.at(i).within(old, after[at], found)
		added, after = append(added, after[:at]...), after[at+1:]
	}
	for i, item := range append(added, after...) {
		inner := d.at(len(before) + i)
		if inner.item == nil {
			inner.item = item
		}
		found = inner.within(nil, item, found)
	}
	return found
}
