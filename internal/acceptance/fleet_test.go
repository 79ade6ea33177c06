package acceptance_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io/fs"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/gitlint/gitlint/internal/acceptance/fleettest"
	"github.com/gitlint/gitlint/internal/cli"
	"github.com/gitlint/gitlint/internal/model"
	"github.com/gitlint/gitlint/internal/render/source/sourcetest"
)

// fleet is a generated repository on disk, whose first app takes its chart from Git.
type fleet struct {
	*testing.T
	dir   string
	files map[string]string
}

// withVariables has them in a CRD's schema, in a label, and with a default.
const withVariables = `apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: sites.example.test}
spec:
  group: example.test
  scope: Namespaced
  names: {kind: Site, plural: sites}
  versions:
    - name: v1
      served: true
      storage: true
      schema:
        openAPIV3Schema: {type: object, properties: {host: {type: string, enum: ["${HOST_0}"]}}}
---
apiVersion: example.test/v1
kind: Site
metadata:
  name: site
  namespace: app2
  labels: {host: "${HOST_1}", spare: "${SPARE:=none}"}
host: host0.c0.example.test
`

func newFleet(t *testing.T, clusters int) fleet {
	t.Helper()
	server := sourcetest.New(t)
	plan := fleettest.Fleet{Clusters: clusters, Apps: 3, Variables: 3, URL: server.URL}
	f := fleet{t, t.TempDir(), plan.Files()}
	for app := range plan.Apps {
		name := fmt.Sprint("app", app)
		server.AddChart(name, fleettest.ChartVersion, sourcetest.Pack(t, name+"/", fleettest.Chart(app)))
	}
	for name, text := range fleettest.Chart(0) {
		f.files["charts/app0/"+name] = text
	}
	f.files["apps/app0/base/release.yaml"] = strings.NewReplacer("chart: app0", "chart: charts/app0",
		"{kind: HelmRepository, name: app0}", "{kind: GitRepository, name: flux-system, namespace: flux-system}").Replace(f.files["apps/app0/base/release.yaml"])
	f.files["apps/app2/base/own.yaml"] = withVariables
	f.files["apps/app2/base/kustomization.yaml"] = "resources: [release.yaml, own.yaml]\n"
	f.files[".sourceignore"] = "nothing.yaml\n"
	f.files[".gitlint.yaml"] = "version: 1\nclusters:\n  - {path: clusters/c0, crds: 1000}\nrules: {hook-undersized: error}\n"
	f.files["policy/replicas.rego"] = "package main\n\ndeny contains $\"{input.metadata.name} has many replicas\" if input.spec.replicas > 3\n"
	sourcetest.Commit(t, f.dir, f.files)
	return f
}

// run gives the exit code and the standard output.
func (f fleet) run(cache string, args ...string) string {
	var stdout, stderr bytes.Buffer
	args = append(slices.Clip(args), "-C", f.dir, "--format", "json", "--cache-dir", cache)
	code := cli.Run(f.Context(), args, []string{"PATH=" + os.Getenv("PATH")}, &stdout, &stderr)
	if code == cli.ExitTrouble {
		f.Errorf("%v: %s", args, &stderr)
	}
	return fmt.Sprint(code, " ", &stdout)
}

// swap puts one text in the other's place. The file keeps its time, and mostly its size.
func (f fleet) swap(name, one, other string) {
	if strings.Contains(f.files[name], other) {
		one, other = other, one
	}
	if !strings.Contains(f.files[name], one) {
		f.Fatalf("%s lacks %q", name, one)
	}
	file := filepath.Join(f.dir, name)
	before, err := os.Stat(file)
	if err != nil {
		f.Fatal(err)
	}
	f.files[name] = strings.Replace(f.files[name], one, other, 1)
	sourcetest.Write(f, f.dir, map[string]string{name: f.files[name]})
	if err := os.Chtimes(file, before.ModTime(), before.ModTime()); err != nil {
		f.Fatal(err)
	}
}

func TestTheCacheNeverChangesAnAnswer(t *testing.T) {
	t.Parallel()
	f, cache := newFleet(t, 2), t.TempDir()
	flags := map[string]bool{"--policy=policy": true}
	flip := func(flag string) func() { return func() { flags[flag] = !flags[flag] } }
	swap := func(name, one, other string) func() { return func() { f.swap(name, one, other) } }
	edits := []func(){
		swap("apps/app1/base/release.yaml", "memory: 1Gi", "memory: 1Mi"),
		swap("apps/app2/base/release.yaml", "chart: app2", "chart: app1"),
		swap("apps/app0/base/jobs.yaml", "limits.memory", "count/secrets"),
		swap("apps/app0/base/kustomization.yaml", "[release.yaml, jobs.yaml, ", "[ release.yaml, "),
		swap("apps/app1/prod/kustomization.yaml", "value: 3", "value: 4"),
		swap("clusters/c1/apps.yaml", "CLUSTER: c1}", "CLUSTER: x+}"),
		swap("charts/app0/templates/hook.yaml", "{{ .Values.hook.memory }}", "600Mi"),
		swap("charts/app0/templates/crd.yaml", "served: true", "served: false"),
		swap("charts/app0/values.yaml", "memory: 512Mi", "memory: 100Mi"),
		swap("clusters/c0/variables.yaml", "host0.c0", "host0.cx"),
		swap("clusters/c0/variables.yaml", "host1.c0", "host1/c0"),
		swap("clusters/c1/variables.yaml", "HOST_2: host2.", "SPARE: host2/"),
		swap("apps/app2/base/own.yaml", "host: host0.c0", "host: host0.c1"),
		swap("apps/app2/base/own.yaml", "spare: \"${", "spare: \"$${"),
		swap("clusters/c1/flux-system/gotk-sync.yaml", "path: ./clusters/c1", "path: ./clusters/cx"),
		swap(".sourceignore", "nothing.yaml", "jobs.yaml"),
		swap(".gitlint.yaml", "crds: 1000", "crds: 3000"),
		swap(".gitlint.yaml", "undersized: error", "undersized: info"),
		swap("policy/replicas.rego", "> 3", "> 2"),
		flip("--kube-version=1.30.0"), flip("--flux-version=2.6.0"), flip("--policy=policy"), flip("--base=HEAD"),
	}
	random, answers := rand.New(rand.NewPCG(7, 1)), map[string]bool{}
	// Each edit is made, and later taken back.
	for step, at := range slices.Concat(random.Perm(len(edits)), random.Perm(len(edits))) {
		edits[at]()
		args := []string{"clusters"}
		for flag, isSet := range flags {
			if isSet {
				args = append(args, flag)
			}
		}
		switch {
		case step%3 != 0:
		case flags["--base=HEAD"]:
			args = append([]string{"diff"}, args...)
		default:
			args = append([]string{"render"}, args...)
		}
		cached, fresh := f.run(cache, args...), f.run(t.TempDir(), args...)
		if cached != fresh {
			t.Fatalf("step %d, edit %d, %v:\ncached: %s\nfresh: %s", step, at, args, cached, fresh)
		}
		answers[fresh] = true
		if step%5 == 0 { // The next base is then a state that the cache has seen as the work tree.
			sourcetest.Commit(t, f.dir, f.files)
		}
	}
	if len(answers) < len(edits) {
		t.Errorf("the edits gave only %d different answers", len(answers))
	}
}

func TestADamagedOrSharedCacheGivesTheSameAnswer(t *testing.T) {
	t.Parallel()
	f, cache := newFleet(t, 2), t.TempDir()
	want := f.run(t.TempDir(), "clusters")
	var runs sync.WaitGroup
	check := func(what, cache string) {
		if got := f.run(cache, "clusters"); got != want {
			t.Errorf("%s:\ngot %s\nwant %s", what, got, want)
		}
	}
	for range 3 {
		runs.Go(func() { check("concurrent runs", cache) })
	}
	runs.Wait()
	damaged := 0
	err := filepath.WalkDir(cache, func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		data, err := os.ReadFile(name)
		if err != nil || len(data) == 0 {
			return err
		}
		if damaged++; damaged%2 == 0 {
			data = data[:len(data)/2]
		} else {
			data[len(data)-1] ^= 1
		}
		return os.WriteFile(name, data, 0o600)
	})
	if err != nil || damaged == 0 {
		t.Fatalf("damaged %d entries: %v", damaged, err)
	}
	check("damaged entries", cache)
	check("a cache that cannot be written", filepath.Join(f.dir, ".gitlint.yaml", "cache"))
}

func TestShardsAddUpToTheWhole(t *testing.T) {
	t.Parallel()
	f, cache := newFleet(t, 5), t.TempDir()
	f.swap("apps/app1/base/release.yaml", "memory: 1Gi", "memory: 1Mi")
	findings := func(args ...string) (pairs []string, releases int) {
		var report struct {
			Findings []model.Finding
			Coverage model.Coverage
		}
		if _, output, _ := strings.Cut(f.run(cache, args...), " "); json.Unmarshal([]byte(output), &report) != nil {
			t.Fatalf("%v printed %s", args, output)
		}
		for _, finding := range report.Findings {
			for _, cluster := range finding.Clusters {
				pairs = append(pairs, cluster+" "+finding.Fingerprint)
			}
		}
		return pairs, report.Coverage.HelmReleases.Total
	}
	for _, path := range []string{"clusters", "apps/app1"} {
		whole, total := findings(path)
		var parts []string
		for shard := 1; shard <= 3; shard++ {
			pairs, releases := findings(path, fmt.Sprintf("--shard=%d/3", shard))
			parts, total = append(parts, pairs...), total-releases
		}
		if slices.Sort(whole); len(whole) == 0 || total != 0 || !slices.Equal(whole, slices.Sorted(slices.Values(parts))) {
			t.Errorf("%s: the whole is %v, the shards give %v and %d releases fewer", path, whole, parts, total)
		}
	}
}

func TestFilesThatGitIgnoresAreNotRead(t *testing.T) {
	t.Parallel()
	f, cache := newFleet(t, 1), t.TempDir()
	want := f.run(cache, "clusters")
	sourcetest.Write(t, f.dir, map[string]string{"clusters/c0/values.local.yaml": "replicas: 3\n"})
	if got := f.run(cache, "clusters"); !strings.Contains(got, model.RenderFailed) {
		t.Errorf("an untracked file was not read: %s", got)
	}
	sourcetest.Write(t, f.dir, map[string]string{".gitignore": "*.local.yaml\n"})
	if got := f.run(cache, "clusters"); got != want {
		t.Errorf("got %s\nwant %s", got, want)
	}
}
