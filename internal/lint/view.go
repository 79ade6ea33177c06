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
	"sync"

	"github.com/gitlint/gitlint/internal/cache/memo"
	"github.com/gitlint/gitlint/internal/config"
	"github.com/gitlint/gitlint/internal/locate"
	"github.com/gitlint/gitlint/internal/model"
	"github.com/gitlint/gitlint/internal/query"
	"github.com/gitlint/gitlint/internal/render"
	"github.com/gitlint/gitlint/internal/repo/discover"
	"github.com/gitlint/gitlint/internal/repo/tree"
)

// plan is what a selection picks in one tree.
type plan struct {
	*Session
	selection  Selection
	layout     *discover.Layout
	submodules []string
	// former is the revision's own config in the plan of a base revision, and else nil.
	former *config.Config
	// all are the tree's clusters, and picked those that the PATHs and --cluster may concern.
	all, picked []model.EntryPoint
	// parts are the PATHs that hold no cluster.
	parts []string
	// unread are the parts in which there was nothing to render.
	unread []string
	// strays are folders of Flux Kustomizations that are no clusters. Those that a cluster reads are dropped.
	strays []string
	labels model.Labels
	// fragments are the folders that were rendered by themselves.
	fragments []model.EntryPoint
	// phase is Install to skip the upgrade's render.
	phase model.Phase
	// about is set where only one question is asked.
	about *query.Subject
	// observe, if set, sees each cluster that is checked.
	observe func(*model.Cluster)
	// thorough is true where the survey of a fleet leaves out no chart. unseen tells of what it could not render.
	thorough bool
	unseen   []string
	// sourceNotes are those of the steps.
	sourceNotes []string
	// outcomes is nil where none is cached.
	outcomes *outcomeCache
}

// view is a plan with the files that it is carried out on.
type view struct {
	*plan
	repo       tree.Tree
	repository *render.Repository
	locator    *locate.Locator
	// base is nil without one, and in the base itself.
	base *base
	// baseCommit is the merge base, where the base is a revision.
	baseCommit string
	// reads is set where the trees record what is read.
	reads *memo.Reads
}

// open makes a view of repo. work is the tree that is being checked, which differs from repo in a base.
func (p *plan) open(ctx context.Context, repo, work tree.Tree, reads *memo.Reads) (*view, error) {
	v := &view{plan: p, repo: repo, locator: locate.New(repo), reads: reads}
	folders, err := v.mappedFolders(ctx, work)
	v.repository = &render.Repository{
		Tree: repo, Folders: folders, Submodules: p.submodules, Remotes: p.remotes, Revision: p.revisionsOf(""),
	}
	p.fleet.takeOver(v.repository)
	return v, err
}

var errNothingToLint = errors.New("nothing to lint")

// newPlan discovers a tree's clusters. It passes over what the tree lacks, as a base may. moved has
// the folders of the config's clusters, where the tree has them elsewhere.
func (s *Session) newPlan(repo tree.Tree, selection Selection, moved map[string]string) (*plan, error) {
	if len(selection.Paths) == 0 {
		selection.Paths = s.paths
	}
	if s.fleet != nil {
		repo = tree.Without(repo, []string{model.FleetDir})
	}
	layout, err := discover.Read(repo, selection.Paths, s.scans)
	if err != nil {
		return nil, err
	}
	p := &plan{Session: s, selection: selection, layout: layout, submodules: s.submodules}
	if s.fleet != nil {
		p.all, p.labels = s.fleet.clusters, s.fleet.labels
		p.pick()
		return p, nil
	}
	var stated []model.EntryPoint
	for _, cluster := range s.config.Clusters {
		dir := cmp.Or(moved[cluster.Path], cluster.Path)
		if kind, err := tree.Stat(repo, dir); err != nil {
			return nil, err
		} else if kind == tree.Folder {
			stated = append(stated, model.EntryPoint{Name: cluster.Name, Path: dir})
		}
	}
	p.all, p.strays = layout.Clusters(stated)
	p.strays = slices.DeleteFunc(p.strays, func(dir string) bool { return !p.inPaths(dir) })
	p.pick()
	return p, nil
}

func (p *plan) inPaths(name string) bool {
	return slices.ContainsFunc(p.selection.Paths, func(dir string) bool { return tree.Within(name, dir) })
}

func (p *plan) pick() {
	p.picked = nil
	p.parts = slices.DeleteFunc(slices.Clone(p.selection.Paths), func(name string) bool {
		return slices.ContainsFunc(p.all, func(c model.EntryPoint) bool { return holds(name, c) })
	})
	for _, cluster := range p.all {
		only := p.selection.Cluster
		wanted := only == "" || only == cluster.Name || strings.HasPrefix(only, cluster.Name+"/")
		if wanted && (len(p.parts) > 0 || p.isWhole(cluster)) {
			// Whoever names a folder as PATH wants it checked in earnest.
			cluster.Guessed = cluster.Guessed && !slices.Contains(p.selection.Paths, cluster.Path)
			p.picked = append(p.picked, cluster)
		}
	}
}

// workView is the view of the work tree, or of an edited one, with its base. All that is named must exist.
func (s *Session) workView(ctx context.Context, repo tree.Tree, selection Selection) (*view, error) {
	var pending func() (baseRevision, error)
	if selection.Base != "" || selection.baseTree != nil {
		pending = sync.OnceValues(func() (baseRevision, error) { return s.baseRevision(ctx, selection) })
		s.ahead(func() error { _, err := pending(); return err })
	}
	p, err := s.newPlan(repo, selection, nil)
	if err != nil {
		return nil, err
	}
	v, err := p.open(ctx, repo, repo, nil)
	if err != nil {
		return nil, err
	}
	if s.fleet == nil {
		if err := p.checkAndLabel(); err != nil {
			return nil, err
		}
	}
	v.selection.Cluster = v.labels.Name(selection.Cluster)
	v.pick()
	if pending != nil {
		revision, err := pending()
		if err == nil {
			err = v.openBase(ctx, revision)
		}
		if err != nil {
			return nil, err
		}
	}
	if v.selection.Cluster != "" && len(v.picked) == 0 {
		var names []string
		for _, cluster := range v.all {
			names = append(names, cluster.Name)
		}
		known := strings.Join(names, ", ")
		if nearest := model.Nearest(v.selection.Cluster, names); nearest != "" && nearest != v.selection.Cluster {
			known += "; did you mean " + nearest + "?"
		}
		return nil, fmt.Errorf("%s holds no cluster called %q; the repository has: %s",
			strings.Join(v.selection.Paths, ", "), v.selection.Cluster, known)
	}
	if v.selection.Live != "" && len(v.picked) > 1 {
		return nil, fmt.Errorf("--live is a snapshot of one cluster, and there are %d; "+
			"pick one with --cluster, or set `live` for each in the config", len(v.picked))
	}
	return v, nil
}

// checkAndLabel refuses a cluster of the config that is not there, and gives the clusters their labels.
func (p *plan) checkAndLabel() (err error) {
	for _, cluster := range p.config.Clusters {
		if !slices.ContainsFunc(p.all, func(c model.EntryPoint) bool { return c.Name == cluster.Name }) {
			return p.configError(cluster.Path, fmt.Errorf("there is no folder %s", cluster.Path))
		}
	}
	isStated := func(name string) bool {
		return slices.ContainsFunc(p.config.Clusters, func(c config.Cluster) bool { return c.Name == name && name != path.Base(c.Path) })
	}
	p.labels, err = discover.Labels(p.all, isStated, p.repositoryName)
	return err
}

// repositoryName is the last part of a remote's URL, or else the root folder's name.
func (p *plan) repositoryName() (string, error) {
	if urls, err := p.remotes(); len(urls) > 0 || err != nil {
		url := strings.TrimSuffix(strings.TrimRight(cmp.Or(urls...), "/"), ".git")
		return url[strings.LastIndexAny(url, `/:\`)+1:], err
	}
	return filepath.Base(p.root), nil
}

func holds(name string, cluster model.EntryPoint) bool {
	return within(cluster.Path, name) || cluster.Declared != nil && within(cluster.Declared.File, name)
}

// isWhole reports whether a PATH holds the cluster, so that all of it is reported on.
func (p *plan) isWhole(cluster model.EntryPoint) bool {
	return slices.ContainsFunc(p.selection.Paths, func(name string) bool {
		// A root that lost its path names a folder above the PATH in which it lies beside other clusters.
		hasRoot := cluster.RootFile != "" && tree.Within(cluster.RootFile, name) && !slices.Contains(p.parts, name)
		return holds(name, cluster) || hasRoot || cluster.Fragment && tree.Within(name, cluster.Path)
	})
}

// inShard deals the picked clusters out in turn. Fragments go to the first shard.
func (p *plan) inShard(cluster model.EntryPoint) bool {
	at := slices.IndexFunc(p.picked, func(c model.EntryPoint) bool { return c.Name == cluster.Name })
	return p.selection.Shards == 0 || max(at, 0)%p.selection.Shards == p.selection.Shard-1
}

// isPartial reports whether the run leaves out a part of the repository.
func (p *plan) isPartial() bool {
	isWholeTenant := p.fleet != nil && slices.Contains(p.parts, ".")
	return len(p.parts) > 0 && !isWholeTenant || len(p.picked) < len(p.all) || p.selection.Shards > 1
}

// notes tell of the run itself.
func (p *plan) notes() []string {
	notes := slices.Concat(p.cache.Notes(), model.Sorted(slices.Concat(p.sources.Notes(), p.sourceNotes)), p.unseen)
	alone := ", and it holds no manifests"
	if p.fleet != nil {
		notes, alone = append(notes, p.fleet.notes...), ""
	}
	for _, name := range p.unread {
		notes = append(notes, name+" was not checked: no cluster reads it"+alone)
	}
	unreadable := slices.DeleteFunc(p.layout.Unreadable(), func(dir string) bool { return !p.inPaths(dir) })
	if len(unreadable) > 0 {
		notes = append(notes, "the checkout lacks or hides "+model.Listed(unreadable)+", so no cluster was looked for there")
	}
	if len(p.strays) > 0 && !p.isPartial() {
		notes = append(notes, "no cluster applies the Flux Kustomizations in "+model.Listed(p.strays)+
			", so they were not checked; to check one, name it as PATH")
	}
	return notes
}

// Clusters lists the clusters that the PATHs hold or read. Only the latter takes a render.
func (s *Session) Clusters(ctx context.Context, selection Selection) ([]model.EntryPoint, error) {
	v, err := s.workView(ctx, s.work, selection)
	if err != nil {
		return nil, err
	}
	if len(v.parts) == 0 {
		return slices.DeleteFunc(slices.Clone(v.picked), func(c model.EntryPoint) bool { return c.Fragment || !v.inShard(c) }), nil
	}
	clusters, err := eachRendered(ctx, v, func(_ context.Context, _ *view, result *rendered) (model.EntryPoint, error) {
		return result.entry, nil
	})
	return slices.DeleteFunc(clusters, func(c model.EntryPoint) bool { return c.Fragment }), err
}
