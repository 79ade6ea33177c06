package lint

import (
	"context"
	"slices"

	"github.com/gitlint/gitlint/internal/discover"
	"github.com/gitlint/gitlint/internal/eval"
	"github.com/gitlint/gitlint/internal/model"
	"github.com/gitlint/gitlint/internal/triage"
)

// counterpart renders the base's version of an entry point. It is nil without a base, and for a new one.
func (v *view) counterpart(ctx context.Context, head *rendered) (*rendered, error) {
	if v == nil {
		return nil, nil
	}
	candidates := v.all
	if head.entry.Fragment {
		candidates = v.layout.Fragments(head.entry.Name)
	}
	at := slices.IndexFunc(candidates, func(c discover.Cluster) bool { return c.Path == head.entry.Path })
	if at < 0 {
		return nil, nil
	}
	entry := candidates[at]
	entry.Name = head.entry.Name
	return v.render(ctx, entry)
}

// compare adds the base to a request, and notes the findings that it already had.
func (v *view) compare(ctx context.Context, request *eval.Request, before *rendered, inBase map[triage.Known]model.Severity) error {
	if before == nil {
		return nil
	}
	at := slices.IndexFunc(before.Clusters, func(c *model.Cluster) bool { return c.Name == request.Cluster.Name })
	if at < 0 {
		return nil
	}
	request.Base, request.BaseWorkshop = before.Clusters[at], before.Workshop
	verdicts, err := v.verdicts(ctx, eval.Request{Cluster: request.Base, Workshop: request.BaseWorkshop})
	for _, verdict := range verdicts {
		inBase[triage.Known{Cluster: request.Cluster.Name, Fingerprint: triage.Fingerprint(verdict)}] = verdict.Severity
	}
	return err
}
