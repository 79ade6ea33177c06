package cli

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"github.com/spf13/pflag"

	"github.com/gitlint/gitlint/internal/lint"
	"github.com/gitlint/gitlint/internal/model"
	"github.com/gitlint/gitlint/internal/query"
	"github.com/gitlint/gitlint/internal/report"
)

func whyCommand() command {
	return command{
		name:      "why",
		arguments: "KIND/[NAMESPACE/]NAME [FIELD]",
		summary:   "Show the line that sets a field, and the lines that it overrides",
		about: "Write FIELD as a finding does: 'spec.template.spec.containers[name=app].image'.\n" +
			"Without it, why shows the object's file and its chain of owners.",
		formats: []string{"text", "json"},
		setup: func(flags *pflag.FlagSet) action {
			failOn := failOnFlag(flags)
			return func(ctx context.Context, s *session) error {
				name, err := s.named(2)
				if err != nil {
					return err
				}
				subject := &query.Subject{Among: query.Objects, Name: name}
				return s.withAsked(ctx, subject, failOn(), func(asked *lint.Asked) ([]model.Ref, error) {
					pick, err := asked.Named(subject.Among, name)
					if err != nil {
						return nil, err
					}
					traces, err := asked.Trace(ctx, pick, query.Spelt(cmp.Or(s.args[1:]...)))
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
		},
	}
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
		row("template", fmt.Sprintf("%s of chart %s %s", spellPosition(model.Position{File: c.File, Line: c.Line}), c.Chart, c.Version))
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
	if text = strings.TrimSuffix(text, "\n"); model.Map(t.Value) == nil && model.List(t.Value) == nil && !strings.Contains(text, "\n") {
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
