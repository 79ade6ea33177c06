package locate

import (
	"bytes"
	"path"
	"slices"
	"strings"
	"sync"

	"github.com/gitlint/gitlint/internal/cache"
	"github.com/gitlint/gitlint/internal/cache/once"
	"github.com/gitlint/gitlint/internal/cluster/secret"
	"github.com/gitlint/gitlint/internal/model"
	"github.com/gitlint/gitlint/internal/syntax/kustomization"
	"github.com/gitlint/gitlint/internal/syntax/yamlpos"
)

// Locator holds the files of one tree, in which findings are placed. It is safe for concurrent use.
type Locator struct {
	repo  model.Reader
	files once.Map[string, *file]
}

// New makes a Locator.
func New(repo model.Reader) *Locator { return &Locator{repo: repo} }

// file is a repository file, read, split and parsed at most once. One that cannot be read is empty:
// the render has already reported it.
type file struct {
	data   []byte
	exists bool
	lines  func() []string
	// yaml is nil where the file does not parse.
	yaml              func() *yamlpos.File
	members           func() members
	signed, generated func() bool
	// references are those of a kustomization file.
	references func() []kustomization.Reference
	// secrets has, by a document's first line, whether it may spell a Secret.
	secrets once.Map[int, bool]
	// previews are by the text of their edits.
	previews once.Map[string, []model.Hunk]
}

// sharedFiles serves every Locator. Each of them still reads its own tree, which may record that.
var sharedFiles = cache.NewShared[*file](32 << 20)

func (l *Locator) file(name string) *file {
	f, _ := l.files.Get(name, func() (*file, error) {
		data, err := l.repo.Read(name)
		if err != nil {
			return newFile(name, nil, false), nil
		}
		const parsedGrowth = 30
		key := cache.KeyOf(name, cache.KeyOfFile(data).String())
		return sharedFiles.Get(key, parsedGrowth*len(data), func() *file { return newFile(name, data, true) }), nil
	})
	return f
}

func newFile(name string, data []byte, exists bool) *file {
	yaml := sync.OnceValue(func() *yamlpos.File { return parsed(yamlpos.Parse(data)) })
	return &file{
		data: data, exists: exists, yaml: yaml,
		lines:      sync.OnceValue(func() []string { return yamlpos.Lines(data) }),
		members:    sync.OnceValue(func() members { return membersOf(yaml()) }),
		references: sync.OnceValue(func() []kustomization.Reference { return kustomization.ReferencesIn(data) }),
		signed:     sync.OnceValue(func() bool { return yamlpos.Signed(data) }),
		generated:  sync.OnceValue(func() bool { return yamlpos.Generated(name, data) }),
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
	if index >= len(file.Documents()) {
		return nil
	}
	return file.Documents()[index]
}

// maxExcerpt leaves out the line of a minified file, of which each of many findings would hold a copy.
const maxExcerpt = 16 << 10

// shows reports whether a line at a location can be printed without giving away a Secret's value.
func (t *tracer) shows(s location, line int) bool {
	f := t.file(s.file)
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
	may, _ := f.secrets.Get(start, func() (bool, error) {
		for end < len(lines) && !isMarker(lines[end]) {
			end++
		}
		return secret.MayBeIn(strings.Join(lines[start:end], "\n")), nil
	})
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
		return kustomization.IsFile(reader) && generatesSecretFrom(t.file(reader), path.Base(name))
	})
	return t.feeds[name]
}

func generatesSecretFrom(reader *file, base string) bool {
	if !bytes.Contains(reader.data, []byte("secretGenerator")) {
		return false
	}
	k, complete := kustomization.Parse(reader.data)
	isSource := func(r kustomization.Reference) bool {
		return r.Field[0] == "secretGenerator" && path.Base(r.Target()) == base
	}
	return slices.ContainsFunc(kustomization.References(k), isSource) ||
		!complete && bytes.Contains(reader.data, []byte(base))
}
