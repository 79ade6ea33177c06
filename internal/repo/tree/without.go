package tree

import (
	"path"
	"slices"
)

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
