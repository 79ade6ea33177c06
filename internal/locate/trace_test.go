package locate_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/gitlint/gitlint/internal/model"
)

const web = `apiVersion: apps/v1
kind: Deployment
metadata: {name: web, namespace: team}
spec:
  replicas: 2
  selector:
    matchLabels: {app: web}
  template:
    metadata:
      labels: {app: web}
    spec:
      containers:
        - name: server
          image: web:1
          resources:
            limits:
              memory: 100Mi # lean
        - name: proxy
          image: proxy:1
`

func sized(size string) string { return strings.Replace(web, "100Mi", size, 1) }

// overlay puts a kustomization over the Deployment.
func overlay(kustomization string) files {
	return files{
		"base/web.yaml": web, "base/kustomization.yaml": "resources: [web.yaml]\n",
		"apps/kustomization.yaml": "resources: [../base]\n" + kustomization + "\n",
	}
}

func merging(containers string) string {
	return "{apiVersion: apps/v1, kind: Deployment, metadata: {name: web, namespace: team}, spec: {template: {spec: {containers: [" + containers + "]}}}}"
}

func patches(texts ...string) string {
	list := "patches:"
	for _, text := range texts {
		list += "\n  - target: {kind: Deployment}\n    patch: |\n      " + strings.Replace(strings.Replace(text, "{apiVersion: apps/v1, kind: Deployment, ", "apiVersion: apps/v1\n      kind: Deployment\n      <<: {", 1), "[{op", "- {op", 1)
	}
	return list
}

func indented(text string) string { return "  " + strings.ReplaceAll(text, "\n", "\n  ") + "\n" }

const (
	pointer = "/spec/template/spec/containers"
	raise   = "{name: server, resources: {limits: {memory: 200Mi}}}"
)

func TestPatches(t *testing.T) {
	const inOverlay = "apps/kustomization.yaml: "
	second := model.Path{"spec", "template", "spec", "containers", 1}
	run(t, map[string]example{
		"none":                     {files: overlay(""), at: "base/web.yaml: 100Mi"},
		"one for another field":    {files: overlay(patches(merging("{name: server, image: web:2}"))), at: "base/web.yaml: 100Mi"},
		"one that repeats a value": {files: overlay(patches(merging("{name: server, resources: {limits: {memory: 100Mi}}}"))), at: inOverlay + "100Mi"},
		"the last of two": {
			files: overlay(patches(merging(raise), "[{op: replace, path: "+pointer+"/0/resources/limits/memory, value: 300Mi}")), at: inOverlay + "300Mi",
		},
		"an index after a merge has reordered the list": {
			files: overlay(patches(merging("{name: proxy, image: proxy:2}"), "[{op: add, path: "+pointer+"/0/resources, value: {limits: {memory: 300Mi}}}")),
			field: second.With("resources", "limits", "memory"), value: "1Gi", at: "base/web.yaml: 100Mi",
		},
		"an inserted item": {files: overlay(patches("[{op: add, path: " + pointer + "/0, value: {name: first}}")), at: inOverlay + "name: first"},
		"a moved item": {
			files: overlay(patches("[{op: move, from: " + pointer + "/1, path: " + pointer + "/0}")), at: "base/web.yaml: name: proxy",
		},
		"a container belongs to the file that added it": {
			files: overlay(patches(merging("{name: proxy, image: proxy:2}"))), at: "base/web.yaml: name: proxy",
		},
		"a deleted item": {files: overlay(patches(merging("{name: server, $patch: delete}"))), at: "base/web.yaml: name: proxy"},
		"a removed field": {
			files: overlay(patches("[{op: remove, path: " + pointer + "/0/resources}")), at: inOverlay + pointer + "/0/resources", manual: true,
		},
		"a nulled field": {files: overlay(patches(merging("{name: server, resources: null}"))), at: inOverlay + "null", manual: true},
		"a file": {
			files: overlay("patches: [{path: p.yaml}]").with(files{"apps/p.yaml": "# sizes\n---\n" + strings.Replace(sized("200Mi"), "replicas: 2", "", 1)}),
			at:    "apps/p.yaml: 200Mi",
		},
		"one in the Flux Kustomization": {
			files: overlay("").with(files{"prod/apps.yaml": apps + indented(patches(merging(raise)))}), at: "prod/apps.yaml: 200Mi",
		},
		"a custom resource's list is replaced": {
			files: files{
				"apps/r.yaml":             strings.Replace(strings.Replace(web, "apps/v1", "argoproj.io/v1alpha1", 1), "Deployment", "Rollout", 1),
				"apps/kustomization.yaml": "resources: [r.yaml]\n" + strings.ReplaceAll(patches(merging("{name: server}")), "Deployment", "Rollout"),
			},
			kind: "Rollout", at: inOverlay + "name: server",
		},
		"an object from another repository": {
			files: files{"vendor/apps/web.yaml": web, "prod/apps.yaml": strings.Replace(apps, "name: flux-system}", "name: vendor}", 1)},
			at:    "prod/apps.yaml: ./apps", manual: true,
		},
	})
}

func TestSettings(t *testing.T) {
	const inOverlay = "apps/kustomization.yaml: "
	const sizes = "configMapGenerator: [{name: sizes, literals: [memory=300Mi]}]\n"
	const replacement = "{source: {kind: ConfigMap, fieldPath: data.memory}, targets: [{select: {kind: Deployment}, fieldPaths: ['spec.template.spec.containers.[name=server].resources.limits.memory']}]}"
	run(t, map[string]example{
		"replicas": {files: overlay("replicas: [{name: web, count: 2}]"), field: model.PathOf("spec", "replicas"), value: int64(3), at: inOverlay + "2"},
		"images":   {files: overlay("images: [{name: proxy, newTag: a}, {name: web, newTag: latest}]"), field: container.With("image"), at: inOverlay + "latest"},
		"another's image": {
			files: overlay("images: [{name: proxy, newTag: a}]"), field: container.With("image"), at: "base/web.yaml: web:1",
		},
		"namespace": {files: overlay("namespace: shop"), field: model.PathOf("metadata", "namespace"), at: inOverlay + "shop"},
		"targetNamespace": {
			files: overlay("namespace: shop").with(files{"prod/apps.yaml": apps + "  targetNamespace: last\n"}),
			field: model.PathOf("metadata", "namespace"), at: "prod/apps.yaml: last",
		},
		"a label in a selector": {
			files: overlay("labels: [{pairs: {team: shop}, includeSelectors: true}]"), field: model.PathOf("spec", "selector"), at: inOverlay + "shop",
		},
		"a label that skips selectors": {
			files: overlay("labels: [{pairs: {app: web}}]"), field: model.PathOf("spec", "selector", "matchLabels", "app"), at: "base/web.yaml: web",
		},
		"a replacement":           {files: overlay(sizes + "replacements: [" + replacement + "]"), at: inOverlay + "memory=300Mi"},
		"a replacement in a file": {files: overlay(sizes + "replacements: [{path: r.yaml}]").with(files{"apps/r.yaml": "- " + replacement}), at: inOverlay + "memory=300Mi"},
		"a transformer": {
			files: overlay("transformers: [t.yaml]").with(files{
				"apps/t.yaml": "{apiVersion: builtin, kind: PatchTransformer, metadata: {name: t}, path: p.yaml}", "apps/p.yaml": sized("200Mi"),
			}),
			at: inOverlay + "transformers", manual: true,
		},
	})
}

func TestVariables(t *testing.T) {
	substituting := func(size, postBuild string) files {
		return files{"apps/web.yaml": sized(size), "prod/apps.yaml": apps + "  postBuild: " + postBuild + "\n"}
	}
	from := func(kind string) files {
		return substituting("${SIZE}", "{substituteFrom: [{kind: "+kind+", name: vars}]}")
	}
	generating := func(entry string) files {
		return from("ConfigMap").with(files{
			"prod/kustomization.yaml": "resources: [flux.yaml, apps.yaml]\nconfigMapGenerator:\n  - {name: vars, namespace: flux-system, options: {disableNameSuffixHash: true}, " + entry + "}\n",
		})
	}
	const vars = "apiVersion: v1\nmetadata: {name: vars, namespace: flux-system}\n"
	run(t, map[string]example{
		"inline":                {files: substituting("${SIZE}", "{substitute: {SIZE: 200Mi}}"), at: "prod/apps.yaml: 200Mi"},
		"a number stays a text": {files: files{"apps/web.yaml": strings.Replace(web, "replicas: 2", "replicas: ${N}", 1), "prod/apps.yaml": apps + "  postBuild: {substitute: {\"N\": \"2\"}}\n"}, field: model.PathOf("spec", "replicas"), value: int64(3), at: `prod/apps.yaml: "2"`},
		"a default":             {files: substituting("${SIZE:=200Mi}", "{substitute: {OTHER: x}}"), at: "apps/web.yaml: ${SIZE:=200Mi}"},
		"a part of the value":   {files: substituting("${SIZE}Mi", `{substitute: {SIZE: "200"}}`), at: "apps/web.yaml: ${SIZE}Mi", manual: true},
		"a ConfigMap":           {files: from("ConfigMap").with(files{"prod/vars.yaml": vars + "kind: ConfigMap\ndata: {SIZE: 200Mi}\n"}), at: "prod/vars.yaml: 200Mi"},
		"a literal":             {files: generating("literals: [A=b, SIZE=200Mi]"), at: "prod/kustomization.yaml: SIZE=200Mi"},
		"an env file":           {files: generating("envs: [vars.txt]").with(files{"prod/vars.txt": "# sizes\r\nSIZE=200Mi\r\nB=c\r\n"}), at: "prod/vars.txt: 200Mi"},
		"base64":                {files: from("Secret").with(files{"prod/vars.yaml": vars + "kind: Secret\ndata: {SIZE: MjAwTWk=}\n"}), at: "prod/vars.yaml: MjAwTWk=", manual: true},
		"in a patch": {
			files: overlay(patches(merging(`{name: server, resources: {limits: {memory: "${SIZE}"}}}`))).with(files{"prod/apps.yaml": apps + "  postBuild: {substitute: {SIZE: 200Mi}}\n"}),
			at:    "prod/apps.yaml: 200Mi",
		},
	})
}

func TestFilesAsPeopleSaveThem(t *testing.T) {
	const signed = "sops:\n  mac: ENC[AES256_GCM,data:AA==,type:str]\n"
	run(t, map[string]example{
		"CRLF and a byte order mark": {files: files{"apps/a b,é.yml": "\ufeff" + strings.ReplaceAll(web, "\n", "\r\n")}, at: "apps/a b,é.yml: 100Mi"},
		"a namesake of another kind": {
			files: files{"apps/web.yaml": "---\n# none\n---\n" + strings.Replace(sized("5Mi"), "Deployment", "StatefulSet", 1) + "---\n" + web}, at: "apps/web.yaml: 100Mi",
		},
		"a List":           {files: files{"apps/web.yaml": "apiVersion: v1\nkind: List\nitems:\n-\n" + indented(web)}, at: "apps/web.yaml: 100Mi"},
		"an anchor":        {files: files{"apps/web.yaml": strings.Replace(sized("*size"), "namespace: team}", "namespace: team, labels: {size: &size 64Mi}}", 1)}, at: "apps/web.yaml: 64Mi"},
		"signed with SOPS": {files: files{"apps/web.yaml": web + signed, "prod/apps.yaml": apps + "  decryption: {provider: sops}\n"}, at: "apps/web.yaml: 100Mi", manual: true},
	})
}

func TestAFlagInAManifest(t *testing.T) {
	for given, list := range map[string]string{"args: [--v=1]": "args", "command: [serve]": "command", "tty: true": "args"} {
		s := stage(t, files{"apps/web.yaml": strings.Replace(web, "image: web:1", given, 1)}, "")
		finding := s.locate(model.Verdict{At: model.Place{Object: s.object("Deployment"), Path: container}, Remedy: &model.Remedy{Flag: "--port", FlagValue: "1"}})
		got, _ := container.With(list).Get(s.fixed(finding).object("Deployment").Manifest)
		if words := model.List(got); len(words) == 0 || words[len(words)-1] != "--port=1" {
			t.Errorf("with %s, %s became %v", given, list, got)
		}
	}
}

func TestNoLineOfASecretIsShown(t *testing.T) {
	const head = "apiVersion: v1\nkind: Secret\nmetadata: {name: s, namespace: team}\n"
	for name, c := range map[string]struct {
		files files
		file  string
		line  int
		shown bool
	}{
		"a Secret that does not parse": {files{"apps/s.yaml": head + "data:\n  a: tulip: b\n"}, "apps/s.yaml", 5, false},
		"a Secret in JSON":             {files{"apps/s.yaml": "{\"data\": {\n\"a\": \"tulip\"},\n \"kind\": \"Secret\"}"}, "apps/s.yaml", 2, false},
		"a Secret in a List":           {files{"apps/s.yaml": "kind: List\nitems:\n-\n" + indented(head+"data:\n  a: tulip")}, "apps/s.yaml", 8, false},
		"a patch of a Secret":          {files{"apps/p.yaml": "- op: add\n  path: /data/a\n  value: tulip\n"}, "apps/p.yaml", 3, false},
		"a generator's literal":        {files{"apps/kustomization.yaml": "secretGenerator:\n- name: s\n  literals:\n  - tulip\n"}, "apps/kustomization.yaml", 4, false},
		"a generator's file": {
			files{"apps/kustomization.yaml": "secretGenerator: [{name: s, files: [v=keys/v.yaml]}]\n", "apps/keys/v.yaml": "a: tulip\n"}, "apps/keys/v.yaml", 1, false,
		},
		"a generator's file in another folder": {
			files{"apps/kustomization.yaml": "secretGenerator: [{name: s, files: [../keys/v.yaml]}]\n", "keys/v.yaml": "a: tulip\n"}, "keys/v.yaml", 1, false,
		},
		"the document after a Secret": {files{"apps/s.yaml": head + "data: {}\n---\n" + web}, "apps/s.yaml", 10, true},
		"a ConfigMap generator's file": {
			files{"apps/kustomization.yaml": "secretGenerator: [{name: s}]\nconfigMapGenerator: [{name: c, files: [v.yaml]}]\n", "apps/v.yaml": "a: b\n"}, "apps/v.yaml", 1, true,
		},
	} {
		finding := stage(t, c.files, "").locate(model.Verdict{At: model.Place{File: c.file, Line: c.line}})
		if shown := finding.Excerpt != ""; shown != c.shown || finding.Location.Line != c.line {
			t.Errorf("%s: got %q at %+v", name, finding.Excerpt, finding.Location)
		}
	}
	s := stage(t, files{"apps/s.yaml": head + "stringData:\n  a: tulip\n"}, "")
	field := model.PathOf("stringData", "a")
	finding := s.locate(model.Verdict{At: model.Place{Object: s.object("Secret"), Path: field}, Remedy: &model.Remedy{Set: []model.Setting{{Path: field, Value: "x"}}}})
	if finding.Location.Line != 5 || finding.Excerpt != "" || finding.Fix.Preview != nil {
		t.Errorf("got %+v and %+v", finding, finding.Fix)
	}
}

func TestTraceListsWhatAFieldOverrides(t *testing.T) {
	const inOverlay, inRelease = "apps/kustomization.yaml: ", "apps/release.yaml: "
	sizes := func(sizes ...string) (texts []string) {
		for _, size := range sizes {
			texts = append(texts, merging(strings.Replace(raise, "200Mi", size, 1)))
		}
		return texts
	}
	template := sized("{{ .Values.a.b.size }}")
	layered := own(vendored(template, "valuesFrom: [{kind: ConfigMap, name: v}]\nvalues: {a: {b: {size: 300Mi}}}")).with(files{
		"apps/v.yaml": "{apiVersion: v1, kind: ConfigMap, metadata: {name: v, namespace: team}, data: {values.yaml: 'a: {b: {size: 200Mi}}'}}",
	})
	postRendered := "values: {a: {b: {size: 300Mi}}}\npostRenderers:\n- kustomize:\n" + indented(indented(patches(sizes("400Mi")...)))
	for name, c := range map[string]struct {
		files files
		field model.Path
		key   string
		// lines are the one that sets the field, and then those that it overrides.
		lines []string
	}{
		"a manifest":      {overlay(""), limit, "", []string{"base/web.yaml: 100Mi"}},
		"a missing field": {overlay(""), container.With("resources", "requests"), "", []string{"base/web.yaml: resources"}},
		"two patches": {
			overlay(patches(sizes("200Mi", "300Mi")...)), limit, "", []string{inOverlay + "300Mi", inOverlay + "200Mi", "base/web.yaml: 100Mi"},
		},
		"a setting": {
			overlay("replicas: [{name: web, count: 5}]"), model.PathOf("spec", "replicas"), "", []string{inOverlay + "5", "base/web.yaml: 2"},
		},
		"layers of values": {layered, limit, "a.b.size", []string{inRelease + "300Mi", "apps/v.yaml: 200Mi", "chart/values.yaml: 100Mi"}},
		"a post-renderer":  {vendored(template, postRendered), limit, "", []string{inRelease + "400Mi", inRelease + "300Mi"}},
		"a template":       {own(vendored(web, "")), limit, "", []string{"chart/templates/web.yaml: 100Mi"}},
	} {
		t.Run(name, func(t *testing.T) {
			s := stage(t, c.files, "")
			trace, err := s.revision().Trace(t.Context(), s.object("Deployment"), c.field)
			if err != nil {
				t.Fatal(err)
			}
			lines := []string{s.marked(trace.Position)}
			for _, line := range trace.Overrides {
				lines = append(lines, s.marked(line.Position))
			}
			if !slices.Equal(lines, c.lines) || trace.ValuesKey.String() != c.key {
				t.Errorf("got %q and the key %q, want %q and %q", lines, trace.ValuesKey, c.lines, c.key)
			}
		})
	}
}

func TestARenamedObjectBesideADeletedOne(t *testing.T) {
	const deletion = "\n  - patch: '{$patch: delete, apiVersion: apps/v1, kind: Deployment, metadata: {name: web, namespace: team}}'"
	both := files{"base/web.yaml": web + "---\n" + strings.Replace(sized("200Mi"), "name: web", "name: worker", 1)}
	renaming := func(patch string) files {
		return overlay("patches:\n  - target: {name: worker}\n    " + patch + deletion).with(both)
	}
	const replace, at = "- {op: replace, path: /metadata/name, value: web-jobs}", "base/web.yaml: 200Mi"
	run(t, map[string]example{
		"a JSON patch": {files: renaming("patch: '" + replace + "'"), at: at},
		"in a file":    {files: renaming("path: rename.yaml").with(files{"apps/rename.yaml": replace}), at: at},
		"a merge patch": {
			files: renaming("options: {allowNameChange: true}\n    patch: '{kind: Deployment, metadata: {name: jobs}}'"), at: at,
		},
	})
}
