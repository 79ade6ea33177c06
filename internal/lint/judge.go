package lint

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/gitlint/gitlint/internal/cluster/secret"
	"github.com/gitlint/gitlint/internal/eval"
	"github.com/gitlint/gitlint/internal/gate"
	"github.com/gitlint/gitlint/internal/model"
	"github.com/gitlint/gitlint/internal/triage"
)

// subject is one cluster to judge. Base.Cluster is nil where there is nothing to compare it with.
type subject struct {
	*gate.Change
	scope, baseScope *scope
}

// outcome is what one cluster adds to a report. It is plain data, and holds no part of the cluster.
type outcome struct {
	Findings []model.Finding
	// InBase has the findings of the base that excuse their like.
	InBase   map[triage.Known]model.Severity
	Coverage model.Coverage
	// UnvalidatedKinds are those of the objects that Coverage counts as unvalidated.
	UnvalidatedKinds []string
	// Files are those that the cluster was rendered from.
	Files []string
	// BaseFiles are the same for the base.
	BaseFiles []string
	// Blind is true where a failed Kustomization may read more of the repository than Files has.
	Blind bool
	// Fragment is true for a folder that no cluster reads.
	Fragment bool
	Notes    []string
	// Live is true where the cluster has a snapshot.
	Live bool
	// Temporary is true where another run may check what this one could not, so the cache must not keep it.
	Temporary bool
}

// judge evaluates one cluster, and locates the verdicts.
func (v *view) judge(ctx context.Context, s subject) (o outcome, err error) {
	cluster := s.Head.Cluster
	o = outcome{Coverage: s.scope.coverage(cluster), Live: cluster.Live != nil, Fragment: cluster.Fragment}
	for _, owner := range cluster.Owners {
		if owner.Rendered {
			o.Files = append(o.Files, owner.Files...)
		} else if owner.Release == nil && (len(owner.Files) > 0 || owner.Kind == "ResourceSet") {
			o.Blind = true
		}
	}
	request, idle := eval.Request{Cluster: cluster, Rerenderer: s.Head.Rerenderer}, false
	if s.Base.Cluster != nil {
		for _, owner := range s.Base.Cluster.Owners {
			o.BaseFiles = append(o.BaseFiles, owner.Files...)
		}
		if idle, err = s.IsIdle(); err != nil {
			return o, err
		}
		if !idle {
			request.Base, request.BaseRerenderer, request.History = s.Base.Cluster, s.Base.Rerenderer, s.Change
		}
	}
	if v.selection.CheckImages && !idle {
		request.Registry = v.sources.HasImage
	}
	result, err := v.evaluate(ctx, request, &o, s.scope)
	if err != nil {
		return o, err
	}
	verdicts := result.Verdicts
	o.Coverage.Unjudged = len(slices.DeleteFunc(result.Unjudged, func(object *model.Object) bool { return !s.scope.has(object) }))
	if s.Base.Cluster != nil {
		if verdicts, err = v.compare(ctx, s, verdicts, idle, &o); err != nil {
			return o, err
		}
	}
	verdicts = slices.DeleteFunc(verdicts, func(verdict model.Verdict) bool {
		return !s.scope.covers(verdict) && (s.baseScope == nil || !s.baseScope.covers(verdict))
	})
	o.Findings, err = findingsOf(ctx, s.Change, verdicts, v.Rules())
	return o, err
}

// evaluate runs the API server and then the rules on a cluster, with its gaps among the verdicts.
func (v *view) evaluate(ctx context.Context, request eval.Request, o *outcome, within *scope) (_ eval.Result, err error) {
	if request.Answers, err = v.admit(ctx, request.Cluster, request.Base); err != nil {
		return eval.Result{}, err
	}
	o.addAnswers(request.Answers, within)
	request.Rules = v.config.Rules
	result, err := v.rules.Judge(ctx, request)
	result.Verdicts = distinct(slices.Concat(v.gaps(request.Cluster), v.atConfiguredSeverity(request.Answers.Gaps), result.Verdicts))
	return result, err
}

// compare notes in o what the base already had, and adds to the verdicts what could not be compared.
func (v *view) compare(ctx context.Context, s subject, verdicts []model.Verdict, idle bool, o *outcome) (_ []model.Verdict, err error) {
	old := verdicts
	if !idle {
		var base outcome
		// A policy that the base trips must not block the change that mends it.
		result, err := v.evaluate(ctx, eval.Request{Cluster: s.Base.Cluster, Rerenderer: s.Base.Rerenderer}, &base, nil)
		o.Temporary = o.Temporary || base.Temporary
		if old = result.Verdicts; err != nil {
			o.Notes = append(o.Notes, fmt.Sprintf("the rules fail on the base, so its findings count as new: %v", err))
		}
	}
	if v.config.Rules[model.RenderFailed].Severity == "" {
		if verdicts, err = s.WithActions(verdicts); err != nil {
			return nil, err
		}
	}
	old, uncompared, err := s.Excuses(old, verdicts, triage.Fingerprint)
	o.InBase = map[triage.Known]model.Severity{}
	for _, verdict := range old {
		known := triage.Known{Cluster: s.Head.Cluster.Name, Fingerprint: triage.Fingerprint(verdict)}
		if verdict.Severity.Rank() > o.InBase[known].Rank() {
			o.InBase[known] = verdict.Severity
		}
	}
	return slices.Concat(verdicts, v.atConfiguredSeverity(uncompared)), cmp.Or(err, ctx.Err())
}

// findingsOf turns verdicts into findings that are safe to show. Those about the change get its lines.
func findingsOf(ctx context.Context, c *gate.Change, verdicts []model.Verdict, rules []model.Rule) ([]model.Finding, error) {
	var plain []model.Verdict
	var removals [][]model.Related
	var changes []model.Finding
	secrets, oldSecrets := secret.Of(c.Head.Cluster), secret.Of(c.Base.Cluster)
	for _, verdict := range verdicts {
		aboutChanges := func(rule model.Rule) bool {
			return rule.Name == verdict.Rule && slices.Contains(rule.Needs, model.NeedsBase)
		}
		if c.Base.Cluster == nil || !verdict.At.InBase && !slices.ContainsFunc(rules, aboutChanges) {
			removed, err := c.Removals(ctx, verdict)
			if err != nil {
				return nil, err
			}
			verdict.Related = slices.DeleteFunc(slices.Clone(verdict.Related), func(at model.Place) bool { return at.InBase })
			plain, removals = append(plain, verdict), append(removals, removed)
			continue
		}
		finding, err := c.Locate(ctx, verdict)
		if err != nil {
			return nil, err
		}
		// The text can quote either revision.
		finding = finished(finding, model.Verdict{Subject: c.Base.Counterpart(verdict.Subject)}, oldSecrets)
		changes = append(changes, finished(finding, verdict, secrets))
	}
	findings, err := c.Head.Locator.Locate(ctx, c.Head.Cluster, c.Head.Rerenderer, plain)
	for i := range findings {
		findings[i].Related = append(findings[i].Related, removals[i]...)
		findings[i] = finished(findings[i], plain[i], secrets)
	}
	return append(findings, changes...), err
}
