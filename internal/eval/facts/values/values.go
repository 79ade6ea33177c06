// Package values finds slips in the values of releases that show only beside the base or the output.
package values

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/gitlint/gitlint/internal/cluster"
	"github.com/gitlint/gitlint/internal/eval/chartvalues"
	"github.com/gitlint/gitlint/internal/eval/facts"
	"github.com/gitlint/gitlint/internal/model"
)

// Facts is `input.internal.values`.
type Facts struct {
	// AddedTypos are the misspelt keys that the base's release does not have.
	AddedTypos []facts.ValuesKey `json:"added_typos"`
	// Printed are the mappings that a chart takes for text, so that its output has Go's `map[…]`.
	Printed []facts.ValuesKey `json:"printed"`
}

// Build looks at each rendered release.
func Build(ctx context.Context, source *facts.Source) (Facts, error) {
	var out Facts
	for _, owner := range source.Cluster.Owners {
		if owner.Release == nil || !owner.Rendered {
			continue
		}
		named := func(key model.Path) facts.ValuesKey {
			return facts.ValuesKey{Release: source.Head.Key(owner.Object), Values: key, Key: key.String()}
		}
		if output := printedTexts(owner); len(output) > 0 {
			for _, key := range printedIn(output, chartvalues.Supplied(owner.Release), nil) {
				out.Printed = append(out.Printed, named(key))
			}
		}
		typos, err := addedTypos(ctx, source, owner)
		if err != nil {
			return out, err
		}
		for _, key := range typos {
			out.AddedTypos = append(out.AddedTypos, named(key))
		}
	}
	return out, nil
}

func addedTypos(ctx context.Context, source *facts.Source, owner *model.Owner) ([]model.Path, error) {
	before, known := valuesInBase(source, owner)
	if !known || source.Rerenderer == nil || !addsKeys(before, chartvalues.Supplied(owner.Release)) {
		return nil, nil
	}
	unused, err := chartvalues.Inspect(source.Rerenderer, owner).Unused(ctx)
	var added []model.Path
	for _, key := range unused {
		if _, had := key.Path.Get(before); key.Misspelt && !had {
			added = append(added, key.Path)
		}
	}
	return added, err
}

// valuesInBase is nil for a new release. It is not known where a gap in the base hides the release.
func valuesInBase(source *facts.Source, owner *model.Owner) (values map[string]any, known bool) {
	if source.Base == nil {
		return nil, false
	}
	id := cluster.IDOf(owner.Ref)
	for _, old := range source.Base.Cluster.Owners {
		if cluster.IDOf(old.Ref) == id {
			return chartvalues.Supplied(old.Release), old.Rendered
		}
	}
	return nil, !slices.ContainsFunc(source.Base.Hiders(id), func(hider *model.Owner) bool { return !cluster.SeldomMakes(hider, id) })
}

func addsKeys(before, after map[string]any) bool {
	for key, value := range after {
		if old, had := before[key]; !had || addsKeys(model.Map(old), model.Map(value)) {
			return true
		}
	}
	return false
}

// printedTexts are the parts of a release's output that may hold a printed mapping.
func printedTexts(owner *model.Owner) []any {
	var texts []any
	for _, object := range owner.Objects {
		if owner.Release.MayPrintMapping && model.Mentions(object.Manifest, model.PrintedMapping) {
			texts = append(texts, object.Manifest)
		}
		if object.Is("", "Secret") {
			for _, entry := range cluster.Data(object.Manifest) {
				if model.Mentions(entry.Text, model.PrintedMapping) {
					texts = append(texts, entry.Text)
				}
			}
		}
	}
	return texts
}

// printedIn lists the outermost mappings below a value whose printed form is in the output.
func printedIn(output []any, value any, at model.Path) []model.Path {
	fields := model.Map(value)
	if len(at) > 0 && len(fields) > 0 && model.Mentions(output, fmt.Sprint(fields)) {
		return []model.Path{at}
	}
	var found []model.Path
	for _, key := range slices.Sorted(maps.Keys(fields)) {
		found = append(found, printedIn(output, fields[key], at.With(key))...)
	}
	for i, item := range model.List(value) {
		found = append(found, printedIn(output, item, at.With(i))...)
	}
	return found
}
