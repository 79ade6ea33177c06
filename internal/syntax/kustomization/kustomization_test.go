package kustomization_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"sigs.k8s.io/yaml"

	"github.com/gitlint/gitlint/internal/model"
	"github.com/gitlint/gitlint/internal/syntax/kustomization"
)

func parsed(t *testing.T, text string) (fields map[string]any) {
	t.Helper()
	if err := yaml.Unmarshal([]byte(text), &fields); err != nil {
		t.Fatal(err)
	}
	return fields
}

func deployment(t *testing.T) *model.Object {
	t.Helper()
	fields := parsed(t, `{apiVersion: apps/v1, kind: Deployment, metadata: {name: prod-shop, annotations: {a.b/c: x}},
		spec: {containers: [{name: web, image: 'shop:2'}, {name: proxy, image: 'shop-proxy:1'}]}}`)
	return &model.Object{Ref: model.RefOf(fields), Manifest: fields}
}

func wantPaths(t *testing.T, got []model.Path, want ...model.Path) {
	t.Helper()
	if !slices.EqualFunc(got, want, slices.Equal) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestIsFile(t *testing.T) {
	for name, want := range map[string]bool{
		"apps/kustomization.yaml": true, "kustomization.yml": true, "a/Kustomization": true,
		"Kustomization.yaml": false, "kustomization.yaml/a.yaml": false,
	} {
		if kustomization.IsFile(name) != want {
			t.Errorf("%s: want %v", name, want)
		}
	}
}

func TestParseKeepsWhatItCanRead(t *testing.T) {
	for text, want := range map[string]string{
		"":                              "[] true",
		"resources: [a]\nunknown: 1":    "[a] true",
		"\ufeffresources:\r\n- a\r\n":   "[a] true",
		"resources: [a]\npatches: text": "[a] false",
		"resources: [a":                 "[] false",
		"resources: [a]\nb: " + strings.Repeat("[", 600) + strings.Repeat("]", 600): "[] false",
	} {
		k, complete := kustomization.Parse([]byte(text))
		if got := fmt.Sprint(k.Resources, complete); got != want {
			t.Errorf("%.40q: got %s, want %s", text, got, want)
		}
	}
}

func TestReferences(t *testing.T) {
	references := kustomization.ReferencesIn([]byte(`
resources: [../base, a=b.yaml]
components: [tls]
transformers: [labels.yaml]
configMapGenerator: [{name: a, files: [key=conf/a.ini, conf/x=y.ini]}]
secretGenerator: [{name: b, env: b.env}]
replacements: [{path: copy.yaml}, {source: {kind: Secret}}]
patchesStrategicMerge: ["{kind: Pod}", merge.yaml]
patches: [{patch: "[]"}, {path: patch.yaml}]
`))
	want := []struct {
		field  model.Path
		role   kustomization.Role
		target string
	}{
		{model.Path{"resources", 0}, kustomization.Resource, "base"},
		{model.Path{"resources", 1}, kustomization.Resource, "app/a=b.yaml"},
		{model.Path{"components", 0}, kustomization.Component, "app/tls"},
		{model.Path{"transformers", 0}, kustomization.Plugin, "app/labels.yaml"},
		{model.Path{"configMapGenerator", 0, "files", 0}, kustomization.Data, "app/conf/a.ini"},
		{model.Path{"configMapGenerator", 0, "files", 1}, kustomization.Data, "app/conf/x=y.ini"},
		{model.Path{"secretGenerator", 0, "env"}, kustomization.Data, "app/b.env"},
		{model.Path{"replacements", 0, "path"}, kustomization.Data, "app/copy.yaml"},
		{model.Path{"patchesStrategicMerge", 1}, kustomization.Patch, "app/merge.yaml"},
		{model.Path{"patches", 1, "path"}, kustomization.Patch, "app/patch.yaml"},
	}
	if len(references) != len(want) {
		t.Fatalf("got %d references, want %d", len(references), len(want))
	}
	for i, got := range references {
		target := got.From("app/kustomization.yaml")
		if !slices.Equal(got.Field, want[i].field) || got.Role != want[i].role || target != want[i].target {
			t.Errorf("got %v %v %s, want %v", got.Field, got.Role, target, want[i])
		}
	}
}

func TestAReferenceCanBeRedirected(t *testing.T) {
	k, _ := kustomization.Parse([]byte("{resources: [a], patchesStrategicMerge: [b], patches: [{path: c}]}"))
	for _, reference := range kustomization.References(k) {
		*reference.Entry += "2"
	}
	//nolint:staticcheck // Deprecated fields still work in Flux.
	if got := fmt.Sprint(k.Resources, k.PatchesStrategicMerge, k.Patches[0].Path); got != "[a2] [b2]c2" {
		t.Errorf("got %s", got)
	}
}

func TestSettingsFor(t *testing.T) {
	settings := parsed(t, `
labels: [{pairs: {a: b}}, {includeTemplates: true}, {includeSelectors: true}]
replicas: [{name: shop}, {name: cart}]
images: [{name: old, newName: shop}, {name: other}]
`)
	check := func(field model.Path, want ...model.Path) {
		t.Helper()
		wantPaths(t, kustomization.SettingsFor(settings, deployment(t), field), want...)
	}
	common, pair := model.Path{"commonLabels", "a"}, func(i int) model.Path { return model.Path{"labels", i, "pairs", "a"} }
	check(model.PathOf("metadata", "labels", "a"), model.Path{"commonMetadata", "labels", "a"}, common, pair(2), pair(1), pair(0))
	check(model.PathOf("spec", "template", "metadata", "labels", "a"), common, pair(2), pair(1))
	check(model.PathOf("spec", "selector", "matchLabels", "a"), common, pair(2))
	check(model.PathOf("spec", "template", "metadata", "annotations", "a"), model.Path{"commonAnnotations", "a"})
	check(model.PathOf("metadata", "namespace"), model.Path{"targetNamespace"}, model.Path{"namespace"})
	check(model.PathOf("spec", "replicas"), model.Path{"replicas", 0, "count"})
	check(model.Path{"spec", "containers", 0, "image"},
		model.Path{"images", 0, "digest"}, model.Path{"images", 0, "newTag"}, model.Path{"images", 0, "newName"})
	check(model.Path{"spec", "containers", 1, "image"})
	check(model.PathOf("spec"))
}

func TestReplacedBy(t *testing.T) {
	image, second := model.Path{"spec", "containers", 1, "image"}, model.Path{"targets", 0, "fieldPaths", 1}
	for target, want := range map[string]model.Path{
		"select: {kind: Deployment}, fieldPaths: [a, 'spec.containers.[name=proxy].image']": second,
		"select: {name: shop}, fieldPaths: [a, 'spec.containers.*.image']":                  second,
		"fieldPaths: [spec.containers.0.image, spec.containers.1]":                          second,
		"fieldPaths: ['spec.containers.[name=web].image']":                                  nil,
		"select: {kind: Job}, fieldPaths: [spec]":                                           nil,
		"reject: [{name: shop}], fieldPaths: [spec]":                                        nil,
	} {
		got := kustomization.ReplacedBy(parsed(t, "targets: [{"+target+"}]"), deployment(t), image)
		if !slices.Equal(got, want) {
			t.Errorf("%s: got %v, want %v", target, got, want)
		}
	}
}

func TestCopiedFrom(t *testing.T) {
	copied := func(text string) []model.Path { return kustomization.CopiedFrom(parsed(t, text), deployment(t)) }
	wantPaths(t, copied("source: {kind: Deployment}"), model.PathOf("metadata", "name"))
	wantPaths(t, copied("source: {fieldPath: 'metadata.annotations.[a.b/c]'}"), model.PathOf("metadata", "annotations", "a.b/c"))
	wantPaths(t, copied("source: {kind: Secret}"))
	wantPaths(t, copied("targets: []"))
}
