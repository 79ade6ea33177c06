package lint

import (
	"context"
	"reflect"
	"slices"
	"strings"

	"github.com/gitlint/gitlint/internal/cluster"
	"github.com/gitlint/gitlint/internal/cluster/live"
	"github.com/gitlint/gitlint/internal/cluster/secret"
	"github.com/gitlint/gitlint/internal/eval"
	"github.com/gitlint/gitlint/internal/locate"
	"github.com/gitlint/gitlint/internal/model"
	"github.com/gitlint/gitlint/internal/render/source"
	"github.com/gitlint/gitlint/internal/triage"
)

// subject is one cluster to judge. Base.Cluster is nil where there is nothing to compare it with.
type subject struct {
	*locate.Change
	scope, baseScope *scope
	// root and baseRoot are nil for a remote cluster.
	root, baseRoot *cluster.Root
	masks          *secret.Masks
}

func (s subject) triaged() triage.Change { return triage.Change{Change: s.Pairs, Files: s.Files} }

// outcome is what one cluster adds to a report. It is plain data, and holds no part of the cluster.
type outcome struct {
	Findings []model.Finding
	// InBase has the findings of the base that excuse their like.
	InBase   map[triage.Known]model.Severity
	Coverage model.Coverage
	// UnvalidatedKinds are those of the objects that Coverage counts as unvalidated.
	UnvalidatedKinds []string
	UnjudgedPolicies []string
	// Files are those that the cluster was rendered from.
	Files []string
	// BaseFiles are the same for the base.
	BaseFiles []string
	// Blind is true where a failed Kustomization may read more of the repository than Files has.
	Blind bool
	// Fragment is true for a folder that no cluster reads.
	Fragment bool
	Notes    []string
	// Printed has what the policies printed about the head.
	Printed []string
	// Live is true where the cluster has a snapshot.
	Live bool
	// Temporary is true where another run may check what this one could not, so the cache must not keep it.
	Temporary bool
}

// filesOf starts an outcome with the files that a cluster and its base, which may be nil, are rendered from.
func filesOf(head, base *model.Cluster) outcome {
	o := outcome{Fragment: head.Fragment}
	for _, owner := range head.Owners {
		if owner.Rendered {
			o.Files = append(o.Files, owner.Files...)
		} else if owner.Release == nil && (len(owner.Files) > 0 || owner.Kind == "ResourceSet") {
			o.Blind = true
		}
	}
	if base != nil {
		for _, owner := range base.Owners {
			o.BaseFiles = append(o.BaseFiles, owner.Files...)
		}
	}
	return o
}

// judge evaluates one cluster, and locates the verdicts.
func (v *view) judge(ctx context.Context, s subject) (o outcome, err error) {
	head := s.Head.Cluster
	s.masks = secret.Of(head, s.Base.Cluster)
	defer func() { o.Notes, err = s.masks.Notes(o.Notes), s.masks.Error(err) }()
	o = filesOf(head, s.Base.Cluster)
	o.Coverage, o.Live = s.scope.coverage(head), head.Live != nil
	request := eval.Request{Cluster: head, Root: s.root, Rerenderer: s.Head.Rerenderer}
	s.Pairs = cluster.NewChange(s.Base.Cluster, head)
	idle := false
	if s.Base.Cluster != nil {
		if idle, err = s.triaged().IsIdle(); err != nil {
			return o, err
		}
		// A root that lies outside the cluster's folder is not among its objects.
		idle = idle && reflect.DeepEqual(s.root.Entry.Declared, s.baseRoot.Entry.Declared) && sameSettings(s.Base.Cluster, head)
		if !idle {
			request.Base, request.BaseRerenderer, request.History = s.Base.Cluster, s.Base.Rerenderer, s.Change
			request.BaseRoot, request.HasBranch, request.Change = s.baseRoot, v.hasBranch, s.Pairs
			request.Siblings = v.siblingsOf(s.root)
			if request.TouchedGaps, err = s.triaged().TouchedGaps(); err != nil {
				return o, err
			}
		}
	}
	if v.selection.CheckImages && !idle {
		request.Registry = v.sources
	}
	if request.Answers, err = v.admitChange(ctx, s.masks, request, &o); err != nil {
		return o, err
	}
	o.addAnswers(request.Answers, s.scope)
	o.Temporary = o.Temporary || slices.ContainsFunc(head.Gaps, isPolicyLimit)
	result, err := v.evaluate(ctx, request)
	if err != nil {
		return o, err
	}
	result.Verdicts = append(result.Verdicts, distinct(v.weighed(head, request.Answers.Gaps))...)
	for _, line := range result.Printed {
		o.Printed = append(o.Printed, head.Name+": "+line)
	}
	for _, object := range result.Unjudged {
		if s.scope.has(object) {
			o.Coverage.Unjudged++
		}
	}
	if s.Base.Cluster == nil {
		err = v.addFindings(ctx, s, result.Verdicts, &o)
	} else {
		err = v.compare(ctx, s, result, idle, &o)
	}
	return o, err
}

// evaluate runs the rules on a cluster, with the gaps of its render among the verdicts.
func (v *view) evaluate(ctx context.Context, request eval.Request) (eval.Result, error) {
	request.Rules = v.config.Rules
	result, err := v.rules.Judge(ctx, request)
	all := withBlanks(request.Cluster, slices.Concat(v.gaps(request.Cluster), result.Verdicts))
	result.Verdicts = distinct(v.weighed(request.Cluster, all))
	return result, err
}

// addFindings locates the verdicts that the run was asked for.
func (v *view) addFindings(ctx context.Context, s subject, verdicts []model.Verdict, o *outcome) error {
	findings, err := findingsOf(ctx, s.Change, s.masks, v.concerning(s, slices.Clone(verdicts), o), v.Rules())
	o.Findings = append(o.Findings, findings...)
	return err
}

// hasBranch reports whether the clone knows a branch.
func (v *view) hasBranch(ctx context.Context, branch string) (bool, error) {
	if v.git == nil {
		return true, nil
	}
	checkout, err := v.repository.Revision(ctx, source.GitRequest{Branch: branch})
	return checkout != nil, err
}

// findingsOf turns verdicts into findings that are safe to show. Those about the change get its lines.
func findingsOf(
	ctx context.Context, c *locate.Change, masks *secret.Masks, verdicts []model.Verdict, rules []model.Rule,
) ([]model.Finding, error) {
	findings, err := c.Locate(ctx, verdicts, rules)
	for i := range findings {
		var old *model.Object
		if c.Base.Cluster != nil {
			old = c.Pairs.Before(verdicts[i].Subject)
		}
		findings[i] = finished(findings[i], verdicts[i], masks, old)
	}
	return findings, err
}

// gaps are what a cluster's render and snapshot leave unknown, at the configured severities.
func (v *view) gaps(c *model.Cluster) []model.Verdict {
	return v.weighed(c, slices.Concat(c.Gaps, live.Warnings(c, v.selection.Now)))
}

// weighed gives verdicts their severities, and leaves out those that are switched off.
func (s *Session) weighed(c *model.Cluster, verdicts []model.Verdict) []model.Verdict {
	var kept []model.Verdict
	for _, verdict := range verdicts {
		verdict = verdict.Weighed(c, s.config.Rules[verdict.Rule].Severity)
		if verdict.Severity != model.Off {
			kept = append(kept, verdict)
		}
	}
	return kept
}

// withBlanks marks the verdicts that an undefined variable may have caused. It was rendered as nothing, but a
// mutator of Kustomizations may define it.
func withBlanks(c *model.Cluster, verdicts []model.Verdict) []model.Verdict {
	for i, verdict := range verdicts {
		if name := blankBehind(verdict); name != "" && !c.Fragment && cluster.Of(c).VariablesPending() {
			verdicts[i].Assumes = append(slices.Clip(verdict.Assumes), model.Assumption{
				Kind: model.AssumesMutation,
				Text: "${" + name + "} stays empty, though a mutator may define it; spec.postBuild can give it a value",
			})
		}
	}
	return verdicts
}

// blankBehind names an undefined variable in a verdict's field, in a release's value that has reached that field,
// or in an owner that fails.
func blankBehind(verdict model.Verdict) string {
	at := verdict.At
	if at.Object == nil || at.Text != "" {
		return ""
	}
	holder := at.Object
	if holder.Template != "" && holder.Owner != nil {
		holder = holder.Owner.Object
	}
	for _, use := range holder.Variables {
		if !use.Undefined {
			continue
		}
		written, _ := use.Path.Get(holder.Manifest)
		shown, _ := at.Path.Get(at.Object.Manifest)
		if verdict.Rule == model.RenderFailed || holder == at.Object && slices.Equal(use.Path, at.Path) ||
			holder != at.Object && model.Text(written) != "" && strings.Contains(model.Text(shown), model.Text(written)) {
			return use.Name
		}
	}
	return ""
}

// distinct keeps one verdict where an install's and an upgrade's form of an object have the same
// fault: the more severe.
func distinct(verdicts []model.Verdict) []model.Verdict {
	var kept []model.Verdict
	places := map[string]int{}
	for _, verdict := range verdicts {
		if verdict.Subject == nil || verdict.Subject.Phase == "" {
			kept = append(kept, verdict)
			continue
		}
		fingerprint := triage.Fingerprint(verdict)
		switch at, seen := places[fingerprint]; {
		case !seen || kept[at].Subject.Phase == verdict.Subject.Phase:
			places[fingerprint], kept = len(kept), append(kept, verdict)
		case verdict.Severity.Rank() > kept[at].Severity.Rank():
			kept[at] = verdict
		}
	}
	return kept
}

// finished adds a finding's fingerprint and assumptions, and makes it safe to show. The text can also quote others.
func finished(finding model.Finding, verdict model.Verdict, masks *secret.Masks, others ...*model.Object) model.Finding {
	finding.Fingerprint, finding.Assumes = triage.Fingerprint(verdict), verdict.Assumes
	return masks.Finding(finding, verdict, others...)
}
