//go:build linux

package main

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime/debug"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/gitlint/gitlint/internal/model"
	"github.com/gitlint/gitlint/internal/render/source/sourcetest"
)

// refusal is an input above a limit: files for a second Kustomization beside the clean example.
type refusal struct {
	name, says string
	files      func(testing.TB) map[string]string
}

const otherKustomization = `apiVersion: kustomize.toolkit.fluxcd.io/v1
kind: Kustomization
metadata: {name: "%s", namespace: flux-system}
spec: {interval: 10m, prune: true, path: ./other, sourceRef: {kind: GitRepository, name: flux-system}, postBuild: {substitute: {NAME: "%s"}}}
`

func withManifest(text func() string) func(testing.TB) map[string]string {
	return func(testing.TB) map[string]string { return map[string]string{"other/object.yaml": text()} }
}

func release(chart string) string {
	return "apiVersion: helm.toolkit.fluxcd.io/v2\nkind: HelmRelease\nmetadata: {name: other, namespace: flux-system}\n" +
		"spec: {interval: 10m, chart: {spec: {chart: " + chart + ", sourceRef: {kind: GitRepository, name: flux-system}}}}\n"
}

const chartFile = "apiVersion: v2\nname: other\nversion: 1.0.0\n"

func withTemplate(text string) func(testing.TB) map[string]string {
	return func(testing.TB) map[string]string {
		return map[string]string{"other/release.yaml": release("charts/other"), "charts/other/Chart.yaml": chartFile, "charts/other/templates/a.yaml": text}
	}
}

func withArchive(count, size int) func(testing.TB) map[string]string {
	return func(tb testing.TB) map[string]string {
		tb.Helper()
		files, content := map[string]string{"Chart.yaml": chartFile}, strings.Repeat("0", size)
		for i := range count {
			files[fmt.Sprint("files/", i)] = content
		}
		return map[string]string{"other/release.yaml": release("other.tgz"), "other.tgz": string(sourcetest.Pack(tb, "other/", files))}
	}
}

func withChart(chart map[string]string) func(testing.TB) map[string]string {
	return func(tb testing.TB) map[string]string {
		tb.Helper()
		files := withTemplate("")(tb)
		for name, text := range chart {
			files["charts/other/"+name] = text
		}
		return files
	}
}

func aliases() string {
	text := "a0: &a0 [x]\n"
	for i := range 10 {
		text += fmt.Sprintf("a%d: &a%[1]d [%s]\n", i+1, strings.Repeat(fmt.Sprintf("*a%d,", i), 10))
	}
	return text
}

// aliasedSubcharts has nine levels, each of which uses the next under ten names.
func aliasedSubcharts() map[string]string {
	text := chartFile + "dependencies:\n"
	for i := range 10 {
		text += fmt.Sprintf("- {name: other, version: 1.0.0, alias: a%d}\n", i)
	}
	files := map[string]string{strings.Repeat("charts/other/", 9) + "Chart.yaml": chartFile}
	for i := range 9 {
		files[strings.Repeat("charts/other/", i)+"Chart.yaml"] = text
	}
	return files
}

// nestedIncludes has nine GitRepositories, each of which includes one folder of the next ten times.
func nestedIncludes() string {
	text := strings.Replace(fmt.Sprintf(otherKustomization, "nested", "a"), "name: flux-system}", "name: r0}", 1)
	for i := range 9 {
		includes := ""
		for k := 0; k < 10 && i < 8; k++ {
			includes += fmt.Sprintf("{repository: {name: r%d}, fromPath: other, toPath: copy%d},", i+1, k)
		}
		text += fmt.Sprintf("---\n{apiVersion: source.toolkit.fluxcd.io/v1, kind: GitRepository, metadata: {name: r%d, namespace: flux-system},"+
			" spec: {interval: 1m, url: 'ssh://git@git.example.com/platform/fleet', ref: {branch: main}, include: [%s]}}\n", i, includes)
	}
	return text
}

func refusals() []refusal {
	const object = "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: a, namespace: flux-system}\n"
	return []refusal{
		{"file size", "32 MiB", withManifest(func() string { return object + "# " + strings.Repeat("a", 33<<20) })},
		{"YAML depth", "500 levels", withManifest(func() string { return object + "data: " + strings.Repeat("[", 100_000) + strings.Repeat("]", 100_000) })},
		{"alias growth", "alias growth", withManifest(func() string { return object + aliases() })},
		{"aliases in a lock file", "alias growth", withChart(map[string]string{"Chart.lock": aliases()})},
		{"aliases of subcharts", "number of subcharts", withChart(aliasedSubcharts())},
		{"includes", "number of sources", withManifest(nestedIncludes)},
		{"list indexes", "list items", withManifest(func() string {
			value := "x"
			for i := range 10_000 {
				value += fmt.Sprintf(",a%d[65000]=x", i)
			}
			from := "valuesFrom: [{kind: ConfigMap, name: a, valuesKey: a, targetPath: a}], chart: {spec"
			return object + "data: {a: '" + value + "'}\n---\n" + strings.Replace(release("charts/shop"), "chart: {spec", from, 1)
		})},
		{"graph depth", "50 levels", withManifest(func() string { return fmt.Sprintf(otherKustomization, "${NAME}", "${NAME}a") })},
		{"archive size", "MiB", withArchive(70, 4<<20)},
		{"files in an archive", "number of", withArchive(100_001, 0)},
		{"until", "memory limit", withTemplate("{{ range until 2000000000 }}{{ end }}")},
		{"repeat", "memory limit", withTemplate(`{{ repeat 2000000000 "abcd" }}`)},
		{"template memory", "MiB", withTemplate(`{{ $text := repeat 1000000 "abcd" }}{{ range until 100000 }}{{ $text }}{{ end }}`)},
		{"join", "memory limit", withTemplate(`{{ until 100000 | join (repeat 100000 "a") | len }}`)},
		{"a value in itself", "nesting", withTemplate(`{{ $_ := set .Values "self" .Values }}{{ .Values }}`)},
		{"build time", "time limit", func(testing.TB) map[string]string {
			files := map[string]string{"other/kustomization.yaml": "resources: [../0]", "40/kustomization.yaml": "resources: []"}
			for i := range 40 {
				files[fmt.Sprint(i, "/kustomization.yaml")] = fmt.Sprintf("resources: [../%d, ../%[1]d]", i+1)
			}
			return files
		}},
		{"template time", "time limit", withTemplate("{{ range 1000000 }}{{ range 1000000 }}{{ end }}{{ end }}")},
	}
}

func (r refusal) write(tb testing.TB) string {
	tb.Helper()
	dir, files := tb.TempDir(), r.files(tb)
	if err := os.CopyFS(dir, os.DirFS("../../examples/clean")); err != nil {
		tb.Fatal(err)
	}
	files["clusters/prod/other.yaml"] = fmt.Sprintf(otherKustomization, "other", "a")
	sourcetest.Write(tb, dir, files)
	return dir
}

// check runs gitlint under a cap of 3 GiB and two minutes, and gives its peak memory.
func (r refusal) check(tb testing.TB, dir string) (peakMiB float64) {
	tb.Helper()
	ctx, cancel := context.WithTimeout(tb.Context(), 2*time.Minute)
	defer cancel()
	program, err := os.Executable()
	args := []string{"-c", memoryCap() + `exec "$0" "$@"`, program, "--offline", "--format=json", "--cache-dir", tb.TempDir()}
	if r.says == "time limit" {
		args = append(args, "--render-timeout=3s")
	}
	command := exec.CommandContext(ctx, "sh", args...)
	command.Dir, command.Env = dir, []string{"BE_GITLINT=1", "PATH=" + os.Getenv("PATH")}
	out, peakMiB, runErr := outputAndPeak(command)
	var report struct {
		Findings []model.Finding
		Coverage model.Coverage
	}
	if err = errors.Join(err, json.Unmarshal(out, &report)); err != nil || command.ProcessState.ExitCode() != 1 {
		tb.Fatalf("%v, %v: %.2000s", runErr, err, out)
	}
	named := slices.ContainsFunc(report.Findings, func(f model.Finding) bool { return f.Rule == model.NotRendered && strings.Contains(f.Message, r.says) })
	if !named || report.Coverage.HelmReleases.Rendered != 1 {
		tb.Fatalf("want a refusal that says %q, and the example's release checked: %.2000s", r.says, out)
	}
	return peakMiB
}

// memoryCap is empty under the race detector, which maps far more than it uses.
func memoryCap() string {
	if info, _ := debug.ReadBuildInfo(); slices.Contains(info.Settings, debug.BuildSetting{Key: "-race", Value: "true"}) {
		return ""
	}
	return "ulimit -d 3145728; "
}

func TestEachLimitIsNamedAndTheRestIsChecked(t *testing.T) {
	for _, r := range refusals() {
		t.Run(r.name, func(t *testing.T) { r.check(t, r.write(t)) })
	}
}

func BenchmarkRefusal(b *testing.B) {
	for _, r := range refusals() {
		b.Run(r.name, func(b *testing.B) {
			dir := r.write(b)
			for b.Loop() {
				b.ReportMetric(r.check(b, dir), "peak-MiB")
			}
		})
	}
}

// outputAndPeak runs a command, and samples the memory that it and its workers hold together.
func outputAndPeak(command *exec.Cmd) (out []byte, peakMiB float64, err error) {
	var stdout bytes.Buffer
	command.Stdout = &stdout
	if err := command.Start(); err != nil {
		return nil, 0, err
	}
	done := make(chan error)
	go func() { done <- command.Wait() }()
	for samples := time.Tick(25 * time.Millisecond); ; {
		select {
		case err := <-done:
			return stdout.Bytes(), peakMiB, err
		case <-samples:
			peakMiB = max(peakMiB, memoryOf(strconv.Itoa(command.Process.Pid)))
		}
	}
}

var memoryField = regexp.MustCompile(`Rss(Anon|File):\s*(\d+) kB`)

// memoryOf is in MiB. Workers share the program's pages, so those count once.
func memoryOf(pid string) float64 {
	processes := []string{pid}
	lists, _ := filepath.Glob("/proc/" + pid + "/task/*/children") // The pattern is well formed.
	for _, list := range lists {
		children, _ := os.ReadFile(list) // A thread may have ended since.
		processes = append(processes, strings.Fields(string(children))...)
	}
	var own, shared float64
	for _, process := range processes {
		status, _ := os.ReadFile("/proc/" + process + "/status") // So may a process.
		for _, field := range memoryField.FindAllStringSubmatch(string(status), -1) {
			if size, err := strconv.ParseFloat(field[2], 64); err == nil && field[1] == "Anon" {
				own += size
			} else if err == nil {
				shared = max(shared, size)
			}
		}
	}
	return (own + shared) / 1024
}
