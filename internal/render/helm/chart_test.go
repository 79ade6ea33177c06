package helm

import (
	"bytes"
	"context"
	"fmt"
	"slices"
	"testing"

	"helm.sh/helm/v4/pkg/chart/v2/loader"

	"github.com/gitlint/gitlint/internal/render/manifest"
	"github.com/gitlint/gitlint/internal/render/source"
	"github.com/gitlint/gitlint/internal/render/source/sourcetest"
)

// part is a chart that renders one ConfigMap, named as the chart is.
func part(dir, name string) files {
	return files{dir + "Chart.yaml": chartFile(name, ""), dir + "templates/a.yaml": configMap("{{.Chart.Name}}", "")}
}

func TestDependenciesAreGatheredAsInFlux(t *testing.T) {
	server := sourcetest.New(t)
	server.AddChart("cache", "1.2.0", sourcetest.Pack(t, "cache/", part("", "cache")))
	chart := part("../library/", "library")
	chart["charts/db-1.2.0.tgz"] = string(sourcetest.Pack(t, "db/", part("", "db")))
	chart["values.yaml"] = "off1: {enabled: false}"
	chart["Chart.yaml"] = chartFile("shop", fmt.Sprintf(`dependencies:
- {name: db, version: 1.x, repository: "https://unused.example.test"}
- {name: library, version: 1.x, repository: "file://../library"}
- {name: cache, version: 1.x, repository: %[1]q, alias: on1}
- {name: cache, version: 1.x, repository: %[1]q, alias: off1, condition: off1.enabled}`, server.URL))
	request, r := requestFor(t, nil), newRenderer()
	var err error
	if request.Chart, err = FromSource(t.Context(), sourceOf(chart), "shop", source.New(source.Options{Getenv: func(string) string { return "" }}).Chart); err != nil {
		t.Fatal(err)
	}
	wantEqual(t, fmt.Sprint(names(attempt(t, r, request))), "[db library on1]")
	for name, want := range map[string]string{"values.yaml": "shop/values.yaml", "charts/library/templates/a.yaml": "library/templates/a.yaml", "charts/on1/templates/a.yaml": ""} {
		if got, err := r.RepositoryFile(t.Context(), request.Chart, name); got != want || err != nil {
			t.Errorf("%s: got %q, %v", name, got, err)
		}
	}
}

func TestBadDependencies(t *testing.T) {
	offline := source.New(source.Options{Offline: true}).Chart
	for dependency, want := range map[string]manifest.Failure{
		`version: 1.x`: {Message: "charts/library is missing"},
		`version: 1.x, repository: "file://../../library"`:        {Message: "outside the source"},
		`version: 2.x, repository: "file://../library"`:           {Message: "does not meet 2.x"},
		`version: 1.x, repository: "file://../absent"`:            {Message: "no chart at absent"},
		`version: 1.x, repository: "@stable"`:                     {Message: "repository alias"},
		`version: 1.x, repository: "https://charts.example.test"`: {Message: "gitlint fetch", Unchecked: true, Cause: "offline"},
	} {
		chart := part("../library/", "library")
		chart["Chart.yaml"], want.File = chartFile("shop", "dependencies: [{name: library, "+dependency+"}]"), "shop/Chart.yaml"
		_, err := FromSource(t.Context(), sourceOf(chart), "shop", offline)
		if err == nil {
			t.Fatalf("%s passed", dependency)
		}
		wantFailure(t, manifest.FailureOf(err), want)
	}
}

func TestLockFileWins(t *testing.T) {
	chart := files{
		"Chart.yaml": chartFile("shop", "dependencies: [{name: db, version: 1.x, repository: 'oci://a.example.test'}]"),
		"Chart.lock": "dependencies: [{name: db, version: 1.0.3, repository: 'oci://a.example.test'}]",
	}
	var asked source.ChartRequest
	_, err := FromSource(t.Context(), sourceOf(chart), "shop", func(_ context.Context, request source.ChartRequest) (*source.Archive, error) {
		asked = request
		return &source.Archive{}, nil
	})
	wantEqual(t, err, nil)
	wantEqual(t, asked, source.ChartRequest{URL: "oci://a.example.test", OCI: true, Name: "db", Version: "1.0.3"})
}

func TestIgnoredFilesAreNoPartOfTheChart(t *testing.T) {
	chart := files{".helmignore": "*.bak\ndocs/", "templates/a.yaml": "\ufeff" + configMap("a", "")}
	before := requestFor(t, chart).Chart.Digest
	chart["templates/a.bak"], chart["templates/.swap"], chart["docs/a.md"] = "{{", "{{", "text"
	request := requestFor(t, chart)
	if request.Chart.Digest != before || !slices.Equal(names(render(t, request)), []string{"a"}) {
		t.Errorf("the chart holds %q", request.Chart.Files)
	}
	chart["notes.txt"] = ""
	if requestFor(t, chart).Chart.Digest == before {
		t.Error("a new file left the digest as it was")
	}
}

func TestNestingOfPackagedSubchartsIsBounded(t *testing.T) {
	request := requestFor(t, nil)
	packed := sourcetest.Pack(t, "a/", part("", "a"))
	for range maxChartNesting + 1 {
		packed = sourcetest.Pack(t, "a/", files{"Chart.yaml": chartFile("a", ""), "charts/a.tgz": string(packed)})
	}
	request.Chart = FromArchive("nested", func(context.Context) ([]byte, error) { return packed, nil })
	wantFailure(t, attempt(t, newRenderer(), request).Failure, manifest.Failure{Message: "nesting of packaged subcharts", Unchecked: true})
}

func TestArchivesLoadIfHelmLoadsThem(t *testing.T) {
	withStray := part("shop/", "shop")
	withStray["._shop"] = "what tar adds on macOS"
	for name, content := range map[string]files{
		"usual":             part("shop/", "shop"),
		"packed from in it": part("./", "shop"),
		"packed on Windows": {`shop\Chart.yaml`: chartFile("shop", ""), `shop\templates\a.yaml`: configMap("shop", "")},
		"one level down":    part("./shop/", "shop"),
		"without a folder":  part("", "shop"),
		"a file at the top": withStray,
	} {
		packed, request := sourcetest.Pack(t, "", content), requestFor(t, nil)
		request.Chart = FromArchive(sourcetest.Digest(packed), func(context.Context) ([]byte, error) { return packed, nil })
		result := attempt(t, newRenderer(), request)
		_, refusal := loader.LoadArchive(bytes.NewReader(packed))
		if refusal == nil && !slices.Equal(names(result), []string{"shop"}) ||
			refusal != nil && (result.Failure == nil || result.Failure.Unchecked) {
			t.Errorf("%s: got %q and %v, where Helm says %v", name, names(result), result.Failure, refusal)
		}
	}
}
