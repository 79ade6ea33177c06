package lint_test

import (
	"slices"
	"strings"
	"testing"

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
		want    []string
	}{
		{noRetries, "", []string{"hook-zero-backoff"}},
		{renamedClaim, "HEAD", []string{"prune-destroys-data"}},
		{renamedClaim, "", nil},
		{nil, "HEAD", nil},
		{noRetries, "HEAD", []string{"hook-zero-backoff"}},
	} {
		session := c.openOn(engine, lint.Options{Offline: true, Unsaved: test.unsaved})
		report, err := session.Check(t.Context(), lint.Selection{Base: test.base})
		c.check(err)
		var got []string
		for _, f := range report.Findings {
			if f.Severity == model.Error {
				got = append(got, f.Rule)
			}
		}
		if !slices.Equal(got, test.want) {
			t.Errorf("check %d: got %v, want %v", i, got, test.want)
		}
	}
}
