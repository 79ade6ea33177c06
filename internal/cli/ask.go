package cli

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/gitlint/gitlint/internal/lint"
	"github.com/gitlint/gitlint/internal/model"
	"github.com/gitlint/gitlint/internal/query"
	"github.com/gitlint/gitlint/internal/report"
)

// withAsked renders the clusters for a question about a subject, or else about those of the PATHs. answer prints, and
// gives the owners that its answer rests on, or nil for all. Their gaps then go to standard error.
func (s *session) withAsked(
	ctx context.Context, subject *query.Subject, failOn model.Severity, answer func(*lint.Asked) ([]model.Ref, error),
) error {
	var paths []string
	if subject == nil {
		paths = s.args
	}
	return s.withRun(ctx, paths, func(run *lint.Session) error {
		asked, err := run.AskAbout(ctx, s.selection, subject)
		if err != nil {
			return err
		}
		restsOn, answerErr := answer(asked)
		gaps, err := asked.Gaps(ctx)
		if err != nil {
			return err
		}
		if answerErr != nil {
			return orHidden(answerErr, gaps)
		}
		return s.reportGaps(about(gaps, restsOn), failOn)
	})
}

// orHidden adds to an unknown name that a gap may hide it.
func orHidden(err error, gaps *model.Report) error {
	hidden := unrendered(gaps)
	if unknown, is := errors.AsType[*query.UnknownError](err); !is || hidden == 0 || unknown.What == query.AField {
		return err
	}
	return fmt.Errorf("%w\nIt may lie in %s that could not be rendered; 'gitlint graph' says which, and why",
		err, report.Count(hidden, "owner"))
}

// unrendered counts the owners whose objects are missing.
func unrendered(r *model.Report) (count int) {
	for _, tally := range []model.Tally{r.Coverage.Kustomizations, r.Coverage.HelmReleases, r.Coverage.ResourceSets} {
		count += tally.Total - tally.Rendered
	}
	return count
}

// about drops the gaps of other owners. Nil stands for all.
func about(gaps *model.Report, owners []model.Ref) *model.Report {
	ids := map[string]bool{}
	for _, owner := range owners {
		ids[owner.ID()] = true
	}
	gaps.Findings = slices.DeleteFunc(gaps.Findings, func(f model.Finding) bool {
		return owners != nil && f.Object != nil && !ids[f.Object.ID()]
	})
	return gaps
}

// printAnswers prints a JSON array, or each answer as text. It gives what the answers rest on.
func printAnswers[A query.Answering](
	s *session, asked *lint.Asked, answers []A, text func(answer A, clusters string) error,
) ([]model.Ref, error) {
	restsOn := []model.Ref{}
	for _, answer := range answers {
		restsOn = append(restsOn, answer.Common().RestsOn...)
	}
	if s.format == "json" {
		return restsOn, report.JSON(s.stdout, answers)
	}
	for _, answer := range answers {
		names := slices.Clone(answer.Common().Clusters)
		for i, name := range names {
			names[i] = asked.Labels.Of(name)
		}
		if err := text(answer, strings.Join(names, ", ")); err != nil {
			return nil, err
		}
	}
	return restsOn, nil
}

// line prints one line that holds text from the repository.
func (s *session) line(format string, args ...any) {
	s.stdout.printf("%s\n", report.Line(strings.TrimRight(fmt.Sprintf(format, args...), " ")))
}

// named is the first argument of a command that takes at most n.
func (s *session) named(n int) (string, error) {
	if len(s.args) == 0 {
		return "", s.usagef("%s needs %s", s.command.name, strings.Fields(s.command.arguments)[0])
	}
	return s.args[0], s.atMost(n)
}
