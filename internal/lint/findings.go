package lint

import (
	"cmp"
	"slices"

	"github.com/gitlint/gitlint/internal/live"
	"github.com/gitlint/gitlint/internal/model"
	"github.com/gitlint/gitlint/internal/render"
	"github.com/gitlint/gitlint/internal/triage"
)

// gaps are what a cluster's render and snapshot leave unknown, at the configured severities.
func (v *view) gaps(cluster *model.Cluster) []model.Verdict {
	return v.atConfiguredSeverity(slices.Concat(cluster.Gaps, live.Warnings(cluster, v.selection.Now)))
}

func (e *Engine) atConfiguredSeverity(verdicts []model.Verdict) []model.Verdict {
	var gaps []model.Verdict
	for _, gap := range verdicts {
		if gap.Severity = cmp.Or(e.config.Rules[gap.Rule].Severity, gap.Severity); gap.Severity != model.Off {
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

// flowedSecrets has the Secret values that reached each owner, by the owner's own object.
type flowedSecrets map[*model.Object][]string

func secretsOf(cluster *model.Cluster) flowedSecrets {
	secrets := flowedSecrets{}
	for ; cluster != nil; cluster = cluster.Hub {
		for _, owner := range cluster.Owners {
			if len(owner.Secrets) > 0 {
				secrets[owner.Object] = owner.Secrets
			}
		}
	}
	return secrets
}

// behind lists the values that may have reached a verdict's text.
func (f flowedSecrets) behind(verdict model.Verdict) []string {
	objects := []*model.Object{verdict.Subject, verdict.At.Object}
	for _, related := range verdict.Related {
		objects = append(objects, related.Object)
	}
	var values []string
	for _, object := range objects {
		if object == nil {
			continue
		}
		if values = append(values, f[object]...); object.Owner != nil {
			values = append(values, object.Owner.Secrets...)
		}
		// A policy can quote a Secret's own data.
		if object.Is("", "Secret") {
			values = append(values, render.SecretValues(object)...)
		}
	}
	return values
}

// finished adds a finding's fingerprint, and masks the Secret values in its texts.
func finished(finding model.Finding, verdict model.Verdict, flowed flowedSecrets) model.Finding {
	finding.Fingerprint = triage.Fingerprint(verdict)
	secrets := flowed.behind(verdict)
	if len(secrets) == 0 {
		return finding
	}
	finding.Message, finding.Field = model.Redact(finding.Message, secrets), model.Redact(finding.Field, secrets)
	finding.Cause = model.Redact(finding.Cause, secrets)
	if model.Redact(finding.Excerpt, secrets) != finding.Excerpt {
		finding.Excerpt = ""
	}
	for i := range finding.Related {
		finding.Related[i].Label = model.Redact(finding.Related[i].Label, secrets)
	}
	if finding.Fix != nil {
		fix := *finding.Fix
		fix.Description = model.Redact(fix.Description, secrets)
		if slices.ContainsFunc(fix.Preview, func(hunk model.Hunk) bool {
			return slices.ContainsFunc(slices.Concat(hunk.Removed, hunk.Added), func(line string) bool { return model.Redact(line, secrets) != line })
		}) {
			fix.Preview = nil
		}
		finding.Fix = &fix
	}
	return finding
}
