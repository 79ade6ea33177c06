package discover

import (
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/gitlint/gitlint/internal/model"
)

// neighbourhood is what the places of some clusters tell about other folders.
type neighbourhood struct {
	*Layout
	// clusters has their folders, and holding also those above them.
	clusters, holding map[string]bool
	// homes are the folders that belong to one cluster, such as clusters/prod for clusters/prod/flux.
	homes map[string]bool
	rows  map[row][]string
}

// row is a pattern of clusters' paths, parent/*/rest, such as clusters/*/flux.
type row struct{ parent, rest string }

// rowsOf has a row for each part of a path that may be a cluster's name.
func rowsOf(dir string) []row {
	var rows []row
	for _, above := range ancestors(dir) {
		if !isGeneric(path.Base(above)) && !isFleet(above) {
			rows = append(rows, row{path.Dir(above), strings.TrimPrefix(dir, above)})
		}
	}
	return rows
}

func (l *Layout) neighbourhoodOf(clusters []string) *neighbourhood {
	n := &neighbourhood{l, map[string]bool{}, map[string]bool{}, map[string]bool{}, map[row][]string{}}
	for _, dir := range clusters {
		n.clusters[dir], n.homes[homeOf(dir)] = true, true
		for _, above := range ancestors(dir) {
			n.holding[above] = true
		}
		for _, r := range rowsOf(dir) {
			n.rows[r] = append(n.rows[r], dir)
		}
	}
	return n
}

// holdsOnlyClusters is true for a folder that says so by its name, or has nothing else that Flux applies.
// A repository's top has all sorts.
func (n *neighbourhood) holdsOnlyClusters(dir string) bool {
	return isFleet(dir) || dir != "." &&
		!slices.ContainsFunc(n.subfolders[dir], func(sub string) bool { return n.usage().reached[sub] && !n.holding[sub] })
}

// isPeer reports whether a folder of Flux Kustomizations lies beside clusters and is shaped like them.
func (n *neighbourhood) isPeer(dir string) bool {
	sharesName := func(cluster string) bool {
		return slices.ContainsFunc(n.built()[dir], func(d declaration) bool {
			return slices.ContainsFunc(n.built()[cluster], func(other declaration) bool { return other.Ref.Name == d.Ref.Name })
		})
	}
	return slices.ContainsFunc(rowsOf(dir), func(r row) bool {
		return n.rows[r] != nil && (n.holdsOnlyClusters(r.parent) || slices.ContainsFunc(n.rows[r], sharesName))
	})
}

// hasAmongApps reports whether a folder lies in a cluster's home, or in a part of the repository that
// holds applied folders and no cluster. Among clusters, what that part applies itself does not count.
func (n *neighbourhood) hasAmongApps(dir string) bool {
	for _, above := range ancestors(dir)[1:] {
		if n.homes[above] {
			return true
		}
		if !n.holding[above] {
			return len(n.clusters) > 0 && above != dir &&
				(n.usage().reached[above] || n.usage().applied[above] && !isNamedCluster(dir))
		}
	}
	return false
}

// Beside finds the folders that lie among clusters and look like none, though nothing applies or
// includes them: a cluster of plain manifests, or one that a mistake hides. The value is true where
// the folder is not shaped like its neighbours, and so is only guessed to be a cluster.
func (l *Layout) Beside(clusters []model.EntryPoint) map[string]bool {
	var dirs []string
	taken, hasDeclared := map[string]bool{}, false
	for _, c := range clusters {
		if !c.Fragment && !c.Guessed {
			dirs, hasDeclared = append(dirs, c.Path), hasDeclared || c.Rooted
		}
		for _, above := range slices.Concat(ancestors(c.Path), ancestors(path.Dir(c.RootFile))) {
			taken[above] = true
		}
	}
	n, found := l.neighbourhoodOf(dirs), map[string]bool{}
	for r, members := range n.rows {
		if !n.holdsOnlyClusters(r.parent) {
			continue
		}
		for _, sub := range l.subfolders[r.parent] {
			dir := sub + r.rest
			isAlike := isFleet(r.parent) || len(members) > 1 || l.folders[path.Join(dir, fluxSystem)] ||
				l.kustomizationFiles[dir] != "" && l.kustomizationFiles[members[0]] != ""
			if !l.folders[dir] && isFleet(r.parent) {
				dir, isAlike = sub, false
			}
			inCluster := slices.ContainsFunc(ancestors(dir), func(above string) bool { return n.clusters[above] })
			if guessed, seen := found[dir]; !taken[dir] && !inCluster && l.usage().filled[dir] && !l.usage().applied[dir] && !l.isPart(dir) {
				found[dir] = hasDeclared && !isAlike && (guessed || !seen)
			}
		}
	}
	// Where a folder and one inside it are both found, the inner has the clusters' shape.
	for _, dir := range slices.Collect(maps.Keys(found)) {
		for _, above := range ancestors(path.Dir(dir)) {
			delete(found, above)
		}
	}
	return found
}

// Remains reports whether the folder of a former cluster still has something for Flux to build, and
// has not become a part of another.
func (l *Layout) Remains(dir string) bool {
	hasOwn := l.kustomizationFiles[dir] != "" ||
		slices.ContainsFunc(l.manifests, func(file string) bool { return path.Dir(file) == dir })
	hasBelow := (isNamedCluster(dir) || l.folders[path.Join(dir, fluxSystem)]) && l.usage().filled[dir]
	return (hasOwn || hasBelow) && !l.isPart(dir)
}

// Reconsider weighs today's clusters against those of the base, which Pair has paired. One that was a
// cluster beyond doubt still is. A new one without a root is a dead app if the base applied it, and else
// only a guess, unless it lies beside the others.
func (l *Layout) Reconsider(clusters []model.EntryPoint, base *Layout, paired map[string]model.EntryPoint, lost bool) (
	kept []model.EntryPoint, strays []string,
) {
	var sure []string
	for _, c := range clusters {
		if old, existed := paired[c.Name]; c.Rooted || existed && !old.Guessed && !old.Fragment {
			sure = append(sure, c.Path)
		}
	}
	around := l.neighbourhoodOf(sure)
	for _, c := range clusters {
		_, existed := paired[c.Name]
		switch {
		case around.clusters[c.Path]:
			c.Guessed = false
		case existed || c.Fragment || len(sure) == 0:
		case !lost && (len(base.linksTo(c.Path)) > 0 || base.isListed(c.Path)):
			strays = append(strays, c.Path)
			continue
		default:
			c.Guessed = !around.isPeer(c.Path)
		}
		kept = append(kept, c)
	}
	return kept, strays
}

// homeOf is the nearest folder, from a cluster's upwards, whose name says which cluster it is.
func homeOf(dir string) string {
	for dir != "." && isGeneric(path.Base(dir)) {
		dir = path.Dir(dir)
	}
	return dir
}

// These three are all that discovery reads from folders' names.

// isGeneric is true for the names that a repository gives to the folder of its only cluster.
func isGeneric(name string) bool {
	return slices.Contains([]string{".", "cluster", "clusters", "flux", "fluxcd", fluxSystem, "config", "base", "kubernetes", "k8s"}, name)
}

// isFleet is true for a folder that is named as the parent of clusters.
func isFleet(dir string) bool { return strings.HasSuffix(dir, "clusters") }

// isNamedCluster is true below such a folder, and for one called cluster.
func isNamedCluster(dir string) bool {
	return slices.ContainsFunc(ancestors(dir), isFleet) || path.Base(dir) == "cluster"
}
