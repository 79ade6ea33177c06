package lint

import (
	"context"
	"slices"

	"github.com/gitlint/gitlint/internal/gate"
	"github.com/gitlint/gitlint/internal/model"
	"github.com/gitlint/gitlint/internal/repo/tree"
)

// unapplied reports the manifests that the change adds and no cluster reads.
func (v *view) unapplied(ctx context.Context, outcomes []outcome) ([]model.Finding, error) {
	if v.selection.Shard > 1 || v.config.Rules[model.FileNotApplied].Severity == model.Off {
		return nil, nil
	}
	readers := gate.Readers{Layout: v.layout, Read: map[string]bool{}, ReadBefore: map[string]bool{}, Complete: len(v.picked) == len(v.all) && v.selection.Shards <= 1}
	for _, o := range outcomes {
		for _, file := range o.BaseFiles {
			readers.ReadBefore[file] = true
		}
		// A PATH is rendered by itself because nothing reads it, unless the repository has no cluster.
		standsIn := o.Fragment && len(v.all) > 0
		for _, file := range o.Files {
			readers.Read[file] = readers.Read[file] || !standsIn || !slices.ContainsFunc(v.parts, func(part string) bool { return tree.Within(file, part) })
		}
		readers.Complete = readers.Complete && !o.Blind
	}
	verdicts, err := readers.Unapplied(v.base.files, func(file string) bool { return len(v.parts) < len(v.selection.Paths) || v.inPaths(file) })
	if err != nil || len(verdicts) == 0 {
		return nil, err
	}
	head := gate.Revision{Repo: v.repo, Cluster: &model.Cluster{}, Locator: v.locator}
	findings, err := findingsOf(ctx, &gate.Change{Head: head}, v.atConfiguredSeverity(verdicts), nil)
	for i := range findings {
		findings[i].Clusters = nil
	}
	return findings, err
}
