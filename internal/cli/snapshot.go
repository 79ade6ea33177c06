package cli

import (
	"context"
	"path/filepath"
	"time"

	"github.com/spf13/pflag"

	"github.com/gitlint/gitlint/internal/cluster/live"
	"github.com/gitlint/gitlint/internal/report"
)

func snapshotCommand() command {
	return command{
		name:    "snapshot",
		summary: "Record a running cluster's resources for --live",
		about: "It only reads, and keeps no Secret, image, argument or variable, so the file is safe to commit.\n" +
			"It covers the context's namespace, or all where the context names none.",
		setup: func(flags *pflag.FlagSet) action {
			var options live.Options
			output := flags.String("output", "", "write to `FILE`, not to standard output")
			flags.StringVar(&options.Kubeconfig, "kubeconfig", "", "read `FILE`, not $KUBECONFIG or ~/.kube/config")
			flags.StringVar(&options.Context, "context", "", "use the kube context called `NAME`")
			flags.StringVarP(&options.Namespace, "namespace", "n", "", "cover only the namespace `NAME`")
			flags.BoolVarP(&options.AllNamespaces, "all-namespaces", "A", false, "cover all namespaces, whatever the context names")
			flags.Int64Var(&options.PageSize, "chunk-size", 500, "ask for `N` objects at a time; 0 for all at once")
			flags.DurationVar(&options.Timeout, "request-timeout", time.Minute, "give up on one request after `DURATION`; 0 for never")
			return func(ctx context.Context, s *session) error { return s.snapshot(ctx, options, *output) }
		},
	}
}

func (s *session) snapshot(ctx context.Context, options live.Options, output string) error {
	switch {
	case len(s.args) > 0:
		return s.usagef("unexpected argument %q; name the file with --output", s.args[0])
	case s.options.Offline:
		return s.usagef("a snapshot needs a connection, which --offline forbids")
	case s.selection.Cluster != "":
		return s.usagef("--cluster names a cluster of the repository; choose a running one with --context")
	case options.PageSize < 0 || options.Timeout < 0:
		return s.usagef("--chunk-size and --request-timeout cannot be negative")
	}
	options.Now, options.Kubeconfig = time.Now(), s.path(options.Kubeconfig)
	for _, file := range filepath.SplitList(s.getenv("KUBECONFIG")) {
		options.KubeconfigList = append(options.KubeconfigList, s.path(file))
	}
	snapshot, err := live.Take(ctx, options)
	if err != nil {
		return err
	}
	data, err := live.Format(snapshot)
	if err != nil {
		return err
	}
	for _, unlisted := range snapshot.Unlisted {
		s.stderr.printf("gitlint: warning: %s\n", report.Lines(live.Describe(unlisted)))
	}
	if output != "" {
		return s.writeFile(output, data)
	}
	_, err = s.stdout.Write(data)
	return err
}
