package lint

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"sync"

	"golang.org/x/sync/errgroup"

	"github.com/gitlint/gitlint/internal/cluster"
	"github.com/gitlint/gitlint/internal/locate"
	"github.com/gitlint/gitlint/internal/model"
	"github.com/gitlint/gitlint/internal/repo/git"
	"github.com/gitlint/gitlint/internal/repo/tree"
	"github.com/gitlint/gitlint/internal/triage"
)

// Check lints the session's files.
func (s *Session) Check(ctx context.Context, selection Selection) (*model.Report, error) {
	report, err := s.check(ctx, s.work, selection, nil)
	if err != nil || !selection.Merging || len(report.Findings) == 0 {
		return report, err
	}
	selection.Base = git.MergeHead
	other, err := s.check(ctx, s.work, selection, nil)
	if err != nil {
		return nil, err
	}
	newToBoth := map[string]bool{}
	for _, f := range other.Findings {
		newToBoth[f.Fingerprint] = true
	}
	findings := report.Findings
	report.Findings = nil
	for _, f := range findings {
		if newToBoth[f.Fingerprint] {
			report.Findings = append(report.Findings, f)
		} else {
			f.Reason = triage.ReasonBase
			report.Suppressed = append(report.Suppressed, f)
		}
	}
	return report, nil
}

func (s *Session) check(ctx context.Context, repo tree.Tree, selection Selection, observe func(*model.Cluster)) (*model.Report, error) {
	in := triage.Input{Config: s.config, Rules: s.Rules(), Repo: repo, Now: selection.Now, Network: selection.CheckImages}
	var err error
	if in.Baseline, err = s.baseline(selection); err != nil {
		return nil, err
	}
	head, err := s.workView(ctx, repo, selection)
	if err != nil {
		return nil, err
	}
	accepted, hasAllTrailers, err := head.acceptances(ctx)
	if err != nil {
		return nil, err
	}
	head.observe, in.Accepted, in.Committing = observe, accepted, selection.Committing
	outcomes, err := head.judgeAll(ctx)
	if err != nil {
		return nil, err
	}
	in.Partial = head.isPartial()
	if head.base != nil {
		findings, err := head.unapplied(ctx, outcomes)
		if err != nil {
			return nil, err
		}
		in.InBase, in.BaseRepo = map[triage.Known]model.Severity{}, head.base.repo
		outcomes = append(outcomes, outcome{Findings: findings, Notes: head.baseNotes()})
	}
	report, err := head.report(in, outcomes)
	if err != nil {
		return nil, err
	}
	if !hasAllTrailers && slices.ContainsFunc(report.Findings, func(f model.Finding) bool { return f.Accept != "" }) {
		report.Notes = append(report.Notes, shallowNote)
	}
	return report, nil
}

// judgeAll compiles the rules while the clusters render, and not at all if the cache has every outcome.
func (v *view) judgeAll(ctx context.Context) (_ []outcome, err error) {
	group, ctx := errgroup.WithContext(ctx)
	compile := sync.OnceFunc(func() {
		group.Go(func() error {
			defer v.server.Prepare()
			return v.rules.Compile(ctx)
		})
	})
	if v.outcomes, err = v.newOutcomeCache(compile); err != nil {
		return nil, err
	}
	if v.outcomes == nil || len(v.picked) == 0 {
		compile()
	}
	var entries [][]outcome
	group.Go(func() (err error) {
		entries, err = eachRendered(ctx, v, judgeEntry)
		return err
	})
	err = group.Wait()
	return slices.Concat(entries...), err
}

// baseline reads the selection's baseline, or else the config's. It is nil where there is none.
func (s *Session) baseline(selection Selection) (baseline *triage.Baseline, err error) {
	switch name := s.config.Baseline; {
	case selection.NoBaseline:
	case selection.Baseline != "":
		data, err := s.readSetting(selection.Baseline)
		if err != nil {
			return nil, fmt.Errorf("--baseline: %w", err)
		}
		return triage.ParseBaseline(s.displayName(selection.Baseline), data)
	case name != "":
		files, inside, _ := s.locate(name)
		data, err := files.Read(inside)
		if err != nil {
			return nil, s.configError(name, err)
		}
		return triage.ParseBaseline(name, data)
	}
	return baseline, nil
}

func (v *view) report(in triage.Input, outcomes []outcome) (*model.Report, error) {
	report := &model.Report{Labels: v.labels}
	in.Labels = v.labels
	for _, o := range outcomes {
		in.Findings, in.Files, in.Live = append(in.Findings, o.Findings...), append(in.Files, o.Files...), in.Live || o.Live
		maps.Copy(in.InBase, o.InBase)
		addCoverage(&report.Coverage, o.Coverage)
		report.UnvalidatedKinds = append(report.UnvalidatedKinds, o.UnvalidatedKinds...)
		report.UnjudgedPolicies = append(report.UnjudgedPolicies, o.UnjudgedPolicies...)
		report.Printed = append(report.Printed, o.Printed...)
		report.Notes = model.Distinct(append(report.Notes, o.Notes...))
	}
	in.Files = slices.DeleteFunc(model.Sorted(in.Files), model.InFleet)
	err := v.fleet.sign(in.Findings)
	if err != nil {
		return nil, err
	}
	report.Findings, report.Suppressed, err = triage.Apply(in)
	report.Skipped, report.Notes = in.Skipped(), append(report.Notes, v.notes()...)
	return report, err
}

// judgeEntry judges one entry point's clusters.
func judgeEntry(ctx context.Context, v *view, result *rendered) (_ []outcome, err error) {
	clusters, old := result.Clusters, result.before
	if old != nil {
		clusters = slices.Concat(clusters, cluster.Abandoned(old.Clusters, clusters))
	}
	outcomes := make([]outcome, len(clusters))
	for i, head := range clusters {
		v.options.Progress("checking " + head.Name)
		if v.observe != nil {
			v.observe(head)
		}
		s := subject{Change: &locate.Change{Head: v.revision(result, head)}, scope: result.scope}
		if old != nil {
			s.Files, s.Base, s.baseScope = v.base.files, v.base.revision(old, cluster.Named(old.Clusters, head.Name)), old.scope
		}
		if i == 0 {
			s.root = result.root
			if old != nil {
				s.baseRoot = old.root
			}
		}
		if outcomes[i], err = v.judge(ctx, s); err != nil {
			return nil, err
		}
	}
	return outcomes, nil
}

func (v *view) revision(result *rendered, cluster *model.Cluster) locate.Revision {
	return locate.Revision{Cluster: cluster, Rerenderer: result.Rerenderer, Locator: v.locator}
}

// acceptances reads what the selection accepts, and the trailers of the commits since the base. Complete
// is false where a shallow clone may hide some.
func (v *view) acceptances(ctx context.Context) (all []triage.Acceptance, complete bool, err error) {
	for _, text := range v.selection.Accept {
		acceptance, err := triage.ParseAcceptance(text, "accepted with --accept", v.Rules())
		if err != nil {
			return nil, false, fmt.Errorf("--accept %q: %w", text, err)
		}
		all = append(all, acceptance)
	}
	if v.base == nil || v.selection.baseTree != nil {
		return all, true, nil
	}
	trailers, complete, err := v.git.Trailers(ctx, v.baseCommit, triage.AcceptTrailer)
	for _, trailer := range trailers {
		acceptance, err := triage.ParseAcceptance(trailer.Value, "accepted in commit "+trailer.Commit, v.Rules())
		if err != nil {
			return nil, false, fmt.Errorf("the trailer %s of commit %s: %w", triage.AcceptTrailer, trailer.Commit, err)
		}
		all = append(all, acceptance)
	}
	return all, complete, err
}

const shallowNote = "this clone is too shallow to show each commit since the base, so a trailer may have been missed; " +
	"get the history with: git fetch --unshallow"
