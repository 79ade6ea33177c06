//go:build linux

package main

import (
	"bytes"
	"encoding/json"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"golang.org/x/sync/errgroup"

	"github.com/gitlint/gitlint/internal/acceptance/fleettest"
	"github.com/gitlint/gitlint/internal/model"
	"github.com/gitlint/gitlint/internal/render/manifest"
	"github.com/gitlint/gitlint/internal/render/source/sourcetest"
)

var (
	clusters = flag.Int("clusters", 4, "clusters of the benchmark's fleet")
	apps     = flag.Int("apps", 50, "apps in each cluster")
	patches  = flag.Int("patches", 100, "patches in one build of each cluster")
)

type bench struct {
	fleettest.Fleet
	repo, packages, binary string
}

// BenchmarkFleet times the real binary, and `flux build` with `helm template` where they are installed.
func BenchmarkFleet(b *testing.B) {
	benchmark(b, fleettest.Fleet{Clusters: *clusters, Apps: *apps, Patches: *patches})
}

// BenchmarkLargeCluster does the same for one cluster whose Kustomizations all substitute variables.
func BenchmarkLargeCluster(b *testing.B) {
	benchmark(b, fleettest.Fleet{Clusters: 1, Apps: 300, Variables: 200})
}

func benchmark(b *testing.B, plan fleettest.Fleet) {
	b.Helper()
	server := sourcetest.New(b)
	plan.URL = server.URL
	f := bench{plan, b.TempDir(), b.TempDir(), filepath.Join(b.TempDir(), "gitlint")}
	if out, err := exec.CommandContext(b.Context(), "go", "build", "-o", f.binary, ".").CombinedOutput(); err != nil {
		b.Fatalf("%v: %s", err, out)
	}
	for app := range f.Apps {
		name := fmt.Sprint("app", app)
		chart := sourcetest.Pack(b, name+"/", fleettest.Chart(app))
		server.AddChart(name, fleettest.ChartVersion, chart)
		sourcetest.Write(b, f.packages, map[string]string{name + ".tgz": string(chart)})
	}
	files, cache := f.Files(), b.TempDir()
	sourcetest.Commit(b, f.repo, files)
	b.Run("empty cache", func(b *testing.B) {
		for b.Loop() {
			f.lint(b, b.TempDir())
		}
	})
	f.lint(b, cache)
	b.Run("nothing changed", func(b *testing.B) {
		for b.Loop() {
			f.lint(b, cache)
		}
	})
	edits := 0
	edit := func(b *testing.B) {
		b.Helper()
		const name = "apps/app1/base/release.yaml"
		edits++
		sourcetest.Write(b, f.repo, map[string]string{name: strings.Replace(files[name], "site: any", fmt.Sprint("site: s", edits), 1)})
	}
	b.Run("one release edited", func(b *testing.B) {
		for b.Loop() {
			edit(b)
			f.lint(b, cache)
		}
	})
	b.Run("the edit against its base", func(b *testing.B) {
		for b.Loop() {
			edit(b)
			f.lint(b, cache, "--base=HEAD")
		}
	})
	b.Run("flux build and helm template", f.peers)
}

func (f bench) lint(b *testing.B, cache string, flags ...string) {
	b.Helper()
	cmd := exec.CommandContext(b.Context(), f.binary, "-C", f.repo, "clusters", "--format=json", "--fail-on=never", "--cache-dir", cache)
	cmd.Args = append(cmd.Args, flags...)
	out, peakMiB, err := outputAndPeak(cmd)
	var report struct {
		Findings, Suppressed []model.Finding
		Coverage             model.Coverage
	}
	if err != nil || json.Unmarshal(out, &report) != nil || len(report.Findings)+len(report.Suppressed) != f.Refused() ||
		report.Coverage.HelmReleases.Rendered != f.Clusters*f.Apps {
		b.Fatalf("a wrong result (%v): %.2000s", err, out)
	}
	b.ReportMetric(peakMiB, "peak-MiB")
}

func (f bench) peers(b *testing.B) {
	for _, program := range []string{"flux", "helm"} {
		if _, err := exec.LookPath(program); err != nil {
			b.Skip(program, "is not installed")
		}
	}
	for b.Loop() {
		var group errgroup.Group
		group.SetLimit(runtime.GOMAXPROCS(0))
		for job := range f.Clusters * f.Apps {
			group.Go(func() error { return f.renderWithPeers(b, job/f.Apps, fmt.Sprint("app", job%f.Apps)) })
		}
		if err := group.Wait(); err != nil {
			b.Fatal(err)
		}
	}
}

func (f bench) renderWithPeers(b *testing.B, cluster int, app string) error {
	b.Helper()
	run := func(input []byte, program string, args ...string) ([]byte, error) {
		cmd := exec.CommandContext(b.Context(), program, args...)
		cmd.Dir, cmd.Stdin, cmd.Env = f.repo, bytes.NewReader(input), append(os.Environ(), "KUBECONFIG="+os.DevNull)
		return cmd.Output()
	}
	built, err := run(nil, "flux", "build", "kustomization", app, "--dry-run", "--path", "apps/"+app+"/"+fleettest.Environment(cluster),
		"--kustomization-file", fmt.Sprintf("clusters/c%d/apps.yaml", cluster))
	if err != nil {
		return fmt.Errorf("flux build %s: %w", app, err)
	}
	objects, err := manifest.ParseStream(built)
	for _, object := range objects {
		if err == nil && object["kind"] == "HelmRelease" {
			var values []byte
			if values, err = json.Marshal(model.Field(object, "spec", "values")); err == nil {
				_, err = run(values, "helm", "template", app, filepath.Join(f.packages, app+".tgz"), "--namespace", app, "--values", "-")
			}
		}
	}
	return err
}
