package cli

import (
	"context"

	"github.com/spf13/pflag"

	"github.com/gitlint/gitlint/internal/lint"
	"github.com/gitlint/gitlint/internal/model"
	"github.com/gitlint/gitlint/internal/report"
)

func fetchCommand() command {
	return command{
		name:      "fetch",
		arguments: "[PATH…]",
		summary:   "Fill the cache, so that later runs work with --offline",
		about:     "Everything that can move is looked up anew: ranges, branches, versions and tags.",
		setup: func(flags *pflag.FlagSet) action {
			failOn := failOnFlag(flags)
			base := flags.String("base", "", "also fetch what the merge base with `REF` needs")
			return func(ctx context.Context, s *session) error {
				s.options.Refresh, s.selection.Base = true, *base
				return s.withRun(ctx, s.args, func(run *lint.Session) error { return fetch(ctx, s, run, failOn()) })
			}
		},
	}
}

// fetch renders, because what one source holds decides which others are needed.
func fetch(ctx context.Context, s *session, run *lint.Session, failOn model.Severity) error {
	before, rendering, err := run.RenderChange(ctx, s.selection, "")
	if err != nil {
		return err
	}
	clusters := rendering.Clusters
	if before != nil {
		clusters = append(before.Clusters, clusters...)
	}
	notes, err := run.FetchSchemas(ctx, clusters)
	if err != nil {
		return err
	}
	rendering.Report.Notes = append(rendering.Report.Notes, notes...)
	if err := run.CacheError(); err != nil {
		return err
	}
	outcome := s.reportGaps(rendering.Report, failOn)
	s.stdout.printf("Fetched and rendered %s.\n", report.Coverage(rendering.Report.Coverage))
	return outcome
}
