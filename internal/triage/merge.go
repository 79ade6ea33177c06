package triage

import (
	"cmp"
	"slices"
	"strings"

	"github.com/gitlint/gitlint/internal/model"
)

// fault is what findings must share to be shown as one.
type fault struct {
	fingerprint, message, reason string
	severity                     model.Severity
	location                     model.Position
}

func faultOf(f model.Finding) fault {
	return fault{f.Fingerprint, f.Message, f.Reason, f.Severity, f.Location}
}

// merge sorts findings and joins the equal ones. Numbering fingerprints cluster by cluster keeps
// them the same in a shard as in the whole.
func merge(findings []model.Finding) []model.Finding {
	slices.SortStableFunc(findings, compare)
	type occurrence struct {
		cluster string
		fault
	}
	seen := map[occurrence]bool{}
	counts := map[Known]int{}
	index := map[fault]int{}
	var merged []model.Finding
	for _, f := range findings {
		here, known := occurrence{clusterOf(f), faultOf(f)}, Known{clusterOf(f), f.Fingerprint}
		if seen[here] {
			continue
		}
		seen[here] = true
		counts[known]++
		f.Fingerprint = numbered(f.Fingerprint, counts[known])
		if at, found := index[faultOf(f)]; found {
			merged[at].Clusters = append(merged[at].Clusters, f.Clusters...)
			merged[at].Assumes = sharedAssumptions(merged[at], f)
			continue
		}
		index[faultOf(f)] = len(merged)
		f.Clusters = append([]string{}, f.Clusters...)
		merged = append(merged, f)
	}
	for _, f := range merged {
		slices.Sort(f.Clusters)
	}
	return merged
}

// sharedAssumptions leaves out what only one of two clusters assumes, since the other has the fault without it.
func sharedAssumptions(a, b model.Finding) []model.Assumption {
	return slices.DeleteFunc(slices.Clone(a.Assumes), func(one model.Assumption) bool {
		return !slices.ContainsFunc(b.Assumes, func(other model.Assumption) bool { return one.Kind == other.Kind })
	})
}

func compare(a, b model.Finding) int {
	if order := cmp.Or(
		strings.Compare(a.Location.File, b.Location.File),
		cmp.Compare(a.Location.Line, b.Location.Line),
		cmp.Compare(a.Location.Column, b.Location.Column),
		cmp.Compare(b.Severity.Rank(), a.Severity.Rank()),
		strings.Compare(a.Rule, b.Rule),
	); order != 0 {
		return order
	}
	return cmp.Or(
		strings.Compare(id(a.Object), id(b.Object)),
		strings.Compare(a.Field, b.Field),
		strings.Compare(a.Message, b.Message),
		strings.Compare(a.Fingerprint, b.Fingerprint),
		strings.Compare(clusterOf(a), clusterOf(b)),
		strings.Compare(id(a.Owner), id(b.Owner)),
	)
}

func id(ref *model.Ref) string {
	if ref == nil {
		return ""
	}
	return ref.ID()
}
