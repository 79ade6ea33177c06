package lint

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/gitlint/gitlint/internal/cluster/secret"
	"github.com/gitlint/gitlint/internal/eval"
	"github.com/gitlint/gitlint/internal/locate"
	"github.com/gitlint/gitlint/internal/model"
	"github.com/gitlint/gitlint/internal/query"
	"github.com/gitlint/gitlint/internal/render"
	"github.com/gitlint/gitlint/internal/repo/tree"
	"github.com/gitlint/gitlint/internal/triage"
)

// Rendering is what Flux would apply. Objects are narrowed to the PATHs; owners are not.
type Rendering struct {
	Clusters []secret.Sealed
	// Report has the gaps and the coverage.
	Report *model.Report
}

// Render renders the session's files. The empty phase is an upgrade, with the hooks that only an install has.
func (s *Session) Render(ctx context.Context, selection Selection, phase model.Phase) (*Rendering, error) {
	selection.Base = ""
	_, rendering, err := s.RenderChange(ctx, selection, phase)
	return rendering, err
}

// RenderChange renders the session's files and their base, which may lack the PATHs. The base's clusters have the
// names of today's. Without a base, before is nil.
func (s *Session) RenderChange(ctx context.Context, selection Selection, phase model.Phase) (before, after *Rendering, err error) {
	v, err := s.workView(ctx, s.work, selection)
	if err != nil {
		return nil, nil, err
	}
	if v.phase = phase; v.base != nil {
		v.base.phase = phase
	}
	type pair struct{ before, after []shown }
	pairs, err := eachRendered(ctx, v, func(ctx context.Context, v *view, result *rendered) (p pair, err error) {
		if p.after, err = v.show(ctx, result, v.selection.Cluster); err == nil && result.before != nil {
			p.before, err = v.base.show(ctx, result.before, v.selection.Cluster)
		}
		return p, err
	})
	if err != nil {
		return nil, nil, err
	}
	var all pair
	for _, p := range pairs {
		all.before, all.after = append(all.before, p.before...), append(all.after, p.after...)
	}
	if after, err = v.rendering(all.after); err != nil || v.base == nil {
		return nil, after, err
	}
	for _, entry := range slices.Concat(v.base.removed, v.lostFragments()) {
		result, err := v.base.render(ctx, entry)
		if err != nil {
			return nil, nil, err
		}
		gone, err := v.base.show(ctx, result, "")
		if err != nil {
			return nil, nil, err
		}
		all.before = append(all.before, gone...)
	}
	before, err = v.base.rendering(all.before)
	return before, after, err
}

// Input is the JSON that the user's rules see of a cluster that was rendered AsJudged.
func (s *Session) Input(cluster *model.Cluster) ([]byte, error) {
	return s.rules.Input(eval.Request{Cluster: cluster, Rules: s.config.Rules})
}

// lostFragments are the base's fragments of the parts that no cluster reads, where the change removes them.
func (v *view) lostFragments() []model.EntryPoint {
	var lost []model.EntryPoint
	for _, part := range v.parts {
		if slices.ContainsFunc(v.fragments, func(now model.EntryPoint) bool { return tree.Within(now.Path, part) }) {
			lost = append(lost, v.base.layout.Fragments(part)...)
		}
	}
	return slices.DeleteFunc(lost, func(old model.EntryPoint) bool {
		return slices.ContainsFunc(v.fragments, func(now model.EntryPoint) bool { return now.Path == old.Path })
	})
}

// shown is a cluster with its gaps. cluster is nil where only the gaps are wanted.
type shown struct {
	outcome
	cluster *model.Cluster
}

// show narrows an entry point's clusters to the PATHs, and to the one called only if that is set.
func (v *view) show(ctx context.Context, result *rendered, only string) ([]shown, error) {
	all := make([]shown, len(result.Clusters))
	for i, cluster := range result.Clusters {
		gaps := slices.DeleteFunc(v.gaps(cluster), func(gap model.Verdict) bool { return !result.scope.covers(gap) })
		findings, err := findingsOf(ctx, &locate.Change{Head: v.revision(result, cluster)}, secret.Of(cluster), gaps, nil)
		if err != nil {
			return nil, err
		}
		all[i].outcome = outcome{Findings: findings, Coverage: result.scope.coverage(cluster)}
		switch {
		case only != "" && only != cluster.Name:
		case v.selection.AsJudged:
			all[i].cluster = cluster
			if err := v.mutate(ctx, cluster); err != nil {
				return nil, err
			}
		default:
			narrowed := *cluster
			// Two revisions in one fleet differ only by the change, also where that reaches the fleet's objects.
			whole := v.fleet != nil && (v.base != nil || v.former != nil) && slices.Contains(v.parts, ".")
			narrowed.Objects = slices.DeleteFunc(inPhase(cluster.Objects, v.phase), func(object *model.Object) bool {
				return !whole && !result.scope.has(object)
			})
			all[i].cluster = &narrowed
		}
	}
	return all, nil
}

func (v *view) rendering(all []shown) (_ *Rendering, err error) {
	rendering, outcomes := &Rendering{}, make([]outcome, len(all))
	for i, s := range all {
		if outcomes[i] = s.outcome; s.cluster != nil {
			rendering.Clusters = append(rendering.Clusters, secret.Seal(s.cluster))
		}
	}
	in := triage.Input{Config: v.config, Rules: v.Rules(), Repo: v.repo, Partial: true, Now: v.selection.Now}
	rendering.Report, err = v.report(in, outcomes)
	if err != nil {
		return nil, err
	}
	// No rule has run, so waivers cannot be called unused.
	rendering.Report.Findings = slices.DeleteFunc(rendering.Report.Findings, func(f model.Finding) bool {
		return f.Rule == model.IgnoreUnused
	})
	return rendering, nil
}

func inPhase(objects []*model.Object, phase model.Phase) []*model.Object {
	upgraded := map[string]bool{}
	for _, object := range objects {
		if object.Phase == model.Upgrade {
			upgraded[object.ID()] = true
		}
	}
	return slices.DeleteFunc(slices.Clone(objects), func(object *model.Object) bool {
		if phase != "" {
			return object.Phase != "" && object.Phase != phase
		}
		return object.Phase == model.Install && (object.Hook == nil || upgraded[object.ID()])
	})
}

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
