package gate

import (
	"path"
	"slices"
	"strings"

	"github.com/gitlint/gitlint/internal/model"
	"github.com/gitlint/gitlint/internal/repo/git"
	"github.com/gitlint/gitlint/internal/repo/tree"
)

// FormerPaths maps the folder of each cluster that was moved to its folder in the base.
func FormerPaths(files *git.Changes, clusters []model.EntryPoint) (map[string]string, error) {
	former, heirs := map[string]string{}, map[string]int{}
	for _, cluster := range clusters {
		if kind, err := tree.Stat(files.Base(), cluster.Path); err != nil {
			return nil, err
		} else if kind == tree.Folder {
			continue
		}
		old, err := formerFolder(files, cluster.Path)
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
func formerFolder(changes *git.Changes, dir string) (string, error) {
	files, err := changes.Under(dir)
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
			if kind, err := tree.Stat(changes.Work(), old); err != nil || kind == tree.Missing {
				return old, err
			}
		}
	}
	return "", nil
}

// Pair finds the base's version of each cluster, and gives it today's name. It pairs by folder, since
// another cluster's coming or going can change a name, and then by name.
func Pair(base, head []model.EntryPoint, former map[string]string) (paired map[string]model.EntryPoint, removed []model.EntryPoint) {
	paired, removed = map[string]model.EntryPoint{}, slices.Clone(base)
	pair := func(same func(now, old model.EntryPoint) bool) {
		for _, now := range head {
			at := slices.IndexFunc(removed, func(old model.EntryPoint) bool { return same(now, old) })
			if _, done := paired[now.Name]; at >= 0 && !done {
				removed[at].Name = now.Name
				paired[now.Name] = removed[at]
				removed = slices.Delete(removed, at, at+1)
			}
		}
	}
	pair(func(now, old model.EntryPoint) bool { return old.Path == now.Path && old.Name == now.Name })
	pair(func(now, old model.EntryPoint) bool { return old.Path == now.Path || old.Path == former[now.Path] })
	// A root whose path changes is still the root of the same cluster.
	pair(func(now, old model.EntryPoint) bool {
		return now.Declared != nil && tree.Within(now.Declared.File, old.Path) && tree.Within(now.Path, old.Path) ||
			now.Declared != nil && old.Declared != nil && now.Declared.File == old.Declared.File && now.Declared.Ref == old.Declared.Ref
	})
	pair(func(now, old model.EntryPoint) bool { return old.Name == now.Name })
	// A root's path that lost its last segment holds the former folder.
	pair(func(now, old model.EntryPoint) bool { return !now.Fragment && tree.Within(old.Path, now.Path) })
	return paired, removed
}

// ClusterNamed gives nil where there is none.
func ClusterNamed(clusters []*model.Cluster, name string) *model.Cluster {
	if at := slices.IndexFunc(clusters, func(c *model.Cluster) bool { return c.Name == name }); at >= 0 {
		return clusters[at]
	}
	return nil
}

// Abandoned gives an empty cluster for each remote one that the hub no longer manages, and so prunes.
func Abandoned(before, after []*model.Cluster) []*model.Cluster {
	var clusters []*model.Cluster
	for _, old := range before {
		if ClusterNamed(after, old.Name) == nil {
			clusters = append(clusters, &model.Cluster{Name: old.Name, Path: after[0].Path, Remote: true, Hub: after[0], Kube: old.Kube, Flux: old.Flux})
		}
	}
	return clusters
}
