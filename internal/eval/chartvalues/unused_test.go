package chartvalues_test

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/gitlint/gitlint/internal/eval/chartvalues"
	"github.com/gitlint/gitlint/internal/model"
)

func subchart(key, template string, enabled bool) []model.ChartPart {
	return []model.ChartPart{{ValuesKey: []string{key}, Enabled: enabled, Templates: map[string][]byte{"templates/a.yaml": []byte(template)}}}
}

func TestUnused(t *testing.T) {
	const job = `{{ $job := .Values.job }}{{ toJson $job.resources }}`
	tests := map[string]struct {
		release release
		want    string
		renders int
	}{
		"misspelt": {
			release{defaults: `job: {resources: {}}`, template: job, values: `job: {resource: {cpu: 1}}`},
			"job.resource>job.resources", 2,
		},
		"not indented far enough": {
			release{defaults: `job: {resources: {}}`, template: job, values: `resources: {cpu: 1}`},
			"resources>job.resources", 2,
		},
		"indented too far": {
			release{defaults: `replicas: 1, job: {resources: {}}`, template: job + `{{ .Values.replicas }}`, values: `job: {replicas: 2}`},
			"job.replicas>replicas", 2,
		},
		"another chart's name for it": {release{defaults: `replicaCount: 1, image: a`, values: `replicas: 2`}, "replicas>replicaCount", 2},
		"two keys have its stem":      {release{defaults: `podLabels: {}, serviceLabels: {}`, values: `labels: {a: b}`}, "labels>", 2},
		"two levels swapped": {
			release{defaults: `job: {name: a}, resources: {job: {}}`, values: `job: {resources: {cpu: 1}}`},
			"job.resources>resources.job", 2,
		},
		"one key in common": {release{defaults: `service: {port: 1, type: a, name: b}`, values: `metrics: {port: 2}`}, "metrics>", 2},
		"renamed": {
			release{defaults: `store: {enabled: true, size: 1}, cache: {enabled: true}`, values: `db: {enabled: true, size: 2}`},
			"db>store", 2,
		},
		"several in one probe": {
			release{defaults: `size: 1`, template: `{{ .Values.size }}`, values: `colour: 1, flavour: 2, tint: 3`},
			"colour> flavour> tint>", 2,
		},
		"one of two is read through a computed name": {
			release{template: `{{ index .Values (lower "COLOUR") }}`, values: `colour: 1, flavour: 2`},
			"flavour>", 4,
		},
		"the chart refuses to go without it": {
			release{template: `{{ if not (index .Values (lower "COLOUR")) }}{{ fail "no" }}{{ end }}`, values: `colour: 1`},
			"", 1,
		},
		"misspelt in a mapping that a helper gets": {
			release{
				defaults: `image: {repository: a}`, values: `image: {repositry: b}`,
				template: `{{ define "i" }}{{ .repository }}{{ end }}{{ template "i" .Values.image }}`,
			},
			"image.repositry>image.repository", 2,
		},
		"in an enabled subchart": {
			release{defaults: `db: {replicas: 1}`, values: `db: {replica: 2, global: {a: b}}`, subcharts: subchart("db", `{{ .Values.replicas }}`, true)},
			"db.replica>db.replicas", 2,
		},
		"a subchart's key at the top": {
			release{values: `tolerations: [a]`, subcharts: subchart("db", `{{ .Values.tolerations }}`, true)},
			"tolerations>", 2,
		},
		"below a key that only the templates know": {
			release{template: `{{ if .Values.backup }}{{ .Values.backup.schedule }}{{ end }}`, values: `backup: {schedule: a, shedule: b}`},
			"backup.shedule>backup.schedule", 2,
		},
		"in a values file": {
			release{defaults: `size: 1, spare: 1`, template: `{{ .Values.size }}`, file: `sizes: 2, spare: 2`},
			"sizes>size", 2,
		},
		"in a values file, read through a computed name": {
			release{template: `{{ index .Values (lower "COLOUR") }}`, file: `colour: 1`},
			"", 2,
		},
		"declared but never read": {release{defaults: `size: 1`, values: `size: 2`}, "", 0},
		"below an empty default":  {release{defaults: `labels: {}`, values: `labels: {team: a}`}, "", 0},
		"null":                    {release{values: `colour: null`}, "", 0},
		"in a disabled subchart":  {release{values: `db: {replica: 2}`, subcharts: subchart("db", "", false)}, "", 0},
		"a subchart's condition":  {release{values: `useDatabase: true`, conditions: []string{"useDatabase"}}, "", 0},
		"anchors":                 {release{defaults: `pod: {}`, values: `x-size: 1, shared: {a: b}, pod: {labels: {a: b}}`}, "", 0},
		"read by another value":   {release{defaults: `host: ""`, values: `domain: a, host: "{{ .Values.domain }}"`}, "", 0},
		"named by the schema": {
			release{schema: `{"allOf": [{"$ref": "#/$defs/a"}], "$defs": {"a": {"$ref": "#", "properties": {"colour": {}}}}}`, values: `colour: red`}, "", 0,
		},
		"described by the schema": {
			release{defaults: `pools: {main: 1}`, schema: `{"properties": {"pools": {"additionalProperties": {"type": "integer"}}}}`, values: `pools: {spare: 2}`}, "", 0,
		},
		"the schema lies elsewhere": {release{schema: `{"$ref": "https://example.test/s.json"}`, values: `colour: red`}, "", 0},
		"read in a branch not taken": {
			release{
				defaults: `ingress: {enabled: false}`, values: `ingress: {class: a, tls-name: b}`,
				template: `{{ with .Values.ingress }}{{ if .enabled }}{{ .class }}{{ index . "tls-name" }}{{ end }}{{ end }}`,
			}, "", 0,
		},
		"printed whole in a branch not taken": {
			release{
				defaults: `resources: {limits: {cpu: 1}}`, values: `resources: {limits: {memory: 1Gi}}`,
				template: `{{ if .Values.enabled }}{{ with .Values.resources | default dict }}{{ toJson . }}{{ end }}{{ end }}`,
			}, "", 0,
		},
		"read from a copy of the values": {
			release{
				defaults: `pod: {labels: {a: b}}`, values: `colour: red, pod: {labels: {team: c}}`,
				template: `{{ $v := deepCopy .Values }}{{ if $v.enabled }}{{ $v.colour }}{{ toJson $v.pod.labels }}{{ end }}`,
			}, "", 0,
		},
		"read by a library": {
			release{values: `colour: red`, subcharts: []model.ChartPart{{
				ValuesKey: []string{"common"}, Enabled: true,
				Templates: map[string][]byte{"charts/common/templates/_a.tpl": []byte(`{{ define "a" }}{{ .context.Values.colour }}{{ end }}`)},
			}}}, "", 0,
		},
	}
	for name, test := range tests {
		t.Run(name, func(t *testing.T) {
			inspector, rerenderer := test.release.inspect(t)
			unused, err := inspector.Unused(t.Context())
			if err != nil {
				t.Fatal(err)
			}
			var got []string
			for _, key := range unused {
				got = append(got, key.Path.String()+">"+key.Meant.String())
			}
			if strings.Join(got, " ") != test.want || rerenderer.renders != test.renders {
				t.Errorf("got %q in %d renders, want %q in %d", got, rerenderer.renders, test.want, test.renders)
			}
		})
	}
}

func TestGlobalAloneNeedsNoChart(t *testing.T) {
	inspector, rerenderer := release{values: `global: {region: eu}`}.inspect(t)
	unused, err := inspector.Unused(t.Context())
	if err != nil || len(unused) > 0 || rerenderer.loads+rerenderer.renders > 0 {
		t.Errorf("got %v, %v after %d loads and %d renders", unused, err, rerenderer.loads, rerenderer.renders)
	}
}

func TestAChartIsLoadedOnceForEqualValues(t *testing.T) {
	_, plain := release{defaults: `size: 1`, template: `{{ .Values.size }}`}.inspect(t)
	memory := remembering{plain, map[string][]byte{}}
	for i, step := range []struct {
		digest, values, want string
		loads                int
	}{
		{"a", `sizes: 2`, "[{sizes size true}]", 1},
		{"a", `sizes: 2`, "[{sizes size true}]", 1},
		{"a", `size: 2`, "[]", 2},
		{"b", `size: 2`, "[]", 3},
	} {
		owner := &model.Owner{Release: &model.Release{Chart: model.Chart{Digest: step.digest}, Values: parse(t, step.values)}}
		unused, err := chartvalues.Inspect(memory, owner).Unused(t.Context())
		if err != nil || fmt.Sprint(unused) != step.want || plain.loads != step.loads {
			t.Errorf("step %d: got %v, %v after %d loads", i, unused, err, plain.loads)
		}
	}
}

func TestProbesAreBounded(t *testing.T) {
	var values []string
	for i := range 200 {
		values = append(values, fmt.Sprintf("key%d: %d", i, i))
	}
	inspector, rerenderer := release{template: `{{ toJson .Values }}`, values: strings.Join(values, ", ")}.inspect(t)
	unused, err := inspector.Unused(t.Context())
	if err != nil || len(unused) > 0 || rerenderer.renders != 17 {
		t.Errorf("got %v, %v after %d renders", unused, err, rerenderer.renders)
	}
}

func TestAFailedRenderIsNoProof(t *testing.T) {
	inspector, rerenderer := release{values: `colour: red`}.inspect(t)
	rerenderer.failure = errors.New("interrupted")
	if unused, err := inspector.Unused(t.Context()); len(unused) > 0 || !errors.Is(err, rerenderer.failure) {
		t.Errorf("got %v, %v", unused, err)
	}
}

func TestMistyped(t *testing.T) {
	const template = `{{ range .Values.apps }}{{ toJson .mounts }}{{ end }}{{ toJson .Values.labels }}`
	for name, test := range map[string]struct{ before, after, want string }{
		"a read key":         {`apps: {a: {mounts: [b]}}`, `apps: {a: {mount: [b]}}`, "apps.a.mount>apps.a.mounts"},
		"a typo is mended":   {`apps: {a: {mount: [b]}}`, `apps: {a: {mounts: [b]}}`, ""},
		"neither is read":    {`apps: {a: {colour: b}}`, `apps: {a: {color: b}}`, ""},
		"both would be read": {`labels: {colour: b}`, `labels: {color: b}`, ""},
	} {
		inspector, _ := release{template: template, values: test.after}.inspect(t)
		unused, err := inspector.WithMistyped(t.Context(), nil, parse(t, test.before))
		got := ""
		for _, key := range unused {
			got += key.Path.String() + ">" + key.Meant.String()
		}
		if err != nil || got != test.want {
			t.Errorf("%s: got %q (error: %v), want %q", name, got, err, test.want)
		}
	}
}

func TestTypoAtTheTopUnderARemoteSchema(t *testing.T) {
	const schema = `{"$ref": "https://example.test/values.schema.json"}`
	inspector, _ := release{schema: schema, template: `{{ .Values.persistence }}`, values: `persistance: a, other: b`}.inspect(t)
	if unused, err := inspector.Unused(t.Context()); err != nil || len(unused) != 1 || unused[0].Meant.String() != "persistence" {
		t.Errorf("got %+v (error: %v)", unused, err)
	}
}
