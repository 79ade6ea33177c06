package cli

import (
	"context"
	"encoding/json"
	"io"

	"github.com/spf13/pflag"

	"github.com/gitlint/gitlint/internal/lint"
	"github.com/gitlint/gitlint/internal/model"
	"github.com/gitlint/gitlint/internal/query"
	"github.com/gitlint/gitlint/internal/report"
)

func renderCommand() command {
	return command{
		name:      "render",
		arguments: "[PATH…]",
		summary:   "Print what Flux would apply, hooks included",
		about: "--format input prints what your own rules see, as one JSON document for each cluster.\n" +
			"What could not be rendered goes to standard error, and makes the exit code 1.",
		formats: []string{"yaml", "json", "input"},
		setup: func(flags *pflag.FlagSet) action {
			phase, failOn := phaseFlag(flags), failOnFlag(flags)
			showSecrets := flags.Bool("show-secrets", false, "print the values of Secrets, wherever they are")
			var part query.Part
			flags.StringSliceVar(&part.Owners, "owner", nil,
				"print only what the Kustomization, HelmRelease or ResourceSet `ID` applies (repeatable)")
			flags.StringSliceVar(&part.Kinds, "kind", nil, "print only objects of `KIND` (repeatable)")
			flags.StringSliceVarP(&part.Namespaces, "namespace", "n", nil, "print only objects in `NAMESPACE` (repeatable)")
			return func(ctx context.Context, s *session) error {
				s.selection.AsJudged = s.format == "input"
				if s.selection.AsJudged && phase() != "" {
					return s.usagef("--format input takes no --phase, since a rule sees both")
				}
				if s.selection.AsJudged && len(part.Owners)+len(part.Kinds)+len(part.Namespaces) > 0 {
					return s.usagef("--format input takes no --owner, --kind or --namespace, since a rule sees a whole cluster")
				}
				return s.withRun(ctx, s.args, func(run *lint.Session) error {
					rendering, err := run.Render(ctx, s.selection, phase())
					if err != nil {
						return err
					}
					restsOn, err := s.printPart(run, rendering, part, *showSecrets)
					if err != nil {
						return orHidden(err, rendering.Report)
					}
					return s.reportGaps(about(rendering.Report, restsOn), failOn())
				})
			}
		},
	}
}

// printPart gives the owners that the part rests on, or nil for all.
func (s *session) printPart(run *lint.Session, rendering *lint.Rendering, part query.Part, showSecrets bool) ([]model.Ref, error) {
	restsOn, err := part.Narrow(rendering.Clusters)
	if err != nil {
		return nil, err
	}
	var clusters []*model.Cluster
	if showSecrets {
		for _, sealed := range rendering.Clusters {
			clusters = append(clusters, sealed.Unmasked())
		}
	} else if clusters, err = masked(rendering); err != nil {
		return nil, err
	}
	if s.selection.AsJudged {
		return nil, writeInputs(s.stdout, run, clusters)
	}
	return restsOn, report.Manifests(s.stdout, s.format, clusters)
}

func writeInputs(out io.Writer, run *lint.Session, clusters []*model.Cluster) error {
	for _, cluster := range clusters {
		input, err := run.Input(cluster)
		if err != nil {
			return err
		}
		if err := report.JSON(out, json.RawMessage(input)); err != nil {
			return err
		}
	}
	return nil
}

// phaseFlag declares --phase. Without the flag, the phase is empty.
func phaseFlag(flags *pflag.FlagSet) func() model.Phase {
	var phase string
	flags.Var(choice{&phase, []string{string(model.Install), string(model.Upgrade)}}, "phase",
		"render releases for `PHASE`: install, upgrade (default: upgrade, plus the hooks that only an install has)")
	return func() model.Phase { return model.Phase(phase) }
}

func masked(rendering *lint.Rendering) (clusters []*model.Cluster, err error) {
	clusters = make([]*model.Cluster, len(rendering.Clusters))
	for i, sealed := range rendering.Clusters {
		if clusters[i], err = sealed.Masked(); err != nil {
			return nil, err
		}
	}
	return clusters, nil
}
