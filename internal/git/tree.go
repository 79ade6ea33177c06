package git

import (
	"context"
	"fmt"
	"io/fs"
	"strings"
	"sync"

	"github.com/gitlint/gitlint/internal/tree"
)

// Tree shows a commit's regular files. Content is read on demand, until Close.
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
	var names []string
	contents := map[string]func() ([]byte, error){}
	for _, entry := range split(out, "\x00") {
		header, name, _ := strings.Cut(entry, "\t")
		// Symbolic links have mode 120000, and submodules 160000.
		if !strings.HasPrefix(header, "100") {
			continue
		}
		id := header[strings.LastIndexByte(header, ' ')+1:]
		names = append(names, name)
		contents[name] = sync.OnceValues(func() ([]byte, error) {
			data, err := r.objects.read(r, id)
			if err != nil {
				return nil, &fs.PathError{Op: "read", Path: name, Err: err}
			}
			return data, nil
		})
	}
	return tree.Index(names, func(name string) ([]byte, error) { return contents[name]() }), nil
}
