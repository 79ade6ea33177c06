package locate

import (
	"cmp"
	"context"
	"regexp"
	"slices"
	"strings"

	"github.com/gitlint/gitlint/internal/model"
	"github.com/gitlint/gitlint/internal/repo/git"
	"github.com/gitlint/gitlint/internal/syntax/quantity"
)

// search finds the lines of a change that lie behind what is said about one cluster. It is for one goroutine.
type search struct {
	*Change
	base, head *tracer
	// err is the first failure to compare or to render. What is found after one does not count.
	err error
}

func (c *Change) search(ctx context.Context) *search {
	return &search{Change: c, base: c.Base.tracer(ctx), head: c.Head.tracer(ctx)}
}

// failure must be checked before any result is used.
func (s *search) failure() error { return cmp.Or(s.err, s.head.ctx.Err()) }

// changeTo says how a file changed. It is nil for one that did not.
func (s *search) changeTo(name string) *git.FileChange {
	file, err := s.Files.File(name)
	s.err = cmp.Or(s.err, err)
	return file
}

// successor is changeTo for a file of the base. It follows a rename.
func (s *search) successor(oldName string) *git.FileChange {
	file, err := s.Files.Successor(oldName)
	s.err = cmp.Or(s.err, err)
	return file
}

func (s *search) side(at model.Place) *tracer {
	if at.InBase {
		return s.base
	}
	return s.head
}

// addRemovals places what a verdict names of the base on the lines of the change that took it away.
// A file that the change deleted keeps its old position.
func (s *search) addRemovals(finding *model.Finding, v model.Verdict) {
	for _, at := range v.Related {
		if !at.InBase {
			continue
		}
		old := s.base.lineOf(at).Position
		line, changed := s.inWorkTree(old, true)
		if !changed {
			line = s.cause(model.Verdict{At: at})
		}
		position := *cmp.Or(line, &old)
		position.Column = max(position.Column, 1)
		finding.Related = append(finding.Related, model.Related{Label: at.Label, Location: position})
	}
}

// moveToCause puts a finding on a changed line. The field's own line stays as a related place.
func (s *search) moveToCause(finding *model.Finding, v model.Verdict) {
	line, changed := s.inWorkTree(finding.Location, v.At.InBase)
	if v.At.InBase {
		finding.Related = nil
	} else if changed || v.At.File != "" {
		return
	}
	if !changed {
		cause := s.cause(v)
		if cause != nil && line != nil {
			finding.Related = append(finding.Related, model.Related{Label: "takes effect here", Location: *line})
		}
		line = cmp.Or(cause, line)
	}
	if line != nil {
		if line.Column == 0 {
			finding.Message += " (the cause is a removal next to this line)"
			line.Column = 1
		}
		s.moveTo(finding, *line)
	} else if owners := s.lastingOwners(v.At.Object); len(owners) > 0 { // The change only deleted files.
		there := s.head.lineOf(model.Place{Object: owners[0].head.Object, Path: model.PathOf("spec", "path")})
		finding.Location, finding.Excerpt = there.Position, there.Excerpt
	}
}

// moveTo puts a finding at a position of the work tree, and takes the excerpt from there.
func (s *search) moveTo(finding *model.Finding, at model.Position) {
	there := s.head.lineOf(placeOf(at))
	finding.Location, finding.Excerpt = there.Position, there.Excerpt
	if at.EndColumn > 0 {
		finding.Location = at
	}
}

func placeOf(at model.Position) model.Place {
	return model.Place{File: at.File, Line: at.Line, Column: at.Column}
}

// inWorkTree says where a position of either revision is now, and whether the change wrote or
// removed that line. It is nil for a file that is gone.
func (s *search) inWorkTree(at model.Position, inBase bool) (now *model.Position, changed bool) {
	if at.File == "" {
		return nil, false
	}
	if !inBase {
		return &at, s.changeTo(at.File).Adds(at.Line)
	}
	file := s.successor(at.File)
	switch line, kept := file.Follow(at.Line); {
	case file == nil:
		return &at, false
	case file.Name == "":
		return nil, false
	case kept:
		at.File, at.Line = file.Name, line
		return &at, false
	default:
		return hunkLine(file, file.Removing(at.Line), line), true
	}
}

// hunkLine is a line of a hunk. A hunk that only removes is shown by the line above the gap,
// with no column.
func hunkLine(file *git.FileChange, hunk git.Hunk, line int) *model.Position {
	if len(hunk.Added) == 0 {
		return &model.Position{File: file.Name, Line: max(hunk.Line-1, 1)}
	}
	text := hunk.Added[line-hunk.Line]
	return &model.Position{File: file.Name, Line: line, Column: len(text) - len(strings.TrimLeft(text, " ")) + 1}
}

// firstChanged finds the first of the places whose line the change wrote or removed.
func (s *search) firstChanged(places ...model.Place) *model.Position {
	for _, at := range places {
		if at.Object == nil && at.File == "" {
			continue
		}
		if now, changed := s.inWorkTree(s.side(at).lineOf(at).Position, at.InBase); changed {
			return now
		}
	}
	return nil
}

// editIn finds the first added or removed line of the files that is no comment and, if there is a
// test, passes it.
func (s *search) editIn(files []string, passes func(file, text string) bool) *model.Position {
	for _, name := range files {
		file := s.changeTo(name)
		if file == nil || file.Name == "" {
			continue
		}
		counts := func(text string) bool { return withoutComment(text) != "" && (passes == nil || passes(name, text)) }
		for _, hunk := range file.Hunks {
			if at := slices.IndexFunc(hunk.Added, counts); at >= 0 {
				return hunkLine(file, hunk, hunk.Line+at)
			}
			if at := slices.IndexFunc(hunk.Removed, counts); at >= 0 {
				line, _ := file.Follow(hunk.OldLine + at)
				return hunkLine(file, hunk, line)
			}
		}
	}
	return nil
}

// lineStating finds the line that gives a field its quantity. A chart's default has none.
func (t *tracer) lineStating(at model.Place, amount string) (model.Position, bool) {
	line := t.lineOf(at)
	text := []rune(t.file(line.File).line(line.Line))
	if line.Column >= 1 && line.Column < line.EndColumn && line.EndColumn <= len(text)+1 {
		text = text[line.Column-1 : line.EndColumn-1]
	}
	return line.Position, mentions(amount, string(text)) > 0
}

var amountWord = regexp.MustCompile(`[\w.+]+`)

// mentions counts a quantity in lines, in any spelling and outside comments.
func mentions(amount string, lines ...string) int {
	wanted, err := quantity.Parse(amount)
	count := 0
	for _, line := range lines {
		for _, word := range amountWord.FindAllString(withoutComment(line), -1) {
			if found, wordErr := quantity.Parse(word); err == nil && wordErr == nil && found.Equal(wanted) {
				count++
			}
		}
	}
	return count
}

func withoutComment(line string) string {
	text, _, _ := strings.Cut(" "+line, " #")
	return strings.TrimSpace(text)
}

// Survivor finds the line that gave a quantity of the base its value, if the work tree still has it.
func (c *Change) Survivor(ctx context.Context, inBase model.Place, quantity string) (*model.Place, error) {
	s := c.search(ctx)
	old, stated := s.base.lineStating(inBase, quantity)
	if !stated {
		return nil, s.failure()
	}
	var survivor *model.Place
	if now, changed := s.inWorkTree(old, true); changed {
		survivor = rewritten(s.successor(old.File), old.Line, quantity)
	} else if now != nil {
		survivor = new(placeOf(*now))
	}
	return survivor, s.failure()
}

// rewritten finds a removed line's quantity again: indented, under another key, or moved in its file.
func rewritten(file *git.FileChange, oldLine int, quantity string) *model.Place {
	own := file.Removing(oldLine)
	text := strings.TrimSpace(own.Removed[oldLine-own.OldLine])
	if mentions(quantity, own.Added...) >= max(mentions(quantity, own.Removed...), 1) {
		at := slices.IndexFunc(own.Added, func(line string) bool { return mentions(quantity, line) > 0 })
		return &model.Place{File: file.Name, Line: own.Line + at}
	}
	for _, hunk := range file.Hunks {
		at := slices.IndexFunc(hunk.Added, func(line string) bool { return strings.TrimSpace(line) == text })
		// A hunk that removes something too is more likely another limit's edit than a move.
		if at >= 0 && len(hunk.Removed) == 0 {
			return &model.Place{File: file.Name, Line: hunk.Line + at}
		}
	}
	return nil
}

// Wrote finds the line that gives a quantity its value, if the change wrote that line.
func (c *Change) Wrote(ctx context.Context, at model.Place, quantity string) (*model.Place, error) {
	s := c.search(ctx)
	if line, stated := s.head.lineStating(at, quantity); stated && s.changeTo(line.File).Adds(line.Line) {
		return new(placeOf(line)), s.failure()
	}
	return nil, s.failure()
}
