package tree

import (
	"errors"
	"io/fs"
	"path"
)

// Finder is a Tree that has its own way to Find.
type Finder interface {
	Find(base string) ([]string, error)
}

// Find lists the files with this base name, those of a folder before those below it. It passes over
// the folders that it may not read.
func Find(t Tree, base string) ([]string, error) {
	if finder, is := t.(Finder); is {
		return finder.Find(base)
	}
	var found []string
	for dirs := []string{"."}; len(dirs) > 0; dirs = dirs[1:] {
		entries, err := t.List(dirs[0])
		if err != nil && !errors.Is(err, fs.ErrPermission) {
			return nil, err
		}
		for _, entry := range entries {
			if entry.IsDir {
				dirs = append(dirs, path.Join(dirs[0], entry.Name))
			} else if entry.Name == base {
				found = append(found, path.Join(dirs[0], base))
			}
		}
	}
	return found, nil
}
