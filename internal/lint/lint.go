package lint

import (
	"context"
	"fmt"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/gitlint/gitlint/internal/eval"
	"github.com/gitlint/gitlint/internal/model"
	"github.com/gitlint/gitlint/internal/tree"
	"github.com/gitlint/gitlint/internal/triage"
)

// Lint checks the work tree.
func (r *Run) Lint(ctx context.Context) (*model.Report, error) {
	repo, err := r.workTree()
	if err != nil {
		return nil, err
	}
	if r.options.Fix {
		return r.fix(ctx, repo)
	}
	return r.check(ctx, repo)
}

// judgement is what one entry point adds to a run.
type judgement struct {
	findings []model.Finding
	inBase   map[triage.Known]model.Severity
	coverage model.Coverage
	files    []string
	notes    []string
	live     bool
}

// check lints a tree: the work tree, or one with edits laid over it.
func (r *Run) check(ctx context.Context, repo tree.Tree) (*model.Report, error) {
	in := triage.Input{Config: r.config, Rules: r.Rules(), Repo: repo, Now: r.options.Now}
	if r.options.Baseline != "" {
		data, err := readNamed(r.options.Baseline)
		if err != nil {
			return nil, fmt.Errorf("--baseline: %w", err)
		}
		if in.Baseline, err = triage.ParseBaseline(r.displayName(r.options.Baseline), data); err != nil {
			return nil, err
		}
	}
	// The rules compile while the clusters render.
	group, ctx := errgroup.WithContext(ctx)
	group.Go(func() error { return r.engine.Compile(ctx) })
	var head *view
	var judgements []judgement
	group.Go(func() (err error) {
		if head, err = r.workView(ctx, repo); err != nil {
			return err
		}
		judge := head.judge
		if r.options.Base != "" {
			g, err := head.openGate(ctx)
			if err != nil {
				return err
			}
			in.InBase, in.BaseRepo = map[triage.Known]model.Severity{}, g.base.repo
			judge, judgements = g.judge, []judgement{{notes: g.notes()}}
		}
		more, err := eachRendered(ctx, head, judge)
		judgements = append(judgements, more...)
		return err
	})
	if err := group.Wait(); err != nil {
		return nil, err
	}
	in.Partial = head.isPartial()
	return head.report(in, judgements)
}

func (v *view) report(in triage.Input, judgements []judgement) (*model.Report, error) {
	report := &model.Report{}
	for _, j := range judgements {
		in.Findings, in.Files, in.Live = append(in.Findings, j.findings...), append(in.Files, j.files...), in.Live || j.live
		for known, severity := range j.inBase {
			in.InBase[known] = severity
		}
		addCoverage(&report.Coverage, j.coverage)
		report.Notes = append(report.Notes, j.notes...)
	}
	in.Files = slices.Compact(slices.Sorted(slices.Values(in.Files)))
	var err error
	report.Findings, report.Suppressed, err = triage.Apply(in)
	report.Notes = append(report.Notes, v.notes()...)
	return report, err
}

// judge evaluates and locates one entry point's clusters.
func (v *view) judge(ctx context.Context, result *rendered) (judgement, error) {
	var j judgement
	for _, cluster := range result.Clusters {
		v.options.Progress("checking " + cluster.Name)
		if v.observe != nil {
			v.observe(cluster)
		}
		verdicts, err := v.verdicts(ctx, eval.Request{Cluster: cluster, Rerenderer: result.Rerenderer})
		if err != nil {
			return j, err
		}
		verdicts = slices.DeleteFunc(verdicts, func(verdict model.Verdict) bool { return !result.scope.covers(verdict) })
		findings, err := v.locate(ctx, cluster, result.Rerenderer, verdicts)
		if err != nil {
			return j, err
		}
		j.add(result, cluster, findings)
	}
	return j, nil
}

func (j *judgement) add(result *rendered, cluster *model.Cluster, findings []model.Finding) {
	j.findings, j.live = append(j.findings, findings...), j.live || cluster.Live != nil
	result.scope.count(&j.coverage, cluster)
	for _, owner := range cluster.Owners {
		if owner.Rendered {
			j.files = append(j.files, owner.Files...)
		}
	}
}

// verdicts are a cluster's gaps and what the rules say about it.
func (r *Run) verdicts(ctx context.Context, request eval.Request) ([]model.Verdict, error) {
	request.Rules = r.config.Rules
	verdicts, err := r.engine.Evaluate(ctx, request)
	return distinct(slices.Concat(r.gaps(request.Cluster), verdicts)), err
}
