package lint

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/gitlint/gitlint/internal/config"
	"github.com/gitlint/gitlint/internal/locate"
	"github.com/gitlint/gitlint/internal/model"
	"github.com/gitlint/gitlint/internal/render"
	"github.com/gitlint/gitlint/internal/repo/discover"
	"github.com/gitlint/gitlint/internal/repo/tree"
)

// view is one tree, and what a selection picks in it.
type view struct {
	*Engine
	selection  Selection
	repo       tree.Tree
	repository *render.Repository
	locator    *locate.Locator
	layout     *discover.Layout
	// all are the tree's clusters, and picked those that the PATHs and --cluster may concern.
	all, picked []model.EntryPoint
	// parts are the PATHs that hold no cluster.
	parts []string
	// unread are the parts in which there was nothing to render.
	unread []string
	// strays are folders of Flux Kustomizations that are no clusters. Those that a cluster reads are dropped.
	strays []string
	labels model.Labels
	// base is nil until openBase, and in the base itself.
	base *base
	// fragments are the folders that were rendered by themselves.
	fragments []model.EntryPoint
	// phase is Install to skip the upgrade's render.
	phase model.Phase
	// observe, if set, sees each cluster that is checked.
	observe func(*model.Cluster)
	// results is nil where no outcome is cached. reads is set while one is computed.
	results *results
	reads   *reads
}

var errNothingToLint = errors.New("nothing to lint")

// newView discovers a tree's clusters. It passes over what the tree lacks, as a base may. former has
// the folders of the config's clusters, where the tree has them elsewhere.
func (e *Engine) newView(repo, work tree.Tree, selection Selection, former map[string]string) (*view, error) {
	if len(selection.Paths) == 0 {
		selection.Paths = e.paths
	}
	layout, err := discover.Read(repo, selection.Paths)
	if err != nil {
		return nil, err
	}
	v := &view{Engine: e, selection: selection, repo: repo, layout: layout, locator: locate.New(repo)}
	if err := v.describe(work); err != nil {
		return nil, err
	}
	var stated []model.EntryPoint
	for _, cluster := range e.config.Clusters {
		dir := cmp.Or(former[cluster.Path], cluster.Path)
		if kind, err := tree.Stat(repo, dir); err != nil {
			return nil, err
		} else if kind == tree.Folder {
			stated = append(stated, model.EntryPoint{Name: cluster.Name, Path: dir})
		}
	}
	v.all, v.strays = layout.Clusters(stated)
	v.strays = slices.DeleteFunc(v.strays, func(dir string) bool { return !v.inPaths(dir) })
	v.pick()
	return v, nil
}

func (v *view) inPaths(name string) bool {
	return slices.ContainsFunc(v.selection.Paths, func(dir string) bool { return tree.Within(name, dir) })
}

func (v *view) pick() {
	v.picked = nil
	v.parts = slices.DeleteFunc(slices.Clone(v.selection.Paths), func(name string) bool {
		return slices.ContainsFunc(v.all, func(c model.EntryPoint) bool { return holds(name, c) })
	})
	for _, cluster := range v.all {
		wanted := v.selection.Cluster == "" || v.selection.Cluster == cluster.Name || strings.HasPrefix(v.selection.Cluster, cluster.Name+"/")
		if wanted && (len(v.parts) > 0 || v.isWhole(cluster)) {
			v.picked = append(v.picked, cluster)
		}
	}
}

// workView is the view of the work tree, or of an edited one, with its base. All that is named must exist.
func (e *Engine) workView(ctx context.Context, repo tree.Tree, selection Selection) (*view, error) {
	v, err := e.newView(repo, repo, selection, nil)
	if err != nil {
		return nil, err
	}
	isStated := func(name string) bool {
		return slices.ContainsFunc(e.config.Clusters, func(c config.Cluster) bool { return c.Name == name && name != path.Base(c.Path) })
	}
	if v.labels, err = discover.Labels(v.all, isStated, v.repositoryName); err != nil {
		return nil, err
	}
	v.selection.Cluster = v.labels.Name(selection.Cluster)
	v.pick()
	for _, cluster := range e.config.Clusters {
		if !slices.ContainsFunc(v.all, func(c model.EntryPoint) bool { return c.Name == cluster.Name }) {
			return nil, e.configError(cluster.Path, fmt.Errorf("there is no folder %s", cluster.Path))
		}
	}
	if selection.Base != "" || selection.baseTree != nil {
		if err := v.openBase(ctx); err != nil {
			return nil, err
		}
	}
	if v.selection.Cluster != "" && len(v.picked) == 0 {
		var names []string
		for _, cluster := range v.all {
			names = append(names, cluster.Name)
		}
		return nil, fmt.Errorf("%s holds no cluster called %q; the repository has: %s", strings.Join(v.selection.Paths, ", "), v.selection.Cluster, strings.Join(names, ", "))
	}
	if v.selection.Live != "" && len(v.picked) > 1 {
		return nil, fmt.Errorf("--live is a snapshot of one cluster, and there are %d; pick one with --cluster, or set `live` for each in the config", len(v.picked))
	}
	return v, nil
}

// repositoryName is the last part of a remote's URL, or else the root folder's name.
func (v *view) repositoryName() (string, error) {
	if v.git != nil {
		if urls, err := v.remotes(); len(urls) > 0 || err != nil {
			url := strings.TrimSuffix(strings.TrimRight(cmp.Or(urls...), "/"), ".git")
			return url[strings.LastIndexAny(url, `/:\`)+1:], err
		}
	}
	return filepath.Base(v.root), nil
}

func holds(name string, cluster model.EntryPoint) bool {
	return tree.Within(cluster.Path, name) || cluster.Declared != nil && tree.Within(cluster.Declared.File, name)
}

// isWhole reports whether a PATH holds the cluster, so that all of it is reported on.
func (v *view) isWhole(cluster model.EntryPoint) bool {
	return slices.ContainsFunc(v.selection.Paths, func(name string) bool {
		// A root that lost its path names a folder above the PATH in which it lies beside other clusters.
		hasRoot := cluster.RootFile != "" && tree.Within(cluster.RootFile, name) && !slices.Contains(v.parts, name)
		return holds(name, cluster) || hasRoot || cluster.Fragment && tree.Within(name, cluster.Path)
	})
}

// inShard deals the picked clusters out in turn. Fragments go to the first shard.
func (v *view) inShard(cluster model.EntryPoint) bool {
	at := slices.IndexFunc(v.picked, func(c model.EntryPoint) bool { return c.Name == cluster.Name })
	return v.selection.Shards == 0 || max(at, 0)%v.selection.Shards == v.selection.Shard-1
}

// isPartial reports whether the run leaves out a part of the repository.
func (v *view) isPartial() bool {
	return len(v.parts) > 0 || len(v.picked) < len(v.all) || v.selection.Shards > 1
}

// notes tell of the run itself.
func (v *view) notes() []string {
	notes := slices.Concat(v.cache.Notes(), v.sources.Notes())
	for _, name := range v.unread {
		notes = append(notes, name+" was not checked: no cluster reads it, and it holds no manifests")
	}
	if unreadable := slices.DeleteFunc(v.layout.Unreadable(), func(dir string) bool { return !v.inPaths(dir) }); len(unreadable) > 0 {
		notes = append(notes, "the checkout lacks or hides "+model.Listed(unreadable)+", so no cluster was looked for there")
	}
	if len(v.strays) > 0 && !v.isPartial() {
		notes = append(notes, fmt.Sprintf("no cluster applies the Flux Kustomizations in %s, so they were not checked; to check one, name it as PATH", model.Listed(v.strays)))
	}
	return notes
}

// Clusters lists the clusters that the PATHs hold or read. Only the latter takes a render.
func (e *Engine) Clusters(ctx context.Context, repo tree.Tree, selection Selection) ([]model.EntryPoint, error) {
	v, err := e.workView(ctx, repo, selection)
	if err != nil {
		return nil, err
	}
	if len(v.parts) == 0 {
		return slices.DeleteFunc(slices.Clone(v.picked), func(c model.EntryPoint) bool { return !v.inShard(c) }), nil
	}
	clusters, err := eachRendered(ctx, v, func(_ context.Context, _ *view, result *rendered) (model.EntryPoint, error) { return result.entry, nil })
	return slices.DeleteFunc(clusters, func(c model.EntryPoint) bool { return c.Fragment }), err
}
