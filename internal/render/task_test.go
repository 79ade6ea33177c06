package render

import (
	"testing"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"

	"github.com/gitlint/gitlint/internal/model"
	"github.com/gitlint/gitlint/internal/render/manifest"
)

func TestDecodeSpec(t *testing.T) {
	for spec, want := range map[string]string{
		"values: 5": "",
		"chart: {metadata: {labels: {a: b}}, spec: {}}":                  "",
		"interval: " + model.UnknownMarker:                               "",
		"install: {remediation: {retries: " + model.UnknownMarker + "}}": "",
		"interval: soon":                "the API server refuses the value or the shape of spec.interval",
		"chart: {spec: {version: 1.2}}": "the API server refuses the type of spec.chart.spec.version",
		"chartRef: [a]":                 "the API server refuses the value or the shape of spec.chartRef[0]",
		"valuesFrom: [{}, {name: 1}]":   "the API server refuses the type of spec.valuesFrom[1].name",
		"dependsOn: {}":                 "the API server refuses the type of spec.dependsOn",
	} {
		fields, err := manifest.Parse("spec: {releaseName: shop, test: {filters: [{name: a}]}, " + spec + "}")
		if err != nil {
			t.Fatal(err)
		}
		decoded, err := decodeSpec[helmv2.HelmReleaseSpec](&model.Object{Manifest: fields})
		got := ""
		if err != nil {
			got = err.Error()
		}
		if got != want || decoded.ReleaseName != "shop" || len(decoded.Test.GetFilters()) != 1 {
			t.Errorf("%s: got %q and %+v, want %q", spec, got, decoded, want)
		}
	}
}
