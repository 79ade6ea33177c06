// Package provenance finds the line that an author can change to clear a finding, and the edit that does it.
package provenance

import (
	"cmp"
	"context"
	"slices"

	"github.com/gitlint/gitlint/internal/model"
	"github.com/gitlint/gitlint/internal/tree"
	"github.com/gitlint/gitlint/internal/yamlpos"
)

// Locator places findings in one tree. It is safe for concurrent use.
type Locator struct{ repo tree.Tree }

// New makes a Locator.
func New(repo tree.Tree) *Locator { return &Locator{repo: repo} }

// Locate turns one cluster's verdicts into findings, one each and in order, without fingerprints.
func (l *Locator) Locate(ctx context.Context, cluster *model.Cluster, workshop model.Workshop, verdicts []model.Verdict) ([]model.Finding, error) {
	findings := make([]model.Finding, len(verdicts))
	for i, v := range verdicts {
		finding := model.Finding{Rule: v.Rule, Severity: v.Severity, Message: v.Message, Cause: v.Cause, Clusters: []string{cluster.Name}}
		if subject := cmp.Or(v.Subject, v.At.Object); subject != nil {
			finding.Object = &subject.Ref
			if subject.Owner != nil {
				finding.Owner = &subject.Owner.Ref
			}
			if subject.Template != "" {
				chart := subject.Owner.Release.Chart
				finding.Template = &model.Template{Chart: chart.Name, Version: chart.Version, File: subject.Template}
			}
		}
		if v.Help != "" {
			finding.Fix = &model.Fix{Description: v.Help}
		}
		var err error
		if finding.Location, err = l.Position(ctx, workshop, v.At); err != nil {
			return nil, err
		}
		findings[i] = finding
	}
	return findings, nil
}

// Position finds a place's line without probing any chart.
func (l *Locator) Position(ctx context.Context, _ model.Workshop, at model.Place) (model.Position, error) {
	for at.File == "" && at.Object != nil && at.Object.Template != "" {
		at = model.Place{Object: at.Object.Owner.Object}
	}
	position := model.Position{File: at.File, Line: max(at.Line, 1), Column: max(at.Column, 1)}
	if at.File != "" || at.Object == nil {
		return position, ctx.Err()
	}
	position.File = at.Object.File
	if data, err := l.repo.Read(position.File); err == nil {
		if file, err := yamlpos.Parse(data); err == nil {
			if i := slices.IndexFunc(file.Documents(), func(n *yamlpos.Node) bool {
				return n.Get("kind").Text() == at.Object.Kind && n.Get("metadata", "name").Text() == at.Object.Name
			}); i >= 0 {
				node, _ := file.Documents()[i].Find(at.Path)
				span := node.Span()
				position.Line, position.Column, position.EndColumn = span.Line, span.Column, span.EndColumn
			}
		}
	}
	return position, ctx.Err()
}
