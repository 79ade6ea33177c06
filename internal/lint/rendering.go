package lint

import (
	"context"
	"errors"
	"slices"

	"github.com/gitlint/gitlint/internal/gate"
	"github.com/gitlint/gitlint/internal/model"
	"github.com/gitlint/gitlint/internal/tree"
	"github.com/gitlint/gitlint/internal/triage"
)

// Rendering is what Flux would apply. Objects are narrowed to the PATHs; owners are not.
type Rendering struct {
	Clusters []*model.Cluster
	// Report has the gaps and the coverage.
	Report *model.Report
}

// Render renders a tree. The empty phase is an upgrade, with the hooks that only an install has.
func (e *Engine) Render(ctx context.Context, repo tree.Tree, selection Selection, phase model.Phase) (*Rendering, error) {
	v, err := e.workView(ctx, repo, selection)
	if err != nil {
		return nil, err
	}
	return v.rendering(ctx, phase)
}

// RenderBase renders the merge base, which may lack the PATHs. Its clusters have the work tree's names.
func (e *Engine) RenderBase(ctx context.Context, repo tree.Tree, selection Selection, phase model.Phase) (*Rendering, error) {
	v, err := e.workView(ctx, repo, selection)
	if err != nil {
		return nil, err
	}
	b, err := v.openBase(ctx)
	if err != nil {
		return nil, err
	}
	rendering, err := b.rendering(ctx, phase)
	if errors.Is(err, errNothingToLint) {
		return &Rendering{Report: &model.Report{}}, nil
	}
	return rendering, err
}

func (v *view) rendering(ctx context.Context, phase model.Phase) (*Rendering, error) {
	type part struct {
		outcomes []outcome
		clusters []*model.Cluster
	}
	v.phase = phase
	parts, err := eachRendered(ctx, v, func(ctx context.Context, result *rendered) (p part, err error) {
		for _, cluster := range result.Clusters {
			gaps := slices.DeleteFunc(v.gaps(cluster), func(gap model.Verdict) bool { return !result.scope.covers(gap) })
			findings, err := locate(ctx, &gate.Change{Head: v.revision(result, cluster)}, gaps, nil)
			if err != nil {
				return p, err
			}
			p.outcomes = append(p.outcomes, outcome{Findings: findings, Coverage: result.scope.coverage(cluster)})
			shown := *cluster
			shown.Objects = slices.DeleteFunc(inPhase(cluster.Objects, phase), func(object *model.Object) bool { return !result.scope.has(object) })
			if v.selection.Cluster == "" || v.selection.Cluster == cluster.Name {
				p.clusters = append(p.clusters, &shown)
			}
		}
		return p, nil
	})
	if err != nil {
		return nil, err
	}
	rendering := &Rendering{}
	var outcomes []outcome
	for _, p := range parts {
		rendering.Clusters, outcomes = append(rendering.Clusters, p.clusters...), append(outcomes, p.outcomes...)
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
