package discover

import (
	"maps"
	"path"
	"slices"

	"github.com/gitlint/gitlint/internal/model"
	"github.com/gitlint/gitlint/internal/repo/tree"
)

// Beside lists the folders that lie among clusters and look like none, though nothing applies or
// includes them: a cluster of plain manifests, or one that a mistake hides.
func (l *Layout) Beside(clusters []model.EntryPoint) []string {
	applied := l.applied().all()
	inCluster := func(dir string) bool {
		return slices.ContainsFunc(clusters, func(c model.EntryPoint) bool { return tree.Within(dir, c.Path) })
	}
	// A folder of clusters says so by its name, or holds nothing else that Flux applies.
	parents := map[string]bool{}
	for _, cluster := range clusters {
		for _, dir := range ancestors(path.Dir(cluster.Path))[1:] {
			isMixed := slices.ContainsFunc(applied, func(other string) bool { return tree.Within(other, dir) && !inCluster(other) })
			if !cluster.Fragment && path.Base(cluster.Path) != "cluster" && (isNamedCluster(dir) || dir == path.Dir(cluster.Path) && !isMixed && !isGeneric(path.Base(cluster.Path))) {
				parents[dir] = true
			}
		}
	}
	var found []string
	for dir := range l.folders {
		if !parents[path.Dir(dir)] || inCluster(dir) || !l.hasManifests(dir) {
			continue
		}
		inside := func(name string) bool { return tree.Within(name, dir) }
		if !slices.ContainsFunc(clusters, func(c model.EntryPoint) bool { return inside(c.Path) || c.Declared != nil && inside(c.Declared.File) }) &&
			!slices.ContainsFunc(applied, inside) && !l.isPart(dir) {
			found = append(found, dir)
		}
	}
	slices.Sort(found)
	return found
}

// Remains reports whether the folder of a former cluster still has something for Flux to build, and
// has not become a part of another.
func (l *Layout) Remains(dir string) bool {
	_, isKustomization := l.kustomizations[dir]
	hasOwn := isKustomization || slices.ContainsFunc(l.manifests, func(file string) bool { return path.Dir(file) == dir })
	return (hasOwn || (isNamedCluster(dir) || l.folders[path.Join(dir, "flux-system")]) && l.folders[dir] && l.hasManifests(dir)) && !l.isPart(dir)
}

// isPart reports whether Flux applies a folder, or a kustomization outside it includes some of it.
func (l *Layout) isPart(dir string) bool {
	for name, referrers := range l.referrers {
		if tree.Within(name, dir) && slices.ContainsFunc(referrers, func(from string) bool { return !tree.Within(from, dir) }) {
			return true
		}
	}
	return l.applied().holds(dir)
}

// hasManifests is also true for a folder that cannot be read.
func (l *Layout) hasManifests(dir string) bool {
	inside := func(name string) bool { return tree.Within(name, dir) }
	return slices.ContainsFunc(l.manifests, inside) || slices.ContainsFunc(l.unreadable, inside) ||
		slices.ContainsFunc(slices.Collect(maps.Keys(l.kustomizations)), inside)
}

// Unreadable lists the folders that could not be searched, such as submodules that are not checked out.
func (l *Layout) Unreadable() []string {
	return slices.Compact(slices.Sorted(slices.Values(l.unreadable)))
}

// isGeneric is true for the names that a repository gives to the folder of its only cluster.
func isGeneric(name string) bool {
	return slices.Contains([]string{".", "cluster", "clusters", "flux", "fluxcd", "flux-system", "config", "base", "kubernetes", "k8s"}, name)
}
