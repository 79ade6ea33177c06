package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/pflag"

	"github.com/gitlint/gitlint/internal/lint"
	"github.com/gitlint/gitlint/internal/model"
	"github.com/gitlint/gitlint/internal/query"
	"github.com/gitlint/gitlint/internal/report"
)

// withAsked renders the clusters for a question about a subject, or else about those of the PATHs. answer prints, and
// gives the owners that its answer rests on.
func (s *session) withAsked(
	ctx context.Context, subject *query.Subject, answer func(*lint.Asked) ([]model.Ref, error),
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
		return s.conclude(answerErr, gaps, restsOn)
	})
}

// conclude ends a command that has printed its answer, or has failed to with err. It reports the gaps of the owners
// that the answer rests on, where nil stands for all. To an unknown name it adds that a gap may hide it.
func (s *session) conclude(err error, gaps *model.Report, restsOn []model.Ref) error {
	unknown, isUnknown := errors.AsType[*query.UnknownError](err)
	if hidden := unrendered(gaps); isUnknown && hidden > 0 && unknown.What != query.AField {
		return fmt.Errorf("%w\nIt may lie in %s that could not be rendered; 'gitlint graph' says which, and why",
			err, report.Count(hidden, "owner"))
	}
	if err != nil {
		return err
	}
	ids := map[string]bool{}
	for _, owner := range restsOn {
		ids[owner.ID()] = true
	}
	gaps.Findings = slices.DeleteFunc(gaps.Findings, func(f model.Finding) bool {
		return restsOn != nil && f.Object != nil && !ids[f.Object.ID()]
	})
	return s.reportGaps(gaps)
}

// unrendered counts the owners whose objects are missing.
func unrendered(r *model.Report) (count int) {
	for _, tally := range []model.Tally{r.Coverage.Kustomizations, r.Coverage.HelmReleases, r.Coverage.ResourceSets} {
		count += tally.Total - tally.Rendered
	}
	return count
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
		if err := text(answer, answer.Common().Where(asked.Labels)); err != nil {
			return nil, err
		}
	}
	return restsOn, nil
}

// line prints one line that holds text from the repository.
func (s *session) line(format string, args ...any) {
	s.stdout.printf("%s\n", report.Line(strings.TrimRight(fmt.Sprintf(format, args...), " ")))
}

// subject is what the first argument names, for a command that takes at most n.
func (s *session) subject(among query.Among, n int) (*query.Subject, error) {
	if len(s.args) == 0 {
		return nil, s.usagef("%s needs %s", s.command.name, strings.Fields(s.command.arguments)[0])
	}
	return &query.Subject{Among: among, Name: s.args[0]}, s.atMost(n)
}

func (s *session) valuesFlags(flags *pflag.FlagSet) {
	flags.BoolVar(&s.allValues, "all", false, "lay them over the chart's defaults")
	s.failOnFlag(flags)
}

func (s *session) values(ctx context.Context) error {
	subject, err := s.subject(query.Releases, 1)
	if err != nil {
		return err
	}
	return s.withAsked(ctx, subject, func(asked *lint.Asked) ([]model.Ref, error) {
		answers, err := asked.Values(ctx, subject.Name, s.allValues)
		if err != nil {
			return nil, err
		}
		return printAnswers(s, asked, answers, func(v *query.Values, clusters string) error {
			return report.Document(s.stdout, valuesHeading(v, clusters, s.allValues), v.Values)
		})
	})
}

func valuesHeading(v *query.Values, clusters string, all bool) string {
	heading := v.Release.String() + " in " + clusters
	if v.Chart != "" {
		heading += strings.TrimSpace(", chart " + v.Chart + " " + v.Version)
	}
	switch {
	case v.Values == nil:
		return heading + "; its values cannot be composed"
	case all && !v.Defaults:
		heading += "; without the chart's defaults"
	}
	if v.Incomplete {
		heading += "; some values are encrypted or made outside Git"
	}
	return heading
}

func (s *session) why(ctx context.Context) error {
	subject, err := s.subject(query.Objects, 2)
	if err != nil {
		return err
	}
	return s.withAsked(ctx, subject, func(asked *lint.Asked) ([]model.Ref, error) {
		traces, err := asked.Why(ctx, subject.Name, cmp.Or(s.args[1:]...))
		if err != nil {
			return nil, err
		}
		return printAnswers(s, asked, traces, func(t *query.Trace, clusters string) error {
			if t != traces[0] {
				s.line("")
			}
			s.line("%s in %s", t.Object, clusters)
			return s.printTrace(t)
		})
	})
}

func (s *session) printTrace(t *query.Trace) error {
	row := func(label, text string) { s.line("  %-11s %s", label, text) }
	label := "set at"
	switch {
	case t.Field == "" && !t.Indirect:
		label = "written at"
	case !t.Set || t.Default && t.Indirect:
		label = "nearest"
	case t.Indirect:
		label = "comes from"
	}
	if err := s.printValue(t); err != nil {
		return err
	}
	if t.Location.File != "" {
		row(label, spellLine(t.Line))
	}
	if t.Uses != nil {
		row("used at", spellLine(*t.Uses))
	}
	for _, v := range t.Variables {
		if v.Location.File == "" || v.Location != t.Location {
			row("variable", spellVariable(v))
		}
	}
	for _, line := range t.Overrides {
		row("overrides", spellLine(line))
	}
	if t.Default {
		row("values key", t.ValuesKey+", left at the chart's default")
	} else if t.ValuesKey != "" {
		row("values key", t.ValuesKey)
	}
	if c := t.Template; c != nil {
		row("template", spellPosition(model.Position{File: c.File, Line: c.Line})+" of chart "+c.Chart+" "+c.Version)
	}
	for _, link := range t.Owners {
		row("applied by", link.Owner.String()+"  "+cmp.Or(spellPosition(link.Location), "(not in Git)"))
	}
	return nil
}

// printValue prints a single value on the field's line, and a mapping, a list or a block of text below it.
func (s *session) printValue(t *query.Trace) error {
	switch {
	case t.Field == "":
		return nil
	case !t.Set:
		s.line("%s is not set", t.Field)
		return nil
	}
	text, err := report.YAML(t.Value)
	text = strings.TrimSuffix(text, "\n")
	if !model.IsCollection(t.Value) && !strings.Contains(text, "\n") {
		s.line("%s: %s", t.Field, text)
		return err
	}
	s.line("%s:", t.Field)
	for line := range strings.SplitSeq(text, "\n") {
		s.line("    %s", line)
	}
	return err
}

func spellVariable(v query.Variable) string {
	if !v.Set {
		return v.Name + " is not defined"
	}
	return fmt.Sprintf("%s is %q  %s", v.Name, v.Value, cmp.Or(spellPosition(v.Location), "(not in Git)"))
}

func spellLine(line query.Line) string {
	if len(line.Excerpt) > 2*helpWidth {
		line.Excerpt = ""
	}
	return spellPosition(line.Location) + "  " + line.Excerpt
}

func spellPosition(at model.Position) string {
	if at.Line == 0 {
		return at.File
	}
	return fmt.Sprintf("%s:%d", at.File, at.Line)
}
