package artifact_test

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/gitlint/gitlint/internal/model"
	"github.com/gitlint/gitlint/internal/render/artifact"
	"github.com/gitlint/gitlint/internal/render/source/sourcetest"
	"github.com/gitlint/gitlint/internal/repo/tree"
)

func repository(files map[string]string) *artifact.Artifact {
	content := map[string][]byte{}
	for name, text := range files {
		content[name] = []byte(text)
	}
	return artifact.InRepository(tree.Memory(content), ".")
}

// listing spells each file with its origin, where that is another name.
func listing(t *testing.T, a *artifact.Artifact) string {
	t.Helper()
	var words []string
	err := tree.Walk(a, ".", func(name string, isDir bool) error {
		if isDir {
			return nil
		}
		_, err := a.Read(name)
		if origin := a.Origin(name); origin != name {
			name += "<" + origin
		}
		words = append(words, name)
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
	return strings.Join(words, " ")
}

func TestFilter(t *testing.T) {
	t.Parallel()
	files := map[string]string{".github/ci.yaml": "", "a/logo.png": "", "a/b/one.yaml": "", "c/two.yaml": ""}
	for _, test := range []struct {
		ignore string
		sparse []string
		want   string
	}{
		{"", nil, "a/b/one.yaml c/two.yaml"},
		{"/c", nil, ".github/ci.yaml a/b/one.yaml a/logo.png"}, // One rule switches Flux's defaults off.
		{"/*\n!/a/b", nil, "a/b/one.yaml"},                     // Unlike in Git, a folder inside an ignored one comes back.
		{"", []string{"./c"}, "c/two.yaml"},
		{"", []string{"a/b/o", ".git"}, "a/b/one.yaml"},
		{"", []string{"a/b/", "c/"}, "a/b/one.yaml c/two.yaml"},
	} {
		filtered, err := repository(files).Sparse(test.sparse).Filter(test.ignore)
		if err != nil {
			t.Fatal(err)
		}
		if got := listing(t, filtered); got != test.want {
			t.Errorf("%q %v: got %q, want %q", test.ignore, test.sparse, got, test.want)
		}
		if _, err := filtered.Read("c/two.yaml"); (err == nil) != strings.Contains(test.want, "two") {
			t.Errorf("%q: reading c/two.yaml gives %v", test.ignore, err)
		}
	}
}

func TestGenerate(t *testing.T) {
	t.Parallel()
	repo := repository(map[string]string{"apps/web/a.yaml": "a: 1\nb: 1\n", "apps/web/README.md": "", "prod.yaml": "b: 2\n"})
	generate := func(operations ...artifact.Copy) (*artifact.Artifact, error) {
		return artifact.Generate(operations, func(string) (*artifact.Artifact, error) { return repo, nil })
	}
	for want, operation := range map[string]artifact.Copy{
		"web/README.md<apps/web/README.md web/a.yaml<apps/web/a.yaml": {From: "@repo/apps/web/", To: "@artifact/"},
		"base/web/a.yaml<apps/web/a.yaml":                             {From: "@repo/apps/**", To: "@artifact/base/", Exclude: []string{"*.md"}},
		"values.yaml<prod.yaml":                                       {From: "@repo/prod.yaml", To: "@artifact/values.yaml"},
	} {
		if made, err := generate(operation); err != nil || listing(t, made) != want {
			t.Errorf("%+v: want %q (error: %v)", operation, want, err)
		}
	}
	merged, err := generate(artifact.Copy{From: "@repo/apps/web/a.yaml", To: "@artifact/a.yaml"}, artifact.Copy{From: "@repo/prod.yaml", To: "@artifact/a.yaml", Strategy: "Merge"})
	if err != nil {
		t.Fatal(err)
	}
	if data, err := merged.Read("a.yaml"); string(data) != "a: 1\nb: 2\n" {
		t.Errorf("the merge gives %q, %v", data, err)
	}
	repo = repository(map[string]string{"base/a.yaml": "a: 1\n", "base/web/a.yaml": "a: 1\n", "prod/a.yaml": "b: 2\n", "prod/web/a.yaml": "b: 2\n"})
	if merged, err = generate(artifact.Copy{From: "@repo/base/**", To: "@artifact/"}, artifact.Copy{From: "@repo/prod/**", To: "@artifact/", Strategy: "Merge"}); err != nil {
		t.Fatal(err)
	}
	for name, want := range map[string]string{"a.yaml": "a: 1\nb: 2\n", "web/a.yaml": "b: 2\n"} {
		if data, err := merged.Read(name); string(data) != want {
			t.Errorf("the merge of folders gives %q, %v for %s", data, err, name)
		}
	}
	if _, err := generate(artifact.Copy{From: "@repo/gone/**", To: "@artifact/"}); err == nil || !strings.Contains(err.Error(), "no file matches") {
		t.Errorf("a copy of nothing gives %v", err)
	}
}

func TestGenerateStopsAtItsLimits(t *testing.T) {
	t.Parallel()
	files := map[string]string{"a.tgz": string(sourcetest.Pack(t, "", map[string]string{"zeros": strings.Repeat("0", 10<<20)}))}
	for i := range 1000 {
		files[fmt.Sprint("many/", i)] = ""
	}
	source := repository(files)
	for limit, operation := range map[string]artifact.Copy{
		"500,000": {From: "@a/many/"},
		"256 MiB": {From: "@a/a.tgz", Strategy: "Extract"},
	} {
		operations := slices.Repeat([]artifact.Copy{operation}, 501)
		for i := range operations {
			operations[i].To = fmt.Sprintf("@artifact/%d/", i)
		}
		_, err := artifact.Generate(operations, func(string) (*artifact.Artifact, error) { return source, nil })
		if refusal, is := errors.AsType[*model.LimitError](err); !is || refusal.Limit != limit {
			t.Errorf("got %v, want the limit of %s", err, limit)
		}
	}
}
