package shell

import (
	"path"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"mvdan.cc/sh/v3/syntax"

	"github.com/gitlint/gitlint/internal/admit/kube"
	"github.com/gitlint/gitlint/internal/model"
	"github.com/gitlint/gitlint/internal/syntax/yamlpos"
)

// lastWholeSchemaKubectl is the last 1.x that loads the cluster's whole schema for any apply. Later ones do so only
// for a custom resource or a List.
const lastWholeSchemaKubectl = 28

// generated stands for the output of `kubectl create secret` and its like, which is always of a built-in kind.
const generated = "{apiVersion: v1, kind: Secret}"

// appliesOnlyBuiltIn reports whether all that an apply reads is at hand, and of Kubernetes' own kinds. It takes
// its work off the budget, and knows nothing once that is spent.
func (c Container) appliesOnlyBuiltIn(apply Command, mounted func() map[string]string, budget *int) bool {
	if minor := c.KubectlMinor(); minor > 0 && minor <= lastWholeSchemaKubectl || hasOption(apply.Words, "-R", "--recursive") {
		return false
	}
	names := filenames(apply.Words)
	for _, name := range names {
		texts := []string{apply.Stdin}
		if name != "-" {
			texts = manifestsAt(path.Clean(name), mounted())
			*budget -= len(mounted())
		}
		for _, text := range texts {
			*budget -= len(text)
		}
		if *budget < 0 || len(texts) == 0 || slices.ContainsFunc(texts, mayHoldOtherKinds) {
			return false
		}
	}
	return len(names) > 0
}

// filenames are the values of kubectl's -f.
func filenames(words []string) (names []string) {
	for i, word := range words {
		option, value, attached := strings.Cut(word, "=")
		switch {
		case option != "-f" && option != "--filename":
			if rest, found := strings.CutPrefix(word, "-f"); found {
				names = append(names, rest)
			}
		case attached:
			names = append(names, value)
		case i+1 < len(words):
			names = append(names, words[i+1])
		}
	}
	return names
}

// manifestsAt gives what kubectl reads for a file or a folder.
func manifestsAt(name string, files map[string]string) (texts []string) {
	for file, text := range files {
		if file == name || path.Dir(file) == name && oneOf(path.Ext(file), ".yaml .yml .json") {
			texts = append(texts, text)
		}
	}
	return texts
}

// mayHoldOtherKinds is false only for a text whose documents are all of built-in kinds.
func mayHoldOtherKinds(text string) bool {
	file, err := yamlpos.Parse([]byte(strings.ReplaceAll(text, Unknown, "unknown")))
	if err != nil {
		return true
	}
	isEmpty := true
	for _, document := range file.Documents() {
		fields := document.Value()
		if fields == nil {
			continue
		}
		kind := schema.FromAPIVersionAndKind(model.Text(fields, "apiVersion"), model.Text(fields, "kind"))
		if _, builtIn := kube.Scope(kind.Group, kind.Kind); !builtIn {
			return true
		}
		isEmpty = false
	}
	return isEmpty
}

// pipedManifests is what the first command of a pipeline prints. The filters after it are taken to keep the kinds.
func (t *tracer) pipedManifests(stmt *syntax.Stmt) string {
	if pipe, is := stmt.Cmd.(*syntax.BinaryCmd); is && pipe.Op == syntax.Pipe && t.step(1) {
		return t.pipedManifests(pipe.X)
	}
	call, is := stmt.Cmd.(*syntax.CallExpr)
	if !is {
		return Unknown
	}
	switch words := t.fields(call.Args); {
	case len(words) == 0:
	case toolOf(path.Base(words[0])) == "kubectl" && verbOf(words[1:]) == "create" && !hasOption(words, "-f", "--filename", "-k", "--kustomize"):
		return generated
	case words[0] == "echo", oneOf(words[0], "cat envsubst") && len(words) <= 2:
		return t.output(stmt)
	}
	return Unknown
}
