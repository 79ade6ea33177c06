package changes

import (
	"bytes"
	"context"
	"fmt"
	"maps"
	"path"
	"slices"

	"github.com/gitlint/gitlint/internal/cluster"
	"github.com/gitlint/gitlint/internal/eval/facts"
	"github.com/gitlint/gitlint/internal/model"
)

// ReleaseChange is a change to a release that stays installed.
type ReleaseChange struct {
	// Object is the HelmRelease's key.
	Object string `json:"object"`
	// Chart is present where the chart's name, version or content changes.
	Chart *ChartChange `json:"chart"`
	// Values are the keys of the composed values that change, those that remain first.
	Values []ValueChange `json:"values"`
	// PostRendering is the first field of spec.postRenderers or spec.commonMetadata that changes.
	PostRendering *facts.Place `json:"post_rendering"`
	// SealedValues is an encrypted source of values whose ciphertext changes.
	SealedValues *facts.Place `json:"sealed_values"`
}

// ChartChange is a change to a release's chart.
type ChartChange struct {
	// From and To are a name and a version, such as "shop 1.2.0".
	From string `json:"from"`
	To   string `json:"to"`
	// Released is true where Flux sees a new version, and so upgrades.
	Released bool `json:"released"`
	// InGit is true for a chart that a GitRepository holds.
	InGit bool `json:"in_git"`
	// Inert is true for an unreleased edit that leaves the templates, defaults and output as they were.
	Inert bool `json:"inert"`
	// At is the version in Chart.yaml, or else the field that picks the chart.
	At facts.Place `json:"at"`
}

// ValueChange is a key of a release's values.
type ValueChange struct {
	Key string      `json:"key"`
	At  facts.Place `json:"at"`
}

// known compares the fields that hold no placeholder.
var known = model.Comparison{IgnoreUnknown: true}

func (c comparison) releases(ctx context.Context) ([]ReleaseChange, error) {
	var changes []ReleaseChange
	for _, after := range c.Cluster.Owners {
		before := c.Change.BaseOwner(after.ID())
		if after.Release == nil || !after.Rendered || before == nil || cluster.Reinstall(before, after) != nil {
			continue
		}
		change := ReleaseChange{
			Object: c.Head.Key(after.Object), Chart: c.chartChange(before, after), Values: c.valueChanges(before, after),
			PostRendering: c.postRenderingChange(before, after), SealedValues: c.sealedValuesChange(before, after),
		}
		if change.Chart != nil && !change.Chart.Released {
			var err error
			if change.Chart.Inert, err = c.chartWorksAlike(ctx, before, after); err != nil {
				return nil, fmt.Errorf("%s: %w", after.Ref, err)
			}
		}
		if change.Chart != nil || change.Values != nil || change.PostRendering != nil || change.SealedValues != nil {
			changes = append(changes, change)
		}
	}
	return changes, nil
}

// chartWorksAlike reports whether two versions of a chart have the same output, defaults and templates.
func (c comparison) chartWorksAlike(ctx context.Context, before, after *model.Owner) (bool, error) {
	sameOutput := func(a, b *model.Object) bool { return cluster.Pair{Before: a, After: b}.Unchanged() }
	if c.Rerenderer == nil || c.BaseRerenderer == nil || !slices.EqualFunc(before.Objects, after.Objects, sameOutput) {
		return false, nil
	}
	old, err := c.BaseRerenderer.Chart(ctx, before)
	if err != nil {
		return false, err
	}
	now, err := c.Rerenderer.Chart(ctx, after)
	if err != nil {
		return false, err
	}
	sameTemplates := func(a, b model.ChartPart) bool { return maps.EqualFunc(a.Templates, b.Templates, bytes.Equal) }
	return model.Equal(old.Defaults, now.Defaults) && slices.EqualFunc(old.Parts, now.Parts, sameTemplates), nil
}

func (c comparison) sealedValuesChange(before, after *model.Owner) *facts.Place {
	find := func(revision *facts.Revision, entry any) *model.Object {
		return revision.Find("", model.Text(entry, "kind"), after.Namespace, model.Text(entry, "name"))
	}
	for i, entry := range model.List(after.Object.Manifest, "spec", "valuesFrom") {
		previous, _ := model.Path{"spec", "valuesFrom", i}.Get(before.Object.Manifest)
		old, now := find(c.Base, previous), find(c.Head, entry)
		if old != nil && now != nil && old.CipherDigest != now.CipherDigest {
			return &facts.Place{Object: c.Head.Key(now), Path: model.PathOf("metadata", "name")}
		}
	}
	sealed := model.IsUnknown(model.Field(after.Object.Manifest, "spec", "values"))
	if sealed && before.Object.CipherDigest != after.Object.CipherDigest {
		return &facts.Place{Object: c.Head.Key(after.Object), Path: model.PathOf("spec", "values")}
	}
	return nil
}

func (c comparison) chartChange(before, after *model.Owner) *ChartChange {
	old, now := before.Release.Chart, after.Release.Chart
	change := &ChartChange{
		From: old.Name + " " + old.Version, To: now.Name + " " + now.Version, At: c.Place(now.PickedAt),
		InGit: now.Dir != "" || after.Source != nil && after.Source.Kind == "GitRepository",
	}
	if !before.Rendered {
		// The old chart may be withdrawn by now, but its pin still shows the change.
		pinned := old.Wanted != "" && !old.Floating && !now.Floating && !model.IsUnknown(old.Wanted)
		if !pinned || old.Wanted == now.Wanted || change.InGit {
			return nil
		}
		change.From, change.Released = now.Name+" "+old.Wanted, true
		return change
	}
	if old.Digest == now.Digest && change.From == change.To {
		return nil
	}
	change.Released = change.From != change.To || versionFollowsContent(before, after)
	if now.Dir != "" && (now.Dir == old.Dir && change.From != change.To || !change.Released) {
		change.At = facts.Place{File: path.Join(now.Dir, "Chart.yaml"), Path: model.PathOf("version")}
	}
	return change
}

// versionFollowsContent reports whether Flux appends something new to the chart's version: the
// revision, the artifact's digest, or, with values files, the HelmChart's generation.
func versionFollowsContent(before, after *model.Owner) bool {
	byDigest := func(owner *model.Owner) bool {
		spec := owner.Object.Manifest["spec"]
		kind := model.Text(spec, "chartRef", "kind") + model.Text(spec, "chart", "kind")
		return owner.Release.Chart.Revisioned || kind == "OCIRepository" || kind == "ExternalArtifact"
	}
	if byDigest(before) || byDigest(after) {
		return true
	}
	old, now := helmChartSpec(before), helmChartSpec(after)
	return len(model.List(old, "valuesFiles"))+len(model.List(now, "valuesFiles")) > 0 && !model.Equal(old, now)
}

func helmChartSpec(owner *model.Owner) map[string]any {
	if holder := owner.Release.Chart.PickedAt.Object; holder != nil && holder.Kind == "HelmChart" {
		return model.Map(holder.Manifest, "spec")
	}
	return model.Map(owner.Object.Manifest, "spec", "chart", "spec")
}

func (c comparison) valueChanges(before, after *model.Owner) []ValueChange {
	old, now := before.Release.Values, after.Release.Values
	if !before.Rendered || cluster.ValuesObscured(before, after) {
		old, now = model.Map(before.Object.Manifest, "spec", "values"), model.Map(after.Object.Manifest, "spec", "values")
		// A key that came or went may only have moved from or to the values that cannot be read.
		old, now = sharedKeys(old, now), sharedKeys(now, old)
	}
	var remaining, removed []ValueChange
	for _, key := range known.Paths(old, now) {
		value, remains := key.Get(now)
		if previous, _ := key.Get(old); !remains {
			removed = append(removed, c.valueChange(after, firstLeaf(key, previous)))
		} else {
			remaining = append(remaining, c.valueChange(after, firstLeaf(key, value)))
		}
	}
	return slices.Concat(remaining, removed)
}

func (c comparison) valueChange(owner *model.Owner, key model.Path) ValueChange {
	return ValueChange{Key: key.String(), At: facts.Place{Object: c.Head.Key(owner.Object), Values: key}}
}

// sharedKeys returns values without the keys that other lacks.
func sharedKeys(values, other map[string]any) map[string]any {
	shared := map[string]any{}
	for key, value := range values {
		if nested, isMap := value.(map[string]any); isMap && model.Map(other, key) != nil {
			shared[key] = sharedKeys(nested, model.Map(other, key))
		} else if _, found := other[key]; found {
			shared[key] = value
		}
	}
	return shared
}

// firstLeaf goes down a mapping for as long as there is only one way.
func firstLeaf(at model.Path, value any) model.Path {
	if fields, _ := value.(map[string]any); len(fields) == 1 {
		for key, nested := range fields {
			at = firstLeaf(at.With(key), nested)
		}
	}
	return at
}

func (c comparison) postRenderingChange(before, after *model.Owner) *facts.Place {
	for _, key := range []string{"postRenderers", "commonMetadata"} {
		old, now := model.Field(before.Object.Manifest, "spec", key), model.Field(after.Object.Manifest, "spec", key)
		if paths := known.Paths(old, now); paths != nil {
			return &facts.Place{Object: c.Head.Key(after.Object), Path: model.PathOf("spec", key).With(paths[0]...)}
		}
	}
	return nil
}
