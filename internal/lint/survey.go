package lint

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/gitlint/gitlint/internal/cluster/secret"
	"github.com/gitlint/gitlint/internal/model"
	"github.com/gitlint/gitlint/internal/render"
	"github.com/gitlint/gitlint/internal/repo/git"
	"github.com/gitlint/gitlint/internal/triage"
)

// survey is what a cluster of the fleet shows of itself before any rule runs.
type survey struct {
	// Reads is true where it reads the repository.
	Reads bool
	// Sources are the cluster's, each with its URL.
	Sources []string
	// Unrendered are the fleet's owners that were not rendered.
	Unrendered []string
}

// survey renders a cluster's head. Unless the plan is thorough, it leaves out the charts that it would have to download.
func (v *view) survey(ctx context.Context, start model.EntryPoint) (survey, error) {
	entry, err := v.entry(start)
	if err != nil {
		return survey{}, err
	}
	entry.Survey = !v.thorough
	v.options.Progress("surveying " + start.Name)
	result, err := v.renderer.Cluster(ctx, v.repository, entry)
	if err != nil {
		return survey{}, fmt.Errorf("render %s: %w", start.Name, err)
	}
	return v.surveyOf(result.Clusters, false), nil
}

func (v *view) surveyOf(clusters []*model.Cluster, withReleases bool) (s survey) {
	for _, cluster := range clusters {
		for _, owner := range cluster.Owners {
			if v.readsTenant(owner) {
				s.Reads = true
			} else if !owner.Rendered && (withReleases || owner.Release == nil) && !render.IsTenants(owner.Object) && !isDormant(cluster, owner) {
				s.Unrendered = append(s.Unrendered, owner.String())
			}
		}
		for _, object := range cluster.Objects {
			if object.Group() == model.SourceGroup && object.Kind != "HelmChart" && !withReleases {
				address, _, _ := strings.Cut(model.Text(object.Manifest, "spec", "url"), "?")
				s.Sources = append(s.Sources, strings.TrimSuffix(object.ID()+" at "+git.RepositoryID(address), " at "))
			}
		}
	}
	if s.Reads {
		s.Sources = nil
	}
	masks := secret.Of(clusters...)
	s.Sources, s.Unrendered = masks.Notes(s.Sources), masks.Notes(s.Unrendered)
	return s
}

// readsTenant is also true for an owner that failed before it came to the repository's files.
func (v *view) readsTenant(owner *model.Owner) bool {
	return ownerReads(owner, ".") || v.failsOnTenant(owner)
}

// failsOnTenant recognises an owner that has the repository for its source, and has read none of its files.
func (v *view) failsOnTenant(owner *model.Owner) bool {
	return !owner.Rendered && !ownerReads(owner, ".") && v.repository.StandsIn(owner.Source) && owner.Source.Kind != "HelmRepository"
}

// inFleet looks at the steps of a fleet's clusters. If none reads the repository, it runs them again with every chart.
func inFleet[T any](v *view, steps []step[T], run func([]model.EntryPoint) ([]step[T], error)) (_ []step[T], err error) {
	if !slices.ContainsFunc(steps, func(s step[T]) bool { return s.Survey.Reads }) {
		v.thorough = true
		if steps, err = run(v.picked); err != nil {
			return nil, err
		}
	}
	surveys := make([]survey, len(steps))
	for i, s := range steps {
		surveys[i] = s.Survey
	}
	return steps, v.noteSurveys(surveys)
}

// noteSurveys refuses a fleet in which nothing reads the repository, and tells of what could not be seen in it.
func (p *plan) noteSurveys(surveys []survey) error {
	var sources, unrendered []string
	for _, s := range surveys {
		sources, unrendered = append(sources, s.Sources...), append(unrendered, s.Unrendered...)
	}
	if len(unrendered) > 0 {
		p.unseen = []string{"not rendered in the fleet, so left out of the check: " + model.Listed(unrendered) +
			"; a run in the fleet says why"}
	}
	if slices.ContainsFunc(surveys, func(s survey) bool { return s.Reads }) {
		return nil
	}
	ids := model.Sorted(p.fleet.tenant.IDs)
	refusal := fmt.Sprintf("no cluster of the fleet %s reads this repository", p.fleet.name)
	if p.selection.Cluster != "" {
		refusal = fmt.Sprintf("the fleet's cluster %s does not read this repository", p.selection.Cluster)
	}
	lines := []string{refusal + " (" + cmp.Or(strings.Join(ids, ", "), "it has no remote") + ")"}
	if nearest := nearestSources(sources, strings.Join(ids, " ")+" /"+filepath.Base(p.root)); len(nearest) > 0 {
		lines = append(lines, "The nearest sources are:\n  "+strings.Join(nearest, "\n  "),
			"If one is built from this repository, say so in .gitlint.yaml: sources: {KIND/NAMESPACE/NAME: FOLDER}")
	}
	return errors.New(strings.Join(append(lines, p.unseen...), "\n"))
}

// nearestSources picks the sources that share the most runs of three letters with a repository's names.
func nearestSources(sources []string, names string) []string {
	const run, most = 3, 5
	shared := map[string]int{}
	sources = model.Sorted(sources)
	for _, source := range sources {
		for i := run; i <= len(names); i++ {
			if strings.Contains(source, names[i-run:i]) {
				shared[source]++
			}
		}
	}
	slices.SortStableFunc(sources, func(a, b string) int { return shared[b] - shared[a] })
	return sources[:min(len(sources), most)]
}

// concerning keeps the verdicts about the PATHs. In a fleet it also keeps those that the change causes elsewhere.
func (v *view) concerning(s subject, verdicts []model.Verdict, o *outcome) []model.Verdict {
	var fleets []triage.Known
	verdicts = slices.DeleteFunc(verdicts, func(verdict model.Verdict) bool {
		if s.scope.covers(verdict) || s.baseScope != nil && s.baseScope.covers(verdict) {
			return false
		}
		if v.fleet == nil || s.Base.Cluster == nil {
			return true
		}
		known := triage.Known{Cluster: s.Head.Cluster.Name, Fingerprint: triage.Fingerprint(verdict)}
		if before, found := o.InBase[known]; found && before.Rank() >= verdict.Severity.Rank() {
			fleets = append(fleets, known)
			return true
		}
		// What lies in the repository, outside the PATHs, was not asked for.
		return verdict.Subject != nil && verdict.Subject.File != "" && !model.InFleet(verdict.Subject.File)
	})
	for _, known := range fleets { // They would look like findings that the change has cured.
		delete(o.InBase, known)
	}
	return verdicts
}
