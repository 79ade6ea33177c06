package cli

import (
	"context"
	"errors"
	"os"

	"github.com/spf13/pflag"

	"github.com/gitlint/gitlint/internal/lint"
	"github.com/gitlint/gitlint/internal/lsp"
)

func lspCommand() command {
	return command{
		name:    "lsp",
		summary: "Run a language server for an editor",
		about:   "It talks on standard input and output, and checks the folders that the editor names.",
		setup: func(flags *pflag.FlagSet) action {
			flags.Bool("stdio", false, "does nothing; some editors pass it")
			return serveEditor
		},
	}
}

func serveEditor(ctx context.Context, s *session) error {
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
