package locate

import (
	"context"
	"regexp"
	"slices"
	"strings"

	"github.com/gitlint/gitlint/internal/model"
	"github.com/gitlint/gitlint/internal/repo/git"
	"github.com/gitlint/gitlint/internal/syntax/quantity"
)

// lineStating finds the line that gives a field its quantity. A chart's default has none.
func (r Revision) lineStating(ctx context.Context, at model.Place, amount string) (*model.Position, error) {
	line, err := r.lineOf(ctx, at)
	text := []rune(r.Locator.files.get(line.File).line(line.Line))
	if line.Column >= 1 && line.Column < line.EndColumn && line.EndColumn <= len(text)+1 {
		text = text[line.Column-1 : line.EndColumn-1]
	}
	if err != nil || mentions(amount, string(text)) == 0 {
		return nil, err
	}
	return &line.Position, nil
}

// mentions counts a quantity in lines, in any spelling and outside comments.
func mentions(amount string, lines ...string) int {
	wanted, err := quantity.Parse(amount)
	count, words := 0, regexp.MustCompile(`[\w.+]+`)
	for _, line := range lines {
		for _, word := range words.FindAllString(withoutComment(line), -1) {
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
	old, err := c.Base.lineStating(ctx, inBase, quantity)
	if old == nil {
		return nil, err
	}
	file, err := c.Files.Successor(old.File)
	switch {
	case err != nil || file != nil && file.Name == "":
		return nil, err
	case file == nil:
		return &model.Place{File: old.File, Line: old.Line, Column: old.Column}, nil
	}
	if line, kept := file.Follow(old.Line); kept {
		return &model.Place{File: file.Name, Line: line, Column: old.Column}, nil
	}
	if line := rewritten(file, old.Line, quantity); line > 0 {
		return &model.Place{File: file.Name, Line: line}, nil
	}
	return nil, nil
}

// rewritten finds a removed line's quantity again: indented, under another key, or moved in its file.
func rewritten(file *git.FileChange, oldLine int, quantity string) int {
	own := file.Removing(oldLine)
	text := strings.TrimSpace(own.Removed[oldLine-own.OldLine])
	if mentions(quantity, own.Added...) >= mentions(quantity, own.Removed...) {
		return own.Line + slices.IndexFunc(own.Added, func(line string) bool { return mentions(quantity, line) > 0 })
	}
	for _, hunk := range file.Hunks {
		at := slices.IndexFunc(hunk.Added, func(line string) bool { return strings.TrimSpace(line) == text })
		// A hunk that removes something too is more likely another limit's edit than a move.
		if at >= 0 && len(hunk.Removed) == 0 {
			return hunk.Line + at
		}
	}
	return 0
}

// Wrote finds the line that gives a quantity its value, if the change wrote that line.
func (c *Change) Wrote(ctx context.Context, at model.Place, quantity string) (*model.Place, error) {
	position, err := c.Head.lineStating(ctx, at, quantity)
	if position == nil {
		return nil, err
	}
	file, err := c.Files.File(position.File)
	if err != nil || !file.Adds(position.Line) {
		return nil, err
	}
	return &model.Place{File: position.File, Line: position.Line, Column: position.Column}, nil
}
