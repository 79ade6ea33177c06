package facts

import (
	"context"
	"path"
	"runtime"

	"golang.org/x/sync/errgroup"

	"github.com/gitlint/gitlint/internal/eval/chartvalues"
	"github.com/gitlint/gitlint/internal/model"
)

// ValuesKey is a key of a release's values.
type ValuesKey struct {
	// Release is the HelmRelease's key.
	Release string `json:"release"`
	// Values leads to the key, and Key spells it.
	Values model.Path `json:"values"`
	Key    string     `json:"key"`
}

// UnusedValue is a key whose removal changes nothing.
type UnusedValue struct {
	ValuesKey
	// Meant is the chart's key that it most resembles.
	Meant string `json:"meant,omitempty"`
}

// RepeatedValue is a key that one mapping has twice.
type RepeatedValue struct {
	ValuesKey
	// At is the later one, which wins.
	At Place `json:"at"`
	// LinesApart is how far above it the first one stands.
	LinesApart int `json:"lines_apart"`
}

func (w *Wiring) inspectValues(ctx context.Context, source *Source) error {
	found := make([]Wiring, len(source.Cluster.Owners))
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(runtime.GOMAXPROCS(0))
	for i, owner := range source.Cluster.Owners {
		if owner.Release != nil {
			group.Go(func() error { return found[i].inspectRelease(ctx, source, owner) })
		}
	}
	if err := group.Wait(); err != nil {
		return err
	}
	for _, release := range found {
		w.UnusedValues = append(w.UnusedValues, release.UnusedValues...)
		w.RepeatedValues = append(w.RepeatedValues, release.RepeatedValues...)
		w.QuotedFalseValues = append(w.QuotedFalseValues, release.QuotedFalseValues...)
	}
	return nil
}

func (w *Wiring) inspectRelease(ctx context.Context, source *Source, owner *model.Owner) error {
	wantSuspect := source.Needs["repeated_values"] || source.Needs["quoted_false_values"]
	if wantSuspect {
		for _, layer := range owner.Release.Layers {
			if layer.TargetPath == "" && (layer.File != "" || layer.Holder != nil) && !source.Head.IsExternal(layer.Holder) {
				w.addRepeated(source.Head, owner, layer, chartvalues.Repeated(layer.Text))
			}
		}
	}
	if !owner.Rendered || source.Rerenderer == nil {
		return nil
	}
	inspector := chartvalues.Inspect(source.Rerenderer, owner)
	if wantSuspect {
		if err := w.addSuspects(ctx, source.Head, owner, inspector); err != nil {
			return err
		}
	}
	if !source.Needs["unused_values"] {
		return nil
	}
	unused, err := inspector.Unused(ctx)
	for _, key := range unused {
		w.UnusedValues = append(w.UnusedValues, UnusedValue{ValuesKey: valuesKey(source.Head, owner, key.Path), Meant: key.Meant.String()})
	}
	return err
}

// addSuspects adds those that only the chart can show.
func (w *Wiring) addSuspects(ctx context.Context, facts *Revision, owner *model.Owner, inspector *chartvalues.Inspector) error {
	if dir := owner.Release.Chart.Dir; dir != "" {
		repeated, err := inspector.RepeatedDefaults(ctx)
		if err != nil {
			return err
		}
		w.addRepeated(facts, owner, model.ValuesLayer{File: path.Join(dir, "values.yaml")}, repeated)
	}
	quoted, err := inspector.QuotedFalse(ctx)
	for _, key := range quoted {
		w.QuotedFalseValues = append(w.QuotedFalseValues, valuesKey(facts, owner, key))
	}
	return err
}

func (w *Wiring) addRepeated(facts *Revision, owner *model.Owner, layer model.ValuesLayer, keys []chartvalues.RepeatedKey) {
	for _, key := range keys {
		at := Place{File: layer.File, Line: key.Line, Column: key.Column}
		if layer.Holder != nil {
			at = Place{Object: facts.Key(layer.Holder), Path: layer.Path.With(key.Path...)}
		}
		w.RepeatedValues = append(w.RepeatedValues, RepeatedValue{ValuesKey: valuesKey(facts, owner, key.Path), At: at, LinesApart: key.Line - key.FirstLine})
	}
}

func valuesKey(facts *Revision, owner *model.Owner, key model.Path) ValuesKey {
	return ValuesKey{Release: facts.Key(owner.Object), Values: key, Key: key.String()}
}
