package chartvalues_test

import (
	"fmt"
	"testing"

	"github.com/gitlint/gitlint/internal/eval/chartvalues"
)

func TestQuotedFalse(t *testing.T) {
	const toggle = `{{ if .Values.debug }}on{{ end }}`
	const file = `debug: "false"`
	tests := map[string]struct {
		release release
		want    string
		renders int
	}{
		"a switch":                   {release{defaults: `debug: false`, template: toggle, values: `debug: "false"`}, "[debug]", 3},
		"a switch without a default": {release{template: toggle, values: `debug: "False"`}, "[debug]", 3},
		"in a list": {
			release{template: `{{ range .Values.jobs }}{{ if .enabled }}on{{ end }}{{ end }}`, values: `jobs: [{enabled: "false"}]`}, "[jobs[0].enabled]", 3,
		},
		"in a values file":          {release{template: toggle, file: file}, "[debug]", 3},
		"overridden in the release": {release{template: toggle, file: file, values: `debug: true`}, "[]", 0},
		"a real false":              {release{defaults: `debug: true`, template: toggle, values: `debug: false`}, "[]", 0},
		"printed":                   {release{defaults: `debug: true`, template: `{{ .Values.debug }}`, values: `debug: "false"`}, "[]", 2},
		"quoted to get it printed":  {release{template: `{{ with .Values.debug }}--debug={{ . }}{{ end }}`, values: `debug: "false"`}, "[]", 2},
		"compared with a word":      {release{template: `{{ if eq .Values.debug "full" }}on{{ end }}`, values: `debug: "false"`}, "[]", 0},
		"never read":                {release{defaults: `debug: true`, values: `debug: "false"`}, "[]", 3},
		"an annotation":             {release{template: `{{ toJson .Values.notes }}`, values: `notes: {inject: "false"}`}, "[]", 0},
	}
	for name, test := range tests {
		t.Run(name, func(t *testing.T) {
			inspector, rerenderer := test.release.inspect(t)
			paths, err := inspector.QuotedFalse(t.Context())
			if err != nil {
				t.Fatal(err)
			}
			if got := fmt.Sprint(paths); got != test.want || rerenderer.renders != test.renders {
				t.Errorf("got %s in %d renders, want %s in %d", got, rerenderer.renders, test.want, test.renders)
			}
		})
	}
}

func TestRepeatedDefaults(t *testing.T) {
	for file, want := range map[string]string{"": "[{a 2 1 1}]", "a: 3": "[]"} {
		inspector, rerenderer := release{file: file}.inspect(t)
		rerenderer.content.Parts[0].ValuesText = []byte("a: 1\na: 2\n")
		if got, err := inspector.RepeatedDefaults(t.Context()); err != nil || fmt.Sprint(got) != want {
			t.Errorf("with the values file %q: got %v, %v, want %s", file, got, err, want)
		}
	}
}

func TestRepeated(t *testing.T) {
	tests := map[string]struct{ text, want string }{
		"at the top":         {"a: 1\nb: 2\na: 3\n", "[{a 3 1 1}]"},
		"thrice":             {"a: 1\na: 2\n'a': 3\n", "[{a 3 1 1}]"},
		"in a list":          {"env:\n  - name: a\n    name: b\n", "[{env[0].name 3 5 2}]"},
		"in the dropped one": {"a: {b: 1, b: 2}\na: 3\n", "[{a 2 1 1}]"},
		"in two mappings":    {"a: {b: 1}\nc: {b: 2}\n", "[]"},
		"merge keys":         {"a: &a {b: 1}\nc:\n  <<: *a\n  <<: *a\n  b: 2\n", "[]"},
		"inside text":        {"a: |\n  b: 1\n  b: 2\n", "[]"},
		"empty":              {"", "[]"},
	}
	for name, test := range tests {
		if got := fmt.Sprint(chartvalues.Repeated(test.text)); got != test.want {
			t.Errorf("%s: got %s, want %s", name, got, test.want)
		}
	}
}

func TestIgnoredProbes(t *testing.T) {
	const picky = `{{ with .Values.probes.ready }}{{ if .custom }}{{ toJson .spec }}{{ end }}{{ end }}`
	const probe = `probes: {ready: {spec: {httpGet: {path: /}}, `
	for name, test := range map[string]struct {
		release release
		want    int
	}{
		"not custom":         {release{template: picky, values: probe + `enabled: true}}`}, 1},
		"custom":             {release{template: picky, values: probe + `enabled: true, custom: true}}`}, 0},
		"switched off":       {release{template: picky, values: probe + `enabled: false}}`}, 0},
		"the chart reads it": {release{template: `{{ toJson .Values.probes }}`, values: probe + `enabled: true}}`}, 0},
	} {
		inspector, _ := test.release.inspect(t)
		if got, err := inspector.IgnoredProbes(t.Context()); err != nil || len(got) != test.want {
			t.Errorf("%s: got %v (error: %v), want %d", name, got, err, test.want)
		}
	}
}
