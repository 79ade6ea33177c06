package lsp_test

import (
	"fmt"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/gitlint/gitlint/internal/acceptance/fleettest"
	"github.com/gitlint/gitlint/internal/render/source/sourcetest"
)

// BenchmarkTyping edits a release in a cluster of about 1,000 objects. Each edit is one that was never seen, and
// brings or clears a finding. With -benchtime 1000x, it logs the live heap of each tenth of the run.
func BenchmarkTyping(b *testing.B) {
	const name = "apps/app1/base/release.yaml"
	charts, dir := sourcetest.New(b), b.TempDir()
	fleet := fleettest.Fleet{Clusters: 1, Apps: 48, URL: charts.URL}
	for app := range fleet.Apps {
		chart := fmt.Sprint("app", app)
		charts.AddChart(chart, fleettest.ChartVersion, sourcetest.Pack(b, chart+"/", fleettest.Chart(app)))
	}
	sourcetest.Commit(b, dir, fleet.Files())
	e := startEditor(b, dir)
	saved := e.text(name)
	e.set(name, saved)
	e.await(name, anything)
	e.complete(name, "‸site")

	var findings, completions []time.Duration
	var heaps []uint64
	for edit := 0; b.Loop(); edit++ {
		text := strings.Replace(saved, "site: any", fmt.Sprint("site: s", edit), 1)
		if edit%2 == 1 {
			text += "    resource: {}\n"
		}
		began := time.Now()
		e.set(name, text)
		if labels, _ := e.complete(name, "‸site"); labels != "hook replicas resources site" {
			b.Fatalf("the keys are %q", labels)
		}
		completions = append(completions, time.Since(began))
		if found := e.await(name, anything); saying("values-key-unused")(found) != (edit%2 == 1) {
			b.Fatalf("edit %d has the findings %v", edit, found)
		}
		findings = append(findings, time.Since(began))
		if edit%100 == 50 {
			b.StopTimer()
			heaps = append(heaps, liveMiB())
			b.StartTimer()
		}
	}
	b.ReportMetric(medianMilliseconds(findings), "findings-ms")
	b.ReportMetric(medianMilliseconds(completions), "completion-ms")
	b.ReportMetric(float64(liveMiB()), "heap-MiB")
	b.Log("live MiB at edits 50, 150 and so on:", heaps)
}

func medianMilliseconds(times []time.Duration) float64 {
	return slices.Sorted(slices.Values(times))[len(times)/2].Seconds() * 1000
}

func liveMiB() uint64 {
	var stats runtime.MemStats
	runtime.GC()
	runtime.ReadMemStats(&stats)
	return stats.HeapAlloc >> 20
}
