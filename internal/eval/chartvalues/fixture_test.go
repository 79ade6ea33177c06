package chartvalues_test

import (
	"context"
	"fmt"
	"strings"
	"testing"
	"text/template"

	"github.com/Masterminds/sprig/v3"
	"sigs.k8s.io/yaml"

	"github.com/gitlint/gitlint/internal/eval/chartvalues"
	"github.com/gitlint/gitlint/internal/model"
)

// rerenderer runs one template over the defaults and the values, and counts what it is asked.
type rerenderer struct {
	model.Rerenderer
	content        model.ChartContent
	loads, renders int
	failure        error
}

func (w *rerenderer) Chart(context.Context, *model.Owner) (*model.ChartContent, error) {
	w.loads++
	return &w.content, nil
}

func (w *rerenderer) Vary(_ context.Context, _ *model.Owner, change model.Variation) ([]*model.Object, error) {
	w.renders++
	if w.failure != nil {
		return nil, w.failure
	}
	parsed, err := template.New("").Funcs(sprig.TxtFuncMap()).Parse(string(w.content.Parts[0].Templates["templates/all.yaml"]))
	if err != nil {
		return nil, err
	}
	var out strings.Builder
	if err := parsed.Execute(&out, map[string]any{"Values": overlay(w.content.Defaults, change.Values)}); err != nil {
		return nil, fmt.Errorf("%w: %w", model.ErrRefused, err)
	}
	return []*model.Object{{Manifest: map[string]any{"text": out.String()}}}, nil
}

// remembering is a rerenderer with a memory.
type remembering struct {
	*rerenderer
	results map[string][]byte
}

func (r remembering) Remember(key []string, compute func() ([]byte, error)) (result []byte, err error) {
	name := fmt.Sprintf("%q", key)
	if r.results[name] == nil {
		r.results[name], err = compute()
	}
	return r.results[name], err
}

func overlay(defaults, values map[string]any) map[string]any {
	merged := model.Clone(defaults)
	for key, value := range values {
		if below, over := model.Map(defaults, key), model.Map(value); below != nil && over != nil {
			value = overlay(below, over)
		}
		if merged[key] = value; value == nil {
			delete(merged, key)
		}
	}
	return merged
}

type release struct {
	defaults, schema, template, values string
	// file is an entry of valuesFiles.
	file       string
	conditions []string
	subcharts  []model.ChartPart
}

func (r release) inspect(t *testing.T) (*chartvalues.Inspector, *rerenderer) {
	t.Helper()
	top := model.ChartPart{
		Enabled: true, Schema: []byte(r.schema), Conditions: r.conditions,
		Templates: map[string][]byte{"templates/all.yaml": []byte(r.template)},
	}
	w := &rerenderer{content: model.ChartContent{Defaults: parse(t, r.defaults), Parts: append([]model.ChartPart{top}, r.subcharts...)}}
	release := &model.Release{Values: parse(t, r.values)}
	if r.file != "" {
		release.Layers = []model.ValuesLayer{{File: "prod.yaml", Values: parse(t, r.file)}}
		w.content.Shipped, w.content.Defaults = w.content.Defaults, parse(t, r.file)
	}
	return chartvalues.Inspect(w, &model.Owner{Release: release}), w
}

func parse(t *testing.T, text string) map[string]any {
	t.Helper()
	values := map[string]any{}
	if err := yaml.Unmarshal([]byte("{"+text+"}"), &values); err != nil {
		t.Fatal(err)
	}
	return values
}

func (*rerenderer) Remember(_ []string, compute func() ([]byte, error)) ([]byte, error) {
	return compute()
}
