package helm

import (
	"context"
	"errors"
	"fmt"
	"reflect"
	"strings"
	"testing"

	"github.com/fluxcd/pkg/apis/meta"

	"github.com/gitlint/gitlint/internal/cache"
	"github.com/gitlint/gitlint/internal/cache/memo"
	"github.com/gitlint/gitlint/internal/cluster"
	"github.com/gitlint/gitlint/internal/model"
	"github.com/gitlint/gitlint/internal/render/manifest"
	"github.com/gitlint/gitlint/internal/worker"
)

func TestWhatTemplatesSee(t *testing.T) {
	for template, want := range map[string]string{
		"{{.Release.Name}} {{.Release.Namespace}} {{.Release.Service}} {{.Chart.Version}}":                   "shop team Helm 1.2.0+abc",
		"{{.Release.Revision}} {{.Release.IsUpgrade}} {{.Release.IsInstall}}":                                "2 true false",
		"{{with .Capabilities}}{{.KubeVersion}} {{.KubeVersion.GitVersion}} {{.HelmVersion.Version}}{{end}}": "v1.34.0 v1.34.0 v4.2.0",
		`{{.Capabilities.APIVersions.Has "apps/v1"}} {{.Capabilities.APIVersions.Has "batch/v1beta1"}}`:      "true false",
		`{{range .Capabilities.APIVersions}}{{.}} {{end}}{{has "apps/v1" .Capabilities.APIVersions}}`:        "v1 apps/v1 true",
		`{{(deepCopy .).Capabilities.APIVersions.Has "apps/v1"}}`:                                            "true",
		`{{(mergeOverwrite (dict) (deepCopy $)).Capabilities.KubeVersion.Minor}}`:                            "34",
		`{{(toJson . | fromJson).Capabilities.APIVersions}}`:                                                 "[v1 apps/v1]",
		`{{tpl "{{.Capabilities.APIVersions.Has \"apps/v1\"}}" .}}`:                                          "true",
		"{{toJson .Values}}": `{"kept":1,"map":{"a":1,"b":3}}`,
		`{{getHostByName "localhost"}}{{lookup "v1" "Secret" "team" "absent"}}{{keys (dict "b" 1 "c" 1 "a" 1)}}`: "map[][a b c]",
	} {
		request := requestFor(t, printing(template, files{"values.yaml": "kept: 1\ngone: 1\nmap: {a: 1, b: 2}"}))
		request.VersionSuffix, request.Values = "abc", parsed(t, "{gone: null, map: {b: 3}}")
		wantEqual(t, printed(t, render(t, request)), want)
	}
}

func TestHooks(t *testing.T) {
	result := render(t, requestFor(t, files{
		"templates/a.yaml":    hook("a", `" Pre-Install , test-success"`, "    helm.sh/hook-weight: '-5'\n    helm.sh/hook-delete-policy: Hook-Failed, hook-succeeded"),
		"templates/b.yaml":    hook("dropped", "pre-install,crd-install", ""),
		"templates/c.yaml":    hook("c", "post-delete", "    helm.sh/hook-weight: first"),
		"templates/NOTES.txt": "no: [yaml",
	}))
	wantEqual(t, fmt.Sprint(names(result)), "[a c]")
	want := &model.Hook{Events: []string{"pre-install", "test"}, Weight: -5, DeletePolicies: []string{"hook-failed", "hook-succeeded"}}
	wantEqual(t, asJSON(t, result.Objects[0].Hook), asJSON(t, want))
	wantEqual(t, asJSON(t, result.Objects[1].Hook), asJSON(t, &model.Hook{Events: []string{"post-delete"}}))
}

func TestEveryWayToSeeThePhaseGetsAnUpgradeRender(t *testing.T) {
	for _, condition := range []string{
		".Release.IsUpgrade", "not $.Release.IsInstall", "gt .Release.Revision 1", `index .Release "IsUpgrade"`, `eq (get .Release "Revision") 2`,
		`eq (include "helper" .Release) "true"`, `eq (tpl .Values.text .) "true"`, `eq (tpl (.Files.Get "text") $) "true"`,
		`contains "2" (toJson .Release)`, `contains "2" (.Release | toYaml)`, `contains "Upgrade\":true" (toJson $)`, `index .Release .Values.key`,
	} {
		result := render(t, requestFor(t, files{
			"values.yaml": "text: '{{.Release.IsUpgrade}}'\nkey: IsUpgrade", "text": "{{.Release.IsUpgrade}}", "templates/_a.tpl": `{{define "helper"}}{{.IsUpgrade}}{{end}}`,
			"templates/a.yaml": "{{if " + condition + "}}" + hook("later", "pre-upgrade", "") + "{{else}}" + hook("first", "pre-install", "") + "{{end}}",
		}))
		if len(result.Objects) != 2 || objectNamed(t, result, "later").Phase != model.Upgrade || objectNamed(t, result, "first").Phase != model.Install {
			t.Errorf("%s: got %q", condition, names(result))
		}
	}
}

func TestStableNames(t *testing.T) {
	for name, want := range map[string]struct {
		stable string
		varies bool
	}{
		"job-{{.Release.Revision}}":                {"job-", true},
		"job-{{randAlphaNum 5 | lower}}":           {"job-", true},
		`job-{{now | date "20060102150405"}}`:      {"job-", true},
		`job-{{.Chart.Version | replace "." "-"}}`: {"job-", false},
		"job-v2": {"job-v2", false},
	} {
		for _, job := range render(t, requestFor(t, files{"templates/a.yaml": hook(name, "pre-install,pre-upgrade", "")})).Objects {
			if job.StableName != want.stable || job.Hook.NameVaries != want.varies {
				t.Errorf("%s: got %s, %t", name, job.StableName, job.Hook.NameVaries)
			}
		}
	}
}

func TestAHookOfUpgradesAloneShowsItsRevision(t *testing.T) {
	for name, varies := range map[string]bool{"job-{{.Release.Revision}}": true, "job-s3": false} {
		template := "{{if .Release.IsUpgrade}}\n" + hook(name, "pre-upgrade", "") + "\n{{end}}"
		wantEqual(t, render(t, requestFor(t, files{"templates/a.yaml": template})).Objects[0].Hook.NameVaries, varies)
	}
}

func TestUpgradeFindsWhatTheInstallMade(t *testing.T) {
	request := requestFor(t, printing(`{{with lookup "v1" "Secret" "team" "shop"}}{{.data.password | b64dec}} in {{.metadata.namespace}}{{end}}`+
		` {{len ((lookup "v1" "Secret" "" "").items | default list)}}`,
		files{"templates/secret.yaml": "{apiVersion: v1, kind: Secret, metadata: {name: shop}, stringData: {password: first}}"}))
	wantEqual(t, printed(t, render(t, request)), "first in team 1")
	request.InstallOnly = true
	wantEqual(t, printed(t, render(t, request)), " 0")
}

func TestAListThatIsOnlyTestedAsksForAnyMember(t *testing.T) {
	const list = `lookup "v1" "Service" "" ""`
	for condition, asked := range map[string]string{
		list: cluster.Any, "(" + list + ")": cluster.Any, "gt (len (" + list + ")) 0": cluster.Any,
		"not (empty (" + list + "))": cluster.Any, "false}}{{else if " + list: cluster.Any,
		"(" + list + ").items": "", list + ` | dig "items" nil`: "", "(" + list + `) | dig "items" nil`: "",
		"$all := " + list: "", "not (not (" + list + ").items)": "",
	} {
		request := requestFor(t, printing("{{if "+condition+"}}some{{else}}none{{end}}", nil))
		alone := render(t, request)
		wantEqual(t, printed(t, alone), "none")
		wantEqual(t, fmt.Sprint(alone.Missed), fmt.Sprint([]model.Ref{{APIVersion: "v1", Kind: "Service", Name: asked}}))
		request.Existing = []map[string]any{StandIn(model.Ref{APIVersion: "v1", Kind: "Service", Name: cluster.Any})}
		if seesStandIn := printed(t, render(t, request)) == "some"; seesStandIn != (asked == cluster.Any) {
			t.Errorf("if %s: sees the stand-in: %t", condition, seesStandIn)
		}
	}
}

func TestLookupOfWhatGitDoesNotHold(t *testing.T) {
	request := requestFor(t, printing(`{{(lookup "v1" "ConfigMap" "infra" "site").data.zone}}`, nil))
	wantFailure(t, attempt(t, newRenderer(), request).Failure, manifest.Failure{
		Message: "looked up ConfigMap infra/site", Unchecked: true, Cause: causeLookup, File: "templates/_text.tpl", Line: 1,
	})
	request.Existing = []map[string]any{parsed(t, configMap("site", "  namespace: infra\ndata: {zone: north}"))}
	wantEqual(t, printed(t, render(t, request)), "north")
}

func TestRandomValuesRepeatAndLookReal(t *testing.T) {
	chart := printing(`{{randAlphaNum 8}} {{randAlphaNum 8}} {{uuidv4}} {{randInt 5 6}} {{now | date "2006"}} {{htpasswd "u" "p"}} {{randBytes 3}}
		{{- $ca := genCA "ca" 1}} {{(genSignedCert "a" nil nil 1 $ca).Cert | trunc 15}} {{encryptAES "k" "text" | decryptAES "k"}}`, nil)
	first := printed(t, render(t, requestFor(t, chart)))
	chart["templates/z.yaml"] = configMap("{{randAlpha 5}}", "")
	wantEqual(t, printed(t, render(t, requestFor(t, chart))), first)
	words := strings.Fields(first)
	if len(words[0]) != 8 || words[0] == words[1] || len(words[2]) != 36 || words[3] != "5" || len(words[5]) != 62 || words[7] != "-----BEGIN" || words[9] != "text" {
		t.Errorf("got %q", words)
	}
}

const widgetCRD = `apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: widgets.example.test
spec:
  group: example.test
  names: {kind: Widget}
  versions:
  - name: v1
    served: true
    schema: {description: "SCHEMA"}
`

func TestCRDFolder(t *testing.T) {
	request := requestFor(t, printing(`{{.Capabilities.APIVersions.Has "example.test/v1/Widget"}}`, files{"crds/a.yaml": widgetCRD + "---\n" + configMap("'{{other}}'", "")}))
	result := render(t, request)
	wantEqual(t, fmt.Sprint(names(result), printed(t, result)), "[widgets.example.test out]true")
	crd := result.Objects[0]
	wantEqual(t, asJSON(t, crd.Body["metadata"]), `{"labels":{"helm.toolkit.fluxcd.io/name":"store","helm.toolkit.fluxcd.io/namespace":"flux"},"name":"widgets.example.test"}`)
	wantEqual(t, crd.FromCRDFolder, true)
	request.SkipCRDs = true
	result = render(t, request)
	wantEqual(t, fmt.Sprint(names(result), printed(t, result)), "[out]false")
}

func TestSchemasOfCRDsAreLoadedOnDemand(t *testing.T) {
	for _, schema := range []string{"small", strings.Repeat("large ", largeCRD)} {
		for _, file := range []string{"templates/a.yaml", "crds/a.yaml"} {
			result := render(t, requestFor(t, files{file: strings.Replace(widgetCRD, "SCHEMA", schema, 1)}))
			crd := model.Object{Manifest: result.Objects[0].Body, SchemaDigest: result.Objects[0].SchemaDigest, Schemas: result.Schemas}
			whole, err := crd.Whole()
			if err != nil || strings.Contains(asJSON(t, crd.Manifest), schema) {
				t.Fatalf("got %v, %v", crd.Manifest, err)
			}
			wantEqual(t, model.Text(model.List(whole, "spec", "versions")[0], "schema", "description"), schema)
		}
	}
}

func TestPrecomputedGivesTheResultOfAFreshRender(t *testing.T) {
	large := strings.Repeat("precomputed ", largeCRD)
	request := requestFor(t, files{"crds/a.yaml": strings.Replace(widgetCRD, "SCHEMA", large, 1), "data": strings.Repeat("x", 1<<20)})
	disk := cache.Open(t.TempDir())
	// Each run has a worker of its own, and a release that is not in the cache.
	run := func(store *cache.Store, name string) (string, precomputed) {
		worker.Stop()
		r := newRenderer()
		r.Memo, request.Name = memo.New(store), name
		result := attempt(t, r, request)
		schemas, err := result.Schemas(result.Objects[0].SchemaDigest)
		if err != nil {
			t.Fatal(err)
		}
		return asJSON(t, []any{result, schemas}), r.loadPrecomputed(request.Chart)
	}
	_, laid := run(disk, "first")
	if len(laid.CRDs) != 1 || laid.RecordSize == 0 {
		t.Fatalf("precomputed are %d CRDs and a record size of %d", len(laid.CRDs), laid.RecordSize)
	}
	fresh, _ := run(nil, "second")
	cached, _ := run(disk, "second")
	wantEqual(t, cached, fresh)

	// A cache that has lost the schemas gives them again.
	trimmed := cache.Open(t.TempDir())
	for _, spec := range laid.CRDs {
		spec.Fields, spec.Schemas = model.Set(spec.Fields, model.PathOf("marker"), "from the cache"), nil
	}
	if err := errors.Join(trimmed.Save(precomputedKey(request.Chart), laid), disk.Save(precomputedKey(request.Chart), laid)); err != nil {
		t.Fatal(err)
	}
	cached, _ = run(trimmed, "second")
	wantEqual(t, cached, fresh)
	if marked, _ := run(disk, "third"); !strings.Contains(marked, "from the cache") {
		t.Error("the worker parsed the CRD again")
	}
	worker.Stop()
}

func TestValuesFilesReplaceTheDefaults(t *testing.T) {
	request := requestFor(t, printing("{{toJson .Values}}", files{"values.yaml": "a: 1\nb: 1", "prod.yaml": "b: 2", "bad.yaml": "a: 1\n\tb: 2"}))
	for want, list := range map[string][]ValuesFile{
		`{"b":2}`:       {{Name: "./prod.yaml"}},
		`{"a":1,"b":2}`: {{Name: "values.yaml"}, {Name: "prod.yaml"}},
		`{"c":3}`:       {{Name: "absent.yaml", Optional: true}, {Name: "site.yaml", Outside: true, Data: []byte("c: 3")}},
	} {
		request.ValuesFiles = list
		wantEqual(t, printed(t, render(t, request)), want)
	}
	for name, message := range map[string]string{"absent.yaml": "does not exist", "bad.yaml": "line 2"} {
		request.ValuesFiles = []ValuesFile{{Name: "prod.yaml"}, {Name: name}}
		wantFailure(t, attempt(t, newRenderer(), request).Failure, manifest.Failure{Message: message, Path: model.Path{"valuesFiles", 1}})
	}
}

func TestComposeValues(t *testing.T) {
	stored := Stored{"ConfigMap/a": {"values.yaml": "x: a\nmap: {a: 1}"}, "Secret/b": {"values.yaml": "x: b\nz: b", "port": "80"}}
	inline := parsed(t, "{z: inline, map: {b: 2}}")
	values, err := ComposeValues(t.Context(), stored, inline,
		meta.ValuesReference{Kind: "ConfigMap", Name: "a"}, meta.ValuesReference{Kind: "Secret", Name: "b"},
		meta.ValuesReference{Kind: "Secret", Name: "absent", Optional: true}, meta.ValuesReference{Kind: "Secret", Name: "b", ValuesKey: "port", TargetPath: "map.port"})
	if err != nil {
		t.Fatal(err)
	}
	wantEqual(t, asJSON(t, values), `{"map":{"a":1,"b":2,"port":80},"x":"b","z":"inline"}`)
	wantEqual(t, asJSON(t, inline), `{"map":{"b":2},"z":"inline"}`)
	if _, err := ComposeValues(t.Context(), stored, nil, meta.ValuesReference{Kind: "Secret", Name: "a"}); err == nil {
		t.Error("a ConfigMap passed for a Secret")
	}
}

func TestShortenName(t *testing.T) {
	wantEqual(t, ShortenName(strings.Repeat("a", 53)), strings.Repeat("a", 53))
	wantEqual(t, ShortenName(strings.Repeat("a", 54)), strings.Repeat("a", 40)+"-a3f01b693925")
}

func TestFailuresNameTheFileAndTheLine(t *testing.T) {
	const file = "templates/a.yaml"
	for name, test := range map[string]struct {
		chart files
		want  manifest.Failure
	}{
		"required":         {files{file: "\n{{required \"set the host\" .Values.host}}"}, manifest.Failure{File: file, Line: 2, Message: "set the host", Cause: CauseRefused}},
		"nil pointer":      {files{file: "{{range list 1}}\n\n{{$.Values.a.b}}{{end}}"}, manifest.Failure{File: file, Line: 3, Message: "nil pointer evaluating interface {}.b (at $.Values.a.b)"}},
		"in a helper":      {files{file: `{{include "h" .}}`, "templates/_h.tpl": "{{define \"h\"}}\n{{.Values.a.b}}{{end}}"}, manifest.Failure{File: "templates/_h.tpl", Line: 2, Message: "nil pointer"}},
		"in a subchart":    {files{"charts/db/Chart.yaml": chartFile("db", ""), "charts/db/" + file: "\n{{.Values.a.b}}"}, manifest.Failure{File: "charts/db/" + file, Line: 2}},
		"in tpl":           {files{file: "\n\n{{tpl .Values.text .}}", "values.yaml": "text: '{{.Values.a.b}}'"}, manifest.Failure{File: file, Line: 3, Message: "nil pointer"}},
		"tpl of a number":  {files{file: "{{tpl .Values.text .}}", "values.yaml": "text: 1"}, manifest.Failure{File: file, Line: 1, Message: "expected string; got float64 (at .Values.text)"}},
		"syntax":           {files{file: "\n{{nope}}"}, manifest.Failure{File: file, Line: 2, Message: `function "nope" not defined`, Cause: CauseChart}},
		"no environment":   {files{file: `{{env "HOME"}}`}, manifest.Failure{File: file, Line: 1, Message: `function "env" not defined`, Cause: CauseChart}},
		"includes itself":  {files{file: `{{define "a"}}{{include "a" .}}{{end}}{{include "a" .}}`}, manifest.Failure{File: file, Line: 1, Message: "nested reference"}},
		"bad output":       {files{file: configMap("a", "x: 1\nx: 2")}, manifest.Failure{File: file, Message: "line 6"}},
		"upgrade":          {files{file: `{{if .Release.IsUpgrade}}{{fail "no"}}{{end}}`}, manifest.Failure{File: file, Line: 1, Message: "every upgrade fails: no", Cause: CauseRefused}},
		"values.yaml":      {files{"values.yaml": "a: 1\n\tb: 2"}, manifest.Failure{File: "values.yaml", Line: 2}},
		"library":          {files{"Chart.yaml": chartFile("shop", "type: library")}, manifest.Failure{Message: "library chart"}},
		"newer chart API":  {files{"Chart.yaml": "apiVersion: v3\nname: shop\nversion: 1.0.0"}, manifest.Failure{File: "Chart.yaml", Message: "apiVersion v3"}},
		"no version":       {files{"Chart.yaml": "apiVersion: v2\nname: shop"}, manifest.Failure{File: "Chart.yaml", Message: "version"}},
		"older Kubernetes": {files{"Chart.yaml": chartFile("shop", "kubeVersion: '>=1.40.0-0'")}, manifest.Failure{Message: "needs Kubernetes >=1.40.0-0", Cause: CauseKubeVersion}},
	} {
		t.Run(name, func(t *testing.T) {
			wantFailure(t, attempt(t, newRenderer(), requestFor(t, test.chart)).Failure, test.want)
		})
	}
}

func TestTagMustBeTheChartsVersion(t *testing.T) {
	request := requestFor(t, nil)
	for tag, fails := range map[string]bool{"1.2.0": false, "v1.2.0": false, "1.2": false, "1.2.0_7": false, "latest": false, "1": true, "1.3.0": true} {
		request.Tag = tag
		if failure := attempt(t, newRenderer(), request).Failure; (failure != nil) != fails {
			t.Errorf("%s: got %v", tag, failure)
		}
	}
}

func TestCachedRenderFollowsWhatTheChartAsked(t *testing.T) {
	disk := cache.Open(t.TempDir())
	request := requestFor(t, printing(`{{.Capabilities.APIVersions.Has "a/v1"}} {{.Values.x}}`, chartWithHook()))
	run := func(r *Renderer, apis apiList, x string) *Result {
		r.Memo, request.APIs, request.Values = memo.New(disk), apis, map[string]any{"x": x}
		return attempt(t, r, request)
	}
	fresh := run(newRenderer(), apiList{"a/v1"}, "one")
	wantEqual(t, printed(t, run(newRenderer(), apiList{"b/v1"}, "one")), "false one")
	wantEqual(t, printed(t, run(newRenderer(), apiList{"a/v1"}, "two")), "true two")
	request.Chart = FromArchive(request.Chart.Digest, func(context.Context) ([]byte, error) { return nil, fmt.Errorf("the chart was loaded") })
	if cached := run(newRenderer(), apiList{"a/v1", "b/v1"}, "one"); !reflect.DeepEqual(cached.Objects, fresh.Objects) {
		t.Errorf("got  %+v\nwant %+v", cached, fresh)
	}
}

func TestOnlyRendersOneTemplateWithWhatItNeeds(t *testing.T) {
	request := requestFor(t, printing(`{{include (print $.Template.BasePath "/a.yaml") . | len}}`, chartWithHook()))
	want := printed(t, render(t, request))
	request.Only = "templates/out.yaml"
	result := render(t, request)
	if printed(t, result) != want || strings.Contains(fmt.Sprint(names(result)), "sync") {
		t.Errorf("got %q", names(result))
	}
}

func TestRecordSizeCountsCompressedBytes(t *testing.T) {
	const secretLimit = 1 << 20
	for expression, tooLarge := range map[string]bool{`repeat 2000000 "a"`: false, "randAlphaNum 900000": false, "randAlphaNum 1200000": true} {
		if size := render(t, requestFor(t, printing("{{"+expression+"}}", nil))).RecordBytes; size > secretLimit != tooLarge || size == 0 {
			t.Errorf("%s: got %d bytes", expression, size)
		}
	}
}

func TestAFailureAfterALookupIsJudgedByTheWholeTemplate(t *testing.T) {
	const look, fail = `{{$s := lookup "v1" "Secret" "team" "other"}}`, `{{$s.data.key | b64dec}}`
	const include = `{{include (print $.Template.BasePath "/b.yaml") . | sha256sum}}`
	for name, test := range map[string]struct {
		chart     files
		unchecked bool
	}{
		"a file is included in between": {
			files{"templates/a.yaml": look + include + fail, "templates/b.yaml": configMap("b", "")}, true,
		},
		"a subchart's file has the same name": {files{
			"templates/a.yaml":     `{{fail "no"}}`,
			"charts/db/Chart.yaml": chartFile("db", ""), "charts/db/templates/a.yaml": look,
		}, false},
	} {
		failure := attempt(t, newRenderer(), requestFor(t, test.chart)).Failure
		if failure == nil || failure.Unchecked != test.unchecked {
			t.Errorf("%s: got %#v", name, failure)
		}
	}
}
