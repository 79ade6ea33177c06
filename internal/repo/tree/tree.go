// Package tree reads a folder, a commit or an archive as Flux's artifact shows it: regular files and
// folders only. No path leads out of a tree, by ".." or by a symbolic link.
package tree

import (
	"errors"
	"io/fs"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/gitlint/gitlint/internal/model"
)

// MaxFileBytes bounds one file.
const MaxFileBytes = 32 << 20

// ErrTooLarge refuses a file above MaxFileBytes.
var ErrTooLarge error = &model.LimitError{What: "the file's size", Limit: "32 MiB"}

// Tree is a read-only set of files, safe for concurrent use. Names are clean, slash-separated and
// relative; "." is the top. What is missing gives fs.ErrNotExist. Results must not be changed.
type Tree interface {
	Read(name string) ([]byte, error)
	// List is sorted by name.
	List(dir string) ([]Entry, error)
}

// Entry is a file or a folder.
type Entry struct {
	Name  string
	IsDir bool
}

// Kind says what a name is.
type Kind string

// The kinds of name.
const (
	Missing Kind = ""
	File    Kind = "file"
	Folder  Kind = "folder"
)

// Stat looks a name up in its parent's listing, so it is case-sensitive on every system.
func Stat(t Tree, name string) (Kind, error) {
	if name == "." {
		return Folder, nil
	}
	if !fs.ValidPath(name) {
		return Missing, nil
	}
	entries, err := t.List(path.Dir(name))
	if errors.Is(err, fs.ErrNotExist) {
		return Missing, nil
	}
	if err != nil {
		return Missing, err
	}
	at, found := slices.BinarySearchFunc(entries, path.Base(name), func(e Entry, base string) int { return strings.Compare(e.Name, base) })
	switch {
	case !found:
		return Missing, nil
	case entries[at].IsDir:
		return Folder, nil
	default:
		return File, nil
	}
}

// Walk visits everything below dir in lexical order. For a folder, visit may return fs.SkipDir.
func Walk(t Tree, dir string, visit func(name string, isDir bool) error) error {
	entries, err := t.List(dir)
	if err != nil {
		return err
	}
	for _, entry := range entries {
		name := path.Join(dir, entry.Name)
		err := visit(name, entry.IsDir)
		if err == nil && entry.IsDir {
			err = Walk(t, name, visit)
		}
		if err != nil && !errors.Is(err, fs.SkipDir) {
			return err
		}
	}
	return nil
}

// Clean turns a path as Flux objects spell it into a name. As in Flux, ".." cannot climb out.
func Clean(fluxPath string) string {
	if name := path.Clean("/" + fluxPath)[1:]; name != "" {
		return name
	}
	return "."
}

// Within reports whether name is dir or lies below it.
func Within(name, dir string) bool {
	return dir == "." || name == dir || strings.HasPrefix(name, dir+"/")
}

func notExist(name string) error { return &fs.PathError{Op: "read", Path: name, Err: fs.ErrNotExist} }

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

// Memory holds files by name.
func Memory(files map[string][]byte) Tree {
	return Index(slices.Collect(maps.Keys(files)), func(name string) ([]byte, error) { return files[name], nil })
}

// Index is a tree of the named files, whose content read supplies on demand.
func Index(names []string, read func(name string) ([]byte, error)) Tree {
	t := &index{read: read, files: map[string]bool{}, listings: map[string][]Entry{".": nil}}
	for _, name := range names {
		if t.files[name] || name == "." || !fs.ValidPath(name) {
			continue
		}
		t.files[name] = true
		for isDir, known := false, false; !known; name, isDir = path.Dir(name), true {
			parent := path.Dir(name)
			_, known = t.listings[parent]
			t.listings[parent] = append(t.listings[parent], Entry{Name: path.Base(name), IsDir: isDir})
		}
	}
	for _, entries := range t.listings {
		slices.SortFunc(entries, byName)
	}
	return t
}

type index struct {
	read     func(string) ([]byte, error)
	files    map[string]bool
	listings map[string][]Entry
}

func (t *index) Read(name string) ([]byte, error) {
	if !t.files[name] {
		return nil, notExist(name)
	}
	return t.read(name)
}

func (t *index) List(dir string) ([]Entry, error) {
	entries, found := t.listings[dir]
	if !found {
		return nil, notExist(dir)
	}
	return entries, nil
}

func byName(a, b Entry) int { return strings.Compare(a.Name, b.Name) }
