package lint_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/gitlint/gitlint/internal/lint"
	"github.com/gitlint/gitlint/internal/model"
	"github.com/gitlint/gitlint/internal/repo/tree"
)

func TestOneEngineChecksEditsInMemory(t *testing.T) {
	t.Parallel()
	c := newCheckout(t)
	engine, work := c.open()
	edited := func(name, text string) tree.Tree {
		return tree.Overlay(work, tree.Memory(map[string][]byte{name: []byte(text)}))
	}
	noRetries := edited(shopFile, c.read(shopFile)+"    retries: 0\n")
	renamedClaim := edited(claimFile, strings.Replace(c.read(claimFile), "orders", "sales", 1))
	for i, test := range []struct {
		repo tree.Tree
		base string
		want []string
	}{
		{noRetries, "", []string{"hook-zero-backoff"}},
		{renamedClaim, "HEAD", []string{"prune-destroys-data"}},
		{renamedClaim, "", nil},
		{work, "HEAD", nil},
		{noRetries, "HEAD", []string{"hook-zero-backoff"}},
	} {
		report, err := engine.Check(t.Context(), test.repo, lint.Selection{Base: test.base})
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
