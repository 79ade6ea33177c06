package lint

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/gitlint/gitlint/internal/locate"
	"github.com/gitlint/gitlint/internal/model"
	"github.com/gitlint/gitlint/internal/query"
	"github.com/gitlint/gitlint/internal/render"
)

// Asked is the clusters of a selection, rendered for questions. It can be used for as long as its Session is open.
type Asked struct {
	query.Clusters
	Labels model.Labels

	view    *view
	results []*rendered
}

// Ask renders the clusters that the PATHs hold or read. A question then sees each of them whole.
func (s *Session) Ask(ctx context.Context, selection Selection) (*Asked, error) {
	return s.AskAbout(ctx, selection, nil)
}

// AskAbout is Ask for the questions about one subject, and leaves out the charts that cannot change their answers.
func (s *Session) AskAbout(ctx context.Context, selection Selection, about *query.Subject) (*Asked, error) {
	selection.Base = ""
	v, err := s.workView(ctx, s.work, selection)
	if err != nil {
		return nil, err
	}
	if s.fleet == nil { // There, a chart may be what reads the repository.
		v.about = about
	}
	results, err := eachRendered(ctx, v, func(_ context.Context, _ *view, result *rendered) (*rendered, error) {
		result.scope = nil
		return result, nil
	})
	var revisions []locate.Revision
	for _, result := range results {
		for _, cluster := range result.Clusters {
			if only := v.selection.Cluster; only == "" || only == cluster.Name {
				revisions = append(revisions, v.revision(result, cluster))
			}
		}
	}
	return &Asked{Clusters: query.New(revisions), Labels: v.labels, view: v, results: results}, err
}

// renderEnough renders all of an entry point, unless a part settles the question.
func (v *view) renderEnough(ctx context.Context, entry render.Entry) (*render.Result, error) {
	if v.about != nil {
		part := entry
		part.NeedsChart = v.about.NeedsChart
		result, err := v.renderer.Cluster(ctx, v.repository, part)
		if err != nil {
			return nil, err
		}
		if c := result.Clusters[0]; v.about.SettledIn(result.Clusters) {
			c.Gaps = slices.DeleteFunc(c.Gaps, func(gap model.Verdict) bool {
				return gap.Subject != nil && gap.Subject.Kind == "HelmRelease" && !v.about.NeedsChart(gap.Subject.Name)
			})
			return result, nil
		}
	}
	return v.renderer.Cluster(ctx, v.repository, entry)
}

// Gaps reports what could not be rendered or known.
func (a *Asked) Gaps(ctx context.Context) (*model.Report, error) {
	all := make([][]shown, len(a.results))
	for i, result := range a.results {
		var err error
		if all[i], err = a.view.show(ctx, result, a.view.selection.Cluster); err != nil {
			return nil, err
		}
	}
	rendering, err := a.view.rendering(slices.Concat(all...))
	if err != nil {
		return nil, err
	}
	return rendering.Report, nil
}

// RenderBetween renders two clusters of the session's files. One of them need not read the PATHs.
func (s *Session) RenderBetween(
	ctx context.Context, selection Selection, phase model.Phase, from, to string,
) (first, second *Rendering, err error) {
	var sides [2]*Rendering
	var unread [2]error
	group, ctx := errgroup.WithContext(ctx)
	for i, name := range []string{from, to} {
		one := selection
		one.Cluster = name
		group.Go(func() (err error) {
			sides[i], err = s.Render(ctx, one, phase)
			if errors.Is(err, errNothingToLint) {
				sides[i], unread[i] = &Rendering{Report: &model.Report{}}, err
				return nil
			}
			if err == nil && len(sides[i].Clusters) == 0 {
				return fmt.Errorf("there is no remote cluster %q; 'gitlint graph' shows those that there are", name)
			}
			return err
		})
	}
	if err := group.Wait(); err != nil || unread[0] == nil || unread[1] == nil {
		return sides[0], sides[1], err
	}
	return nil, nil, unread[0]
}
