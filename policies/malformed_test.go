package policies_test

import (
	"flag"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"sigs.k8s.io/yaml"

	"github.com/gitlint/gitlint/internal/model"
)

var mutations = flag.Int("mutations", 3, "how many malformed variants of each page's bad example to lint")

// TestMalformedManifestsDoNotEndTheRun gives a field of each bad example a value of the wrong type.
// That may be a finding, but a rule that trips over it would leave the whole repository unchecked.
func TestMalformedManifestsDoNotEndTheRun(t *testing.T) {
	for _, rule := range shippedRules(t) {
		if rule.Category == "run" {
			continue
		}
		t.Run(rule.Name, func(t *testing.T) {
			bad, _ := readPage(t, rule)
			repo := bad.repository(t)
			files := slices.DeleteFunc(slices.Sorted(maps.Keys(bad.files)), func(file string) bool {
				return !strings.Contains(file, "/") || strings.Contains(file, "flux-system/")
			})
			random := rand.New(rand.NewPCG(1, 1))
			for range *mutations {
				file := files[random.IntN(len(files))]
				text := malformed(t, random, bad.files[file])
				t.Logf("%s:\n%s", file, text)
				repo.write(map[string]string{file: text})
				repo.lint(bad.args...)
				repo.write(map[string]string{file: bad.files[file]})
			}
		})
	}
}

// malformed leaves a template that is no YAML as it is.
func malformed(t *testing.T, random *rand.Rand, text string) string {
	t.Helper()
	documents := strings.Split(text, "\n---\n")
	chosen := &documents[random.IntN(len(documents))]
	var manifest map[string]any
	var leaves []model.Path
	if yaml.Unmarshal([]byte(*chosen), &manifest) == nil {
		model.WalkLeaves(manifest, func(path model.Path, _ any) { leaves = append(leaves, path) })
	}
	if len(leaves) == 0 {
		return text
	}
	path := leaves[random.IntN(len(leaves))]
	path = path[:max(1, len(path)-random.IntN(3))]
	values := []any{nil, -1, 1.5, true, "", "x", model.UnknownMarker, []any{}, []any{nil, 1}, map[string]any{}, map[string]any{"a": nil}}
	changed, err := yaml.Marshal(model.Set(manifest, path, values[random.IntN(len(values))]))
	if err != nil {
		t.Fatal(err)
	}
	*chosen = string(changed)
	return strings.Join(documents, "\n---\n")
}
