package triage

import (
	"strings"
	"testing"

	"github.com/gitlint/gitlint/internal/model"
)

func TestATrailerAcceptsJustItsFinding(t *testing.T) {
	rules := []model.Rule{{Name: "prune", Needs: []string{model.NeedsBase}}}
	deleted := func(owner, cause string, names ...string) (findings []model.Finding) {
		for _, name := range names {
			findings = append(findings, model.Finding{
				Rule: "prune", Cause: cause, Fingerprint: name,
				Object: &model.Ref{Kind: "Role", Name: name}, Owner: &model.Ref{Kind: "HelmRelease", Name: owner},
			})
		}
		return findings
	}
	for want, members := range map[string][]model.Finding{
		`Role/a\*`:                      deleted("shop", "", "a*"),
		`Role/a\[b\]\{c\,d\}?e?`:        deleted("shop", "", "a[b]{c,d} e'"),
		"{Role/a,Role/b}":               deleted("shop", "gone", "a", "b"),
		"HelmRelease/shop":              deleted("shop", "gone", "a", "b", "c", "d"),
		"{Role/a,Role/b,Role/c,Role/d}": deleted("other", "gone", "a", "b", "c", "d"),
		"apps/new.yaml":                 {{Rule: "prune", Location: model.Position{File: "apps/new.yaml"}}},
	} {
		in := Input{Rules: rules, Findings: append(deleted("other", "", "ab"), members...)}
		kept, _, err := Apply(in)
		for _, f := range kept {
			if f.Fingerprint != "ab" && f.Accept != "Gitlint-Accept: prune "+want || err != nil {
				t.Errorf("the trailer is %q, want %s (%v)", f.Accept, want, err)
			}
		}
		acceptance, err := ParseAcceptance("prune "+want, "meant", rules)
		if err != nil {
			t.Fatal(err)
		}
		in.Accepted = []Acceptance{acceptance}
		if kept, _, err = Apply(in); err != nil || len(kept) != 1 || !strings.HasSuffix(kept[0].Accept, "Role/ab") {
			t.Errorf("%s leaves %+v (%v)", want, kept, err)
		}
	}
}
