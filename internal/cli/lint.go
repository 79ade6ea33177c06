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

func (s *session) lintFlags(flags *pflag.FlagSet) {
	flags.FuncP("output", "o", "also write a report to a file, as `FORMAT=FILE` (repeatable)", s.addOutput)
	s.failOnFlag(flags)
	flags.StringVar(&s.selection.Base, "base", "",
		"report only what is new since the merge base with `REF`, and judge the change")
	flags.StringArrayVar(&s.selection.Accept, "accept", nil,
		"accept `RULE[=OBJECT]`, a rule about changes, for this change alone (repeatable)")
	flags.StringVar(&s.selection.Baseline, "baseline", "", "set aside the findings that `FILE` lists")
	flags.StringVar(&s.writeBaseline, "write-baseline", "", "accept today's findings by listing them in `FILE`")
	flags.BoolVar(&s.selection.CheckImages, "check-images", false, "ask registries whether the images exist")
	flags.BoolVar(&s.fix, "fix", false, "make the edits that a render has proven")
	flags.IntVar(&s.markdownBytes, "markdown-limit", report.DefaultMarkdownBytes,
		"cut the Markdown report between findings, at `BYTES`")
}

func (s *session) lint(ctx context.Context) error {
	if err := s.prepareLint(); err != nil {
		return err
	}
	err := s.withRun(ctx, s.args, func(run *lint.Session) error {
		check := run.Check
		if s.fix {
			check = run.Fix
		}
		result, err := check(ctx, s.selection)
		if err != nil {
			return err
		}
		return s.publish(result, report.Options{Rules: run.Rules(), Page: run.Pages(ctx)})
	})
	if err != nil && !errors.Is(err, errBlocked) {
		return s.withCommandHint(err)
	}
	return err
}

// prepareLint checks the flags, and sets what follows from them.
func (s *session) prepareLint() error {
	switch {
	case s.markdownBytes < minMarkdownBytes:
		return s.usagef("--markdown-limit must be at least %d", minMarkdownBytes)
	case s.writeBaseline != "" && s.selection.Base != "":
		return s.usagef("--write-baseline lists every finding, so it cannot go with --base")
	}
	if !s.flags.Changed("format") && s.getenv("GITHUB_ACTIONS") == "true" {
		s.format = "github"
	}
	s.options.ChecksChange = s.selection.Base != ""
	s.selection.NoBaseline = s.writeBaseline != "" // A new baseline starts from all that is found today.
	return nil
}

func (s *session) publish(result *model.Report, options report.Options) error {
	options.Version, options.FailOn, options.MarkdownBytes = version(), s.failOn, s.markdownBytes
	onScreen := options
	onScreen.Color = s.color(s.stdout)
	if !s.repeatsEarlierBatch(result) {
		if err := report.Write(s.stdout, s.format, result, onScreen); err != nil {
			return err
		}
		s.printNotes(result)
	}
	for _, o := range s.outputs {
		var content bytes.Buffer
		if err := report.Write(&content, o.format, result, options); err != nil {
			return err
		}
		if err := s.writeFile(o.file, content.Bytes()); err != nil {
			return err
		}
	}
	if s.writeBaseline != "" {
		return s.saveBaseline(result.Findings)
	}
	return s.verdict(result)
}

func (s *session) saveBaseline(findings []model.Finding) error {
	data, err := triage.FormatBaseline(findings)
	if err != nil {
		return err
	}
	if err := s.writeFile(s.writeBaseline, data); err != nil {
		return err
	}
	s.stderr.printf("gitlint: wrote %s; --baseline or the config's `baseline` sets its findings aside\n",
		s.writeBaseline)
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
	_, statErr := os.Stat(s.path(s.args[0]))
	if nearest := model.Nearest(s.args[0], commandNames()); nearest != "" && errors.Is(statErr, fs.ErrNotExist) {
		return fmt.Errorf("%w\nDid you mean the command 'gitlint %s'?", err, nearest)
	}
	return err
}

type output struct{ format, file string }

// addOutput takes one --output.
func (s *session) addOutput(text string) error {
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
	if slices.ContainsFunc(s.outputs, func(o output) bool { return filepath.Clean(o.file) == filepath.Clean(file) }) {
		return errors.New("another --output writes that file")
	}
	s.outputs = append(s.outputs, output{format, file})
	return nil
}
