package locate_test

import (
	"strings"
	"testing"

	"github.com/gitlint/gitlint/internal/model"
)

const release = `apiVersion: helm.toolkit.fluxcd.io/v2
kind: HelmRelease
metadata: {name: web, namespace: team}
spec:
  chart:
    spec:
      chart: ./chart
      sourceRef: {kind: GitRepository, name: vendor, namespace: flux-system}
`

// vendored is a release of another repository's chart, with more of its spec.
func vendored(template, spec string) files {
	return files{
		"apps/release.yaml": release + indented(spec), "vendor/chart/templates/web.yaml": template,
		"vendor/chart/Chart.yaml": "{apiVersion: v2, name: web, version: 1.0.0}", "vendor/chart/values.yaml": "a: {b: {size: 100Mi}}\n",
	}
}

// own moves the chart into the repository.
func own(f files) files {
	moved := files{}
	for name, text := range f {
		moved[strings.TrimPrefix(name, "vendor/")] = strings.Replace(text, "name: vendor", "name: flux-system", 1)
	}
	return moved
}

func TestValuesLayers(t *testing.T) {
	const key, inRelease = "a.b.size", "apps/release.yaml: "
	template := sized("{{ .Values.a.b.size }}")
	held := func(kind, data, spec string) files {
		return vendored(template, spec).with(files{"apps/v.yaml": "apiVersion: v1\nkind: " + kind + "\nmetadata: {name: v, namespace: team}\n" + data + "\n"})
	}
	const text, from = "data:\n  values.yaml: |\n    a:\n      b: {size: 200Mi}", "valuesFrom: [{kind: ConfigMap, name: v}]\n"
	valuesFiles := own(vendored(template, "")).with(files{"chart/prod.yaml": "a: {b: {size: 200Mi}}\n"})
	valuesFiles["apps/release.yaml"] = strings.Replace(valuesFiles["apps/release.yaml"], "./chart\n", "./chart\n      valuesFiles: [chart/values.yaml, chart/prod.yaml]\n", 1)
	run(t, map[string]example{
		"no values":               {files: vendored(template, ""), at: inRelease + "spec", key: key, says: "set a.b.size to 1Gi"},
		"empty values":            {files: vendored(template, "values:"), at: inRelease + "values", key: key},
		"the deepest parent":      {files: held("ConfigMap", strings.Replace(text, "size", "other", 1), from+"values: {a: {c: 1}}"), at: "apps/v.yaml: b", key: key},
		"inline wins":             {files: held("ConfigMap", text, from+"values: {a: {b: {size: 300Mi}}}"), at: inRelease + "300Mi", key: key},
		"a ConfigMap's text":      {files: held("ConfigMap", text, from+"values: {a: {b: {other: 1}}}"), at: "apps/v.yaml: 200Mi", key: key},
		"a targetPath":            {files: held("ConfigMap", "data: {s: 200Mi}", "valuesFrom: [{kind: ConfigMap, name: v, valuesKey: s, targetPath: a.b.size}]"), at: "apps/v.yaml: 200Mi", key: key},
		"a file of valuesFiles":   {files: valuesFiles, at: "chart/prod.yaml: 200Mi", key: key},
		"a new key skips Secrets": {files: held("Secret", "stringData: {values.yaml: 'a: {b: {password: x}}'}", "valuesFrom: [{kind: Secret, name: v}]\nvalues: {}"), at: inRelease + "values", key: key},
		"a Secret in base64":      {files: held("Secret", "data: {values.yaml: YToge2I6IHtzaXplOiAyMDBNaX19}", "valuesFrom: [{kind: Secret, name: v}]"), at: "apps/v.yaml: YToge2I6IHtzaXplOiAyMDBNaX19", key: key, manual: true},
		"a post-renderer overrides": {
			files: vendored(template, "postRenderers:\n- kustomize:\n"+indented(indented(patches(merging(raise))))), at: inRelease + "200Mi",
		},
		"a post-renderer has put another container first": {
			files: vendored(template, "postRenderers:\n- kustomize:\n"+indented(indented(patches(merging("{name: first}"))))),
			field: model.Path{"spec", "template", "spec", "containers", 1, "resources", "limits", "memory"}, value: "1Gi", at: inRelease + "spec", key: key,
		},
		"containers in a block of text": {
			files: vendored(strings.Replace(web, "containers:", "containers:\n{{ .Values.more | indent 8 }}", 1), "values:\n  more: |\n    - name: extra\n      image: x"),
			at:    inRelease + "extra", key: "more", manual: true,
		},
		"containers in a list": {
			files: vendored(strings.Replace(web, "containers:", "containers:\n{{ toYaml .Values.more | indent 8 }}", 1), "values:\n  more: [{name: extra}]"),
			at:    inRelease + "name: extra", key: "more[0].resources.limits.memory",
		},
	})
}

func TestBadValuesPointAtTheirLine(t *testing.T) {
	const bad, from = "a: 1\nb: c: d\ne: 2", "valuesFrom: [{kind: ConfigMap, name: v}]"
	for want, holder := range map[string]files{
		"apps/v.yaml: b: c: d": {"apps/v.yaml": "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: v, namespace: team}\ndata:\n  values.yaml: |\n" + indented("  "+strings.ReplaceAll(bad, "\n", "\n  "))},
		"apps/values.yaml: b: c: d": {
			"apps/values.yaml":        bad,
			"apps/kustomization.yaml": "resources: [release.yaml]\nconfigMapGenerator: [{name: v, namespace: team, files: [values.yaml], options: {disableNameSuffixHash: true}}]",
		},
	} {
		s := stage(t, vendored(web, from).with(holder), "")
		if got := s.marked(s.locate(s.Clusters[0].Gaps[0]).Location); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestHardCodedFields(t *testing.T) {
	const picked, inTemplate = "apps/release.yaml: ./chart", "chart/templates/web.yaml: "
	hook := strings.Replace(web, "namespace: team}", "namespace: team, annotations: {helm.sh/hook: pre-upgrade}}", 1)
	second := model.Path{"spec", "template", "spec", "containers", 1, "resources", "limits", "memory"}
	run(t, map[string]example{
		"a patch":                       {files: vendored(web, ""), flux: "2.6.0", at: picked, says: "hard-coded in templates/web.yaml:17; add a post-renderer"},
		"a patch that keeps the order":  {files: vendored(web, ""), field: second, value: "1Gi", at: picked, says: "templates/web.yaml:18"},
		"a patch after the others":      {files: vendored(web, "postRenderers: [{kustomize: {images: [{name: web, newTag: b}]}}]"), at: picked},
		"a hook on a new Flux":          {files: vendored(hook, ""), flux: "2.9.1", at: picked, says: "reach hooks on Flux 2.9.1"},
		"a hook on an assumed Flux":     {files: vendored(hook, ""), at: picked, says: "(assumed"},
		"a hook on an old Flux":         {files: vendored(hook, ""), flux: "2.8.6", at: picked, says: "no post-renderer can reach a hook on Flux 2.8.6", manual: true},
		"a hook that is kept apart":     {files: vendored(hook, "postRenderStrategy: nohooks"), at: picked, says: "set spec.postRenderStrategy to combined", manual: true},
		"a hook named for its revision": {files: vendored(strings.Replace(hook, "name: web", `name: "web-{{ .Release.Revision }}"`, 1), ""), at: picked},
		"an own template":               {files: own(vendored(web, "")), at: inTemplate + "100Mi", says: "a new version"},
		"a missing field in an own template": {
			files: own(vendored(strings.ReplaceAll(web, "\n", "\r\n"), "")), field: second, value: "1Gi", at: inTemplate + "name: proxy",
		},
		"a missing key of an own template's mapping": {
			files: own(vendored(web, "")), field: container.With("resources", "requests", "cpu"), value: "1m", at: inTemplate + "resources",
		},
		"an empty mapping in an own template": {files: own(vendored(web+"          resources: {}\n", "")), field: second, value: "1Gi", at: inTemplate + "resources"},
		"an own helper": {
			files: own(vendored(strings.Replace(web, "memory: 100Mi", `{{ include "size" . }}`, 1), "")).with(files{
				"chart/templates/_helpers.tpl": "{{ define \"size\" -}}\nmemory: \"64Mi\"\n{{- end }}",
			}),
			at: "chart/templates/_helpers.tpl: 64Mi",
		},
	})
}

func TestAValueThatIsATemplate(t *testing.T) {
	field := container.With("env", 0, "valueFrom", "secretKeyRef", "name")
	chart := func(env, values string) files {
		return vendored(strings.Replace(sized("1Gi"), "resources:", "env: "+env+"\n          resources:", 1), values)
	}
	const entry = `{name: A, valueFrom: {secretKeyRef: {key: a, name: "{{ .Release.Name }}-dbb"}}}`
	examples := map[string]example{
		"a single value": {
			files: chart(`[{name: A, valueFrom: {secretKeyRef: {name: {{ tpl .Values.secret . }}}}}]`, `values: {secret: "{{ .Release.Name }}-dbb"}`),
			at:    `apps/release.yaml: "{{ .Release.Name }}-dbb"`, key: "secret", says: "to {{ .Release.Name }}-db",
		},
		"in a list": {
			files: chart(`{{ tpl (toJson .Values.env) . }}`, `values: {env: [`+entry+`]}`),
			at:    `apps/release.yaml: "{{ .Release.Name }}-dbb"`, key: "env[0].valueFrom.secretKeyRef.name", says: "to {{ .Release.Name }}-db",
		},
		"in a block of text": {
			files: chart(`{{ tpl .Values.env . | nindent 10 }}`, "values:\n  env: |\n    - name: A\n      valueFrom:\n        secretKeyRef:\n          name: {{ .Release.Name }}-dbb"),
			at:    `apps/release.yaml: {{ .Release.Name }}-dbb`, key: "env", manual: true,
		},
	}
	for name, e := range examples {
		e.field, e.value = field, "web-db"
		examples[name] = e
	}
	run(t, examples)
}

func TestLinesAddedToATemplateEndAsItsOwnDo(t *testing.T) {
	s := stage(t, own(vendored(strings.ReplaceAll(web, "\n", "\r\n"), "")), "")
	field := container.With("resources", "requests", "cpu")
	remedy := &model.Remedy{Set: []model.Setting{{Path: field, Value: "1m"}}}
	finding := s.locate(model.Verdict{At: model.Place{Object: s.object("Deployment"), Path: field}, Remedy: remedy})
	want := "resources:\r\n            requests:\r\n              cpu: 1m\r\n            limits:\r\n"
	if got := s.fixed(finding).files["chart/templates/web.yaml"]; !strings.Contains(got, want) {
		t.Errorf("got %q", got)
	}
}

func TestARemedyThatNamesNoFieldGivesNoEdit(t *testing.T) {
	s := stage(t, vendored(web, "values: {list: [a]}"), "")
	inValues := model.Place{Object: s.object("HelmRelease"), Values: model.Path{"list"}}
	inChart := model.Place{Object: s.object("Deployment"), Path: container}
	for _, c := range []struct {
		at    model.Place
		field model.Path
	}{{inValues, nil}, {inChart, nil}, {inChart, container.With("args", -1)}} {
		remedy := &model.Remedy{Set: []model.Setting{{Path: c.field, Value: int64(1)}}}
		if fix := s.locate(model.Verdict{Help: "help", At: c.at, Remedy: remedy}).Fix; len(fix.Edits) > 0 {
			t.Errorf("%q: got %+v", c.field, fix.Edits)
		}
	}
}

func TestAnEmptyRemedyIsNone(t *testing.T) {
	s := stage(t, vendored(web, ""), "")
	at := model.Place{Object: s.object("Deployment"), Path: limit}
	got, want := s.locate(model.Verdict{At: at, Remedy: &model.Remedy{}}), s.locate(model.Verdict{At: at})
	if got.Fix.Description != want.Fix.Description {
		t.Errorf("got %q, want %q", got.Fix.Description, want.Fix.Description)
	}
}
