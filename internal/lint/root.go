package lint

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/gitlint/gitlint/internal/config"
	"github.com/gitlint/gitlint/internal/repo/discover"
	"github.com/gitlint/gitlint/internal/repo/git"
)

// Root is the folder, without links, from which a session on dir names its files.
func Root(ctx context.Context, dir string) (string, error) {
	s := &Session{options: Options{Dir: dir, Paths: []string{dir}}}
	err := s.findRoot(ctx)
	return s.root, errors.Join(err, s.Close())
}

// findRoot finds the repository that holds the first PATH, and each PATH's name in it.
func (s *Session) findRoot(ctx context.Context) error {
	given := s.options.Paths
	if len(given) == 0 {
		given = []string{"."}
	}
	full := make([]string, len(given))
	for i, name := range given {
		if !filepath.IsAbs(name) {
			name = filepath.Join(s.options.Dir, name)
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
	if err := s.openRoot(ctx, dir); err != nil {
		return err
	}
	for i, name := range full {
		inside, isBelow := nameIn(s.root, name)
		if !isBelow {
			return fmt.Errorf("%s lies outside the repository of %s; lint one repository at a time", given[i], given[0])
		}
		s.paths = append(s.paths, inside)
	}
	return nil
}

func (s *Session) openRoot(ctx context.Context, dir string) (err error) {
	if s.git, err = git.Open(ctx, dir); err != nil {
		return err
	}
	if s.git != nil {
		s.root = s.git.Root
		return nil
	}
	// Commands that take no PATH may run anywhere, and must not read all that lies below.
	if s.options.Paths == nil && !looksLikeFlux(dir) {
		s.root = dir
		return nil
	}
	if s.root, err = discover.RootWithoutGit(dir, config.FileName); s.root != "" || err != nil {
		return err
	}
	s.root = dir
	if start, err := filepath.EvalSymlinks(s.options.Dir); err == nil {
		if _, isBelow := nameIn(start, dir); isBelow {
			s.root = start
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
