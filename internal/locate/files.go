package locate

import (
	"bytes"
	"path"
	"slices"
	"strings"
	"sync"

	"github.com/gitlint/gitlint/internal/cluster/secret"
	"github.com/gitlint/gitlint/internal/model"
	"github.com/gitlint/gitlint/internal/syntax/kustomization"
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
	// secrets has, by a document's first line, whether it may spell a Secret.
	secrets sync.Map
}

// files is safe for concurrent use.
type files struct {
	repo  model.Reader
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

// maxExcerpt leaves out the line of a minified file, of which each of many findings would hold a copy.
const maxExcerpt = 16 << 10

// shows reports whether a line at a location can be printed without giving away a Secret's value.
func (t *tracer) shows(s location, line int) bool {
	f := t.files.get(s.file)
	switch {
	case s.secret || len(f.line(line)) > maxExcerpt || t.feedsSecret(s.file):
		return false
	case len(s.via) > 0 && !s.indirect:
		// The field is known to be another object's, but a line may hold several objects.
		return !secret.MayBeIn(f.line(line))
	}
	return !f.maySpellSecret(line)
}

// maySpellSecret judges the text between the markers around a line. A marker's own line may hold content.
func (f *file) maySpellSecret(line int) bool {
	lines := f.lines()
	isMarker := func(text string) bool { return strings.HasPrefix(text, "---") && !strings.HasPrefix(text, "----") }
	start := min(max(line-1, 0), len(lines))
	end := min(start+1, len(lines))
	for start > 0 && (start == len(lines) || !isMarker(lines[start])) {
		start--
	}
	if known, found := f.secrets.Load(start); found {
		may, _ := known.(bool)
		return may
	}
	for end < len(lines) && !isMarker(lines[end]) {
		end++
	}
	may := secret.MayBeIn(strings.Join(lines[start:end], "\n"))
	f.secrets.Store(start, may)
	return may
}

// feedsSecret reports whether a secretGenerator may read a file.
func (t *tracer) feedsSecret(name string) bool {
	if feeds, known := t.feeds[name]; known {
		return feeds
	}
	var readers []string
	for dir := name; dir != "." && dir != "/" && dir != ""; {
		dir = path.Dir(dir)
		for _, base := range kustomization.Names {
			readers = append(readers, path.Join(dir, base))
		}
	}
	for _, owner := range t.cluster.Owners {
		if slices.Contains(owner.Files, name) {
			readers = append(readers, owner.Files...)
		}
	}
	t.feeds[name] = strings.Contains(path.Base(name), ".env") || slices.ContainsFunc(readers, func(reader string) bool {
		return kustomization.IsFile(reader) && generatesSecretFrom(t.files.get(reader), path.Base(name))
	})
	return t.feeds[name]
}

func generatesSecretFrom(reader *file, base string) bool {
	if !bytes.Contains(reader.data, []byte("secretGenerator")) {
		return false
	}
	k, complete := kustomization.Parse(reader.data)
	return !complete && bytes.Contains(reader.data, []byte(base)) || slices.ContainsFunc(kustomization.References(k), func(r kustomization.Reference) bool {
		return r.Field[0] == "secretGenerator" && path.Base(r.Target()) == base
	})
}
