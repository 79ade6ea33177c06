package cli

import (
	"context"
	"errors"
	"os"

	"github.com/spf13/pflag"

	"github.com/gitlint/gitlint/internal/lint"
	"github.com/gitlint/gitlint/internal/lsp"
)

func (*session) lspFlags(flags *pflag.FlagSet) {
	flags.Bool("stdio", false, "does nothing; some editors pass it")
}

func (s *session) serveEditor(ctx context.Context) error {
	if err := s.atMost(0); err != nil {
		return err
	}
	err := lsp.Serve(ctx, os.Stdin, s.stdout.out, lsp.Options{
		Lint: s.options, Selection: s.selection, Version: version(),
		NewEngine: func() *lint.Engine { return lint.New(s.cacheDir, s.getenv) },
	})
	if errors.Is(err, lsp.ErrNoShutdown) {
		return errBlocked // The protocol asks for exit code 1.
	}
	return err
}
