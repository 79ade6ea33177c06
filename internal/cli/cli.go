// Package cli is gitlint's command line: commands, flags, variables and exit codes.
package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"time"

	"github.com/spf13/pflag"

	"github.com/gitlint/gitlint/internal/lint"
	"github.com/gitlint/gitlint/internal/model"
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
	switch err := s.parse(args); {
	case err != nil:
		return s.flagError(err)
	case s.wantsHelp:
		s.printHelp(s.command)
		return nil
	case s.wantsVersion:
		return s.printVersion(ctx)
	}
	if err := s.settle(); err != nil {
		return err
	}
	return s.command.run(s, ctx)
}

// parse splits a command line into the command, its flags and its arguments.
func (s *session) parse(args []string) error {
	s.command, args = findCommand(args)
	s.flags = s.allFlags(s.command)
	err := s.flags.Parse(args)
	s.args = s.flags.Args()
	return err
}

// findCommand takes the command out of args.
func findCommand(args []string) (command, []string) {
	word, rest := cutFirstWord(args)
	c, found := commandNamed(word)
	if !found {
		return c, args
	}
	return c, rest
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

// session is one run of a command.
type session struct {
	command command
	flags   *pflag.FlagSet
	flagValues
	// args are the words that are not flags.
	args, env      []string
	stdout, stderr *stream
	progress       *progress
	// hookFiles are the files that the pre-commit framework appended.
	hookFiles []string
}

func newSession(env []string, stdout, stderr io.Writer) *session {
	s := &session{env: env, progress: &progress{}}
	if width := s.terminalWidth(stderr); width > 0 {
		s.progress.out, s.progress.width = stderr, width
	}
	s.stdout, s.stderr = &stream{out: stdout, progress: s.progress}, &stream{out: stderr, progress: s.progress}
	return s
}

func (s *session) getenv(name string) string {
	for _, entry := range slices.Backward(s.env) {
		key, value, _ := strings.Cut(entry, "=")
		if key == name || runtime.GOOS == "windows" && strings.EqualFold(key, name) {
			return value
		}
	}
	return ""
}

// path resolves a file name from the command line. An empty one stays empty.
func (s *session) path(name string) string {
	if name == "" || filepath.IsAbs(name) {
		return name
	}
	return filepath.Join(s.options.Dir, name)
}

// withRun opens the repository that holds paths, for as long as use takes.
func (s *session) withRun(ctx context.Context, paths []string, use func(*lint.Session) error) error {
	options := s.options
	options.Paths, s.selection.Now = paths, time.Now()
	if s.progress.out != nil {
		options.Progress = s.progress.show
	}
	engine := lint.New(s.cacheDir, s.getenv)
	var closeErr error
	run, err := engine.Open(ctx, options)
	if err == nil {
		err = use(run)
		closeErr = run.Close()
	}
	closeErr = errors.Join(closeErr, engine.Close())
	if closeErr != nil && (err == nil || errors.Is(err, errBlocked)) {
		return closeErr
	}
	return err
}

// withRules opens the repository for its rules alone.
func (s *session) withRules(ctx context.Context, use func(*lint.Session) error) error {
	s.options.OnlyRules = true
	return s.withRun(ctx, nil, use)
}

// printNotes tells of the run itself, on standard error, so that a report is the same everywhere.
func (s *session) printNotes(r *model.Report) {
	for _, line := range r.Printed {
		s.stderr.printf("%s\n", report.Lines(line))
	}
	for _, note := range r.Notes {
		s.stderr.printf("gitlint: note: %s\n", report.Lines(note))
	}
}

// reportGaps is for the commands whose output is not a report: what is missing from it goes to
// standard error, and decides the exit code.
func (s *session) reportGaps(r *model.Report) error {
	s.stderr.printf("%s", report.Text(r.Labelled().Findings, s.color(s.stderr)))
	s.printNotes(r)
	return s.verdict(r)
}

// verdict is errBlocked if a finding is at or above --fail-on.
func (s *session) verdict(r *model.Report) error {
	if slices.ContainsFunc(r.Findings, report.Options{FailOn: s.failOn}.Blocks) {
		return errBlocked
	}
	return nil
}

// atMost refuses surplus arguments.
func (s *session) atMost(n int) error {
	if len(s.args) > n {
		return s.usagef("unexpected argument %q", s.args[n])
	}
	return nil
}

// word returns the first argument, which must be one of the command's words.
func (s *session) word() (string, error) {
	if len(s.args) == 0 {
		return "", s.usagef("%s needs one of %s", s.command.name, strings.Join(s.command.words, ", "))
	}
	if err := checkChoice(s.args[0], s.command.words); err != nil {
		return "", s.usagef("%s does not know %q; %v", s.command.name, s.args[0], err)
	}
	return s.args[0], nil
}
