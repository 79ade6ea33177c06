// Package git reads the user's own repository through the git program. It never writes in the
// repository and never opens a connection.
package git

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/gitlint/gitlint/internal/model"
	"github.com/gitlint/gitlint/internal/repo/tree"
)

// Repo is a Git work tree. It is safe for concurrent use.
type Repo struct {
	// Root is the top of the work tree, with symbolic links resolved.
	Root string
	// Head, if set, is the commit that MergeBase starts from, in place of HEAD.
	Head string
	// Disk, if set, has the files of the work tree. A commit's file that it has unchanged is not asked of git.
	Disk tree.Tree

	env     []string
	objects objectReader
	// submodules holds each *Repo that a tree reads from.
	submodules sync.Map
	// outsideSparse holds the IDs of the files that a sparse checkout skips.
	outsideSparse sync.Map
}

// Open finds the work tree that holds dir. It returns nil where git is missing or finds none;
// Require says why.
func Open(ctx context.Context, dir string) (*Repo, error) {
	repo, err := Require(ctx, dir)
	if _, refused := errors.AsType[*commandError](err); refused || errors.Is(err, exec.ErrNotFound) {
		return nil, nil
	}
	return repo, err
}

// Require is Open for a caller that cannot do without Git.
func Require(ctx context.Context, dir string) (*Repo, error) {
	dir, err := filepath.Abs(dir)
	if err != nil {
		return nil, err
	}
	if info, err := os.Stat(dir); err == nil && !info.IsDir() {
		dir = filepath.Dir(dir)
	}
	repo := &Repo{Root: dir, env: environment(os.Environ(), dir)}
	out, err := repo.run(ctx, "rev-parse", "--absolute-git-dir", "--show-toplevel")
	if err != nil {
		return nil, err
	}
	gitDir, root, _ := strings.Cut(strings.TrimSuffix(out, "\n"), "\n")
	repo.Root = filepath.Clean(root)
	if index := hookIndex(os.Getenv("GIT_INDEX_FILE"), gitDir); index != "" {
		repo.env = append(repo.env, "GIT_INDEX_FILE="+index)
	}
	return repo, nil
}

// Close ends the process that reads objects. It does nothing for a nil Repo.
func (r *Repo) Close() error {
	if r == nil {
		return nil
	}
	err := r.objects.close()
	for key := range r.submodules.Range {
		module, _ := key.(*Repo)
		err = errors.Join(err, module.Close())
	}
	return err
}

// Remotes lists the URLs of every remote, as configured and as insteadOf rewrites them.
func (r *Repo) Remotes(ctx context.Context) ([]string, error) {
	configured, err := r.run(ctx, "config", "--null", "--get-regexp", `^remote\..*\.(push)?url$`)
	if exitCode(err) == 1 {
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	rewritten, err := r.run(ctx, "remote", "--verbose")
	if err != nil {
		return nil, err
	}
	var urls []string
	for _, entry := range split(configured, "\x00") {
		_, url, _ := strings.Cut(entry, "\n")
		urls = append(urls, url)
	}
	for _, line := range split(rewritten, "\n") {
		_, rest, _ := strings.Cut(line, "\t")
		if url, _, found := strings.Cut(rest, " (fetch)"); found {
			urls = append(urls, url)
		}
	}
	return model.Sorted(urls), nil
}

// Tags lists the names of the tags.
func (r *Repo) Tags(ctx context.Context) ([]string, error) {
	out, err := r.run(ctx, "for-each-ref", "--format=%(refname:lstrip=2)", "refs/tags")
	return split(out, "\n"), err
}

func (r *Repo) command(ctx context.Context, args ...string) *exec.Cmd {
	// A file system monitor would start a daemon, which writes in .git.
	cmd := exec.CommandContext(ctx, "git", slices.Concat([]string{"-c", "core.fsmonitor=false"}, args)...)
	cmd.Dir, cmd.Env = r.Root, r.env
	return cmd
}

func (r *Repo) run(ctx context.Context, args ...string) (string, error) {
	var stderr bytes.Buffer
	cmd := r.command(ctx, args...)
	cmd.Stderr = &stderr
	out, err := cmd.Output()
	if err == nil {
		return string(out), nil
	}
	if ctx.Err() != nil {
		return "", ctx.Err()
	}
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		return "", &commandError{command: args[0], code: exit.ExitCode(), stderr: stderr.String()}
	}
	return "", fmt.Errorf("run git: %w", err)
}

// commandError says that git ran and refused.
type commandError struct {
	command, stderr string
	code            int
}

func (e *commandError) Error() string {
	text := strings.Join(strings.Fields(strings.TrimPrefix(e.stderr, "fatal: ")), " ")
	if text == "" {
		text = fmt.Sprintf("exit status %d", e.code)
	}
	return fmt.Sprintf("git %s: %s", e.command, text)
}

func exitCode(err error) int {
	if failed, ok := errors.AsType[*commandError](err); ok {
		return failed.code
	}
	return 0
}

func split(text, terminator string) []string {
	if text == "" {
		return nil
	}
	return strings.Split(strings.TrimSuffix(text, terminator), terminator)
}

// environment is what git runs with for dir. Git tells a hook where the hook's own repository is.
// Handed on, that would make any folder look like the top of that repository.
func environment(inherited []string, dir string) []string {
	located := []string{"GIT_DIR", "GIT_WORK_TREE", "GIT_COMMON_DIR", "GIT_INDEX_FILE", "GIT_PREFIX"}
	values := map[string]string{}
	var env []string
	for _, entry := range inherited {
		if name, value, _ := strings.Cut(entry, "="); slices.Contains(located, name) {
			values[name] = value
		} else {
			env = append(env, entry)
		}
	}
	// A work tree that is kept apart from its repository cannot be found in any other way.
	gitDir, workTree := absolute(values["GIT_DIR"]), absolute(values["GIT_WORK_TREE"])
	if gitDir != "" && workTree != "" && holds(workTree, dir) {
		env = append(env, "GIT_DIR="+gitDir, "GIT_WORK_TREE="+workTree)
	}
	return append(env,
		"LC_ALL=C",
		"GIT_OPTIONAL_LOCKS=0",
		"GIT_TERMINAL_PROMPT=0",
		// A partial clone would fetch what it lacks. Older versions know only the second variable.
		"GIT_NO_LAZY_FETCH=1",
		"GIT_ALLOW_PROTOCOL=none",
	)
}

// hookIndex returns the index that a hook was given, if it belongs to the repository at gitDir.
func hookIndex(index, gitDir string) string {
	if index = absolute(index); index != "" && sameFile(filepath.Dir(index), gitDir) {
		return index
	}
	return ""
}

// absolute is empty for an empty path, and where the working directory is gone.
func absolute(path string) string {
	if full, err := filepath.Abs(path); path != "" && err == nil {
		return full
	}
	return ""
}

func holds(top, dir string) bool {
	for !sameFile(top, dir) {
		parent := filepath.Dir(dir)
		if parent == dir {
			return false
		}
		dir = parent
	}
	return true
}

func sameFile(a, b string) bool {
	first, errFirst := os.Stat(a)
	second, errSecond := os.Stat(b)
	return errFirst == nil && errSecond == nil && os.SameFile(first, second)
}
