package lint

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/gitlint/gitlint/internal/model"
	"github.com/gitlint/gitlint/internal/repo/discover"
	"github.com/gitlint/gitlint/internal/repo/git"
	"github.com/gitlint/gitlint/internal/repo/tree"
)

// base is a view of the merge base.
type base struct {
	*view
	*pairing
	files *git.Changes
}

// pairing is the plan of the base, and how its clusters relate to today's.
type pairing struct {
	before *plan
	commit tree.Tree
	// badConfig says why the base's config was passed over, if it was.
	badConfig error
	// paired has the base's version of each cluster, by today's name.
	paired map[string]model.EntryPoint
	// removed are the picked clusters that only the base has.
	removed []model.EntryPoint
}

// open makes a view of the base for a view of the change.
func (p *pairing) open(ctx context.Context, commit tree.Tree, head *view) (*base, error) {
	files := git.Compare(commit, head.repo)
	v, err := p.before.open(ctx, files.Base(), head.repo, head.reads)
	return &base{view: v, pairing: p, files: files}, err
}

// baseRevision is what a selection compares with. The commit is the merge base, unless the selection has a tree.
type baseRevision struct {
	tree.Tree
	commit     string
	submodules []string
}

func (s *Session) baseRevision(ctx context.Context, selection Selection) (baseRevision, error) {
	if selection.baseTree != nil {
		return baseRevision{Tree: selection.baseTree, submodules: s.submodules}, nil
	}
	if s.git == nil {
		_, err := git.Require(ctx, s.root)
		return baseRevision{}, cmp.Or(err, errors.New("a base needs a Git work tree"))
	}
	commit, err := s.git.MergeBase(ctx, selection.Base)
	if err != nil {
		return baseRevision{}, err
	}
	repo, err := s.git.Tree(ctx, commit)
	if err != nil {
		return baseRevision{}, err
	}
	return baseRevision{s.fleet.mountIn(repo), commit, repo.Submodules()}, nil
}

// openBase also takes back the clusters that the change hides from discovery.
func (v *view) openBase(ctx context.Context, revision baseRevision) error {
	repo := revision.Tree
	v.baseCommit = revision.commit
	files := git.Compare(repo, v.repo)
	former, err := discover.FormerPaths(files, v.all)
	if err != nil {
		return err
	}
	selection := Selection{Paths: slices.Clone(v.selection.Paths), Live: v.selection.Live, Now: v.selection.Now}
	for now, old := range former {
		if v.inPaths(now) {
			selection.Paths = append(slices.DeleteFunc(selection.Paths, func(name string) bool { return name == now }), old)
		}
	}
	paired := &pairing{commit: repo}
	if paired.before, err = v.newPlan(files.Base(), selection, former); err != nil {
		return err
	}
	paired.before.submodules = revision.submodules
	if v.selection.baseTree == nil { // The tree before an edit has today's config and mapped folders.
		// A config that the base got wrong must not block the change that mends it.
		own, err := v.configIn(repo)
		if own != nil && own != v.config && v.fleet != nil {
			own = own.InFleet(v.fleet.config)
		}
		paired.before.former, paired.badConfig = cmp.Or(own, v.config), err
	}
	b, err := paired.open(ctx, repo, v)
	if err != nil {
		return err
	}
	var unpaired []model.EntryPoint
	b.paired, unpaired = discover.Pair(b.all, v.all, former)
	if v.fleet != nil { // Both sides have the same clusters.
		v.base = b
		return nil
	}
	for _, old := range unpaired {
		holdsCluster := slices.ContainsFunc(v.all, func(c model.EntryPoint) bool {
			return tree.Within(c.Path, old.Path) || tree.Within(old.Path, c.Path)
		})
		switch {
		case old.Guessed:
		case !old.Fragment && !holdsCluster && v.layout.Remains(old.Path):
			v.all, b.paired[old.Name] = append(v.all, model.EntryPoint{Name: old.Name, Path: old.Path, Base: old.Base}), old
		case v.selection.Cluster == "" && v.selection.Shard <= 1 && b.isWhole(old):
			b.removed = append(b.removed, old)
		}
	}
	var dropped []string
	v.all, dropped = v.layout.Reconsider(v.all, b.layout, b.paired, len(b.removed) > 0)
	v.strays = append(v.strays, slices.DeleteFunc(dropped, func(dir string) bool { return !v.inPaths(dir) })...)
	v.base = b
	v.pick()
	return nil
}

// counterpart is the base's version of an entry point, under today's name. It is nil where there is
// none, and for a nil base.
func (b *base) counterpart(now model.EntryPoint) *model.EntryPoint {
	if b == nil {
		return nil
	}
	old, existed := b.paired[now.Name]
	if now.Fragment {
		candidates := b.layout.Fragments(now.Name)
		at := slices.IndexFunc(candidates, func(old model.EntryPoint) bool { return old.Path == now.Path })
		if existed = at >= 0; existed {
			old = candidates[at]
		}
	}
	if !existed {
		return nil
	}
	// A finding is not new because a doubt about its cluster has gone.
	old.Name, old.Guessed = now.Name, now.Guessed
	return &old
}

// baseNotes tell of the clusters that could not be compared.
func (v *view) baseNotes() []string {
	var notes []string
	if err := v.base.badConfig; err != nil {
		notes = append(notes, "the base's config cannot be read, so today's describes its clusters: "+err.Error())
	}
	for _, cluster := range v.base.removed {
		notes = append(notes, "the change removes the cluster "+cluster.Name+" ("+cluster.Path+"), which was not checked")
	}
	for _, cluster := range v.picked {
		if _, existed := v.base.paired[cluster.Name]; !existed && v.inShard(cluster) && v.base.layout.Remains(cluster.Path) {
			notes = append(notes, cluster.Path+" was no cluster in the base, so the rules about changes have nothing to compare with")
		}
	}
	return notes
}
