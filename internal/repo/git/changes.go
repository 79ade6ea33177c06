package git

import (
	"bytes"
	"errors"
	"io/fs"
	"path"
	"slices"
	"strings"
	"sync"

	"github.com/pmezard/go-difflib/difflib"

	"github.com/gitlint/gitlint/internal/cache/once"
	"github.com/gitlint/gitlint/internal/model"
	"github.com/gitlint/gitlint/internal/repo/tree"
)

// Changes compares a base with the work tree, reading only what it is asked about. Unlike
// `git diff` it sees untracked files, runs no filter and refreshes no index. Line endings are no
// change, since a checkout may convert them. It is safe for concurrent use.
type Changes struct {
	base, work tree.Tree
	files      once.Map[string, *FileChange]
	// removed and added list the files that only one tree has.
	removed, added func() ([]textFile, error)
}

// FileChange is how one file differs.
type FileChange struct {
	// Name is empty for a removed file, and OldName for a new one. They differ after a rename.
	Name, OldName string
	Hunks         []Hunk
}

// Hunk is a run of changed lines. Lines count from 1; where nothing was added, Line follows the gap.
type Hunk struct {
	Line, OldLine  int
	Added, Removed []string
}

// Compare prepares to compare two trees.
func Compare(base, work tree.Tree) *Changes {
	c := &Changes{base: base, work: work}
	c.removed = sync.OnceValues(func() ([]textFile, error) { return only(base, work) })
	c.added = sync.OnceValues(func() ([]textFile, error) { return only(work, base) })
	return c
}

// Base is the base with the work tree's line endings in the files that differ in nothing else, so
// that those render to the same bytes.
func (c *Changes) Base() tree.Tree { return checkedOut{Tree: c.base, work: c.work} }

// Work is the tree with the change.
func (c *Changes) Work() tree.Tree { return c.work }

type checkedOut struct {
	tree.Tree
	work tree.Tree
}

func (t checkedOut) Read(name string) ([]byte, error) {
	data, err := t.Tree.Read(name)
	crlf := []byte("\r\n")
	if now, workErr := t.work.Read(name); err == nil && workErr == nil && len(now) > len(data) &&
		bytes.Contains(now, crlf) && bytes.Equal(bytes.ReplaceAll(now, crlf, crlf[1:]), data) {
		return now, nil
	}
	return data, err
}

// File says how a file of either tree changed. It returns nil for one that did not.
func (c *Changes) File(name string) (*FileChange, error) {
	return c.files.Get(name, func() (*FileChange, error) { return c.compare(name) })
}

// Successor is File for a name of the base. It follows a rename.
func (c *Changes) Successor(oldName string) (*FileChange, error) {
	own, err := c.File(oldName)
	if err != nil || own == nil || own.Name != "" {
		return own, err
	}
	before, _, err := readLines(c.base, oldName)
	if err != nil {
		return nil, err
	}
	renamed, err := closest(oldName, before, c.added)
	if err != nil || renamed.name == "" {
		return own, err
	}
	after, err := renamed.lines()
	return &FileChange{Name: renamed.name, OldName: oldName, Hunks: hunks(before, after)}, err
}

// Under lists the changed files in or at a path, by name.
func (c *Changes) Under(dir string) ([]*FileChange, error) {
	names := []string{dir}
	for _, side := range []tree.Tree{c.base, c.work} {
		below, err := tree.Files(side, dir)
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return nil, err
		}
		names = append(names, below...)
	}
	var changes []*FileChange
	for _, name := range model.Sorted(names) {
		change, err := c.File(name)
		if err != nil {
			return nil, err
		}
		if change != nil {
			changes = append(changes, change)
		}
	}
	return changes, nil
}

// Added lists the files that the base lacks.
func (c *Changes) Added() ([]string, error) {
	files, err := c.added()
	names := make([]string, len(files))
	for i, file := range files {
		names[i] = file.name
	}
	return names, err
}

// Adds reports whether the change wrote this line of the new file.
func (f *FileChange) Adds(line int) bool {
	return f != nil && slices.ContainsFunc(f.Hunks, func(h Hunk) bool { return h.Line <= line && line < h.Line+len(h.Added) })
}

// Removing returns the hunk that removes a line of the old file, if Follow says that one does.
func (f *FileChange) Removing(oldLine int) Hunk {
	for _, hunk := range f.Hunks {
		if hunk.OldLine <= oldLine && oldLine < hunk.OldLine+len(hunk.Removed) {
			return hunk
		}
	}
	return Hunk{}
}

// Follow finds a line of the old file in the new one. A line that was replaced or removed gives
// what stands there now, and kept is false.
func (f *FileChange) Follow(oldLine int) (line int, kept bool) {
	line = oldLine
	if f == nil {
		return line, true
	}
	for _, hunk := range f.Hunks {
		switch {
		case oldLine < hunk.OldLine:
			return line, true
		case oldLine < hunk.OldLine+len(hunk.Removed):
			return hunk.Line + max(0, min(oldLine-hunk.OldLine, len(hunk.Added)-1)), false
		}
		line += len(hunk.Added) - len(hunk.Removed)
	}
	return line, true
}

func (c *Changes) compare(name string) (*FileChange, error) {
	before, inBase, err := readLines(c.base, name)
	if err != nil {
		return nil, err
	}
	after, inWork, err := readLines(c.work, name)
	if err != nil || inBase == inWork && slices.Equal(before, after) {
		return nil, err
	}
	change := &FileChange{Name: name, OldName: name}
	if !inWork {
		change.Name = ""
	}
	if !inBase {
		origin, err := closest(name, after, c.removed)
		if change.OldName = origin.name; err == nil && origin.name != "" {
			before, err = origin.lines()
		}
		if err != nil {
			return nil, err
		}
	}
	change.Hunks = hunks(before, after)
	return change, nil
}

// closest finds the candidate that is a file under another name: as for Git, half of it must be the
// same. Of equals, it takes the one whose path ends most alike.
func closest(name string, lines []string, candidates func() ([]textFile, error)) (textFile, error) {
	files, err := candidates()
	var best textFile
	bestScore := 0.0
	for _, file := range files {
		if path.Ext(file.name) != path.Ext(name) {
			continue
		}
		other, err := file.lines()
		if err != nil {
			return best, err
		}
		score := similarity(other, lines)
		if score >= 0.5 && (score > bestScore || score == bestScore && sharedEnd(name, file.name) > sharedEnd(name, best.name)) {
			best, bestScore = file, score
		}
	}
	return best, err
}

func sharedEnd(a, b string) int {
	n := 0
	for n < len(a) && n < len(b) && a[len(a)-1-n] == b[len(b)-1-n] {
		n++
	}
	return n
}

func similarity(a, b []string) float64 {
	if 2*min(len(a), len(b)) < max(len(a), len(b)) {
		return 0
	}
	counts := map[string]int{}
	for _, line := range a {
		counts[line]++
	}
	shared := 0
	for _, line := range b {
		if counts[line]--; counts[line] >= 0 {
			shared++
		}
	}
	return float64(shared) / float64(max(len(a), len(b), 1))
}

func hunks(before, after []string) []Hunk {
	var found []Hunk
	for _, op := range difflib.NewMatcher(before, after).GetOpCodes() {
		if op.Tag != 'e' {
			found = append(found, Hunk{Line: op.J1 + 1, OldLine: op.I1 + 1, Added: after[op.J1:op.J2], Removed: before[op.I1:op.I2]})
		}
	}
	return found
}

// readLines gives no lines for a file above the size limit, which no render reads either.
func readLines(files tree.Tree, name string) (lines []string, found bool, err error) {
	data, err := files.Read(name)
	if absent, is := errors.AsType[*tree.AbsentError](err); is {
		return []string{absent.Version}, true, nil
	}
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return nil, false, nil
	case errors.Is(err, tree.ErrTooLarge):
		return nil, true, nil
	}
	return split(strings.ReplaceAll(string(data), "\r\n", "\n"), "\n"), true, err
}

// textFile is read once, on demand.
type textFile struct {
	name  string
	lines func() ([]string, error)
}

// only lists the files that one tree has and the other lacks.
func only(one, other tree.Tree) ([]textFile, error) {
	names, err := tree.Files(one, ".")
	if err != nil {
		return nil, err
	}
	var files []textFile
	for _, name := range names {
		kind, err := tree.Stat(other, name)
		if err != nil && !errors.Is(err, fs.ErrPermission) {
			return nil, err
		}
		if err == nil && kind != tree.File {
			files = append(files, textFile{name, sync.OnceValues(func() ([]string, error) {
				lines, _, err := readLines(one, name)
				return lines, err
			})})
		}
	}
	return files, nil
}
