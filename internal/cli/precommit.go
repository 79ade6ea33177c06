package cli

import (
	"cmp"
	"context"
	"errors"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/pflag"

	"github.com/gitlint/gitlint/internal/git"
	"github.com/gitlint/gitlint/internal/report"
)

const maxNamesInNote = 10

func preCommitCommand() command {
	return command{
		name:      "pre-commit",
		arguments: "[DIR…] [FILE…]",
		summary:   "Lint as a Git hook: judge the staged change",
		about: "Each DIR is a PATH to lint. The FILEs, which the pre-commit framework appends, only choose the base.\n" +
			"It is $PRE_COMMIT_FROM_REF if that is set, and HEAD during a commit or where every FILE is staged.\n" +
			"Otherwise, as under 'pre-commit run --all-files', there is none and every finding counts.",
		formats: report.Formats(),
		setup:   func(flags *pflag.FlagSet) action { return declareLint(flags).runAsHook },
	}
}

func (l *linter) runAsHook(ctx context.Context, s *session) error {
	var files []string
	s.args, files = s.splitFiles(s.args)
	if l.base = cmp.Or(l.base, s.getenv("PRE_COMMIT_FROM_REF")); l.base == "" {
		repo, err := git.Require(ctx, s.options.Dir)
		if err != nil {
			return err
		}
		if err := errors.Join(l.aimAtStagedChange(ctx, s, repo, files), repo.Close()); err != nil {
			return err
		}
	}
	err := l.run(ctx, s)
	if err != nil {
		s.noteLeftOut()
	}
	return err
}

// splitFiles leaves a name that does not exist among the paths, where it is an error.
func (s *session) splitFiles(args []string) (paths, files []string) {
	for _, arg := range args {
		if info, err := os.Lstat(s.path(arg)); err == nil && !info.IsDir() {
			files = append(files, filepath.ToSlash(filepath.Clean(arg)))
		} else {
			paths = append(paths, arg)
		}
	}
	return paths, files
}

// aimAtStagedChange does nothing under `pre-commit run --all-files`. That sets no variable; its only
// sign is that it passes files which are not staged.
func (l *linter) aimAtStagedChange(ctx context.Context, s *session, repo *git.Repo, files []string) error {
	staged, err := repo.Staged(ctx)
	if err != nil {
		return err
	}
	slices.Sort(staged)
	committing := s.getenv("GIT_INDEX_FILE") != "" // Git sets it for a commit's hooks.
	if !committing && slices.ContainsFunc(files, func(file string) bool {
		_, found := slices.BinarySearch(staged, file)
		return !found
	}) {
		return nil
	}
	l.base = "HEAD"
	if committing || len(staged) > 0 {
		s.options.LeftOut, err = repo.Untracked(ctx)
	}
	return err
}

// noteLeftOut explains a file that is reported missing although it is on the disk.
func (s *session) noteLeftOut() {
	names := slices.DeleteFunc(slices.Clone(s.options.LeftOut), func(name string) bool {
		return !strings.HasSuffix(name, "/") && !slices.Contains([]string{".yaml", ".yml", ".json", ".tpl", ".env"}, path.Ext(name))
	})
	if len(names) > maxNamesInNote {
		names = append(names[:maxNamesInNote], "…")
	}
	if len(names) > 0 {
		s.stderr.printf("gitlint: note: left out, since they were never added to Git: %s\n", report.Line(strings.Join(names, ", ")))
	}
}
