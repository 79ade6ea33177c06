// Package artifact builds what source-controller and source-watcher hand to the other controllers.
package artifact

import (
	"cmp"
	"errors"
	"io/fs"
	"path"
	"slices"
	"strings"

	"github.com/fluxcd/pkg/sourceignore"
	"github.com/fluxcd/pkg/sourceignore/gitignore"

	"github.com/gitlint/gitlint/internal/cache/once"
	"github.com/gitlint/gitlint/internal/repo/tree"
)

// Artifact is the content of a Flux source.
type Artifact struct {
	tree.Tree
	// Origin maps a name to its path in the repository that is being linted, or to "".
	Origin func(name string) string
	// Unfiltered, if set, still has the files that ignore rules or a sparse checkout left out.
	Unfiltered tree.Tree
}

// InRepository is the folder base of the repository's own tree.
func InRepository(repo tree.Tree, base string) *Artifact {
	return &Artifact{Tree: tree.Sub(repo, base), Origin: func(name string) string { return path.Join(base, name) }}
}

// Foreign is a tree whose files the author cannot change here.
func Foreign(files tree.Tree) *Artifact {
	return &Artifact{Tree: files, Origin: func(string) string { return "" }}
}

// Sparse is the checkout that spec.sparseCheckout gives. go-git takes each entry as a prefix of
// text, so "apps" also brings "apps-shared".
func (a *Artifact) Sparse(dirs []string) *Artifact {
	if len(dirs) == 0 {
		return a
	}
	return a.keeping(func(name string, isDir bool) bool {
		if isDir {
			name += "/"
		}
		return slices.ContainsFunc(dirs, func(dir string) bool { return strings.HasPrefix(name, strings.TrimPrefix(dir, "./")) })
	})
}

// Holds reports whether a checkout would have name. Git has no empty folders.
func (a *Artifact) Holds(name string) (bool, error) {
	err := eachFile(a, tree.Clean(name), func(string, string) error { return fs.ErrExist })
	if errors.Is(err, fs.ErrExist) {
		return true, nil
	}
	if errors.Is(err, fs.ErrNotExist) {
		return false, nil
	}
	return false, err
}

// Filter applies a source's ignore rules: its .sourceignore files, then spec.ignore.
func (a *Artifact) Filter(ignore string) (*Artifact, error) {
	files, err := tree.Find(a.Tree, sourceignore.IgnoreFile)
	if err != nil {
		return nil, err
	}
	var patterns []gitignore.Pattern
	for _, name := range files {
		data, err := a.Read(name)
		if err != nil {
			return nil, err
		}
		patterns = append(patterns, readPatterns(string(data), segments(path.Dir(name)))...)
	}
	always := sourceignore.ExcludeVCS
	if patterns = append(patterns, readPatterns(ignore, nil)...); len(patterns) == 0 {
		always = strings.Join([]string{always, sourceignore.ExcludeExt, sourceignore.ExcludeCI, sourceignore.ExcludeExtra}, ",")
	}
	matcher := sourceignore.NewMatcher(append(readPatterns(strings.ReplaceAll(always, ",", "\n"), nil), patterns...))
	return a.keeping(func(name string, isDir bool) bool { return !matcher.Match(segments(name), isDir) }), nil
}

// pattern is one of Flux's, which is slow to say no. No path matches it unless a segment ends in suffix.
type pattern struct {
	gitignore.Pattern
	suffix string
}

func readPatterns(text string, domain []string) (patterns []gitignore.Pattern) {
	for line := range strings.Lines(text) {
		fixed := strings.TrimRight(line, "/ \r\n")
		fixed = fixed[strings.LastIndexAny(fixed, `/*?[]\!`)+1:]
		for _, read := range sourceignore.ReadPatterns(strings.NewReader(line), domain) {
			patterns = append(patterns, pattern{read, fixed})
		}
	}
	return patterns
}

// Match implements gitignore.Pattern.
func (p pattern) Match(segments []string, isDir bool) gitignore.MatchResult {
	for _, segment := range segments {
		if strings.HasSuffix(segment, p.suffix) {
			return p.Pattern.Match(segments, isDir)
		}
	}
	return gitignore.NoMatch
}

func (a *Artifact) keeping(keeps func(name string, isDir bool) bool) *Artifact {
	kept := &Artifact{Tree: &filtered{whole: a.Tree, keeps: keeps}, Origin: a.Origin, Unfiltered: a.Unfiltered}
	if kept.Unfiltered == nil {
		kept.Unfiltered = a.Tree
	}
	return kept
}

type filtered struct {
	whole    tree.Tree
	keeps    func(name string, isDir bool) bool
	listings once.Map[string, []tree.Entry]
}

func (f *filtered) Read(name string) ([]byte, error) {
	if kind, err := tree.Stat(f, name); kind != tree.File {
		return nil, cmp.Or(err, missing(name))
	}
	return f.whole.Read(name)
}

func (f *filtered) List(dir string) ([]tree.Entry, error) {
	return f.listings.Get(dir, func() ([]tree.Entry, error) {
		all, err := f.whole.List(dir)
		return slices.DeleteFunc(slices.Clone(all), func(entry tree.Entry) bool {
			name := path.Join(dir, entry.Name)
			return !f.keeps(name, entry.IsDir) && (!entry.IsDir || !f.holdsKept(name))
		}), err
	})
}

// holdsKept looks into an ignored folder, since Flux, unlike Git, lets a later rule bring a file back.
func (f *filtered) holdsKept(dir string) bool {
	entries, err := f.List(dir)
	return err != nil || len(entries) > 0
}

func segments(name string) []string {
	if name == "." {
		return nil
	}
	return strings.Split(name, "/")
}

func missing(name string) error { return &fs.PathError{Op: "read", Path: name, Err: fs.ErrNotExist} }
