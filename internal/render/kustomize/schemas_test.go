package kustomize

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/gitlint/gitlint/internal/cache"
	"github.com/gitlint/gitlint/internal/cache/memo"
	"github.com/gitlint/gitlint/internal/model"
)

func crdWith(description string) files {
	return files{"app/a.yaml": "{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, metadata: {name: a.b.test},\n" +
		"spec: {versions: [{name: v0}, {name: v1, schema: {description: '" + description + "'}}]}}"}
}

func firstCRD(result *Result) *model.Object {
	return &model.Object{Manifest: result.Objects[0].Body, SchemaDigest: result.Objects[0].SchemaDigest, Schemas: result.Schemas}
}

func wantDescription(t *testing.T, crd *model.Object, want string) {
	t.Helper()
	whole, err := crd.Whole()
	check(t, err)
	wantJSON(t, crd.Manifest["spec"], `{"versions":[{"name":"v0"},{"name":"v1"}]}`)
	wantJSON(t, whole["spec"], `{"versions":[{"name":"v0"},{"name":"v1","schema":{"description":"`+want+`"}}]}`)
}

func TestSchemasAreLoadedOnDemandEvenIfTheCacheHasLostThem(t *testing.T) {
	dir, lost := t.TempDir(), 0
	build := func() *model.Object {
		b := newBuilder()
		b.Memo = memo.New(cache.Open(dir))
		return firstCRD(attempt(t, b, crdWith("a widget"), ""))
	}
	wantDescription(t, build(), "a widget")
	wantDescription(t, build(), "a widget")
	entries, err := filepath.Glob(filepath.Join(dir, "results/*/*"))
	check(t, err)
	for _, entry := range entries {
		data, err := os.ReadFile(entry)
		if check(t, err); strings.Contains(string(data), "a widget") {
			check(t, os.WriteFile(entry, []byte("damaged entry"), 0o600))
			lost++
		}
	}
	wantJSON(t, lost, "1")
	wantDescription(t, build(), "a widget")
}

func TestVariablesInSchemas(t *testing.T) {
	for description, want := range map[string]string{"$(A)": "$(A)", "$$(A)": "$(A)", "${A} ${B}": "x", "${A": ""} {
		b := newBuilder()
		result := attempt(t, b, crdWith(description), "")
		made, err := b.Substitute(result.Objects[0], result.Schemas, Variables{Values: map[string]string{"A": "x"}})
		crd, failure := &model.Object{Manifest: made.Body, SchemaDigest: made.SchemaDigest, Schemas: made.Schemas, Variables: made.Uses}, made.Failure
		if check(t, err); (failure != nil) != (want == "") || len(crd.Variables) != strings.Count(description, "${A}") {
			t.Fatalf("%s: got %v and %v", description, failure, crd.Variables)
		}
		if failure == nil {
			wantDescription(t, crd, want)
		}
	}
}
