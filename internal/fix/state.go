package fix

import (
	"fmt"
	"maps"
	"slices"

	"github.com/gitlint/gitlint/internal/model"
	"github.com/gitlint/gitlint/internal/syntax/quantity"
)

// State is what a check found in a tree.
type State struct {
	Report *model.Report
	// Clusters are as they were rendered, in the order of their names.
	Clusters []*model.Cluster
	// Rules is the catalogue.
	Rules []model.Rule
	// Elsewhere covers the whole repository, where Report covers a part. Its findings are not fixed.
	Elsewhere *State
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

// gone lists the findings of one report that a later one has neither kept nor set aside.
func gone(before, after *model.Report) []model.Finding {
	left := severities(slices.Concat(after.Findings, after.Suppressed))
	return slices.DeleteFunc(slices.Clone(before.Findings), left.hasAny)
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

// isRemark reports whether a finding only describes an edit, as a warning about what the change does
// to the base does, or one about a spent waiver.
func (s *State) isRemark(f model.Finding) bool {
	return f.Severity != model.Error && (f.Rule == model.IgnoreUnused || slices.ContainsFunc(s.Rules, func(rule model.Rule) bool {
		return rule.Name == f.Rule && slices.Contains(rule.Needs, model.NeedsBase)
	}))
}

// objections compares the state after the edits of some findings with an earlier one.
func (s *State) objections(earlier *State, fixed []model.Finding) []objection {
	var found []objection
	known := severities(earlier.Report.Findings)
	for _, f := range s.Report.Findings {
		if s.isRemark(f) {
			continue
		}
		if at := slices.IndexFunc(occurrencesOf(f), func(o occurrence) bool { return known[o].Rank() < f.Severity.Rank() }); at >= 0 {
			found = append(found, objection{fmt.Sprintf("it would cause %s%s: %s", f.Rule, inCluster(occurrencesOf(f)[at]), f.Message), f})
		}
	}
	wasOverdrawn := overdrawn(earlier.Clusters)
	for _, container := range overdrawn(s.Clusters) {
		if !slices.Contains(wasOverdrawn, container) {
			found = append(found, objection{reason: "it would put a request above its limit in " + container})
		}
	}
	if unrendered(s.Report.Coverage) > unrendered(earlier.Report.Coverage) {
		found = append(found, objection{reason: "something would no longer render"})
	}
	if s.Elsewhere != nil && earlier.Elsewhere != nil {
		found = append(found, s.Elsewhere.objections(earlier.Elsewhere, fixed)...)
	}
	left := severities(slices.Concat(s.Report.Findings, s.Report.Suppressed))
	for _, f := range fixed {
		if left.hasAny(f) {
			found = append(found, objection{"the finding would stay", f})
		}
	}
	// One edit may clear several findings, as where two containers share their resources.
	return append(found, s.sideEffects(earlier, slices.Concat(fixed, gone(earlier.Report, s.Report)))...)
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

// overdrawn names each place where a request is above its limit, which no setting of the rules makes acceptable.
func overdrawn(clusters []*model.Cluster) []string {
	var found []string
	for _, cluster := range clusters {
		for _, object := range cluster.Objects {
			if object.Kind == "CustomResourceDefinition" || object.Is(model.HelmGroup, "HelmRelease") {
				continue
			}
			eachMapping(object.Manifest, func(fields map[string]any) {
				for name, request := range model.Map(fields, "resources", "requests") {
					if exceeds(request, model.Field(fields, "resources", "limits", name)) {
						found = append(found, fmt.Sprintf("%s (%s of %q, cluster %s)", object.Ref, name, model.Text(fields, "name"), cluster.Name))
					}
				}
			})
		}
	}
	slices.Sort(found)
	return found
}

func eachMapping(value any, visit func(map[string]any)) {
	if fields := model.Map(value); fields != nil {
		visit(fields)
		for field := range maps.Values(fields) {
			eachMapping(field, visit)
		}
	}
	for _, item := range model.List(value) {
		eachMapping(item, visit)
	}
}

func exceeds(request, limit any) bool {
	asked, askedErr := quantity.Parse(request)
	allowed, allowedErr := quantity.Parse(limit)
	return askedErr == nil && allowedErr == nil && asked.AsApproximateFloat64() > allowed.AsApproximateFloat64()
}
