package tree

import (
	"io/fs"
	"maps"
	"path"
	"slices"
	"strings"
)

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
