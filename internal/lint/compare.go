package lint

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"sync"

	"github.com/gitlint/gitlint/internal/admit"
	"github.com/gitlint/gitlint/internal/cluster"
	"github.com/gitlint/gitlint/internal/eval"
	"github.com/gitlint/gitlint/internal/model"
	"github.com/gitlint/gitlint/internal/triage"
)

// compare adds to o the head's findings, what could not be compared, and what the base already had. An idle change
// leaves the cluster as it was.
func (v *view) compare(ctx context.Context, s subject, head eval.Result, idle bool, o *outcome) (err error) {
	change, verdicts := s.triaged(), head.Verdicts
	if v.config.Rules[model.RenderFailed].Severity == "" {
		if verdicts, err = change.WithActions(verdicts); err != nil {
			return err
		}
	}
	old, base := head.Verdicts, outcome{}
	var judging sync.WaitGroup
	if !idle {
		rules, err := v.rulesForBase(verdicts, o)
		if err != nil {
			return err
		}
		judging.Go(func() { old, base = v.judgeBase(ctx, s, rules) })
	}
	unlocated := verdicts
	if v.fleet == nil { // In a fleet, the base's findings decide which are reported.
		unlocated, err = nil, v.addFindings(ctx, s, verdicts, o)
	}
	if judging.Wait(); err != nil || ctx.Err() != nil {
		return cmp.Or(err, ctx.Err())
	}
	o.Temporary, o.Notes = o.Temporary || base.Temporary, append(o.Notes, base.Notes...)
	var uncompared []model.Verdict
	if o.InBase, uncompared, err = change.Excuses(old, triage.Judged{Verdicts: verdicts, Unchecked: head.Unjudged}); err != nil {
		return err
	}
	return v.addFindings(ctx, s, slices.Concat(unlocated, v.weighed(change.Head, uncompared)), o)
}

// rulesForBase names the rules whose verdicts on the base matter. A verdict there can excuse one of the head, or
// show that the change is what left a waiver idle. A failed render leaves the change without a comparison.
func (v *view) rulesForBase(head []model.Verdict, o *outcome) (map[string]bool, error) {
	files := slices.DeleteFunc(slices.Concat(o.Files, o.BaseFiles), model.InFleet)
	rules, err := triage.WaivedRules(triage.Input{Config: v.config, Rules: v.Rules(), Repo: v.repo, Files: files})
	if err != nil {
		return nil, err
	}
	for _, verdict := range head {
		rules[verdict.Rule] = true
	}
	rules[model.RenderFailed] = true
	return rules, nil
}

// judgeBase returns the base's verdicts. What could not be checked there excuses nothing. A policy that fails on the
// base must not block the change that mends it, so the failure is only a note.
func (v *view) judgeBase(ctx context.Context, s subject, rules map[string]bool) (_ []model.Verdict, o outcome) {
	request := eval.Request{Cluster: s.Base.Cluster, Root: s.baseRoot, Rerenderer: s.Base.Rerenderer, Only: rules}
	var result eval.Result
	var err error
	if v.rules.ReadsFaults(rules) {
		// What the change leaves alone is an update of itself, as it is in the head. A policy for updates then says the same.
		isTouched := func(before *model.Object) bool {
			return !cluster.Pair{Before: before, After: s.Pairs.After(before)}.Unchanged()
		}
		request.Answers, err = v.admit(ctx, admit.Input{Head: request.Cluster, Base: request.Cluster, IsNew: isTouched})
	}
	if err == nil {
		result, err = v.evaluate(ctx, request)
	}
	o.Temporary = err != nil || len(request.Answers.Gaps) > 0 || slices.ContainsFunc(request.Cluster.Gaps, isPolicyLimit)
	if err != nil {
		o.Notes = append(o.Notes, fmt.Sprintf("some rules fail on the base, so their findings count as new: %v", err))
	}
	return result.Verdicts, o
}
