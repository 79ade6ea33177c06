package discover

import (
	"cmp"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/gitlint/gitlint/internal/cluster"
	"github.com/gitlint/gitlint/internal/model"
	"github.com/gitlint/gitlint/internal/repo/git"
	"github.com/gitlint/gitlint/internal/repo/tree"
)

// FormerPaths maps the folder of each cluster that was moved to its folder in the base.
func FormerPaths(files *git.Changes, clusters []model.EntryPoint) (map[string]string, error) {
	former, heirs := map[string]string{}, map[string]int{}
	for _, entry := range clusters {
		if kind, err := tree.Stat(files.Base(), entry.Path); err != nil {
			return nil, err
		} else if kind == tree.Folder {
			continue
		}
		old, err := formerFolder(files, entry.Path)
		if err != nil {
			return nil, err
		}
		if old != "" {
			former[entry.Path] = old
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
// another cluster's coming or going can change a name, and then by name. It also returns those that are removed.
func Pair(base, head []model.EntryPoint, former map[string]string) (map[string]model.EntryPoint, []model.EntryPoint) {
	paired, removed := map[string]model.EntryPoint{}, slices.Clone(base)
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
			now.Declared != nil && old.Declared != nil &&
				now.Declared.File == old.Declared.File && now.Declared.Ref == old.Declared.Ref
	})
	// A path that is narrowed, down to the root's own folder. If the old folder holds a second cluster
	// too, it is a new layout, and either may be the old one.
	pair(func(now, old model.EntryPoint) bool {
		isRival := func(other model.EntryPoint) bool { return other.Name != now.Name && tree.Within(other.Path, old.Path) }
		return old.RootFile != "" && now.RootFile != "" && tree.Within(now.Path, old.Path) &&
			(now.RootFile == old.RootFile || !slices.ContainsFunc(head, isRival))
	})
	pair(func(now, old model.EntryPoint) bool { return old.Name == now.Name })
	// A root's path that lost its last segment holds the former folder.
	pair(func(now, old model.EntryPoint) bool { return !now.Fragment && tree.Within(old.Path, now.Path) })
	return paired, removed
}

// Handover finds out whether a cluster's folder gives its root another path. Flux applies that root,
// and from then on builds the other folder alone. It returns the entry point to render instead, or nil.
// before is nil without a base, and clusters are the repository's.
func Handover(root, before *cluster.Root, clusters []model.EntryPoint) (*model.EntryPoint, error) {
	if !root.Owner().Synthetic || root.Entry.Fragment {
		return nil, nil
	}
	// It takes the base, or a target that is a cluster, to tell a root from any other Kustomization.
	id, wasRoot := root.Owner().ID(), before != nil && !before.Owner().Synthetic
	if wasRoot {
		id = before.Owner().ID()
	}
	var declared *model.Object
	applied := root.Owner().Objects
	if at := slices.IndexFunc(applied, func(object *model.Object) bool { return object.ID() == id }); at >= 0 {
		declared = applied[at]
	} else if instance := before.Instance(); instance != nil {
		dir, _, err := before.FolderOf(instance)
		if err != nil || dir != before.Entry.Path {
			return nil, err
		}
		declared, wasRoot = root.Instance(), true
	}
	if declared == nil {
		return nil, nil
	}
	target, exists, err := root.FolderOf(declared)
	isCluster := slices.ContainsFunc(clusters, func(c model.EntryPoint) bool { return c.Path == target && c.Declared == nil })
	if !exists || target == root.Entry.Path || !wasRoot && !isCluster {
		return nil, err
	}
	detached := &model.Object{Ref: declared.Ref, Key: declared.ID(), Manifest: declared.Manifest, File: declared.File}
	if declared.Owner != nil {
		detached.File = cmp.Or(declared.File, declared.Owner.Object.File)
	}
	return &model.EntryPoint{Name: root.Entry.Name, Path: target, Base: root.Entry.Base, Declared: detached, Guessed: root.Entry.Guessed}, nil
}

// HandoverGap tells that Flux stops applying a cluster's own folder.
func HandoverGap(from, to model.EntryPoint) model.Verdict {
	own := strings.TrimPrefix(from.Path, from.Base+"/")
	return model.Verdict{
		Rule: model.NotRendered, Severity: model.Warning, Subject: to.Declared, Key: "handover",
		At:      model.Place{Object: to.Declared, Path: cluster.PathField(to.Declared)},
		Message: fmt.Sprintf("%s was not checked: its root makes Flux apply %s in its place", from.Path, to.Path),
		Help:    fmt.Sprintf("set the path to ./%s, or delete that folder if the cluster has moved", own),
	}
}
