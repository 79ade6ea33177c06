// Package cli is gitlint's command line: commands, flags, variables and exit codes.
package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/spf13/pflag"

	"github.com/gitlint/gitlint/internal/report"
)

// The exit codes.
const (
	// ExitClean means that nothing is at or above --fail-on.
	ExitClean = 0
	// ExitBlocked means that something is.
	ExitBlocked = 1
	// ExitTrouble means that gitlint could not do its job.
	ExitTrouble = 2
)

// errBlocked is a command's way to exit 1, once it has printed why.
var errBlocked = errors.New("blocking findings")

// command is one subcommand. A new one is a file with such a value, and a line in commands.
type command struct {
	name, arguments, summary string
	// about follows the summary in the command's help.
	about string
	// formats are the choices for --format, the default first. Without any, the flag is absent.
	formats []string
	// words are the choices for the first argument, for completion.
	words []string
	// setup declares the command's own flags and returns what runs once they are parsed.
	setup func(flags *pflag.FlagSet) action
}

type action func(ctx context.Context, s *session) error

// commands has the default command first.
func commands() []command {
	return []command{
		lintCommand(),
		renderCommand(),
		diffCommand(),
		listCommand(),
		valuesCommand(),
		whyCommand(),
		graphCommand(),
		fetchCommand(),
		rulesCommand(),
		explainCommand(),
		testCommand(),
		snapshotCommand(),
		preCommitCommand(),
		lspCommand(),
		versionCommand(),
		completionCommand(),
		helpCommand(),
	}
}

func commandNamed(name string) (command, bool) {
	all := commands()
	if at := slices.IndexFunc(all, func(c command) bool { return c.name == name }); at >= 0 {
		return all[at], true
	}
	return command{}, false
}

// withoutFlags is the setup of a command that has no flags of its own.
func withoutFlags(run action) func(*pflag.FlagSet) action {
	return func(*pflag.FlagSet) action { return run }
}

// Run runs gitlint with the arguments that follow the program's name, and returns the exit code.
// env is as os.Environ gives it. Several runs may share a process.
func Run(ctx context.Context, args, env []string, stdout, stderr io.Writer) int {
	s := newSession(env, stdout, stderr)
	err := s.dispatch(ctx, args)
	s.progress.stop()
	switch {
	case s.stdout.err != nil:
		err = fmt.Errorf("write to standard output: %w", s.stdout.err)
	case err == nil:
		return ExitClean
	case errors.Is(err, errBlocked):
		return ExitBlocked
	case ctx.Err() != nil:
		err = errors.New("interrupted")
	}
	s.stderr.printf("gitlint: %s\n", report.Lines(strings.TrimSpace(err.Error())))
	return ExitTrouble
}

func (s *session) dispatch(ctx context.Context, args []string) error {
	if word, rest := cutFirstWord(args); word == namesCommand {
		return s.printNames(ctx, rest)
	}
	s.command, args = findCommand(args)
	flags, run := s.declareFlags(s.command)
	if err := flags.Parse(args); err != nil {
		return s.flagError(err, flags)
	}
	s.args = flags.Args()
	switch {
	case s.wantsHelp:
		s.stdout.printf("%s", helpFor(s.command))
		return nil
	case s.wantsVersion:
		return printVersion(ctx, s)
	}
	if err := s.settle(flags); err != nil {
		return err
	}
	return run(ctx, s)
}

// findCommand takes the command out of args. Without one, it is lint.
func findCommand(args []string) (command, []string) {
	word, rest := cutFirstWord(args)
	if c, found := commandNamed(word); found {
		return c, rest
	}
	return commands()[0], args
}

// cutFirstWord takes out the first word that is neither a flag nor a flag's value, so flags may stand on either
// side of a command.
func cutFirstWord(args []string) (word string, rest []string) {
	for i := 0; i < len(args) && args[i] != "--"; i++ {
		if !strings.HasPrefix(args[i], "-") {
			return args[i], slices.Concat(args[:i], args[i+1:])
		}
		if takesNextWord(args[i]) {
			i++
		}
	}
	return "", args
}

func takesNextWord(arg string) bool {
	for _, c := range commands() {
		flags := flagsOf(c)
		flag := flags.Lookup(strings.TrimPrefix(arg, "--"))
		if len(arg) == 2 {
			flag = flags.ShorthandLookup(arg[1:])
		}
		if flag != nil {
			return flag.NoOptDefVal == ""
		}
	}
	return false
}
