package tree

import (
	"io/fs"
	"path"
	"slices"
	"strings"
)

// Sub is a folder of a tree.
func Sub(whole Tree, dir string) Tree { return subtree{whole, dir} }

type subtree struct {
	whole Tree
	dir   string
}

func (s subtree) Read(name string) ([]byte, error) {
	if !fs.ValidPath(name) {
		return nil, notExist(name)
	}
	return s.whole.Read(path.Join(s.dir, name))
}

func (s subtree) List(dir string) ([]Entry, error) {
	if !fs.ValidPath(dir) {
		return nil, notExist(dir)
	}
	return s.whole.List(path.Join(s.dir, dir))
}

// Find implements Finder.
func (s subtree) Find(base string) ([]string, error) {
	all, err := Find(s.whole, base)
	var names []string
	for _, name := range all {
		if Within(name, s.dir) {
			names = append(names, strings.TrimPrefix(name, s.dir+"/"))
		}
	}
	return names, err
}

// Mount shows another tree as the folder dir at the top of whole, in place of what has that name.
func Mount(whole Tree, dir string, other Tree) Tree {
	return mount{Without(whole, []string{dir}), other, dir}
}

type mount struct {
	whole, other Tree
	dir          string
}

func (m mount) route(name string) (Tree, string) {
	if name == m.dir {
		return m.other, "."
	}
	if inside, found := strings.CutPrefix(name, m.dir+"/"); found {
		return m.other, inside
	}
	return m.whole, name
}

func (m mount) Read(name string) ([]byte, error) {
	files, name := m.route(name)
	return files.Read(name)
}

func (m mount) List(dir string) ([]Entry, error) {
	files, inside := m.route(dir)
	entries, err := files.List(inside)
	if dir == "." {
		entries = slices.SortedFunc(slices.Values(append(slices.Clip(entries), Entry{m.dir, true})), byName)
	}
	return entries, err
}
