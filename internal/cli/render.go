package cli

import (
	"cmp"
	"context"
	"encoding/json"

	"github.com/spf13/pflag"

	"github.com/gitlint/gitlint/internal/lint"
	"github.com/gitlint/gitlint/internal/model"
	"github.com/gitlint/gitlint/internal/report"
)

func (s *session) renderFlags(flags *pflag.FlagSet) {
	s.phaseFlag(flags)
	s.failOnFlag(flags)
	flags.BoolVar(&s.showSecrets, "show-secrets", false, "print the values of Secrets, wherever they are")
	flags.StringSliceVar(&s.part.Owners, "owner", nil,
		"print only what the Kustomization, HelmRelease or ResourceSet `ID` applies (repeatable)")
	flags.StringSliceVar(&s.part.Kinds, "kind", nil, "print only objects of `KIND` (repeatable)")
	flags.StringSliceVarP(&s.part.Namespaces, "namespace", "n", nil, "print only objects in `NAMESPACE` (repeatable)")
}

func (s *session) render(ctx context.Context) error {
	s.selection.AsJudged = s.format == "input"
	if s.selection.AsJudged && s.phase != "" {
		return s.usagef("--format input takes no --phase, since a rule sees both")
	}
	if s.selection.AsJudged && len(s.part.Owners)+len(s.part.Kinds)+len(s.part.Namespaces) > 0 {
		return s.usagef("--format input takes no --owner, --kind or --namespace, since a rule sees a whole cluster")
	}
	return s.withRun(ctx, s.args, func(run *lint.Session) error {
		rendering, err := run.Render(ctx, s.selection, s.phase)
		if err != nil {
			return err
		}
		restsOn, err := s.part.Narrow(rendering.Clusters)
		if err == nil {
			err = s.printRendering(run, rendering)
		}
		return s.conclude(err, rendering.Report, restsOn)
	})
}

func (s *session) printRendering(run *lint.Session, rendering *lint.Rendering) error {
	clusters, err := s.printable(rendering)
	if err != nil {
		return err
	}
	if !s.selection.AsJudged {
		return report.Manifests(s.stdout, s.format, clusters)
	}
	for _, cluster := range clusters {
		input, err := run.Input(cluster)
		if err != nil {
			return err
		}
		if err := report.JSON(s.stdout, json.RawMessage(input)); err != nil {
			return err
		}
	}
	return nil
}

// printable gives a rendering's clusters with the values of Secrets masked, except under --show-secrets.
func (s *session) printable(rendering *lint.Rendering) (clusters []*model.Cluster, err error) {
	clusters = make([]*model.Cluster, len(rendering.Clusters))
	for i, sealed := range rendering.Clusters {
		if s.showSecrets {
			clusters[i] = sealed.Unmasked()
		} else if clusters[i], err = sealed.Masked(); err != nil {
			return nil, err
		}
	}
	return clusters, nil
}

func (s *session) fetchFlags(flags *pflag.FlagSet) {
	s.failOnFlag(flags)
	flags.StringVar(&s.selection.Base, "base", "", "also fetch what the merge base with `REF` needs")
}

// fetch renders, because what one source holds decides which others are needed.
func (s *session) fetch(ctx context.Context) error {
	s.options.Refresh = true
	return s.withRun(ctx, s.args, func(run *lint.Session) error {
		base, head, err := run.RenderChange(ctx, s.selection, "")
		if err != nil {
			return err
		}
		clusters := head.Clusters
		if base != nil {
			clusters = append(base.Clusters, clusters...)
		}
		notes, err := run.FetchSchemas(ctx, clusters)
		if err := cmp.Or(err, run.CacheError()); err != nil {
			return err
		}
		head.Report.Notes = append(head.Report.Notes, notes...)
		outcome := s.reportGaps(head.Report)
		s.stdout.printf("Fetched and rendered %s.\n", report.Coverage(head.Report.Coverage))
		return outcome
	})
}
