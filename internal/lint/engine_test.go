package lint_test

import (
	"net/http"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/gitlint/gitlint/internal/lint"
	"github.com/gitlint/gitlint/internal/model"
)

func TestOneEngineChecksEditsInMemory(t *testing.T) {
	t.Parallel()
	c := newCheckout(t)
	engine := c.engine()
	edited := func(name, text string) map[string][]byte { return map[string][]byte{name: []byte(text)} }
	noRetries := edited(shopFile, c.read(shopFile)+"    retries: 0\n")
	renamedClaim := edited(claimFile, strings.Replace(c.read(claimFile), "orders", "sales", 1))
	for i, test := range []struct {
		unsaved map[string][]byte
		base    string
		want    string
	}{
		{noRetries, "", "hook-zero-backoff"},
		{renamedClaim, "HEAD", "prune-destroys-data"},
		{renamedClaim, "", ""},
		{nil, "HEAD", ""},
		{noRetries, "HEAD", "hook-zero-backoff"},
	} {
		session := c.openOn(engine, lint.Options{Offline: true, Unsaved: test.unsaved})
		report, err := session.Check(t.Context(), lint.Selection{Base: test.base})
		c.check(err)
		if got := blockingRules(report); got != test.want {
			t.Errorf("check %d: got %v, want %v", i, got, test.want)
		}
	}
}

func blockingRules(report *model.Report) string {
	var rules []string
	for _, f := range report.Findings {
		if f.Severity == model.Error {
			rules = append(rules, f.Rule)
		}
	}
	return strings.Join(slices.Compact(slices.Sorted(slices.Values(rules))), " ")
}

func TestOneEngineOutlivesEditsAndFailures(t *testing.T) {
	t.Parallel()
	c, server := newFleet(t)
	c.do(put(".gitlint.yaml", "rules:\n  quota-missing-resources: off\n")) // The generated fleet has that fault.
	engine := c.engine()
	const release = "apps/app1/base/release.yaml"
	refuse := func(checkout) {
		server.Intercept(func(w http.ResponseWriter, _ *http.Request) bool {
			w.WriteHeader(http.StatusForbidden)
			return true
		})
	}
	for _, test := range []struct {
		name    string
		change  step
		timeout time.Duration
		want    string
		renders bool
	}{
		{name: "a failed download", change: refuse, want: "not-rendered", renders: true},
		{name: "a time-out", change: func(checkout) { server.Intercept(nil) }, timeout: time.Nanosecond, want: "not-rendered", renders: true},
		{name: "both mended", change: all(), renders: true},
		{name: "no change", change: all()},
		{name: "an edit on the disk", change: swap(release, "version: 1.0.0", "version: 7.0.0"), want: "render-failed", renders: true},
		{name: "an edit of the config", change: extend(".gitlint.yaml", "  render-failed: warning\n"), renders: true},
	} {
		c.do(test.change)
		var renders atomic.Bool
		options := lint.Options{RenderTimeout: test.timeout, Progress: func(text string) {
			renders.CompareAndSwap(false, strings.HasPrefix(text, "rendering "))
		}}
		if test.timeout > 0 { // Only a build that is not yet remembered can run out of time.
			c.do(extend(release, "# edited\n"))
		}
		report, err := c.openOn(engine, options).Check(t.Context(), lint.Selection{})
		c.check(err)
		if got := blockingRules(report); got != test.want || renders.Load() != test.renders {
			t.Errorf("%s: got %q and renders %t, want %q and %t", test.name, got, renders.Load(), test.want, test.renders)
		}
	}
}
