package internal_test

import (
	"go/parser"
	"go/token"
	"io/fs"
	"os"
	"path"
	"slices"
	"strconv"
	"strings"
	"testing"
)

const (
	base = iota
	foundation
	input
	stage
	engine
	command
	testHelper
)

// layers places each folder, with all below it that has no entry of its own. A package imports no
// higher layer, and one stage never imports another.
var layers = map[string]int{
	"model":    base,
	"parallel": base,

	"admit/decode":  foundation,
	"admit/quota":   foundation,
	"admit/fluxapi": foundation,
	"admit/kube":    foundation,
	"cache":         foundation,
	"cluster":       foundation,
	"repo":          foundation,
	"syntax":        foundation,
	"worker":        foundation,

	"config":        input,
	"render/source": input,

	"admit":         stage,
	"cluster/live":  stage,
	"eval":          stage,
	"fix":           stage,
	"locate":        stage,
	"render":        stage,
	"repo/discover": stage,
	"report":        stage,
	"triage":        stage,

	"lint":          engine,
	"query":         engine,
	"cli":           command,
	"lsp":           command,
	"eval/ruletest": testHelper,
	"acceptance":    testHelper,
}

// importers names the only folders that may import a library. The longest match counts, and "" is any folder.
var importers = map[string]string{
	"github.com/open-policy-agent/opa":                "eval",
	"github.com/open-policy-agent/opa/v1/ast":         "eval admit/gatekeeper",
	"github.com/open-policy-agent/frameworks":         "admit/gatekeeper",
	"github.com/kyverno":                              "admit/kyverno",
	"helm.sh/helm":                                    "render",
	"k8s.io/client-go/rest":                           "cluster/live",
	"k8s.io/client-go/tools/clientcmd":                "cluster/live",
	"k8s.io/apiextensions-apiserver/pkg/apiserver":    "admit",
	"k8s.io/apimachinery/pkg/apis/meta/v1/validation": "admit",
	"k8s.io/apiserver":                                "admit",
	"k8s.io/kubernetes":                               "admit",
	"k8s.io/kubernetes/pkg/util/parsers":              "",
	"k8s.io/pod-security-admission":                   "admit",
	"sigs.k8s.io/kustomize/api":                       "render",
	"sigs.k8s.io/kustomize/api/konfig":                "",
	"sigs.k8s.io/kustomize/api/types":                 "",
}

func TestImportsRunOneWay(t *testing.T) {
	err := fs.WalkDir(os.DirFS("."), ".", func(file string, _ fs.DirEntry, err error) error {
		if err != nil || path.Ext(file) != ".go" || strings.HasSuffix(file, "_test.go") {
			return err
		}
		parsed, err := parser.ParseFile(token.NewFileSet(), file, nil, parser.ImportsOnly)
		if err != nil {
			return err
		}
		for _, spec := range parsed.Imports {
			imported, err := strconv.Unquote(spec.Path.Value)
			if err != nil {
				return err
			}
			if why := refusal(path.Dir(file), imported); why != "" {
				t.Errorf("%s imports %s: %s", file, imported, why)
			}
		}
		return nil
	})
	if err != nil {
		t.Fatal(err)
	}
}

// unsealers are the files that may see a rendered cluster with its Secrets' values: the diff, which masks two
// revisions together, render for --show-secrets, the validation that fetch runs, and the choice of a part.
var unsealers = []string{"cli/render.go", "lint/admit.go", "query/part.go", "report/diff/diff.go"}

func TestCommandsGetOnlyMaskedClusters(t *testing.T) {
	err := fs.WalkDir(os.DirFS("."), ".", func(file string, _ fs.DirEntry, err error) error {
		if err != nil || path.Ext(file) != ".go" || strings.HasSuffix(file, "_test.go") || slices.Contains(unsealers, file) {
			return err
		}
		source, err := fs.ReadFile(os.DirFS("."), file)
		if strings.Contains(string(source), ".Unmasked(") {
			t.Errorf("%s unseals a cluster; print from Masked", file)
		}
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
}

// refusal says why the package in a folder may not import a path, or nothing if it may.
func refusal(folder, imported string) string {
	_, target, isOwn := strings.Cut(imported, "/gitlint/internal/")
	if !isOwn {
		isWithin := func(allowed string) bool { return strings.HasPrefix(folder+"/", allowed+"/") }
		only := importers[entryFor(importers, imported)]
		if only != "" && !slices.ContainsFunc(strings.Fields(only), isWithin) {
			return "only " + only + " uses that library"
		}
		return ""
	}
	from, to := entryFor(layers, folder), entryFor(layers, target)
	switch {
	case slices.Contains([]string{from, to}, "."):
		return "one of the two has no layer"
	case layers[to] > layers[from]:
		return "that is a higher layer"
	case layers[to] == stage && layers[from] == stage && from != to:
		return "stages never import each other"
	}
	return ""
}

// entryFor is the longest key that is the path or one of its parents, or ".".
func entryFor[T any](table map[string]T, name string) string {
	for ; name != "."; name = path.Dir(name) {
		if _, found := table[name]; found {
			break
		}
	}
	return name
}
