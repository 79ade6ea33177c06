package report

import (
	"slices"

	"github.com/gitlint/gitlint/internal/model"
)

// folded makes one finding of those that have one rule and one cause in a cluster: the first of the most severe,
// with the others as its related places. Only what is printed is folded. Waivers, the baseline, the base and --fix
// work on each member, so that an old cause cannot hide a new member.
func folded(findings []model.Finding) []model.Finding {
	leaders := map[cause]int{}
	for i, f := range findings {
		for _, cluster := range f.Clusters {
			c, folds := causeOf(f, cluster)
			if at, found := leaders[c]; folds && (!found || f.Severity.Rank() > findings[at].Severity.Rank()) {
				leaders[c] = i
			}
		}
	}
	all := slices.Clone(findings)
	for i := range all {
		all[i].Clusters, all[i].Related, all[i].Elsewhere = nil, slices.Clip(all[i].Related), slices.Clip(all[i].Elsewhere)
	}
	for i, f := range findings {
		joined := map[int]bool{}
		for _, cluster := range f.Clusters {
			c, folds := causeOf(f, cluster)
			switch at := leaders[c]; {
			case !folds || at == i:
				all[i].Clusters = append(all[i].Clusters, cluster)
			case !joined[at]:
				joined[at] = true
				all[at].Related = append(all[at].Related, asRelated(f, findings[at]))
				for _, other := range f.Elsewhere {
					if !slices.Contains(findings[at].Elsewhere, other) {
						all[at].Elsewhere = append(all[at].Elsewhere, other)
					}
				}
			}
		}
	}
	var kept []model.Finding
	for i, f := range all {
		if len(f.Clusters) > 0 || len(findings[i].Clusters) == 0 {
			kept = append(kept, f)
		}
	}
	return kept
}

// cause is what the members of one finding share.
type cause struct {
	rule, cause, cluster string
	// edited keeps apart the findings whose edits differ, so that each has its preview.
	edited model.Position
}

// causeOf reports false for a finding that stands alone. Each owner that was not rendered does: it is a part of
// the cluster that nothing vouches for.
func causeOf(f model.Finding, cluster string) (cause, bool) {
	c := cause{rule: f.Rule, cause: f.Cause, cluster: cluster}
	if f.Fix != nil && len(f.Fix.Edits) > 0 {
		c.edited = f.Location
	}
	return c, f.Cause != "" && f.Rule != model.NotRendered
}

func asRelated(member, leader model.Finding) model.Related {
	if member.Object != nil && impersonal(member) == impersonal(leader) {
		return model.Related{Label: "the same for " + subject(member), Location: member.Location}
	}
	return model.Related{Label: member.Message, Location: member.Location}
}
