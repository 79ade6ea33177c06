package cli

import (
	"context"
	"encoding/json"
	"io"

	"github.com/spf13/pflag"

	"github.com/gitlint/gitlint/internal/lint"
	"github.com/gitlint/gitlint/internal/model"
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
			return func(ctx context.Context, s *session) error {
				s.selection.AsJudged = s.format == "input"
				if s.selection.AsJudged && phase() != "" {
					return s.usagef("--format input takes no --phase, since a rule sees both")
				}
				show := func(run *lint.Session, clusters []*model.Cluster) error {
					if s.selection.AsJudged {
						return writeInputs(s.stdout, run, clusters)
					}
					return report.Manifests(s.stdout, s.format, clusters)
				}
				return s.withRendering(ctx, s.args, phase(), failOn(), *showSecrets, show)
			}
		},
	}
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

// withRendering hands what could be rendered to show, masked unless the user asked for Secrets, and then
// reports what could not.
func (s *session) withRendering(
	ctx context.Context, paths []string, phase model.Phase, failOn model.Severity, showSecrets bool,
	show func(*lint.Session, []*model.Cluster) error,
) error {
	return s.withRun(ctx, paths, func(run *lint.Session) error {
		rendering, err := run.Render(ctx, s.selection, phase)
		if err != nil {
			return err
		}
		clusters := make([]*model.Cluster, len(rendering.Clusters))
		for i, sealed := range rendering.Clusters {
			if showSecrets {
				clusters[i] = sealed.Unmasked()
			} else if clusters[i], err = sealed.Masked(); err != nil {
				return err
			}
		}
		if err := show(run, clusters); err != nil {
			return err
		}
		return s.reportGaps(rendering.Report, failOn)
	})
}
