package model

import (
	"maps"
	"reflect"
	"slices"
)

// Differences lists the topmost fields in which two values differ, in the order of the keys.
// Lists of unequal length differ as a whole.
func Differences(a, b any) []Path { return differences(a, b, nil) }

func differences(a, b any, path Path) []Path {
	if reflect.DeepEqual(a, b) {
		return nil
	}
	var found []Path
	fieldsA, isMapA := a.(map[string]any)
	fieldsB, isMapB := b.(map[string]any)
	itemsA, isListA := a.([]any)
	itemsB, isListB := b.([]any)
	switch {
	case isMapA && isMapB:
		keys := slices.AppendSeq(slices.Collect(maps.Keys(fieldsA)), maps.Keys(fieldsB))
		slices.Sort(keys)
		for _, key := range slices.Compact(keys) {
			valueA, inA := fieldsA[key]
			valueB, inB := fieldsB[key]
			if inA != inB {
				found = append(found, path.With(key))
			} else {
				found = append(found, differences(valueA, valueB, path.With(key))...)
			}
		}
	case isListA && isListB && len(itemsA) == len(itemsB):
		for i := range itemsA {
			found = append(found, differences(itemsA[i], itemsB[i], path.With(i))...)
		}
	default:
		found = []Path{path}
	}
	return found
}

// Unrendered holds the IDs of a cluster's owners whose objects are missing.
type Unrendered map[string]bool

// Unrendered lists the owners that have a gap.
func (c *Cluster) Unrendered() Unrendered {
	failed := Unrendered{}
	for _, owner := range c.Owners {
		if !owner.Rendered {
			failed[owner.ID()] = true
		}
	}
	return failed
}

// Hides reports whether one of these owners leads to an object of another revision, which
// explains why this revision lacks the object.
func (u Unrendered) Hides(object *Object) bool {
	return slices.ContainsFunc(object.Lineage(), func(owner *Owner) bool { return u[owner.ID()] })
}

// Lineage lists the object's owner, that one's owner, and so on up to the root.
func (o *Object) Lineage() []*Owner {
	var owners []*Owner
	// A bootstrapped root applies itself.
	for owner := o.Owner; owner != nil && !slices.Contains(owners, owner); owner = owner.Object.Owner {
		owners = append(owners, owner)
	}
	return owners
}
