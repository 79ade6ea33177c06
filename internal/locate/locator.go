// Package locate finds the line that an author can change to clear a finding, and the edit that does it.
package locate

import (
	"cmp"
	"context"
	"maps"
	"slices"

	"github.com/gitlint/gitlint/internal/cluster"
	"github.com/gitlint/gitlint/internal/model"
	"github.com/gitlint/gitlint/internal/parallel"
	"github.com/gitlint/gitlint/internal/repo/git"
)

// Revision is one cluster as the Locator's tree renders it.
type Revision struct {
	Locator    *Locator
	Cluster    *model.Cluster
	Rerenderer model.Rerenderer
}

// Change is one cluster before and after a change to the repository's files.
type Change struct {
	Files *git.Changes
	// Base has no Cluster where there is nothing to compare with.
	Base, Head Revision
	Pairs      *cluster.Change
}

// Locate turns verdicts into findings, one each and in order, without fingerprints. A verdict that it cannot place
// exactly gets the nearest place that it can. One of a rule about changes, or about an object that only the base
// has, lies on the changed line that most likely caused it.
func (c *Change) Locate(ctx context.Context, verdicts []model.Verdict, rules []model.Rule) ([]model.Finding, error) {
	aboutChanges := map[string]bool{}
	for _, rule := range rules {
		aboutChanges[rule.Name] = c.Base.Cluster != nil && slices.Contains(rule.Needs, model.NeedsBase)
	}
	// One owner's verdicts share a chart and its renders.
	byOwner := map[*model.Owner][]int{}
	for i, v := range verdicts {
		var owner *model.Owner
		if v.At.Object != nil {
			owner = v.At.Object.Owner
		}
		byOwner[owner] = append(byOwner[owner], i)
	}
	groups, findings := slices.Collect(maps.Values(byOwner)), make([]model.Finding, len(verdicts))
	err := parallel.Each(ctx, len(groups), func(ctx context.Context, group int) error {
		s := c.search(ctx)
		for _, i := range groups[group] {
			v, finding := verdicts[i], &findings[i]
			*finding = s.side(v.At).finding(v)
			if v.At.InBase || aboutChanges[v.Rule] {
				s.moveToCause(finding, v)
			} else {
				s.addRemovals(finding, v)
			}
			s.outOfFleet(finding, v)
			if err := s.failure(); err != nil {
				return err
			}
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	return findings, nil
}

// finding places a verdict in the tracer's own revision.
func (t *tracer) finding(v model.Verdict) model.Finding {
	a := t.advise(v)
	line := t.line(a.location, a.text)
	finding := model.Finding{
		Rule: v.Rule, Severity: v.Severity, Message: v.Message, Cause: v.Cause, Clusters: []string{t.cluster.Name},
		Field: fieldName(v.At), Location: line.Position, Excerpt: line.Excerpt, Template: a.template,
	}
	if subject := cmp.Or(v.Subject, v.At.Object); subject != nil {
		describeSubject(&finding, subject)
		t.omitMadeUpRoot(&finding)
	}
	finding.Elsewhere = t.inSource(a.location.foreign, a.text)
	finding.Elsewhere = append(finding.Elsewhere, templateInSource(v.At.Object, finding.Template)...)
	var places []model.Related
	for _, at := range v.Related {
		if !at.InBase && !v.At.InBase {
			places = append(places, model.Related{Label: at.Label, Location: t.position(t.place(at), at.Text)})
		}
	}
	for _, related := range append(places, t.partialVariables(a.location)...) {
		isOther := related.Location.Line > 0 && related.Location != finding.Location
		if isOther && !slices.Contains(finding.Related, related) {
			finding.Related = append(finding.Related, related)
		}
	}
	if a.fix.Description != "" || a.fix.ValuesKey != "" {
		finding.Fix = new(a.fix)
	}
	return finding
}

// advice works out where one verdict points, and what to do there.
type advice struct {
	*tracer
	model.Verdict
	location location
	// text narrows the location.
	text      string
	valuesKey model.Path
	fix       model.Fix
	template  *model.Template
	// hidden is set where an edit lies next to a Secret's values.
	hidden bool
}

func (t *tracer) newAdvice(v model.Verdict) *advice {
	return &advice{tracer: t, Verdict: v, location: t.place(v.At), text: v.At.Text, fix: model.Fix{Description: v.Help}}
}

// advise places a verdict, and turns its remedy into words and edits.
func (t *tracer) advise(v model.Verdict) *advice {
	if v.Remedy != nil && !isUsable(v.Remedy) {
		v.Remedy = nil
	}
	a := t.newAdvice(v)
	a.askFor()
	switch object := v.At.Object; {
	case object == nil || v.At.File != "":
	case v.Remedy != nil && v.Remedy.Rename != "":
		a.rename()
	case len(v.At.Values) > 0:
		a.valuesKey = v.At.Values
		if v.Remedy != nil {
			a.editValues(t.ownerFor(object), nil, v.Remedy.Set)
		}
	case t.isChartField(v.At):
		a.adviseChart()
	case v.Remedy != nil:
		a.editFields()
	}
	a.fix.ValuesKey = a.valuesKey.String()
	a.preview()
	if v.Guesses() && len(a.fix.Edits) > 0 {
		a.fix.Suggestion, a.fix.Edits, a.fix.Effects = &model.Suggestion{Edits: a.fix.Edits}, nil, nil
	}
	return a
}

// isUsable is false for what a user's rule may give as a fix: nothing, an empty path or a negative index.
func isUsable(remedy *model.Remedy) bool {
	isNegative := func(step any) bool {
		index, _ := step.(int)
		return index < 0
	}
	for _, setting := range remedy.Set {
		if len(setting.Path) == 0 || slices.ContainsFunc(setting.Path, isNegative) {
			return false
		}
	}
	return len(remedy.Set) > 0 || remedy.Flag != "" || remedy.Rename != ""
}

func describeSubject(finding *model.Finding, subject *model.Object) {
	object := subject.Ref
	finding.Object = &object
	if subject.Hook != nil {
		finding.HookEvents = subject.Hook.Events
	}
	if subject.Owner == nil {
		return
	}
	owner := subject.Owner.Ref
	finding.Owner = &owner
	if finding.Template == nil && isFromChart(subject) {
		finding.Template = templateOf(subject)
	}
}

// omitMadeUpRoot keeps a finding from naming the root that gitlint made up for a folder that may be no
// cluster. Waivers still match it.
func (t *tracer) omitMadeUpRoot(finding *model.Finding) {
	owners := t.cluster.Owners
	if !t.cluster.Fragment && t.cluster.Guessed == "" || len(owners) == 0 || !owners[0].Synthetic {
		return
	}
	for _, ref := range []**model.Ref{&finding.Object, &finding.Owner} {
		if *ref != nil && **ref == owners[0].Ref {
			*ref, finding.MaskedIDs = nil, append(finding.MaskedIDs, owners[0].ID())
		}
	}
}

func isFromChart(object *model.Object) bool {
	return object != nil && object.Template != "" && object.Owner != nil && object.Owner.Release != nil
}

func templateOf(object *model.Object) *model.Template {
	chart := object.Owner.Release.Chart
	return &model.Template{Chart: chart.Name, Version: chart.Version, File: object.Template}
}

func fieldName(at model.Place) string {
	switch {
	case at.Object == nil || at.File != "":
		return at.Path.String()
	case len(at.Values) > 0:
		return valuesField(at.Values).String()
	}
	return at.Path.In(at.Object.Manifest)
}
