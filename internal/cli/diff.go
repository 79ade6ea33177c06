package cli

import (
	"context"
	"slices"
	"strings"

	"github.com/spf13/pflag"

	"github.com/gitlint/gitlint/internal/lint"
	"github.com/gitlint/gitlint/internal/model"
	"github.com/gitlint/gitlint/internal/report"
	"github.com/gitlint/gitlint/internal/report/diff"
)

func diffCommand() command {
	return command{
		name:      "diff",
		arguments: "--base REF|--between A,B [PATH…]",
		summary:   "Show how the rendered objects differ from the base's, or between two clusters",
		about:     "The exit code is 0 whether or not they differ, and 1 if the work tree could not be rendered in full.",
		formats:   []string{"text", "markdown", "json"},
		setup: func(flags *pflag.FlagSet) action {
			base := flags.String("base", "", "compare with the merge base of `REF` and HEAD")
			var options diff.Options
			flags.StringSliceVar(&options.Between, "between", nil, "show how cluster B differs from cluster A, given as `A,B`")
			flags.StringSliceVar(&options.Kinds, "kind", nil, "show only objects of `KIND`, and these in full (repeatable)")
			flags.StringSliceVarP(&options.Namespaces, "namespace", "n", nil, "show only objects in `NAMESPACE` (repeatable)")
			limit := flags.Int("markdown-limit", report.DefaultMarkdownBytes, "keep the Markdown within `BYTES`")
			phase, failOn := phaseFlag(flags), failOnFlag(flags)
			return func(ctx context.Context, s *session) error {
				switch between := options.Between; {
				case !flags.Changed("between"):
					if s.selection.Base = *base; *base == "" {
						return s.usagef("diff needs --base REF or --between A,B")
					}
				case len(between) != 2 || slices.Contains(between, "") || between[0] == between[1]:
					return s.usagef("--between takes two clusters, such as staging,prod")
				case flags.Changed("base") || s.selection.Cluster != "" || s.selection.Shards > 0 || s.selection.Live != "":
					return s.usagef("--between takes no --base, --cluster, --shard or --live")
				}
				if *limit < minMarkdownBytes {
					return s.usagef("--markdown-limit must be at least %d", minMarkdownBytes)
				}
				options.InFull = s.format == "json" || len(options.Kinds) > 0
				return s.withRun(ctx, s.args, func(run *lint.Session) error { return s.diff(ctx, run, phase(), failOn(), options, *limit) })
			}
		},
	}
}

func (s *session) diff(ctx context.Context, run *lint.Session, phase model.Phase, failOn model.Severity, options diff.Options, limit int) error {
	var base, head *lint.Rendering
	var err error
	if options.Between == nil {
		base, head, err = run.RenderChange(ctx, s.selection, phase)
	} else {
		base, head, err = run.RenderBetween(ctx, s.selection, phase, options.Between[0], options.Between[1])
	}
	if err != nil {
		return err
	}
	for _, side := range []*lint.Rendering{base, head} {
		if s.format != "json" {
			side.Report.Labels = head.Report.Labels
			side.Report = side.Report.Labelled()
		}
		for i, cluster := range side.Clusters {
			if options.Between != nil {
				side.Clusters[i].Name = strings.Join(options.Between, " -> ")
			} else if s.format != "json" {
				side.Clusters[i].Name = head.Report.Labels.Of(cluster.Name)
			}
		}
	}
	result, err := diff.Compare(sideOf(base), sideOf(head), options)
	if err != nil {
		return err
	}
	switch s.format {
	case "json":
		err = report.JSON(s.stdout, result)
	case "markdown":
		err = result.Markdown(s.stdout, limit)
	default:
		err = result.Text(s.stdout, s.color(s.stdout))
	}
	if err != nil {
		return err
	}
	if options.Between != nil {
		head.Report.Findings = append(head.Report.Findings, base.Report.Findings...)
	}
	s.printNotes(head.Report)
	return verdict(head.Report, failOn)
}

// sideOf includes the waived gaps, since they leave the comparison just as incomplete.
func sideOf(rendering *lint.Rendering) diff.Side {
	return diff.Side{Clusters: rendering.Clusters, Gaps: slices.Concat(rendering.Report.Findings, rendering.Report.Suppressed)}
}
