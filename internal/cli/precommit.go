package cli

import (
	"cmp"
	"context"
	"errors"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/gitlint/gitlint/internal/cache"
	"github.com/gitlint/gitlint/internal/lint"
	"github.com/gitlint/gitlint/internal/model"
	"github.com/gitlint/gitlint/internal/repo/git"
	"github.com/gitlint/gitlint/internal/report"
)

const maxNamesInNote = 10

func (s *session) preCommit(ctx context.Context) error {
	s.args, s.hookFiles = s.splitFiles(s.args)
	// The push of a first commit has no range, only a branch.
	pushed := cmp.Or(s.getenv("PRE_COMMIT_TO_REF"), s.getenv("PRE_COMMIT_LOCAL_BRANCH"))
	if !s.fix { // Only the work tree can be edited.
		s.options.Head = pushed
	}
	s.selection.Base = cmp.Or(s.selection.Base, s.getenv("PRE_COMMIT_FROM_REF"))
	if s.selection.Base == "" && pushed == "" {
		repo, err := git.Require(ctx, s.options.Dir)
		if err != nil {
			return err
		}
		if err := errors.Join(s.aimAtStagedChange(ctx, repo), repo.Close()); err != nil {
			return err
		}
	}
	if s.fix && s.options.Staged {
		if err := s.fixWorkTree(ctx); err != nil {
			return err
		}
	}
	err := s.lint(ctx)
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
func (s *session) aimAtStagedChange(ctx context.Context, repo *git.Repo) error {
	staged, err := repo.Staged(ctx)
	if err != nil {
		return err
	}
	slices.Sort(staged)
	committing := s.getenv("GIT_INDEX_FILE") != "" // Git sets it for a commit's hooks.
	if !committing && slices.ContainsFunc(s.hookFiles, func(file string) bool {
		_, found := slices.BinarySearch(staged, file)
		return !found
	}) {
		return nil
	}
	s.selection.Base, s.selection.Committing = "HEAD", true
	if !committing && len(staged) == 0 {
		return nil
	}
	// The framework has put unstaged edits away, and fails a hook that edits files, so there --fix can report on
	// the work tree.
	s.options.Staged = !s.fix || s.getenv("PRE_COMMIT") == ""
	if _, s.selection.Merging, err = repo.Resolve(ctx, git.MergeHead); err != nil {
		return err
	}
	s.options.LeftOut, err = repo.Untracked(ctx)
	return err
}

// fixWorkTree makes the edits of --fix. They are not staged, so the commit is then judged without them.
func (s *session) fixWorkTree(ctx context.Context) error {
	if err := s.prepareLint(); err != nil {
		return err
	}
	s.options.Staged, s.fix = false, false
	defer func() { s.options.Staged = true }()
	return s.withRun(ctx, s.args, func(run *lint.Session) error {
		result, err := run.Fix(ctx, s.selection)
		if err == nil && len(result.Fixed) > 0 {
			s.stderr.printf("gitlint: note: --fix has edited the work tree; read git diff, and stage the edits\n")
		}
		return err
	})
}

// The framework splits a command line only near the system's limit, which is far above this.
const minSplitBytes = 16 << 10

// repeatsEarlierBatch reports whether the same report has just been printed. The framework splits a
// long list of files into batches, and runs the hook for each. The exit code is always a batch's own.
func (s *session) repeatsEarlierBatch(result *model.Report) bool {
	if s.getenv("PRE_COMMIT") == "" || len(s.hookFiles) == 0 {
		return false
	}
	store, files := cache.OpenIn(s.cacheDir, s.getenv), cache.KeyOf(s.hookFiles...).String()
	printed := report.Text(result.Findings, false)
	key := cache.KeyOf("hook", strconv.Itoa(os.Getppid()), strings.Join(s.args, "\x00"), printed)
	if data, found := store.Get(cache.Results, key); found {
		first, stamp, _ := strings.Cut(string(data), " ")
		if at, err := time.Parse(time.RFC3339, stamp); err == nil && first != files && time.Since(at) < time.Minute {
			return true
		}
	}
	if len(strings.Join(s.hookFiles, " ")) >= minSplitBytes {
		store.Put(cache.Results, key, []byte(files+" "+time.Now().Format(time.RFC3339)))
	}
	return false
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
