package report

import (
	"fmt"
	"strings"
	"testing"

	"github.com/gitlint/gitlint/internal/model"
)

func TestFolded(t *testing.T) {
	member := func(file string, severity model.Severity, clusters ...string) model.Finding {
		return model.Finding{Rule: "r", Cause: "c", Severity: severity, Clusters: clusters, Location: model.Position{File: file}}
	}
	a, b := member("a", model.Warning, "prod"), member("b", model.Warning, "prod")
	with := func(change func(*model.Finding)) []model.Finding {
		pair := []model.Finding{a, b}
		change(&pair[0])
		change(&pair[1])
		return pair
	}
	const apart = "a [prod] 0; b [prod] 0"
	for name, test := range map[string]struct {
		findings []model.Finding
		want     string
	}{
		"the first leads":       {[]model.Finding{a, b}, "a [prod] 1"},
		"the most severe leads": {[]model.Finding{a, member("b", model.Error, "prod")}, "b [prod] 1"},
		"clusters stay merged": {
			[]model.Finding{member("a", model.Info, "dev", "prod"), member("b", model.Info, "dev", "prod")}, "a [dev prod] 1",
		},
		"a member leads where the first is absent": {
			[]model.Finding{a, member("b", model.Warning, "dev", "prod")}, "a [prod] 1; b [dev] 0",
		},
		"no cause":        {with(func(f *model.Finding) { f.Cause = "" }), apart},
		"not rendered":    {with(func(f *model.Finding) { f.Rule = model.NotRendered }), apart},
		"different edits": {with(func(f *model.Finding) { f.Fix = &model.Fix{Edits: make([]model.Edit, 1)} }), apart},
	} {
		t.Run(name, func(t *testing.T) {
			var got []string
			for _, f := range folded(test.findings) {
				got = append(got, fmt.Sprint(f.Location.File, " ", f.Clusters, " ", len(f.Related)))
			}
			if strings.Join(got, "; ") != test.want {
				t.Errorf("got %q, want %q", got, test.want)
			}
			if len(test.findings[0].Related) > 0 {
				t.Error("the report itself was changed")
			}
		})
	}
}
