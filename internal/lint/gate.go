package lint

import (
	"cmp"
	"context"
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/gitlint/gitlint/internal/eval"
	"github.com/gitlint/gitlint/internal/model"
	"github.com/gitlint/gitlint/internal/triage"
)

const changesCategory = "changes"

// judge evaluates and locates one entry point's clusters against their base.
func (g *gate) judge(ctx context.Context, result *rendered) (judgement, error) {
	entry, existed := g.counterpart(result.entry)
	if !existed {
		return g.head.judge(ctx, result)
	}
	j := judgement{inBase: map[triage.Known]model.Severity{}}
	before, err := g.base.render(ctx, entry)
	if err != nil {
		return j, err
	}
	for _, cluster := range slices.Concat(result.Clusters, abandoned(before.Clusters, result.Clusters)) {
		g.head.options.Progress("checking " + cluster.Name)
		if g.head.observe != nil {
			g.head.observe(cluster)
		}
		c := &change{files: g.files, head: revision{g.head.repo, cluster, result.Rerenderer, g.head.locator}}
		if old := clusterNamed(before.Clusters, cluster.Name); old != nil {
			c.base = revision{g.base.repo, old, before.Rerenderer, g.base.locator}
		}
		verdicts, err := g.verdicts(ctx, c, &j)
		if err != nil {
			return j, err
		}
		findings, err := g.locate(ctx, c, slices.DeleteFunc(verdicts, func(verdict model.Verdict) bool {
			return !result.scope.covers(verdict) && (before.scope == nil || !before.scope.covers(verdict))
		}))
		if err != nil {
			return j, err
		}
		j.add(result, cluster, findings)
	}
	return j, nil
}

func clusterNamed(clusters []*model.Cluster, name string) *model.Cluster {
	if at := slices.IndexFunc(clusters, func(c *model.Cluster) bool { return c.Name == name }); at >= 0 {
		return clusters[at]
	}
	return nil
}

// abandoned gives an empty cluster for each remote one that the hub no longer manages, and so prunes.
func abandoned(before, after []*model.Cluster) []*model.Cluster {
	var clusters []*model.Cluster
	for _, old := range before {
		if clusterNamed(after, old.Name) == nil {
			clusters = append(clusters, &model.Cluster{Name: old.Name, Path: after[0].Path, Remote: true, Hub: after[0], Kube: old.Kube, Flux: old.Flux})
		}
	}
	return clusters
}

// verdicts judges a cluster with its change, and notes in j what the base already had.
func (g *gate) verdicts(ctx context.Context, c *change, j *judgement) ([]model.Verdict, error) {
	request := eval.Request{Cluster: c.head.cluster, Rerenderer: c.head.rerenderer}
	if c.base.cluster == nil {
		return g.head.verdicts(ctx, request)
	}
	idle, err := c.isIdle()
	if err != nil {
		return nil, err
	}
	if !idle {
		request.Base, request.BaseRerenderer, request.History = c.base.cluster, c.base.rerenderer, c
	}
	verdicts, err := g.head.verdicts(ctx, request)
	if err != nil {
		return nil, err
	}
	old := verdicts
	if !idle {
		// A policy that the base trips must not block the change that mends it.
		if old, err = g.base.verdicts(ctx, eval.Request{Cluster: c.base.cluster, Rerenderer: c.base.rerenderer}); err != nil {
			j.notes = append(j.notes, fmt.Sprintf("the rules fail on the base, so its findings count as new: %v", err))
		}
	}
	old, uncompared, err := c.sortOutGaps(old)
	for _, verdict := range old {
		known := triage.Known{Cluster: c.head.cluster.Name, Fingerprint: triage.Fingerprint(verdict)}
		if verdict.Severity.Rank() > j.inBase[known].Rank() {
			j.inBase[known] = verdict.Severity
		}
	}
	return slices.Concat(verdicts, g.head.atConfiguredSeverity(uncompared)), cmp.Or(err, ctx.Err())
}

// isIdle reports whether the cluster is rendered from the same files to the same objects as in the
// base, so that one evaluation serves for both.
func (c *change) isIdle() (bool, error) {
	before, after := c.base.cluster, c.head.cluster
	sameOwner := func(a, b *model.Owner) bool {
		return a.Ref == b.Ref && a.Rendered == b.Rendered && slices.Equal(a.Files, b.Files) && sameContent(a.Object, b.Object)
	}
	sameOutput := func(a, b *model.Object) bool {
		return a.SchemaDigest == b.SchemaDigest && reflect.DeepEqual(a.Manifest, b.Manifest)
	}
	if after.Remote || !slices.EqualFunc(before.Owners, after.Owners, sameOwner) || !slices.EqualFunc(before.Objects, after.Objects, sameOutput) {
		return false, nil
	}
	for _, owner := range after.Owners {
		if touched, err := c.touchesFiles(owner.Files, false); touched || err != nil {
			return false, err
		}
	}
	return true, nil
}

// sortOutGaps takes from the base's verdicts the gaps that must not excuse the work tree's, and
// warns where a gap in the base leaves a part of the change without a comparison.
func (c *change) sortOutGaps(old []model.Verdict) (excuses, uncompared []model.Verdict, err error) {
	hidden, warned := c.head.cluster.Unrendered(), map[string]bool{}
	for _, gap := range old {
		if gap.Rule != model.NotRendered && gap.Rule != model.RenderFailed || gap.Subject == nil {
			excuses = append(excuses, gap)
			continue
		}
		id := gap.Subject.ID()
		touched, err := c.touches(id)
		if err != nil {
			return nil, nil, err
		}
		failsAlike := gap.Rule == model.RenderFailed && slices.ContainsFunc(c.head.cluster.Gaps, func(now model.Verdict) bool { return sameFailure(gap, now) })
		if !touched || failsAlike {
			excuses = append(excuses, gap)
		}
		// Any other gap in the work tree is reported by itself.
		wasUnknown := gap.Rule == model.NotRendered && !hidden[id] && !hidden.Hides(gap.Subject)
		if touched && (failsAlike || wasUnknown) && !warned[id] {
			warned[id], uncompared = true, append(uncompared, c.uncompared(gap, failsAlike))
		}
	}
	return excuses, uncompared, nil
}

// sameFailure passes over line numbers, which any edit moves.
func sameFailure(a, b model.Verdict) bool {
	words := func(text string) []string {
		return strings.FieldsFunc(text, func(r rune) bool { return '0' <= r && r <= '9' })
	}
	return a.Rule == b.Rule && a.At.File == b.At.File && slices.Equal(words(a.Message), words(b.Message))
}

func (c *change) uncompared(gap model.Verdict, stillFails bool) model.Verdict {
	warning := model.Verdict{
		Rule: model.InputUnknown, Severity: model.Warning, Key: "base", Subject: gap.Subject,
		At:      model.Place{Object: gap.Subject, Path: model.PathOf("metadata", "name"), InBase: true},
		Message: "the rules about changes have nothing to compare with, since in the base " + gap.Message, Help: gap.Help,
	}
	// It may have gone together with an owner above it.
	for _, above := range gap.Subject.Lineage() {
		if c.head.owner(above.ID()) != nil {
			break
		}
		warning.At.Object = above.Object
	}
	if owner := c.head.owner(gap.Subject.ID()); owner != nil {
		warning.Subject, warning.At.Object, warning.At.InBase = owner.Object, owner.Object, false
	}
	if stillFails {
		warning.Message, warning.Help = "the change is neither checked nor applied while, as in the base, "+gap.Message, "mend that failure first"
	}
	return warning
}

// locate is view.locate, with the findings about the change on lines of the change.
func (g *gate) locate(ctx context.Context, c *change, verdicts []model.Verdict) ([]model.Finding, error) {
	var others []model.Verdict
	var findings []model.Finding
	secrets, oldSecrets := secretsOf(c.head.cluster), secretsOf(c.base.cluster)
	for _, verdict := range verdicts {
		if !g.aboutChanges[verdict.Rule] && !verdict.At.InBase || c.base.cluster == nil {
			others = append(others, verdict)
			continue
		}
		finding, err := c.locate(ctx, verdict)
		if err != nil {
			return nil, err
		}
		// The text can quote either revision.
		finding = finished(finding, model.Verdict{Subject: c.base.counterpart(verdict.Subject)}, oldSecrets)
		findings = append(findings, finished(finding, verdict, secrets))
	}
	located, err := g.head.locate(ctx, c.head.cluster, c.head.rerenderer, others)
	return append(located, findings...), err
}
