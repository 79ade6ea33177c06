package lint

import (
	"context"
	"slices"

	"github.com/gitlint/gitlint/internal/cluster"
	"github.com/gitlint/gitlint/internal/cluster/secret"
	"github.com/gitlint/gitlint/internal/locate"
	"github.com/gitlint/gitlint/internal/model"
	"github.com/gitlint/gitlint/internal/repo/discover"
	"github.com/gitlint/gitlint/internal/repo/tree"
)

// unapplied reports the manifests that the change adds and no cluster reads. Of several shards, the first does that.
func (v *view) unapplied(ctx context.Context, outcomes []outcome) ([]model.Finding, error) {
	if v.selection.Shard > 1 || v.config.Rules[model.FileNotApplied].Severity == model.Off {
		return nil, nil
	}
	added, err := v.layout.AddedManifests(v.base.files)
	added = slices.DeleteFunc(added, func(file string) bool { return len(v.parts) == len(v.selection.Paths) && !v.inPaths(file) })
	if err != nil || len(added) == 0 {
		return nil, err
	}
	readers := discover.Readers{Read: map[string]bool{}, ReadBefore: map[string]bool{}, Complete: len(v.picked) == len(v.all)}
	for _, o := range outcomes {
		v.noteFiles(&readers, o)
	}
	// The other shards' clusters are rendered only while a new file has no reader.
	for _, entry := range v.picked {
		if v.inShard(entry) || !slices.ContainsFunc(added, func(file string) bool { return !readers.Read[file] }) {
			continue
		}
		result, err := v.render(ctx, entry)
		if err != nil {
			return nil, err
		}
		for _, head := range result.Clusters {
			var base *model.Cluster
			if result.before != nil {
				base = cluster.Named(result.before.Clusters, head.Name)
			}
			v.noteFiles(&readers, filesOf(head, base))
		}
	}
	verdicts, err := v.layout.Unapplied(v.base.files, added, readers)
	if err != nil || len(verdicts) == 0 {
		return nil, err
	}
	head := locate.Revision{Cluster: &model.Cluster{}, Locator: v.locator}
	findings, err := findingsOf(ctx, &locate.Change{Head: head}, secret.Of(), v.weighed(nil, verdicts), nil)
	for i := range findings {
		findings[i].Clusters = nil
	}
	return findings, err
}

// noteFiles adds what one cluster reads.
func (v *view) noteFiles(readers *discover.Readers, o outcome) {
	for _, file := range o.BaseFiles {
		readers.ReadBefore[file] = true
	}
	// A PATH is rendered by itself because nothing reads it, unless the repository has no cluster.
	alone := o.Fragment && len(v.all) > 0
	for _, file := range o.Files {
		inPart := slices.ContainsFunc(v.parts, func(part string) bool { return tree.Within(file, part) })
		readers.Read[file] = readers.Read[file] || !alone || !inPart
	}
	readers.Complete = readers.Complete && !o.Blind
}
