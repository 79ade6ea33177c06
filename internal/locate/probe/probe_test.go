package probe

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"testing"
	"text/template"

	"github.com/Masterminds/sprig/v3"
	"sigs.k8s.io/yaml"

	"github.com/gitlint/gitlint/internal/model"
	"github.com/gitlint/gitlint/internal/syntax/templates"
)

const podTemplate = "templates/pod.yaml"

// bench is a rerenderer for a chart of one Pod, with Go's own template engine.
type bench struct {
	t        *testing.T
	content  *model.ChartContent
	owner    *model.Owner
	renders  int
	fault    error
	memory   map[string][]byte
	original *model.Object
}

func decode(t *testing.T, text string) map[string]any {
	t.Helper()
	values := map[string]any{}
	if err := yaml.Unmarshal([]byte(text), &values); err != nil {
		t.Fatal(err)
	}
	return values
}

// newBench takes the lines of a container, which follow its name on line 7.
func newBench(t *testing.T, container, helpers, defaults, supplied string) *bench {
	t.Helper()
	pod := "apiVersion: v1\nkind: Pod\nmetadata:\n  name: app\nspec:\n  containers:\n  - name: app\n    " + strings.ReplaceAll(container, "\n", "\n    ") + "\n"
	b := &bench{t: t, memory: map[string][]byte{}, owner: &model.Owner{Release: &model.Release{Values: decode(t, supplied)}}}
	b.content = &model.ChartContent{Defaults: decode(t, defaults), Parts: []model.ChartPart{{
		Enabled: true, Templates: map[string][]byte{podTemplate: []byte(pod), "templates/_helpers.tpl": []byte(helpers)},
	}}}
	objects, err := b.Vary(t.Context(), b.owner, model.Variation{})
	if err != nil {
		t.Fatal(err)
	}
	b.original, b.owner.Objects, b.renders = objects[0], objects, 0
	return b
}

func (b *bench) Writers(context.Context, *model.Object) ([]model.Writer, error) { return nil, nil }

func (b *bench) Chart(context.Context, *model.Owner) (*model.ChartContent, error) {
	return b.content, nil
}

func (b *bench) Remember(key []string, compute func() ([]byte, error)) (data []byte, err error) {
	if data = b.memory[strings.Join(key, " ")]; data == nil {
		data, err = compute()
		b.memory[strings.Join(key, " ")] = data
	}
	return data, err
}

func (b *bench) Vary(_ context.Context, owner *model.Owner, change model.Variation) ([]*model.Object, error) {
	if b.renders++; b.fault != nil {
		return nil, b.fault
	}
	all := template.New("").Option("missingkey=zero").Funcs(sprig.TxtFuncMap())
	execute := func(name string, dot any) (string, error) {
		var out strings.Builder
		err := all.ExecuteTemplate(&out, name, dot)
		return strings.ReplaceAll(out.String(), "<no value>", ""), err
	}
	all.Funcs(template.FuncMap{"include": execute, "toYaml": func(value any) (string, error) {
		data, err := yaml.Marshal(value)
		return strings.TrimSpace(string(data)), err
	}})
	for name, text := range b.content.Parts[0].Templates {
		if replaced := change.Templates[name]; replaced != nil {
			text = replaced
		}
		template.Must(all.New(name).Parse(string(text)))
	}
	if change.Values == nil {
		change.Values = owner.Release.Values
	}
	text, err := execute(podTemplate, map[string]any{"Values": model.Clone(overlaid(b.content.Defaults, change.Values))})
	var manifest map[string]any
	if err != nil || yaml.Unmarshal([]byte(text), &manifest) != nil {
		return nil, fmt.Errorf("%w: %s", model.ErrRefused, text)
	}
	return []*model.Object{{Ref: model.RefOf(manifest), Manifest: manifest, Template: podTemplate}}, nil
}

var (
	container = model.Path{"spec", "containers", 0}
	limit     = container.With("resources", "limits", "memory")
)

func (b *bench) raiseLimit() Control {
	return New(b, b.owner).Remedy(b.t.Context(), b.original, limit, []model.Setting{{Path: limit, Value: "1Gi"}})
}

func summary(control Control) string {
	parts := []string{[]string{"not found", "found", "hard-coded"}[control.Outcome]}
	if control.Key != nil {
		parts[0] = control.Key.String()
	}
	for _, setting := range control.Keep {
		parts = append(parts, fmt.Sprintf("keep %s=%v", setting.Path, setting.Value))
	}
	for _, setting := range control.Set {
		parts = append(parts, fmt.Sprintf("%s=%v", setting.Path, setting.Value))
	}
	return strings.Join(parts, "; ")
}

func TestTheKeyOfALimit(t *testing.T) {
	const inline = "resources:\n  limits:\n    memory: "
	for name, c := range map[string]struct{ container, helpers, defaults, supplied, want string }{
		"a decoy with the better name": {
			container: inline + "{{ .Values.ceiling }}", defaults: "{ceiling: 256Mi, resources: {limits: {memory: 256Mi}}}",
			want: "ceiling; ceiling=1Gi",
		},
		"a decoy that is printed too": {
			container: "image: {{ .Values.memory }}\n" + inline + "{{ .Values.x }}", defaults: "{memory: 256Mi, x: 256Mi}", want: "x; x=1Gi",
		},
		"a default in the template": {container: inline + `{{ .Values.hook.size | default "256Mi" }}`, defaults: "hook: {}", want: "hook.size; hook.size=1Gi"},
		"a number before a unit":    {container: inline + "{{ .Values.mib }}Mi", defaults: "mib: 256", want: "mib; mib=1024"},
		"arithmetic":                {container: inline + "{{ mul .Values.workers 64 }}Mi", defaults: "workers: 4", want: "workers"},
		"a switch between literals": {container: inline + "{{ if .Values.big }}2Gi{{ else }}256Mi{{ end }}\n", defaults: "big: false", want: "big"},
		"an empty map":              {container: "resources: {{ toJson .Values.sizing }}", defaults: "sizing: {}", want: "sizing.limits.memory; sizing.limits.memory=1Gi"},
		"a key that the defaults omit, through a helper and a dict": {
			container: `{{- include "size" (dict "of" (index .Values "job")) | nindent 4 }}`, defaults: "job: {on: true}",
			helpers: `{{ define "size" }}{{ with .of.budget }}resources: {{ toJson . }}{{ end }}{{ end }}`,
			want:    "job.budget.limits.memory; job.budget.limits.memory=1Gi",
		},
		"free fields of the container": {
			container: "{{- with .Values.more }}{{ toYaml . | nindent 4 }}{{ end }}",
			want:      "more.resources.limits.memory; more.resources.limits.memory=1Gi",
		},
		"a preset that gives way": {
			container: "{{- if .Values.resources }}\nresources: {{ toJson .Values.resources }}\n{{- else }}\nresources: {limits: {cpu: 50m, memory: 256Mi}}\n{{- end }}",
			defaults:  "resources: {}", want: "resources.limits.memory; keep resources.limits.cpu=50m; resources.limits.memory=1Gi",
		},
		"a container in a default list": {
			container: "{{- range .Values.jobs }}\nresources: {{ toJson .resources }}\n{{- end }}", defaults: "jobs: [{name: app}]",
			want: "jobs[0].resources.limits.memory; keep jobs=[map[name:app]]; jobs[0].resources.limits.memory=1Gi",
		},
		"a switch for the whole block": {
			container: "{{- if .Values.sized }}\n" + inline + "2Gi\n{{- end }}", defaults: "sized: false", want: "sized; sized=true",
		},
		"a switch and an empty map": {
			container: "{{- if .Values.sized }}\nresources: {{ toJson .Values.r }}\n{{- end }}", defaults: "{sized: false, r: {}}",
			want: "r.limits.memory; sized=true; r.limits.memory=1Gi",
		},
		"a key that the chart refuses beside the right one": {
			container: "{{- if .Values.old.resources }}{{ toYaml .Values.old.resources | fail }}{{ end }}\nresources: {{ toJson .Values.new }}",
			defaults:  "{old: {}, new: {}}", want: "new.limits.memory; new.limits.memory=1Gi",
		},
		"the last item of a list": {
			container: inline + "{{ index .Values.sizes (add (len .Values.sizes) -1) }}", supplied: "sizes: [128Mi, 256Mi]",
			want: "sizes[1]; sizes[1]=1Gi",
		},
		"a default beside the last item of a list": {
			container: inline + `{{ index .Values.sizes (add (len .Values.sizes) -1) | default "256Mi" }}`,
			supplied:  `sizes: [""]`, want: "sizes[0]; sizes[0]=1Gi",
		},
		"a literal beside an equal value": {container: inline + "256Mi", defaults: "resources: {limits: {memory: 256Mi}}", want: "hard-coded"},
		"no resources at all":             {container: "env: {{ toJson .Values.env }}", defaults: "{env: [], resources: {}}", want: "hard-coded"},
	} {
		t.Run(name, func(t *testing.T) {
			b := newBench(t, c.container, c.helpers, c.defaults, c.supplied)
			if got := summary(b.raiseLimit()); got != c.want {
				t.Errorf("got %q, want %q", got, c.want)
			}
		})
	}
}

func TestManyKeysShareARender(t *testing.T) {
	var lines, defaults []string
	for i := range 200 {
		lines, defaults = append(lines, fmt.Sprintf("x%d: {{ .Values.k%d }}", i, i)), append(defaults, fmt.Sprintf("k%d: 256Mi", i))
	}
	b := newBench(t, strings.Join(lines, "\n")+"\nresources: {limits: {memory: {{ .Values.k117 }}}}", "", strings.Join(defaults, "\n"), "")
	if got := summary(b.raiseLimit()); got != "k117; k117=1Gi" || b.renders != 2 {
		t.Errorf("got %q in %d renders, want k117 in 2", got, b.renders)
	}
	if b.raiseLimit(); b.renders != 2 {
		t.Errorf("the same question took %d more renders", b.renders-2)
	}
}

func TestTheBoundIsNotTakenForHardCoded(t *testing.T) {
	var lines []string
	for i := range maxRenders {
		lines = append(lines, fmt.Sprintf("{{- with .Values.k%d }}{{ toYaml . | fail }}{{ end }}", i))
	}
	b := newBench(t, "image: app\n"+strings.Join(lines, "\n"), "", "", "")
	if control := b.raiseLimit(); control.Outcome != NotFound || control.Why != errBound.Error() || b.renders > maxRenders {
		t.Errorf("got %+v in %d renders", control, b.renders)
	}
}

func TestWhatCannotBeReadIsNotTakenForHardCoded(t *testing.T) {
	const helpers = `{{ define "size-a" }}{{ with .Values.app.merge }}{{ toYaml . }}{{ end }}{{ end }}`
	const dynamic = `{{- include (printf "size-%s" .Values.kind) . | nindent 4 }}`
	for defaults, want := range map[string]string{
		"{kind: a, app: {merge: {}}}": "app.merge.resources.limits.memory; app.merge.resources.limits.memory=1Gi",
		"{kind: a, app: {other: 1}}":  "not found",
	} {
		if got := summary(newBench(t, dynamic, helpers, defaults, "").raiseLimit()); got != want {
			t.Errorf("%s: got %q, want %q", defaults, got, want)
		}
	}
}

func TestAFaultIsReportedAndNotRemembered(t *testing.T) {
	b := newBench(t, "resources: {{ toJson .Values.resources }}", "", "resources: {}", "")
	b.fault = errors.New("the cache is gone")
	if control := b.raiseLimit(); control.Outcome != NotFound || control.Why != "the cache is gone" {
		t.Errorf("got %+v", control)
	}
	if b.fault = nil; b.raiseLimit().Outcome != Found {
		t.Error("the fault was remembered")
	}
}

func TestTheKeyOfAField(t *testing.T) {
	for name, c := range map[string]struct {
		container, defaults, supplied string
		field                         model.Path
		want                          string
	}{
		"a switch with a misleading name": {
			"tty: {{ .Values.other.useTty }}", "{other: {useTty: false}, app: {useTty: true}}", `other: {useTty: "true"}`, model.Path{"tty"}, "other.useTty",
		},
		"a switch in a mapping":  {"securityContext: {{ toJson .Values.s }}", "s: {privileged: true}", "", model.Path{"securityContext", "privileged"}, "s.privileged"},
		"a missing switch":       {"securityContext: {{ toJson .Values.s }}", "s: {}", "", model.Path{"securityContext", "runAsNonRoot"}, "s.runAsNonRoot"},
		"a mapping":              {"securityContext: {{ toJson .Values.s }}", "s: {a: 1}", "", model.Path{"securityContext"}, "s"},
		"a missing mapping":      {"{{- with .Values.s }}\nsecurityContext: {{ toJson . }}\n{{- end }}", "s: {}", "", model.Path{"securityContext"}, "s"},
		"a tag":                  {"image: {{ .Values.repo }}:{{ .Values.tag }}", "{repo: app, tag: latest}", "", model.Path{"image"}, "tag"},
		"the part that is given": {"image: {{ .Values.repo }}:{{ .Values.tag }}", "{repo: app, tag: latest}", "repo: mine", model.Path{"image"}, "repo"},
		"a port in a flag":       {"args: [--port={{ .Values.port }}]", "{port: 1, other: 10250}", `port: "10250"`, model.Path{"args", 0}, "port"},
		"a list":                 {"args: {{ toJson .Values.words }}", "words: [serve]", "", model.Path{"args"}, "words[0]"},
		"a literal":              {"image: app:latest", "image: app:latest", "", model.Path{"image"}, "hard-coded"},
		"a literal mapping":      {"securityContext: {runAsUser: {{ .Values.user }}}", "user: 0", "", model.Path{"securityContext"}, "not found"},
	} {
		t.Run(name, func(t *testing.T) {
			b := newBench(t, c.container, "", c.defaults, c.supplied)
			if got := summary(New(b, b.owner).Field(t.Context(), b.original, container.With(c.field...), "")); got != c.want {
				t.Errorf("got %q, want %q", got, c.want)
			}
		})
	}
}

func TestTheKeyOfAFlag(t *testing.T) {
	const switched = "args:\n- --v=1\n{{- if .Values.m.on }}\n- --metrics=:{{ .Values.m.port }}\n{{- end }}"
	for name, c := range map[string]struct{ container, defaults, supplied, want string }{
		"a switch":               {switched, `m: {"on": false, port: 8080}`, "m: {port: 45055}", "m.on; m.on=true"},
		"a switch and its port":  {switched, `m: {"on": false, port: 8080}`, "", "m.on; m.on=true; m.port=28080"},
		"an empty value":         {"args:\n{{- with .Values.port }}\n- --metrics=:{{ . }}\n{{- end }}", `port: ""`, "", "port; port=28080"},
		"an empty address":       {"args:\n{{- with .Values.bind }}\n- --metrics={{ . }}\n{{- end }}", "", "", "bind; bind=:28080"},
		"a switch that is on":    {"args:\n{{- if not .Values.quiet }}\n- --metrics=:9\n{{- end }}", "quiet: true", "", "quiet; quiet=false"},
		"two switches":           {"args:\n{{- if and .Values.a .Values.b }}\n- --metrics=:9\n{{- end }}", "{a: false, b: false}", "", "b; b=true; a=true"},
		"one of two switches":    {"args:\n{{- if or .Values.a .Values.b }}\n- --metrics=:9\n{{- end }}", "{a: false, b: false}", "", "b; b=true"},
		"a list of arguments":    {"args:\n- --v=1\n{{- range .Values.more }}\n- {{ . }}\n{{- end }}", "more: []", "", "more; keep more=[]; more[0]=--metrics=:28080"},
		"a map of arguments":     {"args:\n{{- range $k, $v := .Values.more }}\n- --{{ $k }}={{ $v }}\n{{- end }}", "more: {}", "", "more.metrics; more.metrics=:28080"},
		"a list that overrides":  {"{{- if .Values.args }}\nargs: {{ toJson .Values.args }}\n{{- else }}\nargs: [serve]\n{{- end }}", "args: []", "", "hard-coded"},
		"a flag of a like name":  {"args:\n{{- if .Values.tls }}\n- --metrics-secure=true\n{{- end }}", "tls: false", "", "hard-coded"},
		"no way to pass it here": {"args: [--v=1]", "metrics: {enabled: false}", "", "hard-coded"},
	} {
		t.Run(name, func(t *testing.T) {
			b := newBench(t, c.container, "", c.defaults, c.supplied)
			if got := summary(New(b, b.owner).Flag(t.Context(), b.original, container, "--metrics", ":28080")); got != c.want {
				t.Errorf("got %q, want %q", got, c.want)
			}
		})
	}
}

func TestTheLineOfAField(t *testing.T) {
	b := newBench(t, "{{- if .Values.off }}\nimage: a\n{{- else }}\nimage: a\n{{- end }}\nargs:\n- serve\n{{ include \"size\" . }}",
		"\n{{ define \"size\" }}resources: {requests: {memory: 1Mi}, limits: {cpu: 1}}{{ end }}", "", "")
	for want, field := range map[string]model.Path{
		"templates/pod.yaml:11 image":     container.With("image"),
		"templates/pod.yaml:7 name":       container.With("securityContext", "runAsUser"),
		"templates/pod.yaml:14 serve":     container.With("args", 0),
		"templates/pod.yaml:1 apiVersion": {"apiVersion"},
		"templates/pod.yaml:2 kind":       nil,
		"templates/_helpers.tpl:2 limits": limit,
	} {
		line := New(b, b.owner).Line(t.Context(), b.original, field)
		if got := fmt.Sprintf("%s:%d %s", line.Template, line.Number, line.Text[line.Start:line.End]); got != want {
			t.Errorf("%s: got %q, want %q", field, got, want)
		}
	}
}

func FuzzReading(f *testing.F) {
	f.Add(`{{ define "a" }}{{ include "a" (dict "x" .) }}{{ end }}{{ $d := dict }}{{ $_ := set $d "d" $d }}{{ include "a" $d | toYaml }}`)
	f.Add("k: {{ range $i, $v := .Values.a }}{{ tpl $v $ }}{{ else }}{{ dig \"a\" 1 (merge . .Values) }}{{ end }}\n- name: {{ printf \"%s\" }}")
	values := map[string]any{"a": []any{"{{ tpl (first .Values.a) . }}", map[string]any{"b": 1}}}
	f.Fuzz(func(t *testing.T, text string) {
		chart := templates.NewLibrary([]model.ChartPart{{Enabled: true, Templates: map[string][]byte{podTemplate: []byte(text)}}})
		parts := []model.ChartPart{{Templates: map[string][]byte{podTemplate: []byte(text)}}}
		templates.UsageOf(parts).ReadValues(parts, values)
		found := chart.Read(podTemplate, values)
		for _, p := range found.Passages {
			if !strings.HasPrefix(text[p.Offset:], p.Text) {
				t.Fatalf("the passage %q is not at %d", p.Text, p.Offset)
			}
		}
		s := &search{Chart: &Chart{library: chart}, Reading: found}
		for _, line := range s.lines("name", func(line string) (int, int) { return keySpan(line, "name") }) {
			if line.Text[line.Start:line.End] != "name" {
				t.Fatalf("%+v does not mark the key", line)
			}
		}
	})
}
