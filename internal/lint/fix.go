package lint

import (
	"context"
	"slices"
	"sync"

	"github.com/gitlint/gitlint/internal/fix"
	"github.com/gitlint/gitlint/internal/model"
	"github.com/gitlint/gitlint/internal/repo/tree"
	"github.com/gitlint/gitlint/internal/triage"
)

// Fix makes the edits that a check passes, and reports on the result.
func (s *Session) Fix(ctx context.Context, selection Selection) (*model.Report, error) {
	repo := s.work
	// An edited file may feed clusters that the selection leaves out.
	paths := selection.Paths
	if len(paths) == 0 {
		paths = s.paths
	}
	asChange := Selection{Paths: slices.Concat(paths, []string{"."}), Now: selection.Now, baseTree: repo}
	changes, err := fix.Plan(ctx, repo, func(ctx context.Context, edited tree.Tree) (*fix.State, error) {
		report, err := s.check(ctx, edited, selection, nil)
		state := &fix.State{Report: report, Clusters: map[string]*model.Cluster{}}
		if err != nil || edited == repo && !state.Proposes() {
			return state, err
		}
		var lock sync.Mutex
		state.AsChange, err = s.check(ctx, edited, asChange, func(cluster *model.Cluster) {
			lock.Lock()
			defer lock.Unlock()
			state.Clusters[cluster.Name] = cluster
		})
		if err != nil {
			return nil, err
		}
		// A cluster whose finding is waived must stay as it is.
		state.AsChange.Suppressed = slices.DeleteFunc(state.AsChange.Suppressed, func(f model.Finding) bool {
			return f.Reason != triage.ReasonBase
		})
		return state, nil
	})
	if err != nil {
		return nil, err
	}
	return changes.Report, changes.Write(ctx, s.root)
}
