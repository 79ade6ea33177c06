package helm

import (
	"context"
	"encoding/json"
	"errors"
	"maps"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/gitlint/gitlint/internal/cache/memo"
	"github.com/gitlint/gitlint/internal/model"
	"github.com/gitlint/gitlint/internal/render/artifact"
	"github.com/gitlint/gitlint/internal/render/manifest"
	"github.com/gitlint/gitlint/internal/repo/tree"
)

type files = map[string]string

type apiList []string

func (a apiList) Has(api string) bool { return slices.Contains(a, api) }
func (a apiList) All() []string       { return a }

func chartFile(name, more string) string {
	return "apiVersion: v2\nname: " + name + "\nversion: 1.2.0\n" + more
}

// sourceOf is a repository with the chart shop in the folder shop.
func sourceOf(chart files) *artifact.Artifact {
	all := map[string][]byte{"shop/Chart.yaml": []byte(chartFile("shop", ""))}
	for name, text := range chart {
		all[tree.Clean("shop/"+name)] = []byte(text)
	}
	return artifact.InRepository(tree.Memory(all), ".")
}

func requestFor(t testing.TB, chart files) Request {
	t.Helper()
	c, err := FromSource(t.Context(), sourceOf(chart), "shop", nil)
	if err != nil {
		t.Fatal(err)
	}
	return Request{
		Chart: c, Name: "shop", Namespace: "team", Owner: model.Ref{Kind: "HelmRelease", Namespace: "flux", Name: "store"},
		KubeVersion: "1.34.0", HelmVersion: "v4.2.0", APIs: apiList{"v1", "apps/v1"}, Strategy: Combined,
	}
}

func newRenderer() *Renderer {
	return New(Options{
		Memo: memo.New(nil), Limits: manifest.Limits(time.Minute, 2),
		File: func(context.Context, string) ([]byte, error) { return nil, errors.New("offline") },
	})
}

func attempt(t testing.TB, r *Renderer, request Request) *Result {
	t.Helper()
	result, err := r.Render(t.Context(), request)
	if err != nil {
		t.Fatal(err)
	}
	return result
}

func render(t testing.TB, request Request) *Result {
	t.Helper()
	result := attempt(t, newRenderer(), request)
	if result.Failure != nil {
		t.Fatalf("%+v", *result.Failure)
	}
	return result
}

// wantFailure takes want's Message as a part of the real one.
func wantFailure(t testing.TB, got *manifest.Failure, want manifest.Failure) {
	t.Helper()
	if got == nil {
		t.Fatalf("no failure, want %+v", want)
	}
	if !strings.Contains(got.Message, want.Message) || got.File != want.File || got.Line != want.Line || got.Unchecked != want.Unchecked ||
		got.Cause != want.Cause || want.Path != nil && !slices.Equal(got.Path, want.Path) || !slices.Equal(got.Values, want.Values) {
		t.Errorf("got  %#v\nwant %#v", *got, want)
	}
	if strings.Contains(got.Message, "gitlintT") || strings.Contains(got.Message, "gitlintF") {
		t.Errorf("the instrumentation shows: %s", got.Message)
	}
}

func configMap(name, more string) string {
	return "apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: " + name + "\n" + more + "\n"
}

func hook(name, events, more string) string {
	return "apiVersion: batch/v1\nkind: Job\nmetadata:\n  name: " + name + "\n  annotations:\n    helm.sh/hook: " + events + "\n" + more + "\n"
}

// printing is a chart whose ConfigMap "out" holds the text of a template.
func printing(template string, more files) files {
	chart := files{
		"templates/_text.tpl": `{{define "text"}}` + template + `{{end}}`,
		"templates/out.yaml":  configMap("out", `data: {text: {{include "text" . | toJson}} }`),
	}
	maps.Copy(chart, more)
	return chart
}

func objectNamed(t testing.TB, result *Result, name string) Object {
	t.Helper()
	for _, object := range result.Objects {
		if model.RefOf(object.Body).Name == name {
			return object
		}
	}
	t.Fatalf("no %s among %q (%v)", name, names(result), result.Failure)
	return Object{}
}

func printed(t testing.TB, result *Result) string {
	t.Helper()
	return model.Text(map[string]any(objectNamed(t, result, "out").Body), "data", "text")
}

func names(result *Result) (all []string) {
	for _, object := range result.Objects {
		all = append(all, model.RefOf(object.Body).Name)
	}
	return all
}

func parsed(t testing.TB, text string) map[string]any {
	t.Helper()
	fields, err := manifest.ParseLoosely([]byte(text))
	if err != nil {
		t.Fatal(err)
	}
	return fields
}

func asJSON(t testing.TB, value any) string {
	t.Helper()
	data, err := json.Marshal(value)
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

func wantEqual[T comparable](t testing.TB, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("got  %#v\nwant %#v", got, want)
	}
}
