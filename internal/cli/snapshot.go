package cli

import (
	"context"
	"path/filepath"
	"time"

	"github.com/spf13/pflag"

	"github.com/gitlint/gitlint/internal/cluster/live"
	"github.com/gitlint/gitlint/internal/report"
)

func (s *session) snapshotFlags(flags *pflag.FlagSet) {
	o := &s.live
	flags.StringVar(&s.snapshotFile, "output", "", "write to `FILE`, not to standard output")
	flags.StringVar(&o.Kubeconfig, "kubeconfig", "", "read `FILE`, not $KUBECONFIG or ~/.kube/config")
	flags.StringVar(&o.Context, "context", "", "use the kube context called `NAME`")
	flags.StringVarP(&o.Namespace, "namespace", "n", "", "cover only the namespace `NAME`")
	flags.BoolVarP(&o.AllNamespaces, "all-namespaces", "A", false, "cover all namespaces, whatever the context names")
	flags.Int64Var(&o.PageSize, "chunk-size", 500, "ask for `N` objects at a time; 0 for all at once")
	flags.DurationVar(&o.Timeout, "request-timeout", time.Minute,
		"give up on one request after `DURATION`; 0 for never")
}

func (s *session) snapshot(ctx context.Context) error {
	options := s.live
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
	if s.snapshotFile != "" {
		return s.writeFile(s.snapshotFile, data)
	}
	_, err = s.stdout.Write(data)
	return err
}
