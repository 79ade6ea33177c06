package gate

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/gitlint/gitlint/internal/model"
	"github.com/gitlint/gitlint/internal/repo/git"
)

// Locate places a verdict about the change on the changed line that most likely caused it. The
// field's own line stays as a related place.
func (c *Change) Locate(ctx context.Context, verdict model.Verdict) (model.Finding, error) {
	side := c.Head
	if verdict.At.InBase {
		side = c.Base
	}
	plain := verdict
	plain.At.InBase = false
	plain.Related = slices.DeleteFunc(slices.Clone(verdict.Related), func(at model.Place) bool { return at.InBase != verdict.At.InBase })
	finding, err := side.locate(ctx, plain)
	if err != nil {
		return finding, err
	}
	own, changed, err := c.inWorkTree(finding.Location, verdict.At.InBase)
	if err != nil {
		return finding, err
	}
	if verdict.At.InBase {
		finding.Related = nil
	} else if changed || verdict.At.File != "" {
		return finding, nil
	}
	line := own
	if !changed {
		if line, err = c.cause(ctx, verdict); err != nil {
			return finding, err
		}
		if line != nil && own != nil {
			finding.Related = append(finding.Related, model.Related{Label: "takes effect here", Location: *own})
		}
	}
	return c.moved(ctx, finding, verdict, cmp.Or(line, own))
}

// moved puts a finding on a line. Where the change only deleted files, that is the path of the
// nearest owner that is left.
func (c *Change) moved(ctx context.Context, finding model.Finding, verdict model.Verdict, line *model.Position) (model.Finding, error) {
	var at model.Place
	if line != nil {
		if at = (model.Place{File: line.File, Line: line.Line, Column: max(line.Column, 1)}); line.Column == 0 {
			finding.Message += " (the cause is a removal next to this line)"
		}
	} else if owners := c.lastingOwners(verdict.At.Object); len(owners) > 0 {
		at = model.Place{Object: owners[0].head.Object, Path: model.PathOf("spec", "path")}
	} else {
		return finding, nil
	}
	there, err := c.Head.locate(ctx, model.Verdict{Subject: at.Object, At: at})
	finding.Location, finding.Excerpt = there.Location, there.Excerpt
	if line != nil && line.EndColumn > 0 {
		finding.Location = *line
	}
	return finding, err
}

// inWorkTree says where a position of either revision is now, and whether the change wrote or
// removed that line. It is nil for a file that is gone.
func (c *Change) inWorkTree(at model.Position, inBase bool) (now *model.Position, changed bool, err error) {
	if at.File == "" {
		return nil, false, nil
	}
	if !inBase {
		file, err := c.Files.File(at.File)
		return &at, file.Adds(at.Line), err
	}
	file, err := c.Files.Successor(at.File)
	switch {
	case err != nil || file != nil && file.Name == "":
		return nil, false, err
	case file == nil:
		return &at, false, nil
	}
	line, kept := file.Follow(at.Line)
	if kept {
		at.File, at.Line = file.Name, line
		return &at, false, nil
	}
	return lineOf(file, file.Removing(at.Line), line), true, nil
}

// lineOf is a line of a hunk. A hunk that only removes is shown by the line above the gap,
// with no column.
func lineOf(file *git.FileChange, hunk git.Hunk, line int) *model.Position {
	if len(hunk.Added) == 0 {
		return &model.Position{File: file.Name, Line: max(hunk.Line-1, 1)}
	}
	text := hunk.Added[line-hunk.Line]
	return &model.Position{File: file.Name, Line: line, Column: len(text) - len(strings.TrimLeft(text, " ")) + 1}
}

// firstChanged finds the first of the places whose line the change wrote or removed.
func (c *Change) firstChanged(ctx context.Context, places ...model.Place) (*model.Position, error) {
	for _, at := range places {
		side := c.Head
		if at.InBase {
			side = c.Base
		}
		if at.Object == nil && at.File == "" {
			continue
		}
		position, err := side.position(ctx, at)
		if err != nil {
			return nil, err
		}
		if now, changed, err := c.inWorkTree(position, at.InBase); changed || err != nil {
			return now, err
		}
	}
	return nil, nil
}

// editIn finds the first added or removed line of the files that is no comment and, if there is a
// test, passes it.
func (c *Change) editIn(files []string, passes func(file, text string) bool) (*model.Position, error) {
	for _, name := range files {
		file, err := c.Files.File(name)
		if err != nil {
			return nil, err
		}
		if file == nil || file.Name == "" {
			continue
		}
		counts := func(text string) bool { return withoutComment(text) != "" && (passes == nil || passes(name, text)) }
		for _, hunk := range file.Hunks {
			if at := slices.IndexFunc(hunk.Added, counts); at >= 0 {
				return lineOf(file, hunk, hunk.Line+at), nil
			}
			if at := slices.IndexFunc(hunk.Removed, counts); at >= 0 {
				line, _ := file.Follow(hunk.OldLine + at)
				return lineOf(file, hunk, line), nil
			}
		}
	}
	return nil, nil
}
