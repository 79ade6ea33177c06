package git

import (
	"context"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/gitlint/gitlint/internal/tree"
)

// How the modes of a tree's entries begin.
const regularMode, submoduleMode = "100", "160"

// Tree shows a commit's regular files, with those of the submodules that are checked out.
// Content is read on demand, until Close.
func (r *Repo) Tree(ctx context.Context, commit string) (tree.Tree, error) {
	if commit == NoCommit {
		return tree.Memory(nil), nil
	}
	if strings.HasPrefix(commit, "-") {
		return nil, fmt.Errorf("%q is not a commit", commit)
	}
	out, err := r.run(ctx, "ls-tree", "-r", "-z", "--full-tree", commit)
	if err != nil {
		if strings.Contains(err.Error(), "promisor") {
			err = errObjectMissing
		}
		return nil, fmt.Errorf("list the files of %s: %w", commit, err)
	}
	contents := map[string]func() ([]byte, error){}
	for _, entry := range split(out, "\x00") {
		header, name, _ := strings.Cut(entry, "\t")
		id := header[strings.LastIndexByte(header, ' ')+1:]
		if strings.HasPrefix(header, submoduleMode) {
			if err := r.addSubmodule(ctx, name, id, contents); err != nil {
				return nil, fmt.Errorf("submodule %s: %w", name, err)
			}
		}
		if !strings.HasPrefix(header, regularMode) {
			continue
		}
		contents[name] = sync.OnceValues(func() ([]byte, error) {
			data, err := r.objects.read(r, id)
			if err != nil {
				return nil, &fs.PathError{Op: "read", Path: name, Err: err}
			}
			return data, nil
		})
	}
	return tree.Index(slices.Collect(maps.Keys(contents)), func(name string) ([]byte, error) { return contents[name]() }), nil
}

// addSubmodule adds nothing where the submodule is not checked out, or lacks the commit.
func (r *Repo) addSubmodule(ctx context.Context, dir, commit string, contents map[string]func() ([]byte, error)) error {
	root := filepath.Join(r.Root, filepath.FromSlash(dir))
	if _, err := os.Lstat(filepath.Join(root, ".git")); err != nil || !fs.ValidPath(dir) {
		return nil
	}
	module, err := Open(ctx, root)
	if module == nil || module.Root != root {
		return err
	}
	r.submodules.Store(module, true)
	if _, found, err := module.Resolve(ctx, commit); !found {
		return err
	}
	files, err := module.Tree(ctx, commit)
	if err != nil {
		return err
	}
	return tree.Walk(files, ".", func(name string, isDir bool) error {
		if !isDir {
			contents[dir+"/"+name] = func() ([]byte, error) { return files.Read(name) }
		}
		return nil
	})
}
