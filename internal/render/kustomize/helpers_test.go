package kustomize

import (
	"encoding/json"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/gitlint/gitlint/internal/cache/memo"
	"github.com/gitlint/gitlint/internal/model"
	"github.com/gitlint/gitlint/internal/render/artifact"
	"github.com/gitlint/gitlint/internal/render/manifest"
	"github.com/gitlint/gitlint/internal/render/source"
	"github.com/gitlint/gitlint/internal/repo/tree"
)

type files = map[string]string

const (
	top = "app/kustomization.yaml"
	web = `apiVersion: apps/v1
kind: Deployment
metadata:
  name: web
spec:
  replicas: 1
  template:
    spec:
      containers:
      - {name: web, image: "nginx:1"}
`
)

func configMap(name, more string) string {
	return "apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: " + name + "\n" + more + "\n"
}

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func parsed(t testing.TB, text string) map[string]any {
	t.Helper()
	fields, err := manifest.ParseLoosely([]byte(text))
	check(t, err)
	return fields
}

func asJSON(t testing.TB, value any) string {
	t.Helper()
	data, err := json.Marshal(value)
	check(t, err)
	return string(data)
}

func wantJSON(t testing.TB, got any, want string) {
	t.Helper()
	if text := asJSON(t, got); text != want {
		t.Errorf("got  %s\nwant %s", text, want)
	}
}

func newBuilder() *Builder {
	return &Builder{Memo: memo.New(nil), Limits: manifest.Limits(time.Minute, 2), Remote: source.New(source.Options{Offline: true})}
}

// requestFor builds the folder app with a Flux Kustomization's spec.
func requestFor(t testing.TB, repo files, spec string) Request {
	content := map[string][]byte{}
	for name, text := range repo {
		content[name] = []byte(text)
	}
	filtered, err := artifact.InRepository(tree.Memory(content), ".").Filter("")
	check(t, err)
	return Request{Artifact: filtered, Dir: "app", Spec: parsed(t, spec)}
}

func attempt(t testing.TB, b *Builder, repo files, spec string) *Result {
	t.Helper()
	result, err := b.Build(t.Context(), requestFor(t, repo, spec))
	check(t, err)
	return result
}

func wantNames(t testing.TB, result *Result, want ...string) {
	t.Helper()
	var names []string
	for _, object := range result.Objects {
		names = append(names, model.RefOf(object.Body).Name)
	}
	if result.Failure != nil || !slices.Equal(names, want) {
		t.Fatalf("got %q (%v), want %q", names, result.Failure, want)
	}
}

// wantFailure takes want's Message as a part of the real one.
func wantFailure(t testing.TB, got *manifest.Failure, want manifest.Failure) {
	t.Helper()
	if got == nil {
		t.Fatalf("no failure, want %+v", want)
	}
	if !strings.Contains(got.Message, want.Message) || got.File != want.File || got.Line != want.Line || got.Unchecked != want.Unchecked || !slices.Equal(got.Path, want.Path) {
		t.Errorf("got  %#v\nwant %#v", *got, want)
	}
	if len(got.Message) > 300 || strings.Contains(got.Message, "\n") || strings.Contains(got.Message, artifactMount) || strings.Contains(got.Message, "hunter2") {
		t.Errorf("the message is not fit to print: %s", got.Message)
	}
}
