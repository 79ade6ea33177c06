package lint

import (
	"slices"
	"strings"

	"github.com/gitlint/gitlint/internal/cluster"
	"github.com/gitlint/gitlint/internal/cluster/live"
	"github.com/gitlint/gitlint/internal/cluster/secret"
	"github.com/gitlint/gitlint/internal/model"
	"github.com/gitlint/gitlint/internal/triage"
)

// gaps are what a cluster's render and snapshot leave unknown, at the configured severities.
func (v *view) gaps(c *model.Cluster) []model.Verdict {
	return v.weighed(c, slices.Concat(c.Gaps, live.Warnings(c, v.selection.Now)))
}

// weighed gives verdicts their severities, and leaves out those that are switched off.
func (s *Session) weighed(c *model.Cluster, verdicts []model.Verdict) []model.Verdict {
	var kept []model.Verdict
	for _, verdict := range verdicts {
		verdict = verdict.Weighed(c, s.config.Rules[verdict.Rule].Severity)
		if verdict.Severity != model.Off {
			kept = append(kept, verdict)
		}
	}
	return kept
}

// withBlanks marks the verdicts that an undefined variable may have caused. It was rendered as nothing, but a
// mutator of Kustomizations may define it.
func withBlanks(c *model.Cluster, verdicts []model.Verdict) []model.Verdict {
	for i, verdict := range verdicts {
		if name := blankBehind(verdict); name != "" && !c.Fragment && cluster.Of(c).VariablesPending() {
			verdicts[i].Assumes = append(slices.Clip(verdict.Assumes), model.Assumption{
				Kind: model.AssumesMutation,
				Text: "${" + name + "} stays empty, though a mutator may define it; spec.postBuild can give it a value",
			})
		}
	}
	return verdicts
}

// blankBehind names an undefined variable in a verdict's field, in a release's value that has reached that field,
// or in an owner that fails.
func blankBehind(verdict model.Verdict) string {
	at := verdict.At
	if at.Object == nil || at.Text != "" {
		return ""
	}
	holder := at.Object
	if holder.Template != "" && holder.Owner != nil {
		holder = holder.Owner.Object
	}
	for _, use := range holder.Variables {
		if !use.Undefined {
			continue
		}
		written, _ := use.Path.Get(holder.Manifest)
		shown, _ := at.Path.Get(at.Object.Manifest)
		if verdict.Rule == model.RenderFailed || holder == at.Object && slices.Equal(use.Path, at.Path) ||
			holder != at.Object && model.Text(written) != "" && strings.Contains(model.Text(shown), model.Text(written)) {
			return use.Name
		}
	}
	return ""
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
