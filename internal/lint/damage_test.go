package lint_test

import (
	"cmp"
	"flag"
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	fluxkustomize "github.com/fluxcd/pkg/kustomize"
	"golang.org/x/tools/txtar"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/gitlint/gitlint/internal/cluster/secret"
	"github.com/gitlint/gitlint/internal/lint"
	"github.com/gitlint/gitlint/internal/model"
	"github.com/gitlint/gitlint/internal/render/source/sourcetest"
	"github.com/gitlint/gitlint/internal/repo/tree"
)

var (
	damageSeed  = flag.Uint64("damage.seed", 15, "picks the damages")
	damageCount = flag.Int("damage.count", 120, "how many damages to try")
)

// damage is a repository with one mistake.
type damage struct {
	what  string
	files map[string]string
}

// damages lists the ways to delete or rename a file or folder, and to misspell a word, drop a line or shift one.
func damages(healthy map[string]string, random *rand.Rand) []damage {
	misspelt := func(word string) string {
		at := random.IntN(len(word))
		return word[:at] + []string{"", word[at:at+1] + word[at:at+1], "q"}[random.IntN(3)] + word[at+1:]
	}
	var all []damage
	moved := map[string]bool{}
	for _, file := range slices.Sorted(maps.Keys(healthy)) {
		for name := file; name != "." && !moved[name]; name = path.Dir(name) {
			moved[name] = true
			for _, to := range []string{"", name + ".bak", path.Join(path.Dir(name), misspelt(path.Base(name))), path.Join("old", name)} {
				// To take a cluster's whole folder away is how one is retired.
				if isCluster := name == "clusters" || path.Dir(name) == "clusters"; isCluster && (to == "" || path.Dir(to) != path.Dir(name)) {
					continue
				}
				all = append(all, damage{fmt.Sprintf("move %s to %q", name, to), withMoved(healthy, name, to)})
			}
		}
		lines := strings.SplitAfter(healthy[file], "\n")
		for i, line := range lines[:len(lines)-1] {
			variants := []string{"", " " + line, "  " + line, strings.TrimPrefix(line, "  ")}
			for _, at := range regexp.MustCompile(`[a-zA-Z]{3,}`).FindAllStringIndex(line, -1) {
				variants = append(variants, line[:at[0]]+misspelt(line[at[0]:at[1]])+line[at[1]:])
			}
			for _, variant := range slices.DeleteFunc(variants, func(variant string) bool { return variant == line }) {
				files := maps.Clone(healthy)
				files[file] = strings.Join(slices.Replace(slices.Clone(lines), i, i+1, variant), "")
				all = append(all, damage{fmt.Sprintf("%s:%d %q for %q", file, i+1, variant, line), files})
			}
		}
	}
	return all
}

func withMoved(healthy map[string]string, from, to string) map[string]string {
	files := map[string]string{}
	for name, text := range healthy {
		if !tree.Within(name, from) {
			files[name] = text
		} else if to != "" {
			files[to+strings.TrimPrefix(name, from)] = text
		}
	}
	return files
}

// flux follows a cluster with kustomize-controller's own library, and none of gitlint's code.
type flux struct {
	root string
	// served has each apiVersion and kind that the cluster knows.
	served []string
	owners map[string]bool
}

func (f flux) apply(owner map[string]any) error {
	dir := filepath.Join(f.root, cmp.Or(model.Text(owner, "spec", "path"), model.Text(owner, "spec", "sync", "path")))
	if _, err := fluxkustomize.NewGenerator(f.root, unstructured.Unstructured{Object: owner}).WriteFile(dir); err != nil {
		return err
	}
	built, err := fluxkustomize.SecureBuild(f.root, dir, false)
	if err != nil {
		return err
	}
	for _, resource := range built.Resources() {
		object, err := resource.Map()
		if err != nil {
			return err
		}
		ref := model.RefOf(object)
		switch key := fmt.Sprint(ref.ID(), model.Field(object, "spec", "path"), model.Field(object, "spec", "sync", "path")); {
		case ref.APIVersion == "": // Flux passes over it.
		case !slices.Contains(f.served, ref.APIVersion+" "+ref.Kind):
			return fmt.Errorf("the cluster has no %s %s", ref.APIVersion, ref.Kind)
		case ref.Kind == "HelmRelease":
			f.owners[ref.ID()] = true
		case (ref.Kind == "Kustomization" || model.Map(object, "spec", "sync") != nil) && !slices.Contains(slices.Collect(maps.Keys(f.owners)), key):
			f.owners[key], f.owners[ref.ID()] = false, ref.Kind == "Kustomization"
			if err := f.apply(object); err != nil {
				return err
			}
		}
	}
	return nil
}

// A damaged repository is blocked, or else Flux applies it, and all that Flux applies was checked.
func TestNoDamagePassesUnchecked(t *testing.T) {
	t.Parallel()
	c := checkoutOf(t, "healthy.txtar")
	archive, err := txtar.ParseFile(filepath.Join("testdata", "healthy.txtar"))
	c.check(err)
	healthy := map[string]string{}
	var served []string
	for _, file := range archive.Files {
		healthy[file.Name] = string(file.Data)
		for _, match := range regexp.MustCompile(`apiVersion: (\S+)\nkind: (\S+)`).FindAllStringSubmatch(string(file.Data), -1) {
			served = append(served, match[1]+" "+match[2])
		}
	}
	random := rand.New(rand.NewPCG(*damageSeed, 0))
	all := damages(healthy, random)
	random.Shuffle(len(all), func(i, j int) { all[i], all[j] = all[j], all[i] })
	session := c.open()
	for i, d := range slices.Concat([]damage{{"no damage", healthy}}, all[:min(*damageCount, len(all))]) {
		repo := tree.Index(slices.Collect(maps.Keys(d.files)), func(name string) ([]byte, error) { return []byte(d.files[name]), nil })
		selection := lint.Selection{Base: "HEAD", Paths: []string{[]string{".", "clusters"}[random.IntN(2)]}}
		session.SetFiles(repo)
		report, err := session.Check(t.Context(), selection)
		if err != nil || slices.ContainsFunc(report.Findings, func(f model.Finding) bool { return f.Severity == model.Error }) {
			if i == 0 {
				t.Fatalf("the healthy repository is blocked: %v %+v", err, report)
			}
			continue
		}
		_, rendering, err := session.RenderChange(t.Context(), selection, "")
		c.check(err)
		root := t.TempDir()
		sourcetest.Write(t, root, d.files)
		for _, name := range []string{"prod", "staging", "edge"} {
			f := flux{root: root, served: served, owners: map[string]bool{}}
			if err := f.apply(map[string]any{"spec": map[string]any{"path": "clusters/" + name}}); err != nil {
				t.Errorf("%s passes in %s, and Flux fails in %s: %.200v", d.what, selection.Paths, name, err)
				continue
			}
			at := slices.IndexFunc(rendering.Clusters, func(c secret.Sealed) bool { return c.Name == name && !c.Unmasked().Fragment })
			if at < 0 || report.Coverage.Clusters+report.Coverage.Folders < len(rendering.Clusters) {
				t.Errorf("%s passes in %s without the cluster %s", d.what, selection.Paths, name)
				continue
			}
			for id, isOwner := range f.owners {
				if isOwner && !slices.ContainsFunc(rendering.Clusters[at].Unmasked().Owners, func(owner *model.Owner) bool { return owner.ID() == id && owner.Rendered }) {
					t.Errorf("%s passes in %s without %s in %s", d.what, selection.Paths, id, name)
				}
			}
		}
		c.check(os.RemoveAll(root))
	}
}
