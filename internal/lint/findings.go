package lint

import (
	"slices"

	"github.com/gitlint/gitlint/internal/cluster/live"
	"github.com/gitlint/gitlint/internal/cluster/secret"
	"github.com/gitlint/gitlint/internal/model"
	"github.com/gitlint/gitlint/internal/triage"
)

// gaps are what a cluster's render and snapshot leave unknown, at the configured severities.
func (v *view) gaps(cluster *model.Cluster) []model.Verdict {
	return v.weighed(cluster, slices.Concat(cluster.Gaps, live.Warnings(cluster, v.selection.Now)))
}

// weighed gives the verdicts that no rule made their severities, and leaves out those that are switched off.
func (s *Session) weighed(cluster *model.Cluster, verdicts []model.Verdict) []model.Verdict {
	var gaps []model.Verdict
	for _, gap := range verdicts {
		if gap = gap.Weighed(cluster, s.config.Rules[gap.Rule].Severity); gap.Severity != model.Off {
			gaps = append(gaps, gap)
		}
	}
	return gaps
}

// distinct keeps one verdict where an install's and an upgrade's form of an object have the same
// fault: the more severe.
func distinct(verdicts []model.Verdict) []model.Verdict {
	var kept []model.Verdict
	places := map[string]int{}
	for _, verdict := range verdicts {
		if verdict.Subject == nil || verdict.Subject.Phase == "" {
			kept = append(kept, verdict)
			continue
		}
		fingerprint := triage.Fingerprint(verdict)
		switch at, seen := places[fingerprint]; {
		case !seen || kept[at].Subject.Phase == verdict.Subject.Phase:
			places[fingerprint], kept = len(kept), append(kept, verdict)
		case verdict.Severity.Rank() > kept[at].Severity.Rank():
			kept[at] = verdict
		}
	}
	return kept
}

// finished adds a finding's fingerprint and assumptions, and makes it safe to show. The text can also quote others.
func finished(finding model.Finding, verdict model.Verdict, masks *secret.Masks, others ...*model.Object) model.Finding {
	finding.Fingerprint, finding.Assumes = triage.Fingerprint(verdict), verdict.Assumes
	return masks.Finding(finding, verdict, others...)
}
