package report

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/gitlint/gitlint/internal/model"
)

// The sentences that the formats share. They are not yet escaped.

func place(p model.Position) string {
	switch {
	case p.Line <= 0:
		return fileOf(p)
	case p.Column <= 0:
		return fmt.Sprintf("%s:%d", fileOf(p), p.Line)
	default:
		return fmt.Sprintf("%s:%d:%d", fileOf(p), p.Line, p.Column)
	}
}

func fileOf(p model.Position) string {
	return cmp.Or(p.File, ".")
}

// subject is "Job team/sync, pre-upgrade hook of HelmRelease team/shop (shop 1.2.0, templates/sync.yaml)".
func subject(f model.Finding) string {
	if f.Object == nil {
		return ""
	}
	text := f.Object.String()
	owned := f.Owner != nil && f.Owner.ID() != f.Object.ID()
	switch {
	case owned && len(f.HookEvents) > 0:
		text += fmt.Sprintf(", %s hook of %s", model.Enumerate(f.HookEvents), f.Owner)
	case owned:
		text += ", from " + f.Owner.String()
	}
	if t := f.Template; t != nil {
		text += fmt.Sprintf(" (%s, %s)", strings.TrimSpace(t.Chart+" "+t.Version), place(model.Position{File: t.File, Line: t.Line}))
	}
	return text
}

func clusterList(clusters []string) string {
	switch len(clusters) {
	case 0:
		return ""
	case 1:
		return "cluster: " + clusters[0]
	}
	return "clusters: " + strings.Join(clusters, ", ")
}

func advice(f model.Finding) string {
	switch {
	case f.Fix == nil || f.Fix.Description == "":
		return ""
	case len(f.Fix.Edits) > 0:
		return "fix: " + f.Fix.Description + " (gitlint --fix)"
	default:
		return "fix: " + f.Fix.Description
	}
}

// details are the lines that follow a finding's message.
func details(f model.Finding) []string {
	intro, help := []string{subject(f), clusterList(f.Clusters)}, []string{advice(f), f.AcceptAdvice}
	return withoutEmpty(slices.Concat(intro, few(seeAlso(f), 6), assumptions(f), help))
}

// Described is a finding's message and its details, without the related places, which an editor shows itself.
func Described(f model.Finding) string {
	f.Related = nil
	return strings.Join(append([]string{f.Message}, details(f)...), "\n")
}

// each has a line for each item.
func each[T any](items []T, spell func(T) string) []string {
	lines := make([]string, len(items))
	for i, item := range items {
		lines[i] = spell(item)
	}
	return lines
}

func assumptions(f model.Finding) []string {
	return each(f.Assumes, func(a model.Assumption) string { return "assumes: " + a.Text })
}

// few says each line once, and only counts those past the most.
func few(lines []string, most int) []string {
	if lines = withoutEmpty(model.Distinct(lines)); len(lines) > most {
		return append(lines[:most], fmt.Sprintf("and %d more like these", len(lines)-most)+allInJSON)
	}
	return lines
}

// seeAlso names a finding's places in other repositories, and then its related ones.
func seeAlso(f model.Finding) []string {
	return append(each(f.Elsewhere, seeElsewhere), each(f.Related, seeRelated)...)
}

func seeElsewhere(at model.Elsewhere) string {
	return strings.TrimSuffix("see "+place(at.Location)+" in "+at.Repository+": "+at.Label, ": ")
}

func seeRelated(related model.Related) string {
	return strings.TrimSuffix("see "+place(related.Location)+": "+related.Label, ": ")
}

func withoutEmpty(lines []string) []string {
	return slices.DeleteFunc(lines, func(line string) bool { return line == "" })
}

// Count is "1 error" or "2 errors".
func Count(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}

func tally(findings []model.Finding) map[model.Severity]int {
	counts := map[model.Severity]int{}
	for _, f := range findings {
		counts[f.Severity]++
	}
	return counts
}

// totals is "1 error, 0 warnings".
func totals(r *model.Report) string {
	counts := tally(r.Findings)
	text := Count(counts[model.Error], "error") + ", " + Count(counts[model.Warning], "warning")
	if n := counts[model.Info]; n > 0 {
		text += fmt.Sprintf(", %d info", n)
	}
	if n := len(r.Fixed); n > 0 {
		text += fmt.Sprintf(", %d fixed", n)
	}
	if n := len(r.Suppressed); n > 0 {
		text += fmt.Sprintf(", %d set aside", n)
	}
	return text
}

// Coverage is "2 clusters, 14 of 14 Kustomizations, 31 of 31 HelmReleases, 12 hooks".
func Coverage(c model.Coverage) string {
	of := func(t model.Tally, kind string) string {
		return fmt.Sprintf("%d of %s", t.Rendered, Count(t.Total, kind))
	}
	var parts []string
	if c.Clusters > 0 || c.Folders == 0 {
		parts = append(parts, Count(c.Clusters, "cluster"))
	}
	if c.RemoteClusters > 0 {
		parts = append(parts, Count(c.RemoteClusters, "remote cluster"))
	}
	if c.Folders > 0 {
		parts = append(parts, Count(c.Folders, "folder")+" that no cluster reads")
	}
	parts = append(parts, of(c.Kustomizations, "Kustomization"), of(c.HelmReleases, "HelmRelease"))
	if c.ResourceSets.Total > 0 {
		parts = append(parts, of(c.ResourceSets, "ResourceSet"))
	}
	return strings.Join(append(parts, Count(c.Hooks, "hook")), ", ")
}

func checked(r *model.Report) string { return "Checked " + Coverage(r.Coverage) + "." }

// flagFor has the flag that meets each need of a rule.
var flagFor = map[string]string{
	model.NeedsBase: "--base", model.NeedsLive: "--live", model.NeedsNetwork: "--check-images",
}

// unchecked says what a pass does not vouch for, a sentence for each reason.
func unchecked(r *model.Report) (lines []string) {
	say := func(format string, args ...any) { lines = append(lines, fmt.Sprintf(format, args...)) }
	if n := r.Coverage.Unjudged; n > 0 {
		say("%s could not be made: the answer may lie in something that was not rendered or not asked.",
			Count(n, "check"))
	}
	if len(r.UnjudgedPolicies) > 0 {
		say("Some admission policies need more than Git holds (%s).", model.Listed(r.UnjudgedPolicies))
	}
	if n := r.Coverage.Unvalidated; n > 0 {
		say("%s had no schema (%s); `schemas:` in the config can give one.",
			Count(n, "object"), model.Listed(r.UnvalidatedKinds))
	}
	if flags := each(r.Skipped, func(s model.SkippedRule) string { return flagFor[s.Needs] }); len(flags) > 0 {
		say("Skipped %s for want of %s.", Count(len(flags), "rule"), model.Enumerate(model.Sorted(flags)))
	}
	return lines
}

// identities gives each finding a fingerprint that is unique in the whole report, for the readers
// that know nothing of clusters.
func identities(findings []model.Finding) []string {
	seen := map[string]bool{}
	ids := make([]string, len(findings))
	for i, f := range findings {
		ids[i] = f.Fingerprint
		if seen[f.Fingerprint] && len(f.Clusters) > 0 {
			ids[i] += "@" + f.Clusters[0]
		}
		seen[f.Fingerprint] = true
	}
	return ids
}
