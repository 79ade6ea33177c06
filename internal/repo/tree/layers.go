package tree

import (
	"errors"
	"io/fs"
	"path"
	"slices"
	"strings"
)

// Overlay shows the files of top over those of base.
func Overlay(base, top Tree) Tree { return overlay{base: base, top: top} }

type overlay struct{ base, top Tree }

func (o overlay) Read(name string) ([]byte, error) {
	data, err := o.top.Read(name)
	if errors.Is(err, fs.ErrNotExist) {
		return o.base.Read(name)
	}
	return data, err
}

func (o overlay) List(dir string) ([]Entry, error) {
	upper, err := o.top.List(dir)
	if errors.Is(err, fs.ErrNotExist) {
		return o.base.List(dir)
	}
	if err != nil {
		return nil, err
	}
	lower, err := o.base.List(dir)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	entries := slices.Concat(upper, lower)
	slices.SortStableFunc(entries, byName)
	return slices.CompactFunc(entries, func(a, b Entry) bool { return a.Name == b.Name }), nil
}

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

// Without hides files and whole folders of a tree.
func Without(whole Tree, names []string) Tree {
	if len(names) == 0 {
		return whole
	}
	t := &without{whole: whole, hidden: map[string]bool{}}
	for _, name := range names {
		t.hidden[name] = true
	}
	return t
}

type without struct {
	whole  Tree
	hidden map[string]bool
}

func (w without) hides(name string) bool {
	for ; name != "." && name != "/"; name = path.Dir(name) {
		if w.hidden[name] {
			return true
		}
	}
	return false
}

func (w without) Read(name string) ([]byte, error) {
	if w.hides(name) {
		return nil, notExist(name)
	}
	return w.whole.Read(name)
}

func (w without) List(dir string) ([]Entry, error) {
	if w.hides(dir) {
		return nil, notExist(dir)
	}
	entries, err := w.whole.List(dir)
	isHidden := func(entry Entry) bool { return w.hidden[path.Join(dir, entry.Name)] }
	if !slices.ContainsFunc(entries, isHidden) {
		return entries, err
	}
	return slices.DeleteFunc(slices.Clone(entries), isHidden), err
}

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
