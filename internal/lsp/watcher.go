package lsp

import (
	"context"
	"errors"
	"fmt"
	"hash/fnv"
	"io/fs"
	"os"
	"path"
	"time"

	"github.com/gitlint/gitlint/internal/repo/git"
)

// watcher notices changes on disk by looking, since many editors report none: Neovim on Linux, for one.
type watcher struct {
	root string
	// ignored has what Git ignores. Such folders are not entered.
	ignored map[string]bool
	last    uint64
}

// watch looks each second, and less often where that would take over 5% of a core.
func (w *watcher) watch(ctx context.Context, onChange func(), onError func(error)) {
	for took := time.Duration(0); wait(ctx, min(max(time.Second, 20*took), 5*time.Second)); {
		began := time.Now()
		changed, err := w.changed(ctx)
		if took = time.Since(began); ctx.Err() != nil {
			return
		}
		onError(err)
		if changed {
			onChange()
		}
	}
}

// changed reports whether the files differ from those of the last call.
func (w *watcher) changed(ctx context.Context) (bool, error) {
	if w.ignored != nil && w.stamp() == w.last {
		return false, nil
	}
	w.ignored = map[string]bool{}
	repo, err := git.Open(ctx, w.root)
	if repo != nil {
		var names []string
		names, err = repo.Ignored(ctx)
		for _, name := range names {
			w.ignored[path.Clean(name)] = true
		}
	}
	w.last = w.stamp()
	return true, errors.Join(err, repo.Close())
}

// stamp digests the name, size and time of each file, and of the one that names the branch. What cannot be
// read counts by its error.
func (w *watcher) stamp() uint64 {
	digest, files := fnv.New64a(), os.DirFS(w.root)
	note := func(name string, info fs.FileInfo, err error) {
		line := fmt.Append(nil, name, err)
		if err == nil {
			line = fmt.Append(line, info.Size(), info.ModTime().UnixNano())
		}
		digest.Write(line)
	}
	head, err := fs.Stat(files, ".git/HEAD")
	note("", head, err)
	err = fs.WalkDir(files, ".", func(name string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			note(name, nil, err)
		case entry.IsDir() && (entry.Name() == ".git" || w.ignored[name]):
			return fs.SkipDir
		case !entry.IsDir():
			info, err := entry.Info()
			note(name, info, err)
		}
		return nil
	})
	if err != nil {
		note(".", nil, err)
	}
	return digest.Sum64()
}
