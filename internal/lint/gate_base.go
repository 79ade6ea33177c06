package lint

import (
	"context"
	"path"
	"slices"
	"strings"

	"github.com/gitlint/gitlint/internal/discover"
	"github.com/gitlint/gitlint/internal/git"
	"github.com/gitlint/gitlint/internal/tree"
)

// gate is the work tree beside its merge base.
type gate struct {
	// base has the same picked clusters as head, under head's names, and those that were removed.
	head, base *view
	files      *git.Changes
	// removed are the picked clusters that only the base has.
	removed      []discover.Cluster
	aboutChanges map[string]bool
}

func (v *view) openGate(ctx context.Context) (*gate, error) {
	commit, err := v.git.MergeBase(ctx, v.options.Base)
	if err != nil {
		return nil, err
	}
	repo, err := v.git.Tree(ctx, commit)
	if err != nil {
		return nil, err
	}
	g := &gate{head: v, files: git.Compare(repo, v.repo), aboutChanges: map[string]bool{}}
	for _, rule := range v.Rules() {
		g.aboutChanges[rule.Name] = rule.Category == changesCategory
	}
	former, err := g.formerPaths(repo)
	if err != nil {
		return nil, err
	}
	if g.base, err = v.runFor(former).newView(ctx, g.files.Base()); err != nil {
		return nil, err
	}
	g.pairClusters(former)
	return g, nil
}

// runFor is the run as the base needs it: with the clusters' former paths, and picking none away.
func (v *view) runFor(former map[string]string) *Run {
	run, settings := *v.Run, *v.config
	run.options.Cluster, run.options.Shards, run.options.Shard = "", 0, 0
	run.paths, run.config, settings.Clusters = slices.Clone(run.paths), &settings, slices.Clone(settings.Clusters)
	for now, old := range former {
		if slices.ContainsFunc(v.paths, func(name string) bool { return tree.Within(now, name) }) {
			run.paths = append(slices.DeleteFunc(run.paths, func(name string) bool { return name == now }), old)
		}
		for i, cluster := range v.config.Clusters {
			if cluster.Path == now {
				settings.Clusters[i].Path = old
			}
		}
	}
	return &run
}

// formerPaths maps the folder of each cluster that was moved to its folder in the base.
func (g *gate) formerPaths(base tree.Tree) (map[string]string, error) {
	former, heirs := map[string]string{}, map[string]int{}
	for _, cluster := range g.head.all {
		if kind, err := tree.Stat(base, cluster.Path); err != nil {
			return nil, err
		} else if kind == tree.Folder {
			continue
		}
		old, err := g.formerFolder(cluster.Path)
		if err != nil {
			return nil, err
		}
		if old != "" {
			former[cluster.Path] = old
			heirs[old]++
		}
	}
	// Of two copies of a folder, the one with another name is a new cluster.
	for now, old := range former {
		if heirs[old] > 1 && path.Base(now) != path.Base(old) {
			delete(former, now)
		}
	}
	return former, nil
}

// formerFolder finds the folder, now gone, from which most files of a new one came.
func (g *gate) formerFolder(dir string) (string, error) {
	files, err := g.files.Under(dir)
	if err != nil {
		return "", err
	}
	votes := map[string]int{}
	for _, file := range files {
		if old, cut := strings.CutSuffix(file.OldName, strings.TrimPrefix(file.Name, dir)); cut && old != "" {
			votes[old]++
		}
	}
	for old, count := range votes {
		if 2*count > len(files) {
			if kind, err := tree.Stat(g.head.repo, old); err != nil || kind == tree.Missing {
				return old, err
			}
		}
	}
	return "", nil
}

// pairClusters pairs by folder, since another cluster's coming or going can change a name, and then by name.
func (g *gate) pairClusters(former map[string]string) {
	left, paired := slices.Clone(g.base.all), map[string]discover.Cluster{}
	pair := func(same func(now, old discover.Cluster) bool) {
		for _, now := range g.head.all {
			at := slices.IndexFunc(left, func(old discover.Cluster) bool { return same(now, old) })
			if _, done := paired[now.Name]; at >= 0 && !done {
				left[at].Name = now.Name
				paired[now.Name] = left[at]
				left = slices.Delete(left, at, at+1)
			}
		}
	}
	pair(func(now, old discover.Cluster) bool { return old.Path == now.Path && old.Name == now.Name })
	pair(func(now, old discover.Cluster) bool { return old.Path == now.Path || old.Path == former[now.Path] })
	pair(func(now, old discover.Cluster) bool { return old.Name == now.Name })

	if options := g.head.options; options.Cluster == "" && options.Shard <= 1 {
		g.removed = slices.DeleteFunc(left, func(old discover.Cluster) bool { return !g.base.isWhole(old) })
	}
	g.base.picked = slices.Clone(g.removed)
	for _, now := range g.head.picked {
		if old, existed := paired[now.Name]; existed && g.head.inShard(now) {
			g.base.picked = append(g.base.picked, old)
		}
	}
}

// counterpart finds the base's version of an entry point.
func (g *gate) counterpart(now discover.Cluster) (old discover.Cluster, existed bool) {
	candidates := g.base.picked
	if now.Fragment {
		candidates = g.base.layout.Fragments(now.Name)
	}
	for _, old := range candidates {
		if now.Fragment && old.Path == now.Path || !now.Fragment && old.Name == now.Name {
			old.Name = now.Name
			return old, true
		}
	}
	return old, false
}

func (g *gate) notes() []string {
	var notes []string
	for _, cluster := range g.removed {
		notes = append(notes, "the change removes the cluster "+cluster.Name+" ("+cluster.Path+"), which was not checked")
	}
	return notes
}
