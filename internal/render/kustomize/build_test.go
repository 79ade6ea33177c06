package kustomize

import (
	"cmp"
	"fmt"
	"maps"
	"math/rand/v2"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	fluxkustomize "github.com/fluxcd/pkg/kustomize"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/gitlint/gitlint/internal/cache"
	"github.com/gitlint/gitlint/internal/cache/memo"
	"github.com/gitlint/gitlint/internal/model"
	"github.com/gitlint/gitlint/internal/render/manifest"
	"github.com/gitlint/gitlint/internal/render/source/sourcetest"
)

// onDisk builds as kustomize-controller does.
func onDisk(t *testing.T, repo files, spec string) ([]map[string]any, error) {
	root := t.TempDir()
	sourcetest.Write(t, root, repo)
	dir := filepath.Join(root, "app")
	object := unstructured.Unstructured{Object: map[string]any{"spec": parsed(t, spec)}}
	if _, err := fluxkustomize.NewGenerator(root, object).WriteFile(dir); err != nil {
		return nil, err
	}
	built, err := fluxkustomize.SecureBuild(root, dir, false)
	if err != nil {
		return nil, err
	}
	text, err := built.AsYaml()
	check(t, err)
	return manifest.ParseStream(text)
}

const (
	component   = "apiVersion: kustomize.config.k8s.io/v1alpha1\nkind: Component\n"
	scalePatch  = `{target: {name: web}, patch: '[{"op": "replace", "path": "/spec/replicas", "value": 3}]'}`
	widget      = "{apiVersion: example.test/v1, kind: Widget, metadata: {name: w}, spec: {parts: [{name: a}]}}"
	widgetParts = `{"definitions": {"w": {"x-kubernetes-group-version-kind": [{"group": "example.test", "version": "v1", "kind": "Widget"}],
		"properties": {"spec": {"properties": {"parts": {"type": "array", "items": {}, "x-kubernetes-patch-merge-key": "name", "x-kubernetes-patch-strategy": "merge"}}}}}}}`
)

func TestBuildEqualsFluxs(t *testing.T) {
	for name, test := range map[string]struct {
		repo  files
		spec  string
		fails bool
	}{
		"generated": {repo: files{
			"app/b.yml": configMap("b", ""), "app/.hidden/a.yaml": configMap("a", ""), "app/c.json": "{", "app/d.YAML": "{", "app/empty.yaml": "# nothing",
			"app/sub/Kustomization": "resources: [in.yaml]", "app/sub/in.yaml": web, "app/sub/out.yaml": "{", "app/x/y/z.yaml": configMap("z", ""),
		}},
		"nothing to apply":       {repo: files{"app/README.md": ""}},
		"empty file":             {repo: files{top: ""}},
		"empty list":             {repo: files{top: "resources: []"}},
		"only a header":          {repo: files{top: "apiVersion: kustomize.config.k8s.io/v1beta1\nkind: Kustomization"}},
		"empty list below":       {repo: files{top: "resources: [sub]", "app/sub/kustomization.yaml": "resources: []"}},
		"empty file below":       {repo: files{top: "resources: [sub]", "app/sub/kustomization.yaml": ""}, fails: true},
		"two files":              {repo: files{top: "resources: [a.yaml]", "app/kustomization.yml": "resources: [a.yaml]", "app/a.yaml": web}, fails: true},
		"component as the path":  {repo: files{top: component + "resources: [a.yaml]", "app/a.yaml": web}},
		"unknown key at the top": {repo: files{top: "resources: [a.yaml]\nunknown: 1", "app/a.yaml": web}},
		"unknown key below":      {repo: files{top: "resources: [sub]", "app/sub/kustomization.yaml": "resources: []\nunknown: 1"}, fails: true},
		"stray values":           {repo: files{"app/values.yaml": "replicas: 1"}, fails: true},
		"Flux's fields": {
			repo: files{
				top: "resources: [../base]\nnamePrefix: own-\nnamespace: own\nimages: [{name: nginx, newName: mirror/nginx}]", "base/kustomization.yaml": "resources: [web.yaml]",
				"base/web.yaml": web, "parts/kustomization.yaml": component + "configMapGenerator: [{name: c, literals: [a=b]}]",
			},
			spec: "{targetNamespace: team, namePrefix: p-, nameSuffix: -s, images: [{name: nginx, newTag: '2'}], components: [../parts, ../absent], " +
				"ignoreMissingComponents: true, patches: [" + scalePatch + "]}",
		},
		"only a component":  {repo: files{"app/README.md": "", "parts/kustomization.yaml": component + "configMapGenerator: [{name: c}]"}, spec: "components: [../parts]"},
		"missing component": {repo: files{"app/a.yaml": web}, spec: "components: [../absent]", fails: true},
		"origins wanted":    {repo: files{"app/a.yaml": web}, spec: "buildMetadata: [originAnnotations]"},
		"deprecated fields": {repo: files{
			top: "bases: [../base]\ncommonLabels: {a: b}\npatchesStrategicMerge: [p.yaml]\npatchesJson6902: [" + scalePatch + "]", "base/kustomization.yaml": "resources: [web.yaml]",
			"base/web.yaml": web, "app/p.yaml": strings.Replace(web, "nginx", "other", 1),
		}},
		"generators": {repo: files{
			top:         "configMapGenerator: [{name: c, files: [k=e.env, ../x/kustomization.yaml], envs: [e.env]}]\nsecretGenerator: [{name: s, literals: [a=b]}]",
			"app/e.env": "A=1\n", "x/kustomization.yaml": "# any\ntext",
		}},
		"inline transformer": {repo: files{
			top: "resources: [a.yaml]\ntransformers:\n- |\n  {apiVersion: builtin, kind: PrefixTransformer, metadata: {name: p}, prefix: p-, fieldSpecs: [{path: metadata/name}]}", "app/a.yaml": web,
		}},
		"annotations replaced": {
			repo: files{"app/a.yaml": web},
			spec: `patches: [{target: {name: web}, patch: '[{"op": "add", "path": "/metadata/annotations", "value": {"a": "b"}}]'}]`,
		},
		"annotations absent": {
			repo: files{top: "resources: [a.yaml]\n" + `patchesJson6902: [{target: {name: web}, patch: '[{"op": "add", "path": "/metadata/annotations/a", "value": "b"}]'}]`, "app/a.yaml": web}, fails: true,
		},
		"own schema": {repo: files{
			top: "resources: [a.yaml]\nopenapi: {path: s.json}\npatches: [{path: p.yaml}]", "app/s.json": widgetParts,
			"app/a.yaml": widget, "app/p.yaml": strings.Replace(widget, "name: a", "name: b", 1),
		}},
		"odd scalars": {repo: files{"app/a.yaml": configMap("a", "x: [yes, 0644, 1e3, 2024-01-02, ~, {a: }, 1.0]\nz:\n-\nk: &k {a: 1}\nm: {<<: *k}")}},
		"list":        {repo: files{"app/a.yaml": "{apiVersion: v1, kind: List, items: [" + widget + "]}"}},
		"CRLF, mark":  {repo: files{top: "\ufeffresources:\r\n- a.yaml\r\n", "app/a.yaml": "\ufeff" + strings.ReplaceAll(web+"---\n"+configMap("a", ""), "\n", "\r\n")}},
		"Helm":        {repo: files{top: "helmCharts: [{name: a}]"}, fails: true},
	} {
		t.Run(name, func(t *testing.T) {
			want, err := onDisk(t, test.repo, cmp.Or(test.spec, "{}"))
			result := attempt(t, newBuilder(), test.repo, test.spec)
			if (err != nil) != test.fails || (result.Failure != nil) != test.fails {
				t.Fatalf("got the failure %v; Flux has %v", result.Failure, err)
			}
			var got []map[string]any
			for _, object := range result.Objects {
				got = append(got, object.Body)
			}
			wantJSON(t, got, asJSON(t, want))
		})
	}
}

func TestFailuresNameTheFileTheLineAndTheCause(t *testing.T) {
	const listed, file = "resources: [a.yaml]\n", "app/a.yaml"
	secret := "apiVersion: v1\nkind: Secret\nmetadata: {name: s}\nstringData: {password: hunter2}\n"
	entry := model.Path{"resources", 0}
	for name, test := range map[string]struct {
		repo files
		spec string
		want manifest.Failure
	}{
		"no path":          {files{"apps/a.yaml": web}, "", manifest.Failure{Message: "the nearest name is apps", Path: model.Path{"spec", "path"}}},
		"misspelt":         {files{top: listed, "app/a.yml": web}, "", manifest.Failure{File: top, Path: entry, Message: "the nearest name is a.yml"}},
		"ignored":          {files{top: listed, file: web, ".sourceignore": "a.yaml"}, "", manifest.Failure{File: top, Path: entry, Message: "ignore rule"}},
		"outside":          {files{top: "resources: [../../a.yaml]"}, "", manifest.Failure{File: top, Path: entry, Message: "outside the source"}},
		"bare folder":      {files{top: "resources: [sub]", "app/sub/a.yaml": web}, "", manifest.Failure{File: top, Path: entry, Message: "has no kustomization file"}},
		"circle":           {files{top: "resources: [../b]", "b/kustomization.yaml": "resources: [../app]"}, "", manifest.Failure{File: "b/kustomization.yaml", Message: "cycle"}},
		"tab":              {files{file: secret + "---\n" + configMap("a", "\tx: 1")}, "", manifest.Failure{File: file, Line: 10, Message: "tab"}},
		"repeated key":     {files{file: "# comment\n\n" + secret + "type: a\ntype: b"}, "", manifest.Failure{File: file, Line: 8, Message: `"type" is repeated`}},
		"no object":        {files{file: secret + "---\npassword: hunter2"}, "", manifest.Failure{File: file, Line: 6, Message: "not a Kubernetes object"}},
		"no name":          {files{file: strings.Replace(secret, "name:", "nam:", 1)}, "", manifest.Failure{File: file, Line: 1, Message: "no metadata.name"}},
		"number as key":    {files{file: secret + "data:\n  80: a"}, "", manifest.Failure{File: file, Line: 6, Message: "not a string"}},
		"twice":            {files{file: secret, "app/b.yaml": secret}, "", manifest.Failure{File: "app/b.yaml", Message: "already registered"}},
		"unknown field":    {files{"app/b/kustomization.yaml": "resource: []"}, "", manifest.Failure{File: "app/b/kustomization.yaml", Path: model.Path{"resource"}, Message: "no field resource"}},
		"bad literal":      {files{top: "secretGenerator: [{name: s, literals: [hunter2]}]"}, "", manifest.Failure{File: top, Message: "literal"}},
		"repeated literal": {files{top: "secretGenerator: [{name: s, literals: [a=hunter2, a=hunter2]}]"}, "", manifest.Failure{File: top, Message: "key"}},
		"bad env file":     {files{top: "secretGenerator: [{name: s, envs: [e]}]", "app/e": "A=hunter2\xff"}, "", manifest.Failure{File: top, Message: ": a line has invalid utf8"}},
		"Flux component":   {files{file: web}, "components: [absent]", manifest.Failure{Path: model.Path{"spec", "components", 0}, Message: "does not exist"}},
		"own patch": {
			files{top: listed + "patches: [" + scalePatch + ", {path: p.yaml}]", file: web, "app/p.yaml": secret}, "patches: [" + scalePatch + "]",
			manifest.Failure{File: top, Path: model.Path{"patches", 1}, Message: "no resource matches"},
		},
		"Flux patch": {
			files{top: listed + "patches: [" + scalePatch + "]", file: web + "---\n" + secret},
			`patches: [{target: {kind: Secret}, patch: '[{"op": "add", "path": "/a/b", "value": "hunter2"}]'}]`,
			manifest.Failure{Path: model.Path{"spec", "patches", 0}, Message: "/a/b"},
		},
		"patch that is none": {files{file: web}, `patches: [{target: {name: web}, patch: "password: hunter2"}]`, manifest.Failure{Path: model.Path{"spec", "patches", 0}, Message: "patch"}},
	} {
		t.Run(name, func(t *testing.T) { wantFailure(t, attempt(t, newBuilder(), test.repo, test.spec).Failure, test.want) })
	}
}

func TestIdlePatches(t *testing.T) {
	result := attempt(t, newBuilder(), files{
		"app/a.yaml": web + "---\n" + configMap("gone", ""),
		top: "resources: [a.yaml]\nnamePrefix: p-\npatches:\n- " + scalePatch + "\n- " + strings.Replace(scalePatch, "web", "old", 1) +
			"\n- {target: {name: gone}, patch: '{kind: ConfigMap, metadata: {name: any}, $patch: delete}'}",
	}, "patches: ["+strings.Replace(scalePatch, "name: web", "kind: Job", 1)+"]")
	wantNames(t, result, "p-web")
	var idle []string
	for _, patch := range result.Idle {
		idle = append(idle, fmt.Sprint(patch.File, " ", patch.Path, " ", DescribeTarget(patch.Target)))
	}
	wantJSON(t, idle, `["app/kustomization.yaml patches[1].target.name name=old"," spec.patches[0].target kind=Job"]`)
}

func TestTraceListsWritersInOrder(t *testing.T) {
	request := requestFor(t, files{
		"base/kustomization.yaml": "resources: [web.yaml]\nnamePrefix: b-", "base/web.yaml": web, "other/kustomization.yaml": "configMapGenerator: [{name: c}]",
		top: "resources: [../base, ../other]\npatches: [{path: p.yaml}]", "app/p.yaml": web,
	}, "patches: ["+scalePatch+"]")
	result, err := newBuilder().Trace(t.Context(), request)
	check(t, err)
	var writers [][]string
	for _, object := range result.Objects {
		var own []string
		for _, writer := range object.Writers {
			own = append(own, strings.TrimSpace(fmt.Sprint(writer.File, " ", writer.Path)))
		}
		writers = append(writers, own)
	}
	wantJSON(t, writers, `[["base/web.yaml","base/kustomization.yaml","app/p.yaml","spec.patches[0].patch","app/kustomization.yaml","spec"],`+
		`["other/kustomization.yaml configMapGenerator[0]","other/kustomization.yaml","app/kustomization.yaml","spec"]]`)
}

func TestCachedBuildEqualsAFreshOne(t *testing.T) {
	choices := map[string][]string{
		top:                          {"resources: [a.yaml]", "resources: [b.yaml, sub]"},
		"app/a.yaml":                 {configMap("a", ""), configMap("b", ""), "{"},
		"app/b.yaml":                 {configMap("c", ""), web},
		"app/sub/kustomization.yaml": {"resources: [c.yaml]", "resources: [../a.yaml]"},
		"app/sub/c.yaml":             {configMap("d", ""), configMap("e", "")},
		".sourceignore":              {"a.yaml", "sub/"},
	}
	names := slices.Sorted(maps.Keys(choices))
	random, disk, repo := rand.New(rand.NewPCG(1, 2)), cache.Open(t.TempDir()), files{}
	for range 200 {
		name := names[random.IntN(len(names))]
		if at := random.IntN(len(choices[name]) + 1); at < len(choices[name]) {
			repo[name] = choices[name][at]
		} else {
			delete(repo, name)
		}
		spec := []string{"", "targetNamespace: team"}[random.IntN(2)]
		cached := newBuilder()
		cached.Memo = memo.New(disk)
		wantJSON(t, attempt(t, cached, repo, spec), asJSON(t, attempt(t, newBuilder(), repo, spec)))
	}
}

type excess struct {
	repo  files
	limit string
}

func excesses() map[string]excess {
	var aliases, copies strings.Builder
	for i := 1; i < 40; i++ {
		fmt.Fprintf(&aliases, "a%d: &a%[1]d [*a%d, *a%[2]d]\n", i, i-1)
		fmt.Fprintf(&copies, "- {op: copy, from: /spec, path: /spec/a%d}\n", i)
	}
	bomb := configMap("a", "a0: &a0 [x, x]\n"+aliases.String())
	return map[string]excess{
		"aliases":            {files{"app/a.yaml": bomb}, "alias"},
		"aliases in a patch": {files{top: fmt.Sprintf("patches: [{patch: %q}]", bomb)}, "alias"},
		"aliases in plugins": {files{top: fmt.Sprintf("transformers: [%q]", bomb)}, "alias"},
		"depth":              {files{"app/a.yaml": configMap("a", "x: "+strings.Repeat("[", 99999))}, "depth"},
		"copies":             {files{top: "resources: [a.yaml]\npatches: [{path: p.yaml, target: {name: web}}]", "app/a.yaml": web, "app/p.yaml": copies.String()}, "copies"},
	}
}

func wantRefusal(t testing.TB, b *Builder, test excess) {
	if failure := attempt(t, b, test.repo, "").Failure; failure == nil || !failure.Unchecked || !strings.Contains(failure.Message, test.limit) {
		t.Errorf("got %#v, want the limit on %s", failure, test.limit)
	}
}

func TestLimits(t *testing.T) {
	for name, test := range excesses() {
		t.Run(name, func(t *testing.T) { wantRefusal(t, newBuilder(), test) })
	}
}

func TestAPluginPastALimitIsNamedInItsOwnList(t *testing.T) {
	deep := "{x: " + strings.Repeat("[", 99999)
	result := attempt(t, newBuilder(), files{top: fmt.Sprintf("generators: [g.yaml]\nvalidators: [%q]", deep)}, "")
	wantFailure(t, result.Failure,
		manifest.Failure{File: top, Path: model.Path{"validators", 0}, Unchecked: true, Message: "depth"})
}

func BenchmarkRefusal(b *testing.B) {
	for name, test := range excesses() {
		b.Run(name, func(b *testing.B) {
			b.ReportAllocs()
			for b.Loop() {
				wantRefusal(b, newBuilder(), test)
			}
		})
	}
}

func TestTimeLimit(t *testing.T) {
	doubling, crowd := files{top: "resources: [../0]", "40/kustomization.yaml": "resources: []"}, ""
	for i := range 40 {
		doubling[fmt.Sprint(i, "/kustomization.yaml")] = fmt.Sprintf("resources: [../%d, ../%[1]d]", i+1)
	}
	for i := range 600 {
		crowd += configMap(fmt.Sprint("a", i), "---")
	}
	for _, repo := range []files{doubling, {"app/a.yaml": crowd}} {
		disk, b := cache.Open(t.TempDir()), newBuilder()
		for _, b.Limits.Time = range []time.Duration{5 * time.Millisecond, 6 * time.Millisecond} {
			b.Memo = memo.New(disk)
			wantRefusal(t, b, excess{repo, "time limit of " + b.Limits.Time.String()})
		}
	}
}
