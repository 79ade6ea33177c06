package locate

import (
	"sync"

	"github.com/gitlint/gitlint/internal/repo/tree"
	"github.com/gitlint/gitlint/internal/syntax/yamlpos"
)

// file is a repository file, read, split and parsed at most once. One that cannot be read is empty:
// the render has already reported it.
type file struct {
	data   []byte
	exists bool
	lines  func() []string
	// yaml is nil where the file does not parse.
	yaml      func() *yamlpos.File
	signed    func() bool
	generated func() bool
}

// files is safe for concurrent use.
type files struct {
	repo  tree.Tree
	known sync.Map
}

func (f *files) get(name string) *file {
	known, found := f.known.Load(name)
	if !found {
		known, _ = f.known.LoadOrStore(name, f.read(name))
	}
	result, _ := known.(*file)
	return result
}

func (f *files) read(name string) *file {
	data, err := f.repo.Read(name)
	return &file{
		data: data, exists: err == nil,
		lines:     sync.OnceValue(func() []string { return yamlpos.Lines(data) }),
		signed:    sync.OnceValue(func() bool { return yamlpos.Signed(data) }),
		generated: sync.OnceValue(func() bool { return yamlpos.Generated(name, data) }),
		yaml:      sync.OnceValue(func() *yamlpos.File { return parsed(yamlpos.Parse(data)) }),
	}
}

// parsed is nil for text that is not YAML, in which no field has a place of its own.
func parsed(file *yamlpos.File, err error) *yamlpos.File {
	if err != nil {
		return nil
	}
	return file
}

// line counts from 1, and is empty past the end.
func (f *file) line(n int) string {
	if lines := f.lines(); n >= 1 && n <= len(lines) {
		return lines[n-1]
	}
	return ""
}

func document(file *yamlpos.File, index int) *yamlpos.Node {
	if file == nil || index >= len(file.Documents()) {
		return nil
	}
	return file.Documents()[index]
}
