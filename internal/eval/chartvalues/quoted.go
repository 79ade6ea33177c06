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
	texts := in.falseTexts()
	if len(texts) == 0 {
		return nil, nil
	}
	switches, err := study(ctx, in, "switches", func() map[string]bool {
		switches := map[string]bool{}
		for _, path := range texts {
			switches[path.String()] = in.maybeSwitch(path)
		}
		return switches
	})
	if err != nil {
		return nil, err
	}
	candidates := slices.DeleteFunc(texts, func(path model.Path) bool {
		// An item of a values file's list cannot be overridden by itself.
		_, inRelease := path.Get(in.owner.Release.Values)
		return !switches[path.String()] || !inRelease && slices.ContainsFunc(path, isIndex)
	})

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

func (in *Inspector) falseTexts() []model.Path {
	var paths []model.Path
	model.WalkLeaves(in.supplied, func(path model.Path, leaf any) {
		if text, _ := leaf.(string); strings.EqualFold(text, "false") {
			paths = append(paths, path)
		}
	})
	return paths
}

func isIndex(step any) bool {
	_, index := step.(int)
	return index
}

// maybeSwitch leaves out labels, annotations and environment variables, where text is right.
func (in *Inspector) maybeSwitch(path model.Path) bool {
	standard, _ := path.Get(in.declared())
	if _, isBool := standard.(bool); isBool {
		return true
	}
	usage := in.usage()
	read, handedOn := usage.At(path)
	return read != nil && read.Tested || (handedOn || usage.Root.HandedOn) && lastKey(path) != "value" && usage.TestedNames[lastKey(path)]
}
