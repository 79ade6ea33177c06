package tree

import (
	"errors"
	"io/fs"
	"path"
)

// AbsentError is for a file or folder that the repository has and this clone lacks.
type AbsentError struct {
	// Version is Git's ID for the content, by which two revisions can still be compared.
	Version string
	Message string
	// Fetchable is true where a fetch into this clone brings it.
	Fetchable bool
}

func (e *AbsentError) Error() string { return e.Message }

// Is makes it count as any other name that exists and cannot be read.
func (e *AbsentError) Is(target error) bool { return target == fs.ErrPermission }

// Unreadable adds folders to a tree that give an error for anything in them.
func Unreadable(whole Tree, folders map[string]error) Tree {
	if len(folders) == 0 {
		return whole
	}
	markers := map[string][]byte{}
	for dir := range folders {
		markers[path.Join(dir, "marker")] = nil
	}
	return &unreadable{whole: Overlay(whole, Memory(markers)), folders: folders}
}

type unreadable struct {
	whole   Tree
	folders map[string]error
}

func (u unreadable) errorFor(name string) error {
	for dir, err := range u.folders {
		if Within(name, dir) {
			return err
		}
	}
	return nil
}

func (u unreadable) Read(name string) ([]byte, error) {
	if err := u.errorFor(name); err != nil {
		return nil, err
	}
	return u.whole.Read(name)
}

func (u unreadable) List(dir string) ([]Entry, error) {
	if err := u.errorFor(dir); err != nil {
		return nil, err
	}
	return u.whole.List(dir)
}

// Files lists the files below dir. A folder that cannot be read is listed in place of its files.
func Files(t Tree, dir string) ([]string, error) {
	entries, err := t.List(dir)
	if errors.Is(err, fs.ErrPermission) {
		return []string{dir}, nil
	}
	var names []string
	for _, entry := range entries {
		below := []string{path.Join(dir, entry.Name)}
		if entry.IsDir && err == nil {
			below, err = Files(t, below[0])
		}
		names = append(names, below...)
	}
	return names, err
}
