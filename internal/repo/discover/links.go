package discover

import (
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/gitlint/gitlint/internal/repo/tree"
)

// Link says that a file makes Flux read a folder: as a Kustomization's path, through a patch or a
// ResourceSet's template, or as a part of an artifact.
type Link struct {
	File string
	// Path is a Flux path, with * for each variable.
	Path string
	// Source names the source in which the path is looked up, if the file says so.
	Source string
}

// findAppliers has, for each folder that Flux applies, the links to it. A root applies nothing in this
// sense, and neither does any other link to the folder whose build holds it.
func (l *Layout) findAppliers() map[string][]Link {
	appliers := map[string][]Link{}
	for _, from := range l.links {
		targets := l.targets(from)
		if !slices.ContainsFunc(targets, func(dir string) bool { return l.isBuiltIn(from.File, dir) }) {
			for _, dir := range targets {
				appliers[dir] = append(appliers[dir], from)
			}
		}
	}
	return appliers
}

// isBuiltIn reports whether a folder holds a file, or a kustomization that includes it.
func (l *Layout) isBuiltIn(file, dir string) bool {
	return slices.ContainsFunc(append(l.tops(file), file), func(name string) bool { return tree.Within(name, dir) })
}

// targets are the folders that a link may mean.
func (l *Layout) targets(from Link) []string {
	if strings.Trim(from.Path, ".*/") == "" {
		return nil
	}
	if base, found := l.resolve(from); found {
		return []string{path.Join(base, from.Path)}
	}
	// Overlays fill in a shared base's path, so its first part that names no folder stands for any.
	isShared := slices.ContainsFunc(l.tops(from.File), func(top string) bool { return !tree.Within(from.File, top) })
	for _, base := range ancestors(path.Dir(from.File)) {
		dirs := []string{base}
		for i, segment := range strings.Split(from.Path, "/") {
			matches := l.subfoldersLike(dirs, segment)
			if matches == nil && dirs != nil && isShared && i > 0 {
				matches, isShared = l.subfoldersLike(dirs, "*"), false
			}
			dirs = matches
		}
		if dirs != nil || strings.HasPrefix(from.Path, "*") {
			return dirs
		}
	}
	return nil
}

func (l *Layout) subfoldersLike(dirs []string, pattern string) []string {
	var matches []string
	for _, dir := range dirs {
		if !strings.Contains(pattern, "*") {
			if l.folders[path.Join(dir, pattern)] {
				matches = append(matches, path.Join(dir, pattern))
			}
			continue
		}
		for _, sub := range l.subfolders[dir] {
			if matched, err := path.Match(pattern, path.Base(sub)); matched && err == nil {
				matches = append(matches, sub)
			}
		}
	}
	return matches
}

// resolve finds the folder above a link's file in which its path exists. One in which the path
// holds the file wins.
func (l *Layout) resolve(from Link) (base string, found bool) {
	for _, dir := range ancestors(path.Dir(from.File)) {
		if target := path.Join(dir, from.Path); l.folders[target] {
			if tree.Within(from.File, target) {
				return dir, true
			}
			if !found {
				base, found = dir, true
			}
		}
	}
	return base, found
}

// linksTo lists the links to a folder and to those above it.
func (l *Layout) linksTo(dir string) []Link {
	var links []Link
	for _, above := range ancestors(dir) {
		links = append(links, l.appliers()[above]...)
	}
	return links
}

// tops are the outermost folders whose builds include a file.
func (l *Layout) tops(file string) []string {
	if l.isListed(file) {
		return l.climb(file, map[string]bool{})
	}
	dir := path.Dir(file)
	if kind, listed := l.kustomizations[dir]; listed && kind != broken && l.kustomizationFiles[dir] != file {
		return nil // The folder's kustomization file leaves it out.
	}
	return l.climb(dir, map[string]bool{})
}

func (l *Layout) climb(name string, seen map[string]bool) []string {
	if seen[name] {
		return nil
	}
	seen[name] = true
	if !l.isListed(name) {
		return []string{name}
	}
	var tops []string
	for _, referrer := range l.referrers[name] {
		tops = append(tops, l.climb(referrer, seen)...)
	}
	return tops
}

// circleOf lists the folders that apply each other in a circle with dir. It is nil unless all that
// leads to dir is in that circle, so that the cluster must start in it.
func (l *Layout) circleOf(dir string) []string {
	circle := l.upstream(dir)
	if !circle[dir] {
		return nil
	}
	for other := range circle {
		if !l.upstream(other)[dir] {
			return nil
		}
	}
	return slices.Collect(maps.Keys(circle))
}

// upstream has the folders that apply dir, those that apply them, and so on.
func (l *Layout) upstream(dir string) map[string]bool {
	found := map[string]bool{}
	for queue := []string{dir}; len(queue) > 0; queue = queue[1:] {
		for _, from := range l.linksTo(queue[0]) {
			for _, top := range l.tops(from.File) {
				if !found[top] {
					found[top], queue = true, append(queue, top)
				}
			}
		}
	}
	return found
}

// isPart reports whether Flux applies a folder, or a kustomization outside it includes some of it.
func (l *Layout) isPart(dir string) bool { return len(l.linksTo(dir)) > 0 || l.usage().included[dir] }

// usage tells what happens in a folder or anywhere below it.
type usage struct {
	// included: a kustomization outside the folder lists some of it.
	included map[string]bool
	// applied: Flux applies some of it. reached: it does so from outside the folder.
	applied, reached map[string]bool
	// filled: it has manifests or kustomizations, or cannot be read.
	filled map[string]bool
}

func (l *Layout) findUsage() usage {
	u := usage{map[string]bool{}, map[string]bool{}, map[string]bool{}, map[string]bool{}}
	// mark marks a name and the folders above it, up to the one that also holds the file from.
	mark := func(set map[string]bool, name, from string) {
		for ; name != "." && !tree.Within(from, name) && name != path.Dir(name); name = path.Dir(name) {
			set[name] = true
		}
	}
	for name, referrers := range l.referrers {
		for _, from := range referrers {
			mark(u.included, name, from)
		}
	}
	for dir, links := range l.appliers() {
		mark(u.applied, dir, ".")
		for _, from := range links {
			mark(u.reached, dir, from.File)
		}
	}
	for _, name := range slices.Concat(l.manifests, l.unreadable, slices.Collect(maps.Keys(l.kustomizations))) {
		mark(u.filled, name, ".")
	}
	return u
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
