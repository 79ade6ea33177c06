package cli

import (
	"context"
	"strings"

	"github.com/spf13/pflag"

	"github.com/gitlint/gitlint/internal/lint"
	"github.com/gitlint/gitlint/internal/model"
	"github.com/gitlint/gitlint/internal/query"
	"github.com/gitlint/gitlint/internal/report"
)

func valuesCommand() command {
	return command{
		name:      "values",
		arguments: "[NAMESPACE/]RELEASE",
		summary:   "Print the values that a HelmRelease hands to Helm",
		about:     "They are valuesFrom and spec.values, after patches and variables. Clusters that agree share one document.",
		formats:   []string{"yaml", "json"},
		setup: func(flags *pflag.FlagSet) action {
			all := flags.Bool("all", false, "lay them over the chart's defaults")
			failOn := failOnFlag(flags)
			return func(ctx context.Context, s *session) error {
				name, err := s.named(1)
				if err != nil {
					return err
				}
				subject := &query.Subject{Among: query.Releases, Name: name}
				return s.withAsked(ctx, subject, failOn(), func(asked *lint.Asked) ([]model.Ref, error) {
					pick, err := asked.Named(subject.Among, name)
					if err != nil {
						return nil, err
					}
					answers, err := asked.Values(ctx, pick, *all)
					if err != nil {
						return nil, err
					}
					return printAnswers(s, asked, answers, func(v *query.Values, clusters string) error {
						return report.Document(s.stdout, valuesHeading(v, clusters, *all), v.Values)
					})
				})
			}
		},
	}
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
