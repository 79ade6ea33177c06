package lint

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"github.com/gitlint/gitlint/internal/config"
	"github.com/gitlint/gitlint/internal/repo/discover"
	"github.com/gitlint/gitlint/internal/repo/git"
	"github.com/gitlint/gitlint/internal/repo/tree"
)

// findRoot finds the repository that holds the first PATH, and each PATH's name in it.
func (e *Engine) findRoot(ctx context.Context) error {
	given := e.options.Paths
	if len(given) == 0 {
		given = []string{"."}
	}
	full := make([]string, len(given))
	for i, name := range given {
		if !filepath.IsAbs(name) {
			name = filepath.Join(e.options.Dir, name)
		}
		var err error
		if full[i], err = filepath.EvalSymlinks(name); errors.Is(err, fs.ErrNotExist) {
			return fmt.Errorf("%s: there is no such file or folder", given[i])
		} else if err != nil {
			return fmt.Errorf("%s: %w", given[i], err)
		}
	}
	dir := full[0]
	if info, err := os.Stat(dir); err != nil || !info.IsDir() {
		dir = filepath.Dir(dir)
	}
	if err := e.openRoot(ctx, dir); err != nil {
		return err
	}
	for i, name := range full {
		inside, isBelow := nameIn(e.root, name)
		if !isBelow {
			return cmp.Or(fmt.Errorf("%s lies outside the repository of %s; lint one repository at a time", given[i], given[0]), e.git.Close())
		}
		e.paths = append(e.paths, inside)
	}
	return nil
}

func (e *Engine) openRoot(ctx context.Context, dir string) (err error) {
	if e.git, err = git.Open(ctx, dir); err != nil {
		return err
	}
	if e.git != nil {
		e.root = e.git.Root
		return nil
	}
	// Commands that take no PATH may run anywhere, and must not read all that lies below.
	if e.options.Paths == nil && !looksLikeFlux(dir) {
		e.root = dir
		return nil
	}
	if e.root, err = discover.RootWithoutGit(dir, config.FileName); e.root != "" || err != nil {
		return err
	}
	e.root = dir
	if start, err := filepath.EvalSymlinks(e.options.Dir); err == nil {
		if _, isBelow := nameIn(start, dir); isBelow {
			e.root = start
		}
	}
	return nil
}

func looksLikeFlux(dir string) bool {
	entries, err := os.ReadDir(dir)
	return err == nil && (strings.Contains(dir, "clusters") || slices.ContainsFunc(entries, func(entry os.DirEntry) bool {
		return entry.Name() == "flux-system" || strings.HasSuffix(entry.Name(), ".yaml") || strings.HasSuffix(entry.Name(), ".yml")
	}))
}

func nameIn(root, full string) (name string, isBelow bool) {
	relative, err := filepath.Rel(root, full)
	return filepath.ToSlash(relative), err == nil && filepath.IsLocal(relative)
}

// openHead puts the revision Options.Head in the place of the disk.
func (e *Engine) openHead(ctx context.Context) error {
	if e.options.Head == "" {
		return nil
	}
	if e.git == nil {
		return fmt.Errorf("the revision %s needs a Git work tree", e.options.Head)
	}
	commit, found, err := e.git.Resolve(ctx, e.options.Head)
	if err != nil || !found {
		return cmp.Or(err, fmt.Errorf("the clone has no revision %s", e.options.Head))
	}
	e.git.Head = commit
	e.disk, err = e.git.Tree(ctx, commit)
	return err
}

// WorkTree is the repository on the disk. It hides what Git ignores, since Flux never sees that.
// A PATH that is itself ignored is linted all the same.
func (e *Engine) WorkTree(ctx context.Context) (tree.Tree, error) {
	if e.git == nil || e.options.Head != "" {
		return e.disk, nil
	}
	var checkout git.Files
	var ignored []string
	var group errgroup.Group
	group.Go(func() (err error) { checkout, err = e.checkout(); return err })
	group.Go(func() (err error) { ignored, err = e.git.Ignored(ctx); return err })
	if err := group.Wait(); err != nil {
		return nil, err
	}
	for _, name := range e.options.LeftOut {
		ignored = append(ignored, path.Clean(name))
	}
	return tree.Without(checkout, slices.DeleteFunc(ignored, func(name string) bool {
		return slices.ContainsFunc(e.paths, func(given string) bool { return tree.Within(given, name) })
	})), nil
}

// locate resolves a path of the config, which may lead into a sibling of the root. A check calls view.outside.
func (e *Engine) locate(name string) (files tree.Tree, inside string, isOutside bool) {
	if sibling, found := strings.CutPrefix(name, "../"); found {
		return tree.Dir(filepath.Dir(e.root)), path.Clean(sibling), true
	}
	if kind, err := tree.Stat(e.disk, name); e.options.Head != "" && err == nil && kind == tree.Missing {
		return tree.Dir(e.root), name, false // Git may ignore it, as it would a snapshot.
	}
	return e.disk, name, false
}
