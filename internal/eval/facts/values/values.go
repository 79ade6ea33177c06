// Package values finds the values of releases that do not do what their author meant.
package values

import (
	"context"
	"fmt"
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
}

// Build inspects the releases side by side.
func Build(ctx context.Context, source *facts.Source) (Facts, error) {
	var releases []*release
	for _, owner := range source.Cluster.Owners {
		if owner.Release != nil {
			releases = append(releases, &release{source: source, owner: owner})
		}
	}
	err := parallel.Each(ctx, len(releases), func(ctx context.Context, i int) error { return releases[i].inspect(ctx) })
	var out Facts
	for _, r := range releases {
		out.Unused, out.Suspects = append(out.Unused, r.Unused...), append(out.Suspects, r.Suspects...)
	}
	return out, err
}

func (r *release) key(key model.Path) Key {
	return Key{Release: r.source.Head.Key(r.owner.Object), Values: key, Key: key.String()}
}

func (r *release) inspect(ctx context.Context) error {
	wantSuspects := r.source.Needs["values.suspects"]
	if wantSuspects {
		for _, layer := range r.owner.Release.Layers {
			if layer.TargetPath == "" && (layer.File != "" || layer.Holder != nil) &&
				!r.source.Head.IsExternal(layer.Holder) {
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
	if err != nil {
		return err
	}
	before, known := r.valuesInBase()
	if known && before != nil {
		unused, err = inspector.WithMistyped(ctx, unused, before)
	}
	for _, key := range unused {
		_, had := key.Path.Get(before)
		found := Unused{Key: r.key(key.Path), Meant: key.Meant.String(), AddedTypo: key.Misspelt && known && !had}
		// --fix would write a change of case, and a key that starts to be read changes what runs.
		if key.Misspelt && !strings.EqualFold(key.Path.String(), found.Meant) {
			found.Rename = model.Text(key.Meant.Last())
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
	if r.source.Base == nil {
		return nil, false
	}
	id := cluster.IDOf(r.owner.Ref)
	if before := r.source.Base.Owner(id); before != nil {
		return chartvalues.Supplied(before.Release), before.Rendered
	}
	mayHide := func(hider *model.Owner) bool { return !cluster.SeldomMakes(hider, id) }
	return nil, !slices.ContainsFunc(r.source.Base.Hiders(id), mayHide)
}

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
	for _, key := range model.SortedKeys(fields) {
		found = append(found, printedIn(starts, fields[key], at.With(key))...)
	}
	for i, item := range model.List(value) {
		found = append(found, printedIn(starts, item, at.With(i))...)
	}
	return found
}
