package input

import (
	"context"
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
	keyAt := func(path model.Path) ValuesKey {
		return ValuesKey{Release: source.Facts.Key(owner.Object), Values: path, Key: path.String()}
	}
	wantSuspect := !source.Off["values-suspect"]
	for _, layer := range owner.Release.Layers {
		if !wantSuspect || layer.TargetPath != "" || layer.File == "" && layer.Holder == nil || source.Facts.IsExternal(layer.Holder) {
			continue
		}
		for _, key := range chartvalues.Repeated(layer.Text) {
			at := Place{File: layer.File, Line: key.Line, Column: key.Column}
			if layer.Holder != nil {
				at = Place{Object: source.Facts.Key(layer.Holder), Path: layer.Path.With(key.Path...)}
			}
			w.RepeatedValues = append(w.RepeatedValues, RepeatedValue{ValuesKey: keyAt(key.Path), At: at, LinesApart: key.Line - key.FirstLine})
		}
	}
	if !owner.Rendered || source.Workshop == nil {
		return nil
	}

	inspector := chartvalues.Inspect(source.Workshop, owner)
	if wantSuspect {
		paths, err := inspector.QuotedFalse(ctx)
		if err != nil {
			return err
		}
		for _, path := range paths {
			w.QuotedFalseValues = append(w.QuotedFalseValues, keyAt(path))
		}
	}
	if source.Off["values-key-unused"] {
		return nil
	}
	unused, err := inspector.Unused(ctx)
	for _, key := range unused {
		w.UnusedValues = append(w.UnusedValues, UnusedValue{ValuesKey: keyAt(key.Path), Meant: key.Meant.String()})
	}
	return err
}
