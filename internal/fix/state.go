package fix

import (
	"fmt"
	"slices"

	"github.com/gitlint/gitlint/internal/model"
)

// State is what a check found in a tree.
type State struct {
	// Report covers what the user selected. Its findings are the ones to fix.
	Report *model.Report
	// AsChange covers the whole repository, with the unedited tree as its base. Its Suppressed are
	// the findings that this base had.
	AsChange *model.Report
	// Clusters are those of the whole repository, by name.
	Clusters map[string]*model.Cluster
}

// Proposes reports whether any finding has an edit.
func (s *State) Proposes() bool { return slices.ContainsFunc(s.Report.Findings, hasEdits) }

// occurrence is a finding in one cluster.
type occurrence struct{ cluster, fingerprint string }

type occurrences map[occurrence]model.Severity

func occurrencesOf(f model.Finding) []occurrence {
	if len(f.Clusters) == 0 {
		return []occurrence{{"", f.Fingerprint}}
	}
	all := make([]occurrence, len(f.Clusters))
	for i, cluster := range f.Clusters {
		all[i] = occurrence{cluster, f.Fingerprint}
	}
	return all
}

func severities(findings []model.Finding) occurrences {
	known := occurrences{}
	for _, f := range findings {
		for _, o := range occurrencesOf(f) {
			known[o] = f.Severity
		}
	}
	return known
}

func (known occurrences) hasAny(f model.Finding) bool {
	return slices.ContainsFunc(occurrencesOf(f), func(o occurrence) bool { return known[o] != "" })
}

// reported lists what a report has kept or set aside.
func reported(report *model.Report) []model.Finding {
	return slices.Concat(report.Findings, report.Suppressed)
}

// gone lists the findings that a later report lacks.
func gone(findings []model.Finding, later *model.Report) []model.Finding {
	return slices.DeleteFunc(slices.Clone(findings), severities(reported(later)).hasAny)
}

// objection is why edits are not made, and the finding that shows it, if one does.
type objection struct {
	reason  string
	finding model.Finding
}

func (o objection) isAbout(candidate model.Finding) bool {
	same := func(a, b *model.Ref) bool { return a != nil && b != nil && *a == *b }
	return same(o.finding.Object, candidate.Object) || same(o.finding.Object, candidate.Owner) ||
		same(o.finding.Owner, candidate.Owner) && candidate.Template != nil
}

// remarks are the rules whose warnings only describe an edit.
var remarks = []string{"limit-lowered", "chart-change-not-released", model.IgnoreUnused}

func isRemark(f model.Finding) bool {
	return f.Severity == model.Info || f.Severity == model.Warning && slices.Contains(remarks, f.Rule)
}

// objections compares the state after the edits of some findings with an earlier one.
func (s *State) objections(earlier *State, fixed []model.Finding) []objection {
	found := slices.Concat(worse(earlier.Report, s.Report), worse(earlier.AsChange, s.AsChange))
	left := severities(reported(s.Report))
	for _, f := range fixed {
		if left.hasAny(f) {
			found = append(found, objection{"the finding would stay", f})
		}
	}
	// One edit may clear several findings, as where two containers or two clusters share their resources.
	mended := slices.Concat(fixed, gone(earlier.Report.Findings, s.Report), gone(reported(earlier.AsChange), s.AsChange))
	return append(found, s.sideEffects(earlier, mended)...)
}

// worse objects to each finding that came or grew more severe, and to a new gap.
func worse(before, after *model.Report) []objection {
	var found []objection
	known := severities(before.Findings)
	for _, f := range after.Findings {
		places := occurrencesOf(f)
		at := slices.IndexFunc(places, func(o occurrence) bool { return known[o].Rank() < f.Severity.Rank() })
		if at >= 0 && !isRemark(f) {
			found = append(found, objection{fmt.Sprintf("it would cause %s%s: %s", f.Rule, inCluster(places[at]), f.Message), f})
		}
	}
	if unrendered(after.Coverage) > unrendered(before.Coverage) {
		found = append(found, objection{reason: "something would no longer render"})
	}
	return found
}

func inCluster(o occurrence) string {
	if o.cluster == "" {
		return ""
	}
	return " in " + o.cluster
}

func unrendered(c model.Coverage) int {
	missing := 0
	for _, tally := range []model.Tally{c.Kustomizations, c.HelmReleases, c.ResourceSets} {
		missing += tally.Total - tally.Rendered
	}
	return missing
}
