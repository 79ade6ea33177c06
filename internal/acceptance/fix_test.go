package acceptance

import (
	"maps"
	"math/rand/v2"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
)

// After --fix, --base finds no new error, and no cluster without the finding renders differently.
func TestFixDoesNoHarm(t *testing.T) {
	names, err := filepath.Glob(filepath.Join("testdata", "*", "*.txtar"))
	if err != nil {
		t.Fatal(err)
	}
	random := rand.New(rand.NewPCG(7, 1))
	random.Shuffle(len(names), func(i, j int) { names[i], names[j] = names[j], names[i] })
	var made, refused atomic.Int64
	t.Cleanup(func() {
		if made.Load() == 0 || refused.Load() == 0 {
			t.Errorf("%d edits were made and %d refused; the property needs both", made.Load(), refused.Load())
		}
	})
	// Half of the repositories are known to have a fix.
	left := map[bool]int{true: 10, false: 10}
	for _, name := range names {
		if filepath.Base(filepath.Dir(name)) == "parts" {
			continue
		}
		c := loadCase(t, name)
		hasFix := c.directives["fix"] != nil
		if left[hasFix] == 0 || c.directives["args"] != nil || c.directives["cwd"] != nil || c.one("exit", "0") == "2" {
			continue
		}
		left[hasFix]--
		addTwinCluster(c.files, random)
		misspell(c.files, random)
		t.Run(filepath.Base(name), func(t *testing.T) {
			t.Parallel()
			fixed, stay := newTrial(t, c, t.TempDir()).checkFixDoesNoHarm()
			made.Add(int64(fixed))
			refused.Add(int64(stay))
		})
	}
}

// addTwinCluster lets a second cluster share prod's files. Half of the time a quota gives it findings of its own.
func addTwinCluster(files map[string]string, random *rand.Rand) {
	for name, text := range maps.Clone(files) {
		if rest, inProd := strings.CutPrefix(name, "clusters/prod/"); inProd {
			files["clusters/twin/"+rest] = strings.ReplaceAll(text, "clusters/prod", "clusters/twin")
		}
	}
	if random.IntN(2) == 0 && files["clusters/twin/apps.yaml"] != "" {
		files["clusters/twin/own-quota.yaml"] = "{apiVersion: v1, kind: ResourceQuota, metadata: {name: own, namespace: team}, " +
			"spec: {hard: {limits.cpu: 99}}}\n"
	}
}

var camelCaseKey = regexp.MustCompile(`\b[a-z]+[A-Z][A-Za-z]+:`)

// misspell writes one key of the apps in lower case.
func misspell(files map[string]string, random *rand.Rand) {
	names := slices.DeleteFunc(slices.Sorted(maps.Keys(files)), func(name string) bool { return !strings.HasPrefix(name, "apps/") })
	if len(names) == 0 {
		return
	}
	name := names[random.IntN(len(names))]
	keys := slices.DeleteFunc(camelCaseKey.FindAllString(files[name], -1), func(key string) bool { return key == "apiVersion:" })
	if len(keys) > 0 {
		key := keys[random.IntN(len(keys))]
		files[name] = strings.Replace(files[name], key, strings.ToLower(key), 1)
	}
}

func (tr *trial) checkFixDoesNoHarm() (made, refused int) {
	var before, after report
	var result struct{ Findings, Fixed []finding }
	tr.runJSON(tr.lint("--base", "HEAD"), &before)
	tr.runJSON(tr.lint("--fix"), &result)
	for _, f := range result.Findings {
		refused += strings.Count(f.Fix.Description, "--fix left it")
	}
	if len(result.Fixed) == 0 {
		if changed := tr.git("status", "--porcelain"); changed != "" {
			tr.Errorf("--fix fixed nothing, and changed %s", changed)
		}
		return 0, refused
	}
	tr.runJSON(tr.lint("--base", "HEAD"), &after)
	for _, f := range after.Findings {
		isOld := slices.ContainsFunc(before.Findings, func(old finding) bool { return old.Fingerprint == f.Fingerprint })
		if f.Severity == "error" && !isOld {
			tr.Errorf("--fix caused %v", f)
		}
	}
	var diff struct {
		Clusters []struct {
			Name    string
			Objects []any
		}
	}
	tr.runJSON(append([]string{"diff"}, tr.lint("--base", "HEAD")...), &diff)
	for _, cluster := range diff.Clusters {
		hadOne := slices.ContainsFunc(result.Fixed, func(f finding) bool { return slices.Contains(f.Clusters, cluster.Name) })
		if len(cluster.Objects) > 0 && !hadOne {
			tr.Errorf("--fix altered %s, which had none of %v", cluster.Name, result.Fixed)
		}
	}
	return len(result.Fixed), refused
}
