package lint

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"sync"

	"github.com/gitlint/gitlint/internal/fix"
	"github.com/gitlint/gitlint/internal/model"
	"github.com/gitlint/gitlint/internal/repo/tree"
)

// Fix makes the edits that a check passes, and reports on the result.
func (e *Engine) Fix(ctx context.Context, repo tree.Tree, selection Selection) (*model.Report, error) {
	others, err := e.everything(ctx, repo, selection)
	if err != nil {
		return nil, err
	}
	changes, err := fix.Plan(ctx, repo, func(ctx context.Context, edited tree.Tree) (*fix.State, error) {
		state, err := e.state(ctx, edited, selection)
		if err != nil || others == nil || edited == repo && !state.Proposes() {
			return state, err
		}
		if state.Elsewhere, err = e.state(ctx, edited, *others); errors.Is(err, errNothingToLint) {
			return state, nil
		}
		return state, err
	})
	if err != nil {
		return nil, err
	}
	return changes.Report, changes.Write(ctx, e.root)
}

// everything selects the whole repository, since an edited file may feed clusters that the
// selection leaves out. It is nil where that leaves out none.
func (e *Engine) everything(ctx context.Context, repo tree.Tree, selection Selection) (*Selection, error) {
	own, err := e.workView(ctx, repo, selection)
	if err != nil {
		return nil, err
	}
	whole := Selection{Paths: []string{"."}, Now: selection.Now}
	all, err := e.newView(repo, repo, whole, nil)
	if err != nil || !own.isPartial() && len(all.all) == len(own.all) {
		return nil, err
	}
	return &whole, nil
}

// state checks a tree, and keeps its clusters.
func (e *Engine) state(ctx context.Context, repo tree.Tree, selection Selection) (_ *fix.State, err error) {
	var lock sync.Mutex
	state := &fix.State{Rules: e.Rules()}
	state.Report, err = e.check(ctx, repo, selection, func(cluster *model.Cluster) {
		lock.Lock()
		defer lock.Unlock()
		state.Clusters = append(state.Clusters, cluster)
	})
	if err != nil {
		return nil, err
	}
	slices.SortFunc(state.Clusters, func(a, b *model.Cluster) int { return cmp.Compare(a.Name, b.Name) })
	return state, nil
}
