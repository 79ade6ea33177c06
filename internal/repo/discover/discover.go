// Package discover finds a repository's clusters without rendering it.
package discover

import (
	"cmp"
	"path"
	"slices"
	"strings"
	"sync"

	"github.com/gitlint/gitlint/internal/model"
	"github.com/gitlint/gitlint/internal/repo/tree"
)

// Layout is what a look at a repository's YAML shows.
type Layout struct {
	repo tree.Tree
	*scan
	// applied are the paths of the Kustomizations that are no roots.
	applied func() folderSet
}

// Read scans a repository. Hidden folders are left out, unless one of the paths leads into them.
func Read(repo tree.Tree, paths []string) (*Layout, error) {
	found, err := scanTree(repo, paths)
	l := &Layout{repo: repo, scan: found}
	l.applied = sync.OnceValue(l.findApplied)
	return l, err
}

// Clusters lists the stated clusters and those that the repository shows, by path. strays are the
// folders of Flux Kustomizations that look like apps: if nothing applies one, it is dead.
func (l *Layout) Clusters(stated []model.EntryPoint) (clusters []model.EntryPoint, strays []string) {
	clusters = slices.Clone(stated)
	for i := range clusters {
		clusters[i].Base = l.baseOf(clusters[i].Path)
	}
	for _, root := range l.roots() {
		at := slices.IndexFunc(clusters, func(c model.EntryPoint) bool { return c.Path == root.Path })
		if at < 0 {
			clusters = append(clusters, root)
		} else if at < len(stated) {
			clusters[at].Base, clusters[at].Declared, clusters[at].RootFile = root.Base, root.Declared, root.RootFile
		}
	}
	orphans, strays := l.orphans(clusters)
	for _, dir := range orphans {
		clusters = append(clusters, model.EntryPoint{Path: dir, Base: l.baseOf(dir)})
	}
	// A catalogue of apps has no cluster that could have dropped them, so each is checked by itself.
	if len(clusters) == len(orphans) && !slices.ContainsFunc(orphans, isNamedCluster) {
		for _, dir := range strays {
			clusters = append(clusters, model.EntryPoint{Name: dir, Path: dir, Base: l.baseOf(dir), Fragment: true})
		}
		strays = nil
	}
	slices.SortStableFunc(clusters, func(a, b model.EntryPoint) int { return cmp.Compare(a.Path, b.Path) })
	name(clusters)
	return clusters, strays
}

// roots are the paths of bootstrap Kustomizations and FluxInstances.
func (l *Layout) roots() []model.EntryPoint {
	var roots []model.EntryPoint
	for _, d := range l.declarations {
		base, found := l.resolve(d)
		if !d.isRoot || !found {
			continue
		}
		root := model.EntryPoint{Path: path.Join(base, d.path), Base: base, RootFile: d.file}
		if d.complete && !tree.Within(d.file, root.Path) {
			// Overlays take a shared root and give it their own path, and so does whatever applies it.
			if len(l.referrers[d.file]) > 0 && !d.isInstance || len(l.tops(d.file)) > 1 {
				continue
			}
			root.Declared = d.object()
		}
		if d.complete || l.patches[d.file] {
			roots = append(roots, root)
		}
	}
	// A folder that holds its own root is not declared by another's, which has the wrong path.
	return slices.DeleteFunc(slices.Clone(roots), func(root model.EntryPoint) bool {
		return root.Declared != nil && slices.ContainsFunc(roots, func(own model.EntryPoint) bool { return own.Path == root.Path && own.Declared == nil })
	})
}

// resolve finds the folder above a declaration in which its path exists. One in which the path
// holds the declaration wins.
func (l *Layout) resolve(d declaration) (base string, found bool) {
	if d.path == "." && d.isRoot && path.Base(path.Dir(d.file)) == d.ref.Namespace {
		return path.Dir(path.Dir(d.file)), true
	}
	for _, dir := range ancestors(path.Dir(d.file)) {
		if l.folders[path.Join(dir, d.path)] {
			if tree.Within(d.file, path.Join(dir, d.path)) {
				return dir, true
			}
			base, found = cmp.Or(base, dir), true
		}
	}
	return base, found
}

// baseOf is the folder above a cluster in which most of its Kustomizations' paths exist.
func (l *Layout) baseOf(dir string) string {
	best, most := ".", 0
	for _, base := range ancestors(path.Dir(dir)) {
		count := 0
		for _, d := range l.declarations {
			if tree.Within(d.file, dir) && d.path != "." && l.folders[path.Join(base, d.path)] {
				count++
			}
		}
		if count > most {
			best, most = base, count
		}
	}
	return best
}

// ancestors lists a folder and those above it, from the top.
func ancestors(dir string) []string {
	dirs := []string{dir}
	for dir != "." {
		dir = path.Dir(dir)
		dirs = append(dirs, dir)
	}
	slices.Reverse(dirs)
	return dirs
}

// name calls each cluster after its folder, with as many parents as make the name unique.
func name(clusters []model.EntryPoint) {
	suffix := func(c model.EntryPoint, length int) string {
		segments := strings.Split(c.Path, "/")
		return strings.Join(segments[max(len(segments)-length, 0):], "/")
	}
	names := make([]string, len(clusters))
	for i, c := range clusters {
		names[i] = c.Name
		for length := 1; names[i] == ""; length++ {
			candidate := suffix(c, length)
			clashes := slices.ContainsFunc(clusters, func(other model.EntryPoint) bool {
				return other.Name == candidate || other.Name == "" && other.Path != c.Path && suffix(other, length) == candidate
			})
			switch {
			case !clashes:
				names[i] = candidate
			case candidate == c.Path:
				names[i] = "./" + candidate
			}
		}
	}
	for i := range clusters {
		clusters[i].Name = names[i]
	}
}
