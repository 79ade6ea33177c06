// Package values finds the values of releases that do not do what their author meant.
package values

import (
	"context"
	"path"
	"slices"
	"strings"

	"github.com/gitlint/gitlint/internal/cluster"
	"github.com/gitlint/gitlint/internal/eval/chartvalues"
	"github.com/gitlint/gitlint/internal/eval/facts"
	"github.com/gitlint/gitlint/internal/model"
	"github.com/gitlint/gitlint/internal/parallel"
)

// Facts is input.internal.values. Both parts render charts again, so a rule needs them one by one.
type Facts struct {
	// Unused lists the supplied keys that a chart does not know and that change nothing.
	Unused []Unused `json:"unused"`
	// Suspects lists the keys that do something else than they seem to.
	Suspects []Suspect `json:"suspects"`
}

// Key is a key of a release's values.
type Key struct {
	// Release is the HelmRelease's key.
	Release string `json:"release"`
	// Values leads to the key, and Key spells it.
	Values model.Path `json:"values"`
	Key    string     `json:"key"`
}

// Unused is a key whose removal changes nothing.
type Unused struct {
	Key
	// Meant is the chart's key that it most resembles.
	Meant string `json:"meant,omitempty"`
	// Rename is the last step of Meant, where the key is a misspelling of it in more than letter case.
	Rename string `json:"rename,omitempty"`
	// AddedTypo is true for a misspelt key that the base's release does not have.
	AddedTypo bool `json:"added_typo"`
}

// Suspect is a key with a slip.
type Suspect struct {
	Key
	// Slip is "repeated" for a key that one mapping has twice, "quoted" for the text "false" that the
	// chart takes for true, "printed" for a mapping that the output has as Go's `map[…]`, "null" for a null that
	// kustomize drops where the chart has a default, "number" for a version that loses a zero, or "probe" for a
	// probe's handler that the chart passes over.
	Slip string `json:"slip"`
	// Written is how the file spells such a version.
	Written string `json:"written"`
	// At is the later of two repeated keys, which wins. The first stands LinesApart above it.
	At         facts.Place `json:"at"`
	LinesApart int         `json:"lines_apart"`
}

// release collects the facts of one HelmRelease.
type release struct {
	Facts
	source *facts.Source
	owner  *model.Owner
	// before is the release in the base, or nil.
	before *model.Owner
}

// Build inspects the releases side by side.
func Build(ctx context.Context, source *facts.Source) (Facts, error) {
	inBase := map[cluster.ID]*model.Owner{}
	if source.Base != nil {
		for _, owner := range slices.Backward(source.Base.Cluster.Owners) {
			inBase[cluster.IDOf(owner.Ref)] = owner
		}
	}
	var releases []*release
	for _, owner := range source.Cluster.Owners {
		if owner.Release != nil {
			releases = append(releases, &release{source: source, owner: owner, before: inBase[cluster.IDOf(owner.Ref)]})
		}
	}
	err := parallel.Each(ctx, len(releases), func(ctx context.Context, i int) error { return releases[i].inspect(ctx) })
	if err != nil {
		return Facts{}, err
	}
	var out Facts
	for _, r := range releases {
		out.Unused, out.Suspects = append(out.Unused, r.Unused...), append(out.Suspects, r.Suspects...)
	}
	return out, nil
}

func (r *release) key(key model.Path) Key {
	return Key{Release: r.source.Head.Key(r.owner.Object), Values: key, Key: key.String()}
}

func (r *release) inspect(ctx context.Context) error {
	wantSuspects := r.source.Needs["values.suspects"]
	if wantSuspects {
		for _, layer := range r.owner.Release.Layers {
			if layer.TargetPath == "" && (layer.File != "" || layer.Holder != nil) && !r.source.Head.IsExternal(layer.Holder) {
				r.addRepeated(layer, chartvalues.Repeated(layer.Text))
			}
		}
		r.addSuspects("printed", printedMappings(r.owner))
	}
	if !r.owner.Rendered || r.source.Rerenderer == nil {
		return nil
	}
	inspector := chartvalues.Inspect(r.source.Rerenderer, r.owner)
	if wantSuspects {
		if err := r.askChart(ctx, inspector); err != nil {
			return err
		}
	}
	if !r.source.Needs["values.unused"] {
		return nil
	}
	unused, err := inspector.Unused(ctx)
	if err == nil && r.before != nil && r.before.Rendered {
		unused, err = inspector.WithMistyped(ctx, unused, chartvalues.Supplied(r.before.Release))
	}
	if len(unused) == 0 {
		return err
	}
	before, known := r.valuesInBase()
	for _, key := range unused {
		_, had := key.Path.Get(before)
		found := Unused{Key: r.key(key.Path), Meant: key.Meant.String(), AddedTypo: key.Misspelt && known && !had}
		// --fix would write a change of case, and a key that starts to be read changes what runs.
		if key.Misspelt && !strings.EqualFold(key.Path.String(), found.Meant) {
			found.Rename = model.Text(key.Meant[len(key.Meant)-1])
		}
		r.Unused = append(r.Unused, found)
	}
	return err
}

// askChart adds the suspects that only the chart can show.
func (r *release) askChart(ctx context.Context, inspector *chartvalues.Inspector) error {
	if dir := r.owner.Release.Chart.Dir; dir != "" {
		repeated, err := inspector.RepeatedDefaults(ctx)
		if err != nil {
			return err
		}
		r.addRepeated(model.ValuesLayer{File: path.Join(dir, "values.yaml")}, repeated)
	}
	quoted, err := inspector.QuotedFalse(ctx)
	if err != nil {
		return err
	}
	r.addSuspects("quoted", quoted)
	probes, err := inspector.IgnoredProbes(ctx)
	if err != nil {
		return err
	}
	r.addSuspects("probe", probes)
	for _, value := range r.owner.Object.Misread {
		key, slip, meant := model.PathOf(value.Key...), "number", any(value.Text)
		if value.Text == "null" {
			slip, meant = "null", nil
		}
		found, err := inspector.WouldDiffer(ctx, key, meant)
		if err != nil {
			return err
		}
		if found {
			r.Suspects = append(r.Suspects, Suspect{Key: r.key(key), Slip: slip, Written: value.Text})
		}
	}
	return nil
}

func (r *release) addSuspects(slip string, keys []model.Path) {
	for _, key := range keys {
		r.Suspects = append(r.Suspects, Suspect{Key: r.key(key), Slip: slip})
	}
}

func (r *release) addRepeated(layer model.ValuesLayer, keys []chartvalues.RepeatedKey) {
	for _, key := range keys {
		at := facts.Place{File: layer.File, Line: key.Line, Column: key.Column}
		if layer.Holder != nil {
			at = facts.Place{Object: r.source.Head.Key(layer.Holder), Path: layer.Path.With(key.Path...)}
		}
		r.Suspects = append(r.Suspects, Suspect{Key: r.key(key.Path), Slip: "repeated", At: at, LinesApart: key.Line - key.FirstLine})
	}
}

// valuesInBase is nil for a new release. It is not known where a gap in the base hides the release.
func (r *release) valuesInBase() (values map[string]any, known bool) {
	switch {
	case r.source.Base == nil:
		return nil, false
	case r.before != nil:
		return chartvalues.Supplied(r.before.Release), r.before.Rendered
	}
	id := cluster.IDOf(r.owner.Ref)
	return nil, !slices.ContainsFunc(r.source.Base.Hiders(id), func(hider *model.Owner) bool { return !cluster.SeldomMakes(hider, id) })
}
