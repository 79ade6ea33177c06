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

	"github.com/gitlint/gitlint/internal/lint"
	"github.com/gitlint/gitlint/internal/model"
	"github.com/gitlint/gitlint/internal/report"
)

// session is one run of a command.
type session struct {
	command command
	// args are the words that are not flags.
	args []string
	env  []string
	// options and selection hold the global flags. A command adds its own before it calls withRun.
	options        lint.Options
	selection      lint.Selection
	cacheDir       string
	stdout, stderr *stream
	progress       *progress

	format, colorMode                     string
	formatChosen, wantsHelp, wantsVersion bool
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
func (s *session) reportGaps(r *model.Report, failOn model.Severity) error {
	s.stderr.printf("%s", report.Text(r.Labelled().Findings, s.color(s.stderr)))
	s.printNotes(r)
	return verdict(r, failOn)
}

func verdict(r *model.Report, failOn model.Severity) error {
	if slices.ContainsFunc(r.Findings, report.Options{FailOn: failOn}.Blocks) {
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

// stream keeps its first write error, which Run turns into the exit code.
type stream struct {
	out      io.Writer
	progress *progress
	err      error
}

func (s *stream) Write(data []byte) (int, error) {
	if s.err != nil {
		return 0, s.err
	}
	s.progress.stop()
	var n int
	n, s.err = s.out.Write(data)
	return n, s.err
}

func (s *stream) printf(format string, args ...any) {
	if _, err := fmt.Fprintf(s, format, args...); err != nil {
		s.err = err
	}
}
