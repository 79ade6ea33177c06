package lint

import (
	"context"
	"errors"
	"slices"
	"sync"

	"github.com/gitlint/gitlint/internal/fix"
	"github.com/gitlint/gitlint/internal/model"
	"github.com/gitlint/gitlint/internal/tree"
)

// fix makes the edits that a check passes, and reports on the result.
func (r *Run) fix(ctx context.Context, repo tree.Tree) (*model.Report, error) {
	others, err := r.everything(ctx, repo)
	if err != nil {
		return nil, err
	}
	changes, err := fix.Plan(ctx, repo, func(ctx context.Context, edited tree.Tree) (*fix.State, error) {
		state, err := r.state(ctx, edited)
		if err != nil || others == nil || edited == repo && !state.Proposes() {
			return state, err
		}
		if state.Elsewhere, err = others.state(ctx, edited); errors.Is(err, errNothingToLint) {
			return state, nil
		}
		return state, err
	})
	if err != nil {
		return nil, err
	}
	return changes.Report, changes.Write(ctx, r.root)
}

// everything is a run over the whole repository, since an edited file may feed clusters that the
// command line leaves out. It is nil where that leaves out none.
func (r *Run) everything(ctx context.Context, repo tree.Tree) (*Run, error) {
	own, err := r.workView(ctx, repo)
	if err != nil {
		return nil, err
	}
	whole := *r
	whole.paths = []string{"."}
	whole.options.Cluster, whole.options.Shard, whole.options.Shards = "", 0, 0
	whole.options.Live, whole.options.Base, whole.options.Baseline = "", "", ""
	all, err := whole.newView(ctx, repo)
	if err != nil || !own.isPartial() && len(all.all) == len(own.all) {
		return nil, err
	}
	return &whole, nil
}

// state checks a tree, and looks at each cluster's resources on the way.
func (r *Run) state(ctx context.Context, repo tree.Tree) (*fix.State, error) {
	var lock sync.Mutex
	var overdrawn []string
	observer := *r
	observer.observe = func(cluster *model.Cluster) {
		found := fix.Overdrawn(cluster)
		lock.Lock()
		defer lock.Unlock()
		overdrawn = append(overdrawn, found...)
	}
	report, err := observer.check(ctx, repo)
	if err != nil {
		return nil, err
	}
	return &fix.State{Report: report, Overdrawn: slices.Sorted(slices.Values(overdrawn))}, nil
}
