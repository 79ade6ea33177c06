package chartvalues

import (
	"context"
	"slices"
	"strings"

	"github.com/gitlint/gitlint/internal/model"
)

// QuotedFalse lists the values that are the text "false" and that the chart takes for true: the
// output is that of "true", and not that of false. A chart that prints or compares the text fails
// the first test, and one that ignores the key fails the second.
func (in *Inspector) QuotedFalse(ctx context.Context) ([]model.Path, error) {
	candidates := falseTexts(in.owner.Release)
	if len(candidates) == 0 {
		return nil, nil
	}
	if err := in.loadChart(ctx); err != nil {
		return nil, err
	}
	candidates = slices.DeleteFunc(candidates, func(path model.Path) bool { return !in.maybeSwitch(path) })

	var switchedOn []model.Path
	for _, path := range candidates[:min(len(candidates), maxProbes/2)] {
		likeTrue, err := in.unchangedBy(ctx, model.Set(in.owner.Release.Values, path, "true"))
		if err != nil {
			return nil, err
		}
		if !likeTrue {
			continue
		}
		likeFalse, err := in.unchangedBy(ctx, model.Set(in.owner.Release.Values, path, false))
		if err != nil {
			return nil, err
		}
		if !likeFalse {
			switchedOn = append(switchedOn, path)
		}
	}
	return switchedOn, nil
}

func falseTexts(release *model.Release) []model.Path {
	var paths []model.Path
	model.WalkLeaves(release.Values, func(path model.Path, leaf any) {
		if isFalseText(leaf) {
			paths = append(paths, path)
		}
	})
	// Values files become the chart's defaults. An item of a list cannot be overridden by itself.
	for _, layer := range release.Layers {
		if layer.File == "" {
			continue
		}
		model.WalkLeaves(layer.Values, func(path model.Path, leaf any) {
			if _, overridden := path.Get(release.Values); isFalseText(leaf) && !overridden && !slices.ContainsFunc(path, isIndex) &&
				!slices.ContainsFunc(paths, func(seen model.Path) bool { return slices.Equal(seen, path) }) {
				paths = append(paths, path)
			}
		})
	}
	return paths
}

func isFalseText(value any) bool {
	text, _ := value.(string)
	return strings.EqualFold(text, "false")
}

func isIndex(step any) bool {
	_, index := step.(int)
	return index
}

// maybeSwitch leaves out labels, annotations and environment variables, where text is right.
func (in *Inspector) maybeSwitch(path model.Path) bool {
	standard, _ := path.Get(in.chart.Defaults)
	if _, isBool := standard.(bool); isBool {
		return true
	}
	usage := in.usage()
	read, handedOn := usage.at(path)
	return read != nil && read.tested || (handedOn || usage.root.handedOn) && lastKey(path) != "value" && usage.testedNames[lastKey(path)]
}
