package cli

import (
	"cmp"
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"

	"github.com/spf13/pflag"

	"github.com/gitlint/gitlint/internal/git"
	"github.com/gitlint/gitlint/internal/report"
)

func preCommitCommand() command {
	return command{
		name:      "pre-commit",
		arguments: "[DIR…] [FILE…]",
		summary:   "Lint as a Git hook: judge the staged change",
		about: "Each DIR is a PATH to lint. The FILEs, which the pre-commit framework appends, only choose the base.\n" +
			"It is $PRE_COMMIT_FROM_REF if that is set, and HEAD during a commit or where every FILE is staged.\n" +
			"Otherwise, as under 'pre-commit run --all-files', there is none and every finding counts.",
		formats: report.Formats(),
		setup: func(flags *pflag.FlagSet) action {
			l := declareLint(flags)
			return func(ctx context.Context, s *session) error {
				var files []string
				s.args, files = s.splitFiles(s.args)
				if l.base = cmp.Or(l.base, s.getenv("PRE_COMMIT_FROM_REF")); l.base == "" {
					staged, err := s.aboutStagedChange(ctx, files)
					if err != nil {
						return err
					}
					if staged {
						l.base = "HEAD"
					}
				}
				return l.run(ctx, s)
			}
		},
	}
}

// splitFiles leaves a name that does not exist among the paths, where it is an error.
func (s *session) splitFiles(args []string) (paths, files []string) {
	for _, arg := range args {
		if info, err := os.Stat(s.path(arg)); err == nil && !info.IsDir() {
			files = append(files, filepath.ToSlash(filepath.Clean(arg)))
		} else {
			paths = append(paths, arg)
		}
	}
	return paths, files
}

// aboutStagedChange tells a commit from `pre-commit run --all-files`, which sets no variable. The
// only sign of the latter is that it passes files which are not staged.
func (s *session) aboutStagedChange(ctx context.Context, files []string) (bool, error) {
	if s.getenv("GIT_INDEX_FILE") != "" || len(files) == 0 { // Git sets it for a commit's hooks.
		return true, nil
	}
	repo, err := git.Require(ctx, s.options.Dir)
	if err != nil {
		return false, err
	}
	staged, err := repo.Staged(ctx)
	slices.Sort(staged)
	someUnstaged := slices.ContainsFunc(files, func(file string) bool {
		_, found := slices.BinarySearch(staged, file)
		return !found
	})
	return !someUnstaged, errors.Join(err, repo.Close())
}
