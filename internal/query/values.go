package query

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/gitlint/gitlint/internal/cluster/secret"
	"github.com/gitlint/gitlint/internal/model"
)

// Values is what a release hands to Helm.
type Values struct {
	Answer
	Release model.Ref `json:"release"`
	Chart   string    `json:"chart,omitempty"`
	Version string    `json:"version,omitempty"`
	// Values is nil where Flux could not compose them.
	Values map[string]any `json:"values"`
	// Defaults is true where Values includes the chart's.
	Defaults bool `json:"defaults"`
	// Incomplete is true where a part is encrypted or made outside Git.
	Incomplete bool `json:"incomplete"`
}

// Values gives the values of the releases that have a name. With all, they lie over the chart's defaults, as its
// templates see them, wherever the chart is at hand.
func (c Clusters) Values(ctx context.Context, name string, all bool) ([]*Values, error) {
	releases, err := Releases.named(c.rendered(), name)
	if err != nil {
		return nil, err
	}
	return ask(c, func(in asked) ([]*Values, error) {
		var answers []*Values
		for _, owner := range in.Cluster.Owners {
			if owner.Release == nil || !releases[owner.Object] {
				continue
			}
			mask, given := in.masks.About(owner.Object), owner.Release.Values
			chart, version := ChartOf(owner)
			answer := &Values{
				Release: in.ref(owner.Object),
				Chart:   mask.Hide(chart), Version: mask.Hide(version),
				Incomplete: owner.Release.ValuesUnknown || model.IsUnknown(given),
			}
			if answer.Incomplete || len(owner.Object.Variables) > 0 {
				answer.RestsOn = in.lineage(owner.Object)
			}
			if all || given == nil || owner.Release.ValuesUnknown {
				answer.RestsOn = append(answer.RestsOn, answer.Release)
			}
			if all {
				var err error
				if given, answer.Defaults, err = in.overDefaults(ctx, owner); err != nil {
					return nil, err
				}
			}
			answer.Values = in.maskedValues(owner, given)
			answers = append(answers, answer)
		}
		return answers, nil
	})
}

// overDefaults gives the release's own values where a gap says why the chart is not at hand.
func (in asked) overDefaults(ctx context.Context, owner *model.Owner) (values map[string]any, found bool, err error) {
	content, err := in.Rerenderer.Chart(ctx, owner)
	if err == nil {
		values, err = content.Final()
	}
	switch {
	case err == nil:
		return values, true, nil
	case owner.Rendered || ctx.Err() != nil:
		return nil, false, fmt.Errorf("read the chart of %s: %w", owner.Ref, err)
	}
	return owner.Release.Values, false, nil
}

// maskedValues also hides what a Secret sets and is too short to be recognised in a text, such as a number.
func (in asked) maskedValues(owner *model.Owner, values map[string]any) map[string]any {
	if values == nil {
		return nil
	}
	shown := model.Clone(in.masks.About(owner.Object).Manifest(values, nil, ""))
	for _, layer := range owner.Release.Layers {
		if layer.Holder == nil {
			continue
		}
		if !isSecret(layer.Holder) && (layer.Holder == owner.Object || len(secretUses(layer.Holder)) == 0) {
			continue
		}
		model.WalkLeaves(layer.Values, func(key model.Path, leaf any) {
			final, _ := key.Get(values)
			if fmt.Sprint(final) == fmt.Sprint(leaf) && (isSecret(layer.Holder) || isSecretVariable(layer.Holder, leaf)) {
				hide(shown, key)
			}
		})
	}
	for _, use := range secretUses(owner.Object) {
		if use.Path.HasPrefix(valuesField) {
			hide(shown, use.Path[len(valuesField):])
		}
	}
	hideCopiedGlobals(shown, values)
	return shown
}

// hideCopiedGlobals masks each copy that Helm makes of a masked global, in the values of the subcharts.
func hideCopiedGlobals(shown, values map[string]any) {
	model.WalkLeaves(values, func(key model.Path, leaf any) {
		at := slices.Index(key, "global")
		for parent := range at {
			source := key[:parent].With(key[at:]...)
			value, _ := source.Get(values)
			if masked, _ := source.Get(shown); masked == secret.Masked && fmt.Sprint(value) == fmt.Sprint(leaf) {
				hide(shown, key)
			}
		}
	})
}

var valuesField = model.PathOf("spec", "values")

func isSecret(holder *model.Object) bool { return holder != nil && holder.Is("", "Secret") }

// secretUses lists the variables in an object that a Secret defines.
func secretUses(object *model.Object) []model.VariableUse {
	return slices.DeleteFunc(slices.Clone(object.Variables), func(use model.VariableUse) bool {
		return object.Owner == nil || !isSecret(object.Owner.Variables[use.Name].Holder)
	})
}

// isSecretVariable reports whether a value in an object's text is that of one of its secretUses.
func isSecretVariable(object *model.Object, value any) bool {
	return slices.ContainsFunc(secretUses(object), func(use model.VariableUse) bool {
		return object.Owner.Variables[use.Name].Value == fmt.Sprint(value)
	})
}

// hide masks a single value in place, unless it has a mask or a placeholder already.
func hide(root map[string]any, path model.Path) {
	value, _ := path.Get(root)
	if text := model.Text(value); len(path) == 0 || value == nil || model.IsCollection(value) ||
		strings.Contains(text, secret.Masked) || model.IsUnknown(text) {
		return
	}
	parent, _ := path[:len(path)-1].Get(root)
	switch step := path[len(path)-1].(type) {
	case string:
		model.Map(parent)[step] = secret.Masked
	case int:
		model.List(parent)[step] = secret.Masked
	}
}
