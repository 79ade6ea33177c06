package cli

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/pflag"

	"github.com/gitlint/gitlint/internal/lint"
	"github.com/gitlint/gitlint/internal/model"
	"github.com/gitlint/gitlint/internal/report"
	"github.com/gitlint/gitlint/internal/triage"
)

const minMarkdownBytes = 1000

func lintCommand() command {
	return command{
		name:      "lint",
		arguments: "[PATH…]",
		summary:   "Report what will fail or do harm (the default command)",
		formats:   report.Formats(),
		setup:     func(flags *pflag.FlagSet) action { return declareLint(flags).run },
	}
}

// linter holds the flags of lint, which pre-commit shares.
type linter struct {
	failOn                        func() model.Severity
	outputs                       []output
	base, baseline, writeBaseline string
	accepted                      []string
	fix, checkImages              bool
	markdownBytes                 int
	// hookFiles are the files that the pre-commit framework appended.
	hookFiles []string
}

func declareLint(flags *pflag.FlagSet) *linter {
	l := &linter{}
	flags.FuncP("output", "o", "also write a report to a file, as `FORMAT=FILE` (repeatable)", l.addOutput)
	l.failOn = failOnFlag(flags)
	flags.StringVar(&l.base, "base", "", "report only what is new since the merge base with `REF`, and judge the change")
	flags.StringArrayVar(&l.accepted, "accept", nil, "accept `RULE[=OBJECT]`, a rule about changes, for this change alone (repeatable)")
	flags.StringVar(&l.baseline, "baseline", "", "set aside the findings that `FILE` lists")
	flags.StringVar(&l.writeBaseline, "write-baseline", "", "accept today's findings by listing them in `FILE`")
	flags.BoolVar(&l.checkImages, "check-images", false, "ask registries whether the images exist")
	flags.BoolVar(&l.fix, "fix", false, "make the edits that a render has proven")
	flags.IntVar(&l.markdownBytes, "markdown-limit", report.DefaultMarkdownBytes, "cut the Markdown report between findings, at `BYTES`")
	return l
}

func (l *linter) run(ctx context.Context, s *session) error {
	if err := l.prepare(s); err != nil {
		return err
	}
	err := s.withRun(ctx, s.args, func(run *lint.Session) error {
		check := run.Check
		if l.fix {
			check = run.Fix
		}
		result, err := check(ctx, s.selection)
		if err != nil {
			return err
		}
		return l.publish(s, result, report.Options{Rules: run.Rules(), Page: run.Pages(ctx)})
	})
	if err != nil && !errors.Is(err, errBlocked) {
		return s.withCommandHint(err)
	}
	return err
}

// prepare checks the flags, and puts them into the selection.
func (l *linter) prepare(s *session) error {
	switch {
	case l.markdownBytes < minMarkdownBytes:
		return s.usagef("--markdown-limit must be at least %d", minMarkdownBytes)
	case l.writeBaseline != "" && l.base != "":
		return s.usagef("--write-baseline lists every finding, so it cannot go with --base")
	}
	if !s.formatChosen && s.getenv("GITHUB_ACTIONS") == "true" {
		s.format = "github"
	}
	s.selection.Base, s.selection.CheckImages = l.base, l.checkImages
	s.selection.Accept, s.options.ChecksChange = l.accepted, l.base != ""
	// A new baseline starts from all that is found today.
	s.selection.Baseline, s.selection.NoBaseline = s.path(l.baseline), l.writeBaseline != ""
	return nil
}

func (l *linter) publish(s *session, result *model.Report, options report.Options) error {
	options.Version, options.FailOn, options.MarkdownBytes = version(), l.failOn(), l.markdownBytes
	onScreen := options
	onScreen.Color = s.color(s.stdout)
	if !l.repeatsEarlierBatch(s, result) {
		if err := report.Write(s.stdout, s.format, result, onScreen); err != nil {
			return err
		}
		s.printNotes(result)
	}
	for _, o := range l.outputs {
		var content bytes.Buffer
		if err := report.Write(&content, o.format, result, options); err != nil {
			return err
		}
		if err := s.writeFile(o.file, content.Bytes()); err != nil {
			return err
		}
	}
	if l.writeBaseline != "" {
		return l.saveBaseline(s, result.Findings)
	}
	return verdict(result, l.failOn())
}

func (l *linter) saveBaseline(s *session, findings []model.Finding) error {
	data, err := triage.FormatBaseline(findings)
	if err != nil {
		return err
	}
	if err := s.writeFile(l.writeBaseline, data); err != nil {
		return err
	}
	s.stderr.printf("gitlint: wrote %s; --baseline or the config's `baseline` sets its findings aside\n", l.writeBaseline)
	if slices.ContainsFunc(findings, func(f model.Finding) bool { return f.Rule == model.NotRendered }) {
		s.stderr.printf("gitlint: note: the baseline also accepts what was not rendered, and so not checked\n")
	}
	return nil
}

// withCommandHint helps where a misspelt command was taken for a path.
func (s *session) withCommandHint(err error) error {
	if len(s.args) == 0 {
		return err
	}
	var names []string
	for _, c := range commands() {
		names = append(names, c.name)
	}
	_, statErr := os.Stat(s.path(s.args[0]))
	if nearest := model.Nearest(s.args[0], names); nearest != "" && errors.Is(statErr, fs.ErrNotExist) {
		return fmt.Errorf("%w\nDid you mean the command 'gitlint %s'?", err, nearest)
	}
	return err
}

type output struct{ format, file string }

// addOutput takes one --output.
func (l *linter) addOutput(text string) error {
	format, file, _ := strings.Cut(text, "=")
	if file == "" {
		return errors.New("write FORMAT=FILE, such as sarif=gitlint.sarif")
	}
	if file == "-" {
		return errors.New("--format chooses what standard output gets")
	}
	if err := checkChoice(format, report.Formats()); err != nil {
		return err
	}
	if slices.ContainsFunc(l.outputs, func(other output) bool { return filepath.Clean(other.file) == filepath.Clean(file) }) {
		return errors.New("another --output writes that file")
	}
	l.outputs = append(l.outputs, output{format, file})
	return nil
}
