// Package locate finds the line that an author can change to clear a finding, and the edit that does it.
package locate

import (
	"cmp"
	"context"
	"slices"

	"github.com/gitlint/gitlint/internal/model"
	"github.com/gitlint/gitlint/internal/parallel"
	"github.com/gitlint/gitlint/internal/repo/tree"
)

// Locator places findings in one tree. It is safe for concurrent use.
type Locator struct{ files *files }

// New makes a Locator.
func New(repo tree.Tree) *Locator { return &Locator{files: &files{repo: repo}} }

// Revision is one cluster as the Locator's tree renders it.
type Revision struct {
	Locator    *Locator
	Cluster    *model.Cluster
	Rerenderer model.Rerenderer
}

// Locate turns verdicts into findings, one each and in order, without fingerprints.
// A verdict that it cannot place exactly gets the nearest place that it can.
func (r Revision) Locate(ctx context.Context, verdicts []model.Verdict) ([]model.Finding, error) {
	// One owner's verdicts share a chart and its renders.
	var owners []*model.Owner
	byOwner := map[*model.Owner][]int{}
	for i, verdict := range verdicts {
		var owner *model.Owner
		if verdict.At.Object != nil {
			owner = verdict.At.Object.Owner
		}
		if byOwner[owner] == nil {
			owners = append(owners, owner)
		}
		byOwner[owner] = append(byOwner[owner], i)
	}
	findings := make([]model.Finding, len(verdicts))
	return findings, parallel.Each(ctx, len(owners), func(ctx context.Context, owner int) error {
		t := r.tracer(ctx)
		for _, i := range byOwner[owners[owner]] {
			if err := ctx.Err(); err != nil {
				return err
			}
			findings[i] = t.finding(verdicts[i])
		}
		return ctx.Err()
	})
}

// placement is where a finding points, and what to do there.
type placement struct {
	location location
	// text narrows the location.
	text      string
	valuesKey model.Path
	fix       model.Fix
	template  *model.Template
	// hidden is set where an edit lies next to a Secret's values.
	hidden bool
}

func (t *tracer) finding(v model.Verdict) model.Finding {
	if v.Remedy != nil && slices.ContainsFunc(v.Remedy.Set, namesNoField) {
		v.Remedy = nil
	}
	a := t.placeVerdict(v)
	line := t.line(a.location, a.text)
	finding := model.Finding{
		Rule: v.Rule, Severity: v.Severity, Message: v.Message, Cause: v.Cause, Clusters: []string{t.cluster.Name},
		Field: fieldName(v.At), Location: line.Position, Excerpt: line.Excerpt, Template: a.template,
	}
	if subject := cmp.Or(v.Subject, v.At.Object); subject != nil {
		describeSubject(&finding, subject)
		t.omitMadeUpRoot(&finding)
	}
	a.location.foreign.Text = a.text
	finding.Elsewhere = append(t.inSource(a.location.foreign), templateInSource(v.At.Object, finding.Template)...)
	var places []model.Related
	for _, place := range v.Related {
		places = append(places, model.Related{Label: place.Label, Location: t.position(t.place(place), place.Text)})
	}
	for _, related := range append(places, t.partialVariables(a.location)...) {
		if related.Location.Line > 0 && related.Location != finding.Location && !slices.Contains(finding.Related, related) {
			finding.Related = append(finding.Related, related)
		}
	}
	a.fix.ValuesKey = a.valuesKey.String()
	t.preview(&a)
	if v.Guesses() && len(a.fix.Edits) > 0 {
		a.fix.Suggestion, a.fix.Edits, a.fix.Effects = &model.Suggestion{Edits: a.fix.Edits}, nil, nil
	}
	if a.fix.Description != "" || a.fix.ValuesKey != "" {
		finding.Fix = &a.fix
	}
	return finding
}

// namesNoField is true for a path that is empty or has a negative index, which a user's rule may give.
func namesNoField(setting model.Setting) bool {
	return len(setting.Path) == 0 || slices.ContainsFunc(setting.Path, func(step any) bool {
		index, _ := step.(int)
		return index < 0
	})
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

func (t *tracer) placeVerdict(v model.Verdict) placement {
	a := placement{location: t.place(v.At), text: v.At.Text, fix: model.Fix{Description: v.Help}}
	switch object := v.At.Object; {
	case object == nil || v.At.File != "":
	case v.Remedy != nil && v.Remedy.Rename != "":
		t.rename(&a, v)
	case len(v.At.Values) > 0:
		a.valuesKey = v.At.Values
		if v.Remedy != nil {
			t.editValues(&a, t.releaseOf(object), object, nil, v.Remedy.Set)
		}
	case t.isChartField(v.At):
		t.adviseChart(&a, v)
	case v.Remedy != nil:
		t.editFields(&a, v)
	}
	a.fix.Effects = append(effects(v), a.fix.Effects...)
	return a
}

// isChartField reports whether a chart's templates write a field, or fail to, and no post-renderer does.
func (t *tracer) isChartField(at model.Place) bool {
	return isFromChart(at.Object) && at.File == "" && len(at.Values) == 0 && t.isForeign(at.Object, t.lastChanged(at.Object, at.Path))
}

func (t *tracer) isForeign(object *model.Object, field model.Path) bool {
	_, foreign := t.lastWriter(object, field)
	return foreign
}
