package helm

import (
	"fmt"
	"reflect"
	"runtime"
	"testing"
	"weak"

	"helm.sh/helm/v4/pkg/chart/common"
	chart "helm.sh/helm/v4/pkg/chart/v2"
	"helm.sh/helm/v4/pkg/engine"
)

func chartWith(name string, templates files, subcharts ...*chart.Chart) *chart.Chart {
	c := &chart.Chart{Metadata: &chart.Metadata{APIVersion: "v2", Name: name, Version: "1.0.0"}}
	for file, text := range templates {
		c.Templates = append(c.Templates, &common.File{Name: "templates/" + file, Data: []byte(text)})
	}
	c.SetDependencies(subcharts...)
	return c
}

// Each chart is rendered for each mode in turn, so a render follows both good and failed ones.
func TestAWaitingEngineRendersAsAFreshOneDoes(t *testing.T) {
	library := chartWith("common", files{"_name.tpl": `{{define "name"}}library{{end}}`, "skipped.yaml": `{{fail "run"}}`})
	library.Metadata.Type = "library"
	when := func(action string) string { return "a: 1\n{{if eq .Values.mode \"odd\"}}\n" + action + "{{end}}" }
	// Helm gives an alias a copy of the chart, and leaves the deeper ones with the first parent.
	aliased := *chartWith("mid", nil, chartWith("inner", files{"a.yaml": `{{.Template.Name}}`}))
	aliased.Metadata = &chart.Metadata{Name: "alias"}
	charts := map[string]*chart.Chart{
		"no templates": chartWith("shop", nil),
		"context": chartWith("shop",
			files{"a.yaml": `{{.Template}} {{.Chart.IsRoot}} {{.Values.mode}} {{.Values.none}} {{.Subcharts.db.Chart.Name}}`},
			chartWith("db", files{"deep/er/b.yaml": `{{.Template}} {{.Chart.IsRoot}} {{.Values}}`})),
		"alias": chartWith("shop", nil, &aliased),
		"order": chartWith("shop", files{
			"a.yaml": `{{.Values.seen}}{{$_ := set .Values "seen" "a"}}`, "b.yaml": `{{.Values.seen}}{{$_ := set .Values "seen" "b"}}`,
			"z/z/c.yaml": `{{.Values.seen}}{{$_ := set .Values "seen" "c"}}`,
		}),
		"definitions": chartWith("shop", files{
			"_name.tpl": `{{define "name"}}own{{end}}`, "b.yaml": `b {{randAlpha 8}}`,
			"a.yaml": `{{include "name" .}} {{include "shop/templates/b.yaml" .}} {{include "name" .}}` +
				when(`{{tpl "{{define \"name\"}}inner{{end}}{{include \"name\" .}}" .}}`),
		}, library),
		"fail": chartWith("shop", files{
			"_check.tpl": `{{define "check"}}{{fail "no\nway"}}{{end}}`, "a.yaml": when(`{{include "check" .}}`),
		}),
		"required":       chartWith("shop", files{"a.yaml": when(`{{required "set it" .Values.none}}`)}),
		"nil pointer":    chartWith("shop", files{"a.yaml": when(`{{tpl "{{.Values.none.more}}" .}}`)}),
		"no definition":  chartWith("shop", files{"a.yaml": when(`{{include "none" .}}`)}),
		"a panic":        chartWith("shop", files{"a.yaml": when(`{{div 1 0}}`)}),
		"break":          chartWith("shop", files{"a.yaml": `{{range list 1 2}}{{.}}{{break}}{{end}}`}),
		"does not parse": chartWith("shop", files{"a.yaml": "a: 1", "_b.tpl": "\n{{run .}}"}),
	}
	for name, c := range charts {
		t.Run(name, func(t *testing.T) {
			for _, mode := range []string{"plain", "other", "odd", "odd", "plain"} {
				values := func() common.Values { return common.Values{"Values": common.Values{"mode": mode}} }
				funcs := func() *templateFuncs { return newTemplateFuncs(&job{Request: Request{Name: mode}}, nil) }
				want, wantErr := engine.Engine{CustomTemplateFuncs: funcs().all()}.RenderWithContext(t.Context(), c, values())
				got, err := renderTemplates(c, values(), funcs())
				if fmt.Sprint(err) != fmt.Sprint(wantErr) || err == nil && !reflect.DeepEqual(got, want) {
					t.Errorf("mode %s: got %q, %v; want %q, %v", mode, got, err, want, wantErr)
				}
			}
		})
	}
}

func TestAChartIsParsedOnceAndItsEngineEndsWhenReplaced(t *testing.T) {
	before := runtime.NumGoroutine()
	for i := range 50 {
		c := chartWith("shop", files{"a.yaml": fmt.Sprint(i)})
		first := parsedFor(c)
		if parsedFor(copyChart(c)) != first {
			t.Fatal("the chart was parsed again")
		}
		got, err := renderTemplates(c, common.Values{}, newTemplateFuncs(&job{}, nil))
		if err != nil || got["shop/templates/a.yaml"] != fmt.Sprint(i) {
			t.Fatalf("got %q, %v; want %d", got, err, i)
		}
	}
	if left := runtime.NumGoroutine() - before; left > 10 {
		t.Errorf("%d engines still wait", left)
	}
}

func TestAWaitingEngineKeepsNoOtherFileAlive(t *testing.T) {
	c := chartWith("shop", files{"a.yaml": "a: 1"})
	c.Files = []*common.File{{Name: "dashboard.json", Data: make([]byte, 1<<20)}}
	data := weak.Make(&c.Files[0].Data[0])
	if _, err := renderTemplates(c, common.Values{}, newTemplateFuncs(&job{}, nil)); err != nil {
		t.Fatal(err)
	}
	if runtime.GC(); data.Value() != nil {
		t.Error("the file is still in memory")
	}
}
