package cli

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/spf13/pflag"

	"github.com/gitlint/gitlint/internal/lint"
	"github.com/gitlint/gitlint/internal/model"
	"github.com/gitlint/gitlint/internal/report"
	"github.com/gitlint/gitlint/internal/report/diff"
)

func (s *session) diffFlags(flags *pflag.FlagSet) {
	flags.StringVar(&s.selection.Base, "base", "", "compare with the merge base of `REF` and HEAD")
	flags.StringSliceVar(&s.between, "between", nil, "show how cluster B differs from cluster A, given as `A,B`")
	flags.StringSliceVar(&s.part.Kinds, "kind", nil, "show only objects of `KIND`, and these in full (repeatable)")
	flags.StringSliceVarP(&s.part.Namespaces, "namespace", "n", nil, "show only objects in `NAMESPACE` (repeatable)")
	flags.IntVar(&s.markdownBytes, "markdown-limit", report.DefaultMarkdownBytes, "keep the Markdown within `BYTES`")
	s.phaseFlag(flags)
	s.failOnFlag(flags)
}

func (s *session) diff(ctx context.Context) error {
	switch {
	case !s.flags.Changed("between"):
		if s.selection.Base == "" {
			return s.usagef("diff needs --base REF or --between A,B")
		}
	case len(s.between) != 2 || slices.Contains(s.between, "") || s.between[0] == s.between[1]:
		return s.usagef("--between takes two clusters, such as staging,prod")
	case s.flags.Changed("base") || s.selection.Cluster != "" || s.selection.Shards > 0 || s.selection.Live != "":
		return s.usagef("--between takes no --base, --cluster, --shard or --live")
	}
	if s.markdownBytes < minMarkdownBytes {
		return s.usagef("--markdown-limit must be at least %d", minMarkdownBytes)
	}
	return s.withRun(ctx, s.args, func(run *lint.Session) error { return s.printDiff(ctx, run) })
}

func (s *session) printDiff(ctx context.Context, run *lint.Session) (err error) {
	var base, head *lint.Rendering
	if s.between == nil {
		base, head, err = run.RenderChange(ctx, s.selection, s.phase)
	} else {
		base, head, err = run.RenderBetween(ctx, s.selection, s.phase, s.between[0], s.between[1])
	}
	if err != nil {
		return err
	}
	labels := head.Report.Labels
	if s.format == "json" { // Programs get the clusters' own names.
		labels = nil
	}
	inFull := s.format == "json" || len(s.part.Kinds) > 0
	options := diff.Options{Filter: s.part.Filter, Between: s.between, InFull: inFull}
	result, err := diff.Compare(s.sideOf(base, labels), s.sideOf(head, labels), options)
	if err != nil {
		return err
	}
	switch s.format {
	case "json":
		err = report.JSON(s.stdout, result)
	case "markdown":
		err = result.Markdown(s.stdout, s.markdownBytes)
	default:
		err = result.Text(s.stdout, s.color(s.stdout))
	}
	if err != nil {
		return err
	}
	if s.between != nil {
		head.Report.Findings = append(head.Report.Findings, base.Report.Findings...)
	}
	s.printNotes(head.Report)
	return s.verdict(head.Report)
}

// sideOf names a rendering's clusters as the diff shows them. Its gaps include the waived ones, since they leave
// the comparison just as incomplete.
func (s *session) sideOf(rendering *lint.Rendering, labels model.Labels) diff.Side {
	for i, cluster := range rendering.Clusters {
		rendering.Clusters[i].Name = cmp.Or(strings.Join(s.between, " -> "), labels.Of(cluster.Name))
	}
	rendering.Report.Labels = labels
	gaps := rendering.Report.Labelled()
	return diff.Side{Clusters: rendering.Clusters, Gaps: slices.Concat(gaps.Findings, gaps.Suppressed)}
}
