package acceptance

import (
	"maps"
	"math/rand/v2"
	"net/http"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

// With any one download answering 429 or 503, a change that blocks with all of them still does not exit 0.
func TestABusyHostLetsNoChangePass(t *testing.T) {
	t.Parallel()
	names, err := filepath.Glob(filepath.Join("testdata", "*", "*.txtar"))
	if err != nil {
		t.Fatal(err)
	}
	tried := 0
	for _, name := range names {
		c := loadCase(t, name)
		downloads := slices.ContainsFunc(slices.Collect(maps.Keys(c.files)), func(file string) bool {
			folder, _, _ := strings.Cut(file, "/")
			return slices.Contains([]string{"@charts", "@artifacts", "@git", "@web"}, folder)
		})
		if !downloads || c.directives["base"] == nil || c.one("exit", "0") != "1" {
			continue
		}
		tried++
		random := rand.New(rand.NewPCG(1, uint64(tried)))
		t.Run(filepath.Base(name), func(t *testing.T) {
			t.Parallel()
			newTrial(t, c, t.TempDir()).checkBusyHosts(random)
		})
	}
	if tried == 0 {
		t.Error("no case downloads something for a change that blocks")
	}
}

func (tr *trial) checkBusyHosts(random *rand.Rand) {
	lint := func() outcome { return tr.run(tr.lint("--cache-dir", tr.TempDir())) }
	if got := lint(); got.exit != 1 {
		tr.Fatalf("with every download: %+v", got)
	}
	var downloads []string
	for _, request := range tr.server.Requests() {
		downloads = append(downloads, request.URL.Path)
	}
	for _, busy := range slices.Compact(slices.Sorted(slices.Values(downloads))) {
		status := []int{http.StatusTooManyRequests, http.StatusServiceUnavailable}[random.IntN(2)]
		tr.server.Intercept(func(w http.ResponseWriter, r *http.Request) bool {
			if r.URL.Path != busy {
				return false
			}
			w.Header().Set("Retry-After", "3600") // That is more than gitlint waits, so it gives up at once.
			w.WriteHeader(status)
			return true
		})
		if got := lint(); got.exit == 0 {
			tr.Errorf("the change passes when %s answers %d: %+v", busy, status, got)
		}
	}
}
