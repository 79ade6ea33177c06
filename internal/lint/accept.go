package lint

import (
	"context"
	"fmt"

	"github.com/gitlint/gitlint/internal/triage"
)

// acceptances reads what the selection accepts, and the trailers of the commits since the base. Complete
// is false where a shallow clone may hide some.
func (v *view) acceptances(ctx context.Context) (all []triage.Acceptance, complete bool, err error) {
	for _, text := range v.selection.Accept {
		acceptance, err := triage.ParseAcceptance(text, "accepted with --accept", v.Rules())
		if err != nil {
			return nil, false, fmt.Errorf("--accept %q: %w", text, err)
		}
		all = append(all, acceptance)
	}
	if v.base == nil || v.selection.baseTree != nil {
		return all, true, nil
	}
	trailers, complete, err := v.git.Trailers(ctx, v.baseCommit, triage.AcceptTrailer)
	for _, trailer := range trailers {
		acceptance, err := triage.ParseAcceptance(trailer.Value, "accepted in commit "+trailer.Commit, v.Rules())
		if err != nil {
			return nil, false, fmt.Errorf("the trailer %s of commit %s: %w", triage.AcceptTrailer, trailer.Commit, err)
		}
		all = append(all, acceptance)
	}
	return all, complete, err
}

const shallowNote = "this clone is too shallow to show each commit since the base, so a trailer may have been missed; " +
	"get the history with: git fetch --unshallow"
