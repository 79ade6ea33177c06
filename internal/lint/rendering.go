package lint

import (
	"context"
	"slices"

	"github.com/gitlint/gitlint/internal/cluster/secret"
	"github.com/gitlint/gitlint/internal/eval"
	"github.com/gitlint/gitlint/internal/locate"
	"github.com/gitlint/gitlint/internal/model"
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
		findings, err := findingsOf(ctx, &locate.Change{Head: v.revision(result, cluster)}, gaps, nil)
		if err != nil {
			return nil, err
		}
		all[i].outcome = outcome{Findings: findings, Coverage: result.scope.coverage(cluster)}
		switch {
		case only != "" && only != cluster.Name:
		case v.selection.AsJudged:
			all[i].cluster = cluster
			if _, err := v.admit(ctx, cluster, nil); err != nil {
				return nil, secret.Of(cluster).Error(err)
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
	rendering.Report, err = v.report(triage.Input{Config: v.config, Rules: v.Rules(), Repo: v.repo, Partial: true, Now: v.selection.Now}, outcomes)
	if err != nil {
		return nil, err
	}
	// No rule has run, so waivers cannot be called unused.
	rendering.Report.Findings = slices.DeleteFunc(rendering.Report.Findings, func(f model.Finding) bool { return f.Rule == model.IgnoreUnused })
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
