// Package discover finds a repository's clusters without rendering it.
package discover

import (
	"cmp"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/gitlint/gitlint/internal/model"
	"github.com/gitlint/gitlint/internal/repo/tree"
)

// fluxSystem is what `flux bootstrap` calls the root, its source, their namespace and their folder.
const fluxSystem = "flux-system"

// Layout is what a look at a repository's YAML shows.
type Layout struct {
	repo tree.Tree
	*scan
	appliers func() map[string][]Link
	usage    func() usage
	// built has, for each folder, the declarations in or below it and those that its build includes.
	built func() map[string][]declaration
}

// Read scans a repository. Hidden folders are left out, unless one of the paths leads into them.
func Read(repo tree.Tree, paths []string, known *Scans) (*Layout, error) {
	found, err := scanTree(repo, paths, known)
	l := &Layout{repo: repo, scan: found}
	l.appliers, l.usage, l.built = sync.OnceValue(l.findAppliers), sync.OnceValue(l.findUsage), sync.OnceValue(l.findBuilt)
	return l, err
}

// Unreadable lists the folders that could not be searched, such as submodules that are not checked out.
func (l *Layout) Unreadable() []string {
	return model.Sorted(l.unreadable)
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
	known := make([]string, len(clusters))
	var atTop []string
	for i, c := range clusters {
		known[i] = c.Path
		if c.Base == "." {
			atTop = append(atTop, c.Path)
		}
	}
	// Beside a cluster whose paths start at the top, a root that needs a subfolder may be a template or a copy.
	around := l.neighbourhoodOf(atTop)
	for i, c := range clusters {
		clusters[i].Guessed = i >= len(stated) && atTop != nil && c.Base != "." && !around.isPeer(c.Path)
		clusters[i].Rooted = !clusters[i].Guessed
	}
	more, strays := l.sortOut(known, atTop != nil)
	clusters = append(clusters, more...)
	// A catalogue of apps has no cluster that could have dropped them, so each is checked by itself.
	if !slices.ContainsFunc(clusters, func(c model.EntryPoint) bool { return c.Rooted || isNamedCluster(c.Path) }) {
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
		if !d.IsRoot || !d.Complete && !l.patches[d.File] {
			continue
		}
		base, found := l.resolve(d.Link)
		if d.Path == "." && path.Base(path.Dir(d.File)) == d.Ref.Namespace {
			base = path.Dir(path.Dir(d.File))
		}
		root, tops := model.EntryPoint{Path: path.Join(base, d.Path), Base: base, RootFile: d.File}, l.tops(d.File)
		// Overlays take a shared root and give it their own path, and so does whatever applies it.
		isShared := d.Path == "." && slices.ContainsFunc(tops, func(top string) bool { return !tree.Within(d.File, top) })
		if d.Complete && !tree.Within(d.File, root.Path) {
			root.Declared, isShared = d.object(), l.isListed(d.File) && !d.IsInstance || len(tops) > 1
		}
		if found && !isShared {
			roots = append(roots, root)
		}
	}
	// A folder that holds its own root is not declared by another's, which has the wrong path.
	return slices.DeleteFunc(slices.Clone(roots), func(root model.EntryPoint) bool {
		isOwn := func(own model.EntryPoint) bool { return own.Path == root.Path && own.Declared == nil }
		return root.Declared != nil && slices.ContainsFunc(roots, isOwn)
	})
}

func (l *Layout) findBuilt() map[string][]declaration {
	built := map[string][]declaration{}
	for _, d := range l.declarations {
		dirs := ancestors(path.Dir(d.File))
		for _, top := range l.tops(d.File) {
			dirs = append(dirs, ancestors(top)...)
		}
		for _, dir := range model.Sorted(dirs) {
			built[dir] = append(built[dir], d)
		}
	}
	return built
}

// baseOf is the folder above a cluster in which most of its Kustomizations' paths exist. Where none
// does, as when overlays fill them in, it is the one in which most of them start.
func (l *Layout) baseOf(dir string) string {
	best, most := ".", []int{0, 0}
	for _, base := range ancestors(path.Dir(dir)) {
		whole, started := 0, 0
		for _, d := range l.built()[dir] {
			if first, _, _ := strings.Cut(d.Path, "/"); d.Path != "." && l.folders[path.Join(base, first)] {
				started++
			}
			if d.Path != "." && l.folders[path.Join(base, d.Path)] {
				whole++
			}
		}
		if score := []int{whole, started}; slices.Compare(score, most) > 0 {
			best, most = base, score
		}
	}
	return best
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

// Labels has a name for people for each cluster that is only called "cluster", or the like: that of
// the nearest folder above it that says more, or else the repository's.
func Labels(clusters []model.EntryPoint, stated func(name string) bool, repository func() (string, error)) (
	model.Labels, error,
) {
	labels := model.Labels{}
	for _, cluster := range clusters {
		if !isGeneric(cluster.Name) || cluster.Fragment || stated(cluster.Name) {
			continue
		}
		dir := homeOf(cluster.Path)
		label := path.Base(dir)
		if dir == "." {
			var err error
			if label, err = repository(); err != nil {
				return nil, err
			}
		}
		isTaken := slices.ContainsFunc(clusters, func(other model.EntryPoint) bool {
			return other.Name == label || labels[other.Name] == label
		})
		if label != "" && !isGeneric(label) && !isTaken {
			labels[cluster.Name] = label
		}
	}
	return labels, nil
}

// RootWithoutGit is the nearest folder upwards in which the Flux paths below dir resolve. Failing
// that, it is the nearest with the config or a folder `clusters`. It gives "" if there is none.
func RootWithoutGit(dir, configName string) (string, error) {
	layout, err := Read(tree.Dir(dir), nil, NewScans(nil, dir))
	if err != nil {
		return "", err
	}
	exists := func(parts ...string) bool {
		_, err := os.Stat(filepath.Join(parts...))
		return err == nil
	}
	fallback := ""
	for above := dir; ; above = filepath.Dir(above) {
		for _, d := range layout.declarations {
			if d.Path != "." && exists(above, filepath.FromSlash(d.Path)) {
				return above, nil
			}
		}
		if fallback == "" && (exists(above, configName) || exists(above, "clusters")) {
			fallback = above
		}
		if above == filepath.Dir(above) {
			return fallback, nil
		}
	}
}
