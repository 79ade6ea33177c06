package lint

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/gitlint/gitlint/internal/gate"
	"github.com/gitlint/gitlint/internal/git"
	"github.com/gitlint/gitlint/internal/model"
	"github.com/gitlint/gitlint/internal/tree"
)

// base is the merge base. It picks the same clusters as the work tree, under today's names, and
// those that were removed.
type base struct {
	*view
	files *git.Changes
	// removed are the picked clusters that only the base has.
	removed []model.EntryPoint
}

func (v *view) openBase(ctx context.Context) (*base, error) {
	if v.git == nil {
		_, err := git.Require(ctx, v.root)
		return nil, cmp.Or(err, errors.New("a base needs a Git work tree"))
	}
	commit, err := v.git.MergeBase(ctx, v.selection.Base)
	if err != nil {
		return nil, err
	}
	repo, err := v.git.Tree(ctx, commit)
	if err != nil {
		return nil, err
	}
	b := &base{files: git.Compare(repo, v.repo)}
	former, err := gate.FormerPaths(b.files, v.all)
	if err != nil {
		return nil, err
	}
	selection := Selection{Paths: slices.Clone(v.selection.Paths), Live: v.selection.Live, Now: v.selection.Now}
	for now, old := range former {
		if slices.ContainsFunc(v.selection.Paths, func(name string) bool { return tree.Within(now, name) }) {
			selection.Paths = append(slices.DeleteFunc(selection.Paths, func(name string) bool { return name == now }), old)
		}
	}
	if b.view, err = v.newView(ctx, b.files.Base(), v.repo, selection, former); err != nil {
		return nil, err
	}
	paired, removed := gate.Pair(b.all, v.all, former)
	if v.selection.Cluster == "" && v.selection.Shard <= 1 {
		b.removed = slices.DeleteFunc(removed, func(old model.EntryPoint) bool { return !b.isWhole(old) })
	}
	b.picked = slices.Clone(b.removed)
	for _, now := range v.picked {
		if old, existed := paired[now.Name]; existed && v.inShard(now) {
			b.picked = append(b.picked, old)
		}
	}
	return b, nil
}

// renderCounterpart renders the base's version of an entry point. It gives nil where there is none,
// and for a nil base.
func (b *base) renderCounterpart(ctx context.Context, now model.EntryPoint) (*rendered, error) {
	if b == nil {
		return nil, nil
	}
	candidates := b.picked
	if now.Fragment {
		candidates = b.layout.Fragments(now.Name)
	}
	for _, old := range candidates {
		if now.Fragment && old.Path == now.Path || !now.Fragment && old.Name == now.Name {
			old.Name = now.Name
			return b.render(ctx, old)
		}
	}
	return nil, nil
}

func (b *base) removalNotes() []string {
	var notes []string
	for _, cluster := range b.removed {
		notes = append(notes, "the change removes the cluster "+cluster.Name+" ("+cluster.Path+"), which was not checked")
	}
	return notes
}
