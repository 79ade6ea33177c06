package discover

import (
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/gitlint/gitlint/internal/model"
	"github.com/gitlint/gitlint/internal/repo/tree"
	"github.com/gitlint/gitlint/internal/syntax/kustomization"
)

// Fragments splits a file or folder that no cluster reads into what can be built by itself: each
// kustomization that no other includes, and the manifests that belong to none.
func (l *Layout) Fragments(name string) []model.EntryPoint {
	if kustomization.IsFile(name) && !slices.Contains(l.manifests, name) {
		name = path.Dir(name)
	}
	fragment := func(dir string, only ...string) model.EntryPoint {
		return model.EntryPoint{Name: dir, Path: dir, Base: ".", Fragment: true, Only: only}
	}
	if slices.Contains(l.manifests, name) {
		single := fragment(path.Dir(name), path.Base(name))
		single.Name = name
		return []model.EntryPoint{single}
	}
	if l.kustomizationFiles[name] != "" || slices.Contains(l.unreadable, name) {
		return []model.EntryPoint{fragment(name)}
	}
	var fragments []model.EntryPoint
	inside := func(dir string) bool { return tree.Within(dir, name) }
	for _, dir := range slices.Sorted(maps.Keys(l.kustomizations)) {
		if inside(dir) && l.kustomizations[dir] != "Component" && !slices.ContainsFunc(l.referrers[dir], inside) {
			fragments = append(fragments, fragment(dir))
		}
	}
	loose := map[string][]string{}
	for _, file := range l.manifests {
		governed := slices.ContainsFunc(ancestors(path.Dir(file)), func(dir string) bool {
			return l.kustomizationFiles[dir] != "" && inside(dir)
		})
		if inside(file) && !governed && !l.patches[file] && !slices.ContainsFunc(l.referrers[file], inside) {
			loose[path.Dir(file)] = append(loose[path.Dir(file)], path.Base(file))
		}
	}
	// Folders side by side are often variants of each other, which would clash in one build.
	for _, dir := range slices.Sorted(maps.Keys(loose)) {
		fragments = append(fragments, fragment(dir, loose[dir]...))
	}
	slices.SortFunc(fragments, func(a, b model.EntryPoint) int { return strings.Compare(a.Path, b.Path) })
	return fragments
}
