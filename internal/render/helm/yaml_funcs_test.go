package helm

import (
	"strings"
	"testing"
	"text/template"

	"helm.sh/helm/v4/pkg/chart/common"
	chart "helm.sh/helm/v4/pkg/chart/v2"
	"helm.sh/helm/v4/pkg/engine"
)

func TestYAMLFunctionsEqualHelms(t *testing.T) {
	for _, text := range []string{
		`{{toYaml (dict "a" 1 "b" (list 1.5 "2" nil true "x\ny") "c" (dict))}}`, `{{toYaml nil}} {{toYaml ""}} {{toYaml (list)}} {{toYaml .Missing}}`,
		`{{toYaml (float64 "NaN")}}`, `{{fromYaml "a: [1, on, ~, {}]" | toJson}} {{fromYaml "a: 1" | values | first | typeOf}}`,
		`{{fromYaml "a: [" | toJson}} {{fromYaml "- 1" | toJson}} {{fromYaml "" | toJson}} {{fromYaml "null" | toJson}}`,
		`{{$a := fromYaml "a: {b: 1}"}}{{$a.a | toJson}}{{$_ := set $a.a "b" 2}}{{$a | toJson}}`,
	} {
		c := &chart.Chart{Metadata: &chart.Metadata{Name: "c"}, Templates: []*common.File{{Name: "a", Data: []byte(strings.Repeat(text, 2))}}}
		output := func(funcs template.FuncMap) string {
			files, err := engine.Engine{CustomTemplateFuncs: funcs}.RenderWithContext(t.Context(), c, common.Values{})
			if err != nil {
				t.Fatal(err)
			}
			return files["c/a"]
		}
		wantEqual(t, output(yamlFuncs), output(nil))
	}
}
