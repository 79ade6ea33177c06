// Package chartvalues finds values that do not do what their author meant. It narrows the suspects
// down by reading the chart, and proves the rest by rendering again.
package chartvalues

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	"github.com/fluxcd/pkg/chartutil"

	"github.com/gitlint/gitlint/internal/cache"
	"github.com/gitlint/gitlint/internal/model"
	"github.com/gitlint/gitlint/internal/syntax/templates"
)

// Inspector answers questions about one release's values. It asks the rerenderer for nothing until
// a question needs it. It is not safe for concurrent use.
type Inspector struct {
	rerenderer model.Rerenderer
	owner      *model.Owner
	// fromFiles is what the repository's valuesFiles set; supplied has the release's values over that.
	fromFiles, supplied map[string]any

	chart    *model.ChartContent
	scanned  *templates.Usage
	scanErr  error
	baseline []*model.Object
	rendered bool
	// copies counts the supplied mappings and lists by their digests.
	copies map[string]int
}

// Inspect prepares to inspect a HelmRelease that was rendered.
func Inspect(rerenderer model.Rerenderer, owner *model.Owner) *Inspector {
	return &Inspector{rerenderer: rerenderer, owner: owner, fromFiles: fromFiles(owner.Release), supplied: Supplied(owner.Release)}
}

// Supplied is all that the repository sets: the release's values over those of its valuesFiles.
func Supplied(release *model.Release) map[string]any {
	return chartutil.MergeMaps(fromFiles(release), release.Values)
}

func fromFiles(release *model.Release) (values map[string]any) {
	for _, layer := range release.Layers {
		if layer.File != "" {
			values = chartutil.MergeMaps(values, layer.Values)
		}
	}
	return values
}

// study answers a question that needs only the chart and the supplied values. Loading a chart costs
// far more than the rest of a warm run, so the answer is remembered where the rerenderer can do that.
func study[T any](ctx context.Context, in *Inspector, question string, answer func() T) (result T, err error) {
	compute := func() ([]byte, error) {
		if in.chart == nil {
			chart, err := in.rerenderer.Chart(ctx, in.owner)
			if err != nil {
				return nil, fmt.Errorf("read the chart of %s: %w", in.owner, err)
			}
			in.chart = chart
		}
		data, err := json.Marshal(answer())
		return data, errors.Join(err, in.scanErr)
	}
	data, err := in.rerenderer.Remember([]string{question, in.owner.Release.Chart.Digest, cache.Digest(in.supplied)}, compute)
	if err != nil {
		return result, err
	}
	err = json.Unmarshal(data, &result)
	return result, err
}

// declared is what the chart's own values.yaml files hold.
func (in *Inspector) declared() map[string]any {
	if in.chart.Shipped != nil {
		return in.chart.Shipped
	}
	return in.chart.Defaults
}

// usage parses every template, so callers try the defaults and the schema first. The releases of one chart
// share that work. An error fails the study that asked.
func (in *Inspector) usage() *templates.Usage {
	if in.scanned != nil {
		return in.scanned
	}
	key := []string{"usage", in.owner.Release.Chart.Digest}
	for _, part := range in.chart.Parts {
		key = append(key, fmt.Sprint(part.Prefix, part.ValuesKey, part.Enabled))
	}
	data, err := in.rerenderer.Remember(key, func() ([]byte, error) { return json.Marshal(templates.UsageOf(in.chart.Parts)) })
	in.scanned = templates.UsageOf(nil)
	if in.scanErr = cmp.Or(err, json.Unmarshal(data, in.scanned)); in.scanErr == nil {
		in.scanned.ReadValues(in.chart.Parts, in.chart.Defaults, in.supplied)
	}
	return in.scanned
}

// unchangedBy reports whether these values give what the release's own do. A chart that refuses
// them has noticed the difference.
func (in *Inspector) unchangedBy(ctx context.Context, values map[string]any) (bool, error) {
	varied, err := in.render(ctx, values)
	if err == nil && !in.rendered {
		in.baseline, err = in.render(ctx, in.owner.Release.Values)
		in.rendered = err == nil
	}
	if errors.Is(err, model.ErrRefused) {
		return false, nil
	}
	if err != nil {
		return false, fmt.Errorf("render %s with other values: %w", in.owner, err)
	}
	return slices.EqualFunc(in.baseline, varied, sameObject), nil
}

// WouldDiffer reports whether the chart takes another value for a key, and makes something else of it.
func (in *Inspector) WouldDiffer(ctx context.Context, key model.Path, value any) (bool, error) {
	values := model.Set(in.owner.Release.Values, key, value)
	if _, err := in.render(ctx, values); errors.Is(err, model.ErrRefused) {
		return false, nil
	}
	unchanged, err := in.unchangedBy(ctx, values)
	return !unchanged && err == nil, err
}

// render leaves the post-renderers out: they are slow, and a value that one overrides is still read.
func (in *Inspector) render(ctx context.Context, values map[string]any) ([]*model.Object, error) {
	return in.rerenderer.Vary(ctx, in.owner, model.Variation{Values: values, SkipPostRenderers: true})
}

func sameObject(a, b *model.Object) bool {
	return a.Phase == b.Phase && a.SchemaDigest == b.SchemaDigest && model.Equal(a.Manifest, b.Manifest)
}
