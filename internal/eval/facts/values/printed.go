package values

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/gitlint/gitlint/internal/cluster"
	"github.com/gitlint/gitlint/internal/eval/chartvalues"
	"github.com/gitlint/gitlint/internal/model"
)

// printedMappings lists the outermost mappings of a release's values that its output has as Go prints them.
func printedMappings(owner *model.Owner) []model.Path {
	// starts has the rest of a text from each place where a printed mapping may start.
	var starts []string
	collect := func(_ model.Path, leaf any) {
		text := model.Text(leaf)
		for at := strings.Index(text, model.PrintedMapping); at >= 0; at = strings.Index(text, model.PrintedMapping) {
			starts, text = append(starts, text[at:]), text[at+1:]
		}
	}
	for _, object := range owner.Objects {
		if owner.Release.MayPrintMapping && model.Mentions(object.Manifest, model.PrintedMapping) {
			model.WalkLeaves(object.Manifest, collect)
		}
		if object.Is("", "Secret") {
			for _, entry := range cluster.Data(object.Manifest) {
				collect(nil, entry.Text)
			}
		}
	}
	if len(starts) == 0 {
		return nil
	}
	slices.Sort(starts)
	return printedIn(starts, chartvalues.Supplied(owner.Release), nil)
}

func printedIn(starts []string, value any, at model.Path) []model.Path {
	fields := model.Map(value)
	if len(at) > 0 && len(fields) > 0 {
		printed := fmt.Sprint(fields)
		if i, _ := slices.BinarySearch(starts, printed); i < len(starts) && strings.HasPrefix(starts[i], printed) {
			return []model.Path{at}
		}
	}
	var found []model.Path
	for _, key := range slices.Sorted(maps.Keys(fields)) {
		found = append(found, printedIn(starts, fields[key], at.With(key))...)
	}
	for i, item := range model.List(value) {
		found = append(found, printedIn(starts, item, at.With(i))...)
	}
	return found
}
