package helm

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	releaseutil "helm.sh/helm/v4/pkg/release/v1/util"
	"sigs.k8s.io/kustomize/api/filters/labels"
	"sigs.k8s.io/kustomize/api/krusty"
	"sigs.k8s.io/kustomize/api/provider"
	"sigs.k8s.io/kustomize/api/resmap"
	"sigs.k8s.io/kustomize/api/types"
	"sigs.k8s.io/kustomize/kyaml/filesys"
	"sigs.k8s.io/kustomize/kyaml/kio"

	"github.com/gitlint/gitlint/internal/model"
	"github.com/gitlint/gitlint/internal/render/manifest"
)

// theLongWay passes a template's output through the libraries that Helm and helm-controller use.
func theLongWay(output string, patched bool) (objects []map[string]any, err error) {
	var stream []byte
	documents := releaseutil.SplitManifests(output)
	for _, key := range slices.Sorted(maps.Keys(documents)) {
		nodes, err := kio.ParseAll(documents[key])
		if err != nil {
			return nil, err
		}
		text, err := kio.StringAll(nodes)
		if err != nil {
			return nil, err
		}
		stream = append(stream, "---\n"+text...)
	}
	if patched {
		if stream, err = throughKustomize(stream); err != nil {
			return nil, err
		}
	}
	resources, err := resmap.NewFactory(provider.NewDefaultDepProvider().GetResourceFactory()).NewResMapFromBytes(stream)
	if err != nil {
		return nil, err
	}
	added := map[string]string{model.HelmGroup + "/name": "store", model.HelmGroup + "/namespace": "flux", "app.kubernetes.io/managed-by": "Helm"}
	if err := resources.ApplyFilter(labels.Filter{Labels: added, FsSlice: types.FsSlice{{Path: "metadata/labels", CreateIfNotPresent: true}}}); err != nil {
		return nil, err
	}
	if stream, err = resources.AsYaml(); err != nil {
		return nil, err
	}
	return manifest.ParseStream(stream)
}

func throughKustomize(stream []byte) ([]byte, error) {
	disk := filesys.MakeFsInMemory()
	for name, data := range map[string][]byte{"in.yaml": stream, "kustomization.yaml": []byte("resources: [in.yaml]\nimages: [{name: none, newTag: x}]")} {
		if err := disk.WriteFile(name, data); err != nil {
			return nil, err
		}
	}
	built, err := krusty.MakeKustomizer(&krusty.Options{PluginConfig: types.DisabledPluginConfig()}).Run(disk, ".")
	if err != nil {
		return nil, err
	}
	return built.AsYaml()
}

func TestShortcutEqualsFluxsPostRenderer(t *testing.T) {
	item := "- {apiVersion: v1, kind: ConfigMap, metadata: {name: %s}}\n"
	for name, output := range map[string]string{
		"booleans of YAML 1.1":  configMap("a", "x: [yes, No, on, OFF, y, True, 'true']"),
		"numbers":               configMap("a", "x: [0644, 0o17, 0x1F, 1_000, 1e3, 1.0, 1.50, 08, 1:30, +1, .5, 12345678901234567890, 9007199254740993]"),
		"not a number":          configMap("a", "x: .nan"),
		"dates":                 configMap("a", "x: [2024-01-02, 2024-01-02T03:04:05Z, '2024-01-02']"),
		"nulls":                 configMap("a", "x: {a: , b: ~, c: Null, d: ''}"),
		"empty list item":       configMap("a", "x:\n- a\n-\n- null"),
		"tags":                  configMap("a", "x: [!!str 1, !!int '2', !!binary aGk=, !own x]"),
		"block scalars":         configMap("a", "x: |+\n  kept\n\ny1: >-\n  folded\n  text\nz: |\n  last"),
		"control characters":    configMap("a", `x: "\e[1m \u2028 \U0001F600 <&>"`),
		"anchors":               configMap("a", "x: &x {a: 1, b: 2}\nz: {<<: *x, b: 3}\nw: *x"),
		"anchor in another":     configMap("a", "x: &x 1") + "---\n" + configMap("b", "x: *x"),
		"repeated key":          configMap("a", "x: 1\nx: 2"),
		"repeated inner key":    configMap("a", "x: {a: 1, a: 1}"),
		"repeated label":        configMap("a", "  labels: {a: b, a: c}"),
		"number as a key":       configMap("a", "data: {8080: a}"),
		"boolean as a key":      configMap("a", "data: {true: a}"),
		"old boolean as a key":  configMap("a", "data: {on: a, y: b}"),
		"empty metadata":        configMap("a", "  labels:\n  annotations:\n  namespace:"),
		"labels of any type":    configMap("a", "  labels: {a: 1, b: true, c: }"),
		"annotations likewise":  configMap("a", "  annotations: {a: 1, b: true, c: }"),
		"labels as a list":      configMap("a", "  labels: [a]"),
		"local config":          configMap("a", "  annotations: {config.kubernetes.io/local-config: 'true'}") + "---\n" + configMap("b", ""),
		"comments only":         "# nothing\n---\n\n---\n" + configMap("a", "") + "--- # end\n",
		"glued separator":       configMap("a", "") + "---" + configMap("b", ""),
		"end marker":            configMap("a", "...") + "---\n" + configMap("b", ""),
		"CRLF":                  strings.ReplaceAll(configMap("a", "x: |\n  a\n  b")+"---\n"+configMap("b", ""), "\n", "\r\n"),
		"indented":              "\n  kind: ConfigMap\n  apiVersion: v1\n  metadata: {name: a}\n",
		"JSON":                  `{"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": "a"}}`,
		"list":                  "apiVersion: v1\nkind: List\nitems:\n" + fmt.Sprintf(item+item, "a", "b"),
		"typed list":            "apiVersion: v1\nkind: ConfigMapList\nmetadata: {name: l}\nitems:\n" + fmt.Sprintf(item, "a"),
		"empty list":            "apiVersion: v1\nkind: List\nitems:\n---\n" + configMap("a", ""),
		"twins":                 configMap("a", "") + "---\n" + configMap("a", "  namespace: default"),
		"namesakes":             configMap("a", "") + "---\n" + configMap("a", "  namespace: other"),
		"cluster-scoped twins":  "{apiVersion: v1, kind: Namespace, metadata: {name: a}}\n---\n{apiVersion: v1, kind: Namespace, metadata: {name: a, namespace: b}}",
		"no kind":               "apiVersion: v1\nmetadata: {name: a}\n",
		"no name":               "apiVersion: v1\nkind: ConfigMap\nmetadata: {generateName: a}\n",
		"plain text":            "some words\n",
		"list of words":         "- a\n",
		"tab":                   configMap("a", "x:\n\ta: b"),
		"null as the last word": configMap("a", "") + "---\nnull\n",
	} {
		for _, patched := range []bool{false, true} {
			t.Run(fmt.Sprint(name, " ", patched), func(t *testing.T) {
				request := requestFor(t, files{"output": output, "templates/a.yaml": `{{.Files.Get "output"}}`})
				if patched {
					request.PostRenderers = postRenderers(t, "images: [{name: none, newTag: x}]")
				}
				result := attempt(t, newRenderer(), request)
				want, err := theLongWay(output, patched)
				if (err != nil) != (result.Failure != nil) {
					t.Fatalf("got the failure %v, Flux has %v", result.Failure, err)
				}
				for i := range want {
					want[i] = withMetadata(want[i], "annotations", map[string]string{"meta.helm.sh/release-name": "shop", "meta.helm.sh/release-namespace": "team"})
				}
				var got []map[string]any
				for _, object := range result.Objects {
					got = append(got, object.Body)
				}
				wantEqual(t, asJSON(t, got), asJSON(t, want))
			})
		}
	}
}

func postRenderers(t *testing.T, settings ...string) (renderers []any) {
	for _, text := range settings {
		renderers = append(renderers, map[string]any{"kustomize": parsed(t, text)})
	}
	return renderers
}

func chartWithHook() files {
	return files{"templates/a.yaml": configMap("plain", ""), "templates/b.yaml": hook("sync", "pre-upgrade", "spec: {backoffLimit: 0}")}
}

const raiseRetries = `patches: [{target: {kind: Job}, patch: '[{"op": "replace", "path": "/spec/backoffLimit", "value": 3}]'}]`

func TestStrategyDecidesWhetherPatchesReachHooks(t *testing.T) {
	for strategy, reaches := range map[Strategy]bool{Combined: true, Separate: true, NoHooks: false} {
		request := requestFor(t, chartWithHook())
		request.Strategy, request.PostRenderers, request.Labels = strategy, postRenderers(t, raiseRetries), map[string]string{"team": "shop"}
		result := render(t, request)
		job := objectNamed(t, result, "sync")
		body := map[string]any(job.Body)
		wantEqual(t, model.Field(body, "spec", "backoffLimit") == int64(3), reaches)
		wantEqual(t, model.Text(body, "metadata", "labels", "team") == "shop", reaches)
		wantEqual(t, asJSON(t, model.Field(body, "metadata", "annotations")), `{"helm.sh/hook":"pre-upgrade"}`)
		wantEqual(t, job.Template, "templates/b.yaml")
		if reaches {
			wantEqual(t, asJSON(t, job.Patches), `[["spec","postRenderers",0,"kustomize","patches",0,"patch"]]`)
			wantEqual(t, len(result.Idle), 0)
		} else if len(result.Idle) != 1 || result.Idle[0].Hook.Name != "sync" {
			t.Errorf("the idle patches are %+v", result.Idle)
		}
	}
}

func TestPatchWithoutATargetNeedsItsObjectInTheStream(t *testing.T) {
	request := requestFor(t, chartWithHook())
	request.PostRenderers = postRenderers(t, `patches: [{patch: "{apiVersion: batch/v1, kind: Job, metadata: {name: sync}, $patch: delete}"}]`)
	wantEqual(t, fmt.Sprint(names(render(t, request))), "[plain]")
	for _, request.Strategy = range []Strategy{Separate, NoHooks} {
		wantFailure(t, attempt(t, newRenderer(), request).Failure, manifest.Failure{
			Message: "no resource matches", Path: model.Path{"spec", "postRenderers", 0, "kustomize", "patches", 0},
		})
	}
}

func TestPostRenderersRunInOrderAndCanUnhook(t *testing.T) {
	request := requestFor(t, chartWithHook())
	request.PostRenderers = postRenderers(t, raiseRetries, `patches: [{target: {kind: Job}, patch: '[
		{"op": "test", "path": "/spec/backoffLimit", "value": 3}, {"op": "remove", "path": "/metadata/annotations"}]'}]`)
	if job := objectNamed(t, render(t, request), "sync"); job.Hook != nil || job.Template != "templates/b.yaml" || len(job.Patches) != 2 {
		t.Errorf("got %+v", job)
	}
}

func TestOnlyCombinedRefusesAHookThatIsAlsoAManifest(t *testing.T) {
	request := requestFor(t, files{
		"templates/a.yaml": configMap("a", ""), "templates/b.yaml": configMap("a", "  annotations: {helm.sh/hook: pre-install}"),
	})
	wantFailure(t, attempt(t, newRenderer(), request).Failure, manifest.Failure{File: "templates/b.yaml", Message: "also made by templates/a.yaml"})
	for _, request.Strategy = range []Strategy{Separate, NoHooks} {
		result := render(t, request)
		if len(result.Objects) != 2 || result.Objects[0].Phase+result.Objects[1].Phase != "" {
			t.Errorf("got %+v", result.Objects)
		}
	}
}

func TestHooksThatSkipThePostRendererAreReadAsHelmReadsThem(t *testing.T) {
	request := requestFor(t, files{"templates/a.yaml": strings.Replace(hook("a-", "pre-install", "x: 1\nx: yes"), "name:", "generateName:", 1)})
	request.Strategy = NoHooks
	if job := render(t, request).Objects[0]; job.Body["x"] != true || !job.Hook.NameVaries {
		t.Errorf("got %+v", job)
	}
}
