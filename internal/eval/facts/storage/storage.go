// Package storage describes the objects that Flux may delete and create again.
package storage

import (
	"context"

	"github.com/gitlint/gitlint/internal/cluster"
	"github.com/gitlint/gitlint/internal/eval/facts"
	"github.com/gitlint/gitlint/internal/model"
)

// Facts is input.internal.storage.
type Facts struct {
	// Forced lists the objects that Flux recreates when the API server refuses their update.
	Forced []Forced `json:"forced"`
}

// Forced is an object under force.
type Forced struct {
	Object string `json:"object"`
	// Kind is "Kind.group", or the kind alone in the core group.
	Kind string `json:"kind"`
	// At is the field that sets force.
	At facts.Place `json:"at"`
	// Shrinks lead to the sizes that are below the base revision's.
	Shrinks []model.Path `json:"shrinks"`
}

// Build prepares the family.
func Build(_ context.Context, source *facts.Source) (Facts, error) {
	var out Facts
	for _, object := range source.Cluster.Objects {
		holder, path := cluster.Force(object)
		if holder == nil || source.Head.IsRepeat(object) {
			continue
		}
		if writes := cluster.WritesWhenResumed(object); writes == cluster.WritesNever || writes == cluster.WritesOnce {
			continue
		}
		forced := Forced{
			Object: source.Head.Key(object), Kind: cluster.IDOf(object.Ref).GroupKind().String(),
			At: facts.Place{Object: source.Head.Key(holder), Path: path},
		}
		if source.Change != nil {
			if before := source.Change.Before(object); before != nil {
				forced.Shrinks = shrinks(before.Manifest, object.Manifest)
			}
		}
		out.Forced = append(out.Forced, forced)
	}
	return out, nil
}

func shrinks(before, after map[string]any) []model.Path {
	var paths []model.Path
	for _, path := range model.Differences(before, after) {
		if len(path) == 0 || path[len(path)-1] != "size" && path[len(path)-1] != "storage" {
			continue
		}
		// Items of a list may have moved, so the old size is looked up by their names.
		earlier, found := path.Align(after, before)
		old, _ := earlier.Get(before)
		now, _ := path.Get(after)
		from, wasSize := facts.ParseAmount(model.Text(old))
		to, isSize := facts.ParseAmount(model.Text(now))
		if found && wasSize && isSize && to.Value < from.Value {
			paths = append(paths, path)
		}
	}
	return paths
}
