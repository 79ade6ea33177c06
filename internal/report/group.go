package report

import (
	"fmt"
	"slices"
	"strings"

	"github.com/gitlint/gitlint/internal/model"
)

const (
	// listWidth bounds a line of names.
	listWidth = 110
	allInJSON = "; --format json has all"
)

// entry is the findings of one rule that have one cause. Most entries hold one finding.
type entry struct {
	findings []model.Finding
	// why says what they share, as in "these 3 are on one line".
	why     string
	oneLine bool
}

// causes are the things that findings may share, the most telling first. An empty key shares nothing.
var causes = []func(model.Finding) (key, why string){
	// What needs no action gets one entry for each rule.
	func(f model.Finding) (string, string) {
		if f.Severity != model.Info {
			return "", ""
		}
		return f.Rule, ""
	},
	func(f model.Finding) (string, string) { return f.Cause, "have one cause (" + f.Cause + ")" },
	func(f model.Finding) (string, string) {
		if f.Location.Line <= 0 {
			return "", ""
		}
		return place(model.Position{File: f.Location.File, Line: f.Location.Line}), "are on one line"
	},
	// A finding with an edit stays apart, with its own preview.
	func(f model.Finding) (string, string) {
		switch t := f.Template; {
		case f.Fix != nil && (len(f.Fix.Edits) > 0 || f.Fix.Suggestion != nil):
			return "", ""
		case t != nil:
			return fmt.Sprint(*t, impersonal(f)), "come from one chart (" + strings.TrimSpace(t.Chart+" "+t.Version) + ")"
		}
		return impersonal(f), "say the same"
	},
}

// impersonal is a finding's message without its object and owner.
func impersonal(f model.Finding) string {
	message := f.Message
	for _, ref := range []*model.Ref{f.Object, f.Owner} {
		if ref != nil {
			message = strings.ReplaceAll(message, ref.String(), "")
		}
	}
	return message
}

// entries gathers the findings that have one cause at the place of the first of them.
func entries(findings []model.Finding) []*entry {
	of := make([]*entry, len(findings))
	for _, cause := range causes {
		sharing := map[[3]string][]int{}
		for i, f := range findings {
			if key, _ := cause(f); key != "" && of[i] == nil {
				key := [3]string{f.Rule, string(f.Severity), key}
				sharing[key] = append(sharing[key], i)
			}
		}
		for _, members := range sharing {
			if len(members) == 1 {
				continue
			}
			first := findings[members[0]]
			e := &entry{oneLine: first.Location.Line > 0}
			_, e.why = cause(first)
			for _, i := range members {
				at := findings[i].Location
				of[i], e.oneLine = e, e.oneLine && at.File == first.Location.File && at.Line == first.Location.Line
			}
		}
	}
	var all []*entry
	for i, e := range of {
		if e == nil {
			e = &entry{}
		}
		if e.findings = append(e.findings, findings[i]); len(e.findings) == 1 {
			all = append(all, e)
		}
	}
	return all
}

// headlines splits the findings into those whose message is worth a line, and those that are only named.
// Errors get more room than warnings, and those more than information.
func (e *entry) headlines() (told, named []model.Finding) {
	severity := e.findings[0].Severity
	room := map[model.Severity]int{model.Error: 10, model.Warning: 6, model.Info: 3}[severity]
	for _, f := range e.findings {
		repeats := func(other model.Finding) bool {
			return other.Message == f.Message && other.Location == f.Location || severity != model.Error && impersonal(other) == impersonal(f)
		}
		if slices.ContainsFunc(told, repeats) || len(e.findings) > room && len(told) >= room/2 {
			named = append(named, f)
		} else {
			told = append(told, f)
		}
	}
	return told, named
}

// others tells of the findings that got no line of their own. A few are given by their places, and
// many by their objects.
func (e *entry) others(named []model.Finding) string {
	const fewPlaces, warningLines = 2, 3
	if len(named) == 0 {
		return ""
	}
	intro := fmt.Sprintf("and %d more", len(named))
	if named[0].Severity == model.Info {
		return intro + allInJSON
	}
	var refs []model.Ref
	for _, f := range named {
		if f.Object == nil || len(named) <= fewPlaces && !e.oneLine {
			refs = append(refs, model.Ref{Name: place(f.Location)})
		} else {
			refs = append(refs, *f.Object)
		}
	}
	slices.SortFunc(refs, func(a, b model.Ref) int { return strings.Compare(a.ID(), b.ID()) })
	lines, kind := []string{intro + ":"}, ""
	for _, ref := range slices.Compact(refs) {
		name := ref.NamespacedName()
		if ref.Kind != kind {
			name, kind = ref.String(), ref.Kind
		}
		switch last := &lines[len(lines)-1]; {
		case len(*last)+len(name) < listWidth:
			*last += " " + name + ","
		case len(lines) == warningLines && named[0].Severity != model.Error:
			return strings.Join(lines, "\n") + " …" + allInJSON
		default:
			lines = append(lines, name+",")
		}
	}
	return strings.TrimSuffix(strings.Join(lines, "\n"), ",")
}

// details follow the messages, each said once.
func (e *entry) details() []string {
	const most = 3
	if len(e.findings) == 1 {
		return details(e.findings[0])
	}
	var clusters, related, assumed, help, accept []string
	for _, f := range e.findings {
		clusters, related, help = append(clusters, f.Clusters...), append(related, seeAlso(f)...), append(help, advice(f))
		assumed, accept = append(assumed, assumptions(f)...), append(accept, f.AcceptAdvice)
	}
	if e.findings[0].Severity == model.Info {
		return few(help, most)
	}
	why := fmt.Sprintf("these %d %s", len(e.findings), e.why)
	if first := e.findings[0]; first.Cause == "" && first.Object != nil {
		why += "; the first is " + subject(first)
	}
	intro := []string{why, clusterList(model.Sorted(clusters))}
	return withoutEmpty(slices.Concat(intro, few(related, most), model.Distinct(assumed), few(help, most), model.Distinct(accept)))
}

// preview is each different edit that --fix would make.
func (e *entry) preview() []string {
	edits := each(e.findings, func(f model.Finding) string { return strings.Join(preview(f), "\n") })
	return withoutEmpty(strings.Split(strings.Join(model.Distinct(edits), "\n"), "\n"))
}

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
