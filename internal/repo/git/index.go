package git

import (
	"context"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/gitlint/gitlint/internal/repo/tree"
)

// Staged lists the files in which the next commit would differ from HEAD.
func (r *Repo) Staged(ctx context.Context) ([]string, error) {
	return r.names(ctx, "diff", "--cached", "--name-only", "--no-renames", "--no-ext-diff", "-z")
}

// Untracked lists what the next commit would leave out, ignored files apart. A folder that is left
// out whole ends in a slash.
func (r *Repo) Untracked(ctx context.Context) ([]string, error) {
	return r.names(ctx, "ls-files", "-z", "--others", "--exclude-standard", "--directory", "--no-empty-directory")
}

// Ignored lists the untracked files and folders that Git ignores.
func (r *Repo) Ignored(ctx context.Context) ([]string, error) {
	names, err := r.names(ctx, "ls-files", "-z", "--others", "--ignored", "--exclude-standard", "--directory")
	for i := range names {
		names[i] = strings.TrimSuffix(names[i], "/")
	}
	return names, err
}

func (r *Repo) names(ctx context.Context, args ...string) ([]string, error) {
	out, err := r.run(ctx, args...)
	return split(out, "\x00"), err
}

// indexEntry is a row of the index.
type indexEntry struct {
	name, mode, id string
	// skipped marks a file that a sparse checkout leaves out, and unmerged one side of a conflict.
	skipped, unmerged bool
}

func (r *Repo) index(ctx context.Context) ([]indexEntry, error) {
	rows, err := r.names(ctx, "ls-files", "-z", "-t", "--stage")
	entries := make([]indexEntry, len(rows))
	for i, row := range rows {
		header, name, _ := strings.Cut(row, "\t")
		fields := strings.Fields(header)
		if len(fields) != 4 {
			return nil, fmt.Errorf("git ls-files gave the unexpected row %q", row)
		}
		entries[i] = indexEntry{name: name, mode: fields[1], id: fields[2], skipped: fields[0] == "S", unmerged: fields[3] != "0"}
		if entries[i].skipped {
			r.outsideSparse.Store(entries[i].id, true)
		}
	}
	return entries, err
}

// StagedTree shows the files of the next commit, as Tree will once it is made. In a commit's hook that
// follows the index which Git has prepared for `commit --all` or `commit FILE`.
func (r *Repo) StagedTree(ctx context.Context) (Files, error) {
	entries, err := r.index(ctx)
	if err != nil {
		return nil, err
	}
	intended, err := r.onlyIntended(ctx)
	if err != nil {
		return nil, err
	}
	a := newAssembly()
	for _, entry := range entries {
		if entry.unmerged {
			return nil, fmt.Errorf("%s has a conflict; resolve it and stage the file", entry.name)
		}
		if intended.Has(entry.name) {
			continue
		}
		if err := a.add(ctx, r, ".", entry); err != nil {
			return nil, err
		}
	}
	return a.over(a.index()), nil
}

// onlyIntended finds the files of `git add --intent-to-add`, which the index lists and a commit leaves out.
func (r *Repo) onlyIntended(ctx context.Context) (sets.Set[string], error) {
	added := []string{"diff", "--cached", "--name-only", "--no-renames", "--diff-filter=A", "-z"}
	all, err := r.names(ctx, slices.Concat(added, []string{"--ita-visible-in-index"})...)
	if err != nil || len(all) == 0 {
		return nil, err
	}
	staged, err := r.names(ctx, added...)
	return sets.New(all...).Delete(staged...), err
}

// Checkout completes the files on the disk with what a sparse checkout leaves out. A submodule
// that is not checked out gives a tree.AbsentError.
func (r *Repo) Checkout(ctx context.Context, disk tree.Tree) (Files, error) {
	a := newAssembly()
	if err := a.addSkipped(ctx, r, "."); err != nil {
		return nil, err
	}
	if len(a.contents) > 0 {
		disk = tree.Overlay(a.index(), disk)
	}
	return a.over(disk), nil
}

func (a *assembly) addSkipped(ctx context.Context, r *Repo, top string) error {
	entries, err := r.index(ctx)
	if err != nil {
		return err
	}
	for _, entry := range entries {
		switch {
		case entry.skipped && strings.HasPrefix(entry.mode, regularMode):
			name := path.Join(top, entry.name)
			a.contents[name] = r.content(name, entry.id)
		case strings.HasPrefix(entry.mode, submoduleMode):
			name := path.Join(top, entry.name)
			a.submodules = append(a.submodules, name)
			module, err := r.submodule(ctx, entry.name)
			if module != nil {
				err = a.addSkipped(ctx, module, name)
			} else if found, err := os.ReadDir(filepath.Join(r.Root, filepath.FromSlash(entry.name))); err != nil || len(found) == 0 {
				a.lacks(name, entry.id)
			}
			if err != nil {
				return fmt.Errorf("submodule %s: %w", name, err)
			}
		}
	}
	return nil
}
