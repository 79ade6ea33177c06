package discover

import (
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/gitlint/gitlint/internal/model"
	"github.com/gitlint/gitlint/internal/repo/tree"
)

// candidate is a folder of Flux Kustomizations that nothing applies: a cluster, or a dead app.
type candidate struct {
	dir          string
	declarations []declaration
}

// candidates lists those outside the known clusters, by path.
func (l *Layout) candidates(known []string) []candidate {
	byTop, own := map[string][]declaration{}, l.ownFolders()
	for _, d := range l.declarations {
		isPatch := !l.isListed(d.File) && (!d.Complete || l.patches[d.File])
		if isPatch || d.IsInstance && (!d.IsRoot || l.hasOwnPath(d)) {
			continue
		}
		for _, top := range l.tops(d.File) {
			top = l.entryFor(top, own[d.Link])
			byTop[top] = append(byTop[top], d)
		}
	}
	nearKnown := func(dir string) bool {
		return slices.ContainsFunc(known, func(c string) bool { return tree.Within(dir, c) || tree.Within(c, dir) })
	}
	unread := maps.Clone(byTop)
	maps.DeleteFunc(unread, func(top string, _ []declaration) bool {
		return l.kustomizations[top] == "Component" || nearKnown(top) ||
			len(l.linksTo(top)) > 0 && !l.startsCircle(top, byTop, nearKnown)
	})
	for _, dir := range l.splitClusters(unread) {
		if _, has := unread[dir]; !has && !nearKnown(dir) {
			unread[dir] = nil
		}
	}
	// Flux builds a folder with all below it.
	outermost := map[string][]declaration{}
	for _, top := range slices.Sorted(maps.Keys(unread)) {
		above := ancestors(top)
		dir := above[slices.IndexFunc(above, func(dir string) bool { _, has := unread[dir]; return has })]
		outermost[dir] = append(outermost[dir], unread[top]...)
	}
	var all []candidate
	for _, dir := range slices.Sorted(maps.Keys(outermost)) {
		all = append(all, candidate{dir, outermost[dir]})
	}
	return all
}

func (l *Layout) hasOwnPath(d declaration) bool {
	_, found := l.resolve(d.Link)
	return found && len(l.tops(d.File)) <= 1
}

// ownFolders has the folder of each Kustomization that applies itself. A path that holds another such
// folder, in another source, is one in a second repository with the same layout.
func (l *Layout) ownFolders() map[Link]string {
	own, sourcesBelow := map[Link]string{}, map[string]map[string]bool{}
	for _, d := range l.declarations {
		base, found := l.resolve(d.Link)
		dir := path.Join(base, d.Path)
		if !found || d.Path == "." || !l.isBuiltIn(d.File, dir) {
			continue
		}
		own[d.Link] = dir
		for _, above := range ancestors(path.Dir(dir)) {
			if sourcesBelow[above] == nil {
				sourcesBelow[above] = map[string]bool{}
			}
			sourcesBelow[above][d.Source] = true
		}
	}
	maps.DeleteFunc(own, func(from Link, dir string) bool {
		return sourcesBelow[dir] != nil && !sourcesBelow[dir][from.Source] && from.Source != fluxSystem
	})
	return own
}

// entryFor widens a top to the folder of a Kustomization in it that applies itself, or past flux-system.
func (l *Layout) entryFor(top, own string) string {
	if own != "" && tree.Within(top, own) {
		return own
	}
	parent := path.Dir(top)
	if path.Base(top) == fluxSystem && l.kustomizationFiles[parent] == "" && !isFleet(parent) && l.appliers()[top] == nil {
		return parent
	}
	return top
}

// startsCircle reports whether a folder is applied only by what it applies itself, and is the likeliest
// start: one that only a second source leads to, which may be another repository with the same layout,
// or else the one with the most Kustomizations.
func (l *Layout) startsCircle(top string, byTop map[string][]declaration, isKnown func(string) bool) bool {
	circle := l.circleOf(top)
	if circle == nil || slices.ContainsFunc(circle, isKnown) {
		return false
	}
	uses, main := map[string]int{}, fluxSystem
	slices.Sort(circle)
	for _, dir := range circle {
		for _, d := range byTop[dir] {
			uses[d.Source]++
			if uses[d.Source] > uses[main] && uses[fluxSystem] == 0 || d.Source == fluxSystem {
				main = d.Source
			}
		}
	}
	starts := slices.DeleteFunc(slices.Clone(circle), func(dir string) bool {
		return slices.ContainsFunc(l.linksTo(dir), func(from Link) bool { return from.Source == main || from.Source == "" })
	})
	if len(starts) > 0 {
		return slices.Contains(starts, top)
	}
	return top == slices.MaxFunc(circle, func(a, b string) int { return len(byTop[a]) - len(byTop[b]) })
}

// splitClusters lists each clusters/X whose subfolders declare different Kustomizations, and so are
// parts of one cluster. Sibling clusters repeat their names, or have roots.
func (l *Layout) splitClusters(byTop map[string][]declaration) []string {
	parts, apart, seen := map[string]int{}, map[string]bool{}, map[string]string{}
	for top, declarations := range byTop {
		parent := path.Dir(top)
		parts[parent]++
		apart[parent] = apart[parent] || l.isRooted(candidate{top, declarations})
		for _, d := range declarations {
			key := parent + " " + d.Ref.ID()
			apart[parent] = apart[parent] || seen[key] != "" && seen[key] != top
			seen[key] = top
		}
	}
	return slices.DeleteFunc(slices.Collect(maps.Keys(parts)), func(parent string) bool {
		return parts[parent] < 2 || apart[parent] || path.Base(path.Dir(parent)) != "clusters"
	})
}

// isRooted reports whether a root of another form than those of Layout.roots shows a cluster: the values
// of Flux Operator's chart, a shared root, one with a misspelt path, or any Kustomization that applies
// itself together with a GitRepository.
func (l *Layout) isRooted(c candidate) bool {
	return slices.ContainsFunc(l.syncs, func(from Link) bool { return slices.Contains(l.targets(from), c.dir) }) ||
		slices.ContainsFunc(c.declarations, func(d declaration) bool {
			if d.IsRoot {
				return !tree.Within(d.File, c.dir) || model.IsTypo(d.Path, c.dir)
			}
			return l.isOwnRoot(d, c.dir)
		})
}

func (l *Layout) isOwnRoot(d declaration, dir string) bool {
	return slices.Contains(l.targets(d.Link), dir) &&
		slices.ContainsFunc(l.gitSources, func(file string) bool { return tree.Within(file, dir) })
}

// sortOut tells the clusters among the candidates from the dead apps. startsAtTop is true where the paths of a
// known cluster start at the repository's top, so that a root which needs a subfolder shows no cluster.
func (l *Layout) sortOut(known []string, startsAtTop bool) (clusters []model.EntryPoint, strays []string) {
	candidates := l.candidates(known)
	where := func(test func(candidate) bool) (dirs []string) {
		for _, c := range candidates {
			if test(c) {
				dirs = append(dirs, c.dir)
			}
		}
		return dirs
	}
	startsAtTop = startsAtTop ||
		slices.ContainsFunc(where(l.isRooted), func(dir string) bool { return l.baseOf(dir) == "." })
	rooted := where(func(c candidate) bool { return l.isRooted(c) && (!startsAtTop || l.baseOf(c.dir) == ".") })
	sure := slices.Concat(known, rooted)
	hasDeclared := len(sure) > 0
	// Where Git holds no root, the folders that look most like clusters are the measure of the others.
	for _, test := range []func(candidate) bool{
		func(c candidate) bool { return isNamedCluster(c.dir) && l.appliesOthers(c) },
		func(c candidate) bool { return isNamedCluster(c.dir) },
		l.appliesOthers,
	} {
		if len(sure) == 0 {
			sure = where(test)
		}
	}
	around := l.neighbourhoodOf(sure)
	for _, c := range candidates {
		entry := model.EntryPoint{Path: c.dir, Rooted: slices.Contains(rooted, c.dir)}
		if !around.clusters[c.dir] && !around.isPeer(c.dir) {
			if l.isDeadApp(c, around) {
				strays = append(strays, c.dir)
				continue
			}
			entry.Guessed = hasDeclared
		}
		entry.Base = l.baseOf(c.dir)
		if at := slices.IndexFunc(c.declarations, func(d declaration) bool { return l.isOwnRoot(d, c.dir) }); at >= 0 {
			entry.RootName = c.declarations[at].Ref.Name
		}
		clusters = append(clusters, entry)
	}
	return clusters, strays
}

// appliesOthers reports whether a candidate applies a folder outside itself.
func (l *Layout) appliesOthers(c candidate) bool {
	return slices.ContainsFunc(c.declarations, func(d declaration) bool {
		targets := l.targets(d.Link)
		return targets != nil && !slices.ContainsFunc(targets, func(dir string) bool { return tree.Within(dir, c.dir) })
	})
}

// isDeadApp judges a candidate that does not lie beside clusters. It is an app if it lies where the
// clusters keep what they apply, or if it only applies its own subfolders.
func (l *Layout) isDeadApp(c candidate, around *neighbourhood) bool {
	if isFleet(path.Dir(c.dir)) || l.isRooted(c) ||
		slices.ContainsFunc(c.declarations, func(d declaration) bool { return d.IsRoot }) {
		return false
	}
	if around.hasAmongApps(c.dir) {
		return true
	}
	isOwn := func(dir string) bool { return dir != c.dir && tree.Within(dir, c.dir) }
	hasItsName := slices.ContainsFunc(c.declarations, func(d declaration) bool { return d.Ref.Name == path.Base(c.dir) })
	return strings.Contains(c.dir, "/") && (hasItsName || !isNamedCluster(c.dir)) &&
		!slices.ContainsFunc(c.declarations, func(d declaration) bool { return !slices.ContainsFunc(l.targets(d.Link), isOwn) })
}
