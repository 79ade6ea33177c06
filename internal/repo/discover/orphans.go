package discover

import (
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/gitlint/gitlint/internal/model"
	"github.com/gitlint/gitlint/internal/repo/tree"
)

// orphans are the folders of Flux Kustomizations that nothing applies.
func (l *Layout) orphans(known []model.EntryPoint) (orphans, strays []string) {
	declared := map[string][]model.Ref{}
	for _, d := range l.declarations {
		if len(l.referrers[d.file]) == 0 && (!d.complete || l.patches[d.file]) || d.isInstance && (!d.isRoot || l.hasOwnPath(d)) {
			continue
		}
		for _, top := range l.tops(d.file) {
			top = l.entryFor(top, d)
			declared[top] = append(declared[top], d.ref)
		}
	}
	applied := l.applied()
	maps.DeleteFunc(declared, func(top string, _ []model.Ref) bool {
		return l.kustomizations[top] == "Component" || applied.holds(top) ||
			slices.ContainsFunc(known, func(c model.EntryPoint) bool { return tree.Within(top, c.Path) || tree.Within(c.Path, top) })
	})
	candidates := outermost(joinParts(declared))
	firm := slices.DeleteFunc(slices.Clone(candidates), func(dir string) bool { return !isNamedCluster(dir) })
	for _, cluster := range known {
		firm = append(firm, cluster.Path)
	}
	for _, dir := range candidates {
		if !isNamedCluster(dir) && (l.appliesOnlyItsOwn(dir) || len(firm) > 0 && applied.surrounds(dir, firm)) {
			strays = append(strays, dir)
		} else {
			orphans = append(orphans, dir)
		}
	}
	return orphans, strays
}

func isNamedCluster(dir string) bool {
	return slices.ContainsFunc(strings.Split(dir, "/"), func(segment string) bool { return strings.HasSuffix(segment, "clusters") }) ||
		path.Base(dir) == "cluster"
}

// appliesOnlyItsOwn recognises an app: Kustomizations beside the subfolders that they apply.
func (l *Layout) appliesOnlyItsOwn(dir string) bool {
	own := 0
	for _, d := range l.declarations {
		if !tree.Within(d.file, dir) {
			continue
		}
		base, found := l.resolve(d)
		if target := path.Join(base, d.path); !found || target == dir || !tree.Within(target, dir) {
			return false
		}
		own++
	}
	return own > 0 && strings.Contains(dir, "/")
}

// surrounds reports whether a folder lies in a part of the repository that holds applied folders
// and no cluster.
func (s folderSet) surrounds(dir string, clusters []string) bool {
	for _, above := range ancestors(dir) {
		inside := func(other string) bool { return tree.Within(other, above) }
		if !slices.ContainsFunc(clusters, inside) {
			return above != dir && slices.ContainsFunc(s.all(), inside)
		}
	}
	return false
}

func (l *Layout) hasOwnPath(d declaration) bool {
	_, found := l.resolve(d)
	return found && len(l.tops(d.file)) <= 1
}

// tops are the outermost folders whose builds include a file.
func (l *Layout) tops(file string) []string {
	if len(l.referrers[file]) == 0 {
		if kind, listed := l.kustomizations[path.Dir(file)]; listed && kind != broken {
			return nil // The folder's kustomization file leaves it out.
		}
		return l.climb(path.Dir(file), map[string]bool{})
	}
	return l.climb(file, map[string]bool{})
}

func (l *Layout) climb(name string, seen map[string]bool) []string {
	if seen[name] {
		return nil
	}
	if seen[name] = true; len(l.referrers[name]) == 0 {
		return []string{name}
	}
	var tops []string
	for _, referrer := range l.referrers[name] {
		tops = append(tops, l.climb(referrer, seen)...)
	}
	return tops
}

// entryFor widens a top to the path of a Kustomization that applies itself, or past flux-system.
func (l *Layout) entryFor(top string, d declaration) string {
	if base, found := l.resolve(d); found && d.path != "." && tree.Within(top, path.Join(base, d.path)) {
		return path.Join(base, d.path)
	}
	if _, listed := l.kustomizations[path.Dir(top)]; path.Base(top) == "flux-system" && !listed && path.Base(path.Dir(top)) != "clusters" {
		return path.Dir(top)
	}
	return top
}

// folderSet holds folders and patterns for folders, each from any base.
type folderSet struct {
	exact    map[string]bool
	patterns []string
}

func (l *Layout) findApplied() folderSet {
	set := folderSet{exact: map[string]bool{}}
	add := func(dir string) {
		if strings.Contains(dir, "*") {
			set.patterns = append(set.patterns, dir)
		} else if dir != "." {
			set.exact[dir] = true
		}
	}
	for _, d := range l.declarations {
		base, found := l.resolve(d)
		switch {
		case d.isRoot || d.path == "." || found && tree.Within(d.file, path.Join(base, d.path)):
		case found:
			add(path.Join(base, d.path))
		case strings.Trim(d.path, "*/") != "" && strings.Contains(d.path, "*"):
			for _, base := range ancestors(path.Dir(d.file)) {
				if fixed, _, _ := strings.Cut(d.path, "*"); base == "." || fixed != "" {
					add(path.Join(base, d.path))
				}
			}
		}
	}
	for _, dir := range l.copied {
		add(dir)
	}
	slices.Sort(set.patterns)
	set.patterns = slices.Compact(set.patterns)
	return set
}

func (s folderSet) all() []string {
	return slices.AppendSeq(slices.Clone(s.patterns), maps.Keys(s.exact))
}

func (s folderSet) holds(dir string) bool {
	return slices.ContainsFunc(ancestors(dir), func(above string) bool {
		return s.exact[above] || slices.ContainsFunc(s.patterns, func(pattern string) bool {
			matched, err := path.Match(pattern, above)
			return matched && err == nil
		})
	})
}

// joinParts takes clusters/X as one cluster where its subfolders declare different Kustomizations.
// Sibling clusters repeat their names.
func joinParts(declared map[string][]model.Ref) []string {
	parts, repeats, seen := map[string]int{}, map[string]bool{}, map[string]string{}
	for top, refs := range declared {
		parent := path.Dir(top)
		parts[parent]++
		for _, ref := range refs {
			key := parent + " " + ref.ID()
			repeats[parent] = repeats[parent] || seen[key] != "" && seen[key] != top
			seen[key] = top
		}
	}
	var tops []string
	for top := range declared {
		if parent := path.Dir(top); parts[parent] > 1 && !repeats[parent] && path.Base(path.Dir(parent)) == "clusters" {
			top = parent
		}
		tops = append(tops, top)
	}
	return tops
}

func outermost(dirs []string) []string {
	dirs = slices.Compact(slices.Sorted(slices.Values(dirs)))
	return slices.DeleteFunc(slices.Clone(dirs), func(dir string) bool {
		return slices.ContainsFunc(dirs, func(other string) bool { return other != dir && tree.Within(dir, other) })
	})
}
