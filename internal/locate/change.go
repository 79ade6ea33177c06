package locate

import (
	"cmp"
	"context"
	"regexp"
	"slices"
	"strings"

	"github.com/gitlint/gitlint/internal/cluster"
	"github.com/gitlint/gitlint/internal/model"
	"github.com/gitlint/gitlint/internal/repo/git"
	"github.com/gitlint/gitlint/internal/syntax/quantity"
)

// Change finds the lines of a change that lie behind what is said about one cluster.
type Change struct {
	Files *git.Changes
	// Base has no Cluster where there is nothing to compare with.
	Base, Head Revision
	Pairs      *cluster.Change
}

func (c *Change) side(at model.Place) Revision {
	if at.InBase {
		return c.Base
	}
	return c.Head
}

// versions gives an object in the base and in the head. Either may be nil.
func (c *Change) versions(object *model.Object, inBase bool) (old, now *model.Object) {
	if inBase {
		return object, c.Pairs.After(object)
	}
	return c.Pairs.Before(object), object
}

// Locate turns verdicts into findings, one each and in order. One of a rule about changes, or about an
// object that only the base has, lies on the changed line that most likely caused it.
func (c *Change) Locate(ctx context.Context, verdicts []model.Verdict, rules []model.Rule) ([]model.Finding, error) {
	aboutChanges := map[string]bool{}
	for _, rule := range rules {
		aboutChanges[rule.Name] = c.Base.Cluster != nil && slices.Contains(rule.Needs, model.NeedsBase)
	}
	findings := make([]model.Finding, len(verdicts))
	for _, inBase := range []bool{false, true} {
		var indexes []int
		var own []model.Verdict
		for i, v := range verdicts {
			if v.At.InBase == inBase {
				v.Related = slices.DeleteFunc(slices.Clone(v.Related), func(at model.Place) bool { return inBase || at.InBase })
				indexes, own = append(indexes, i), append(own, v)
			}
		}
		located, err := c.side(model.Place{InBase: inBase}).Locate(ctx, own)
		if err != nil {
			return nil, err
		}
		for at, i := range indexes {
			findings[i] = located[at]
		}
	}
	for i, v := range verdicts {
		relate := c.addRemovals
		if v.At.InBase || aboutChanges[v.Rule] {
			relate = c.moveToCause
		}
		if err := relate(ctx, &findings[i], v); err != nil {
			return nil, err
		}
		if err := c.outOfFleet(ctx, &findings[i], v); err != nil {
			return nil, err
		}
	}
	return findings, nil
}

// addRemovals places what a verdict names of the base on the lines of the change that took it away.
// A file that the change deleted keeps its old position.
func (c *Change) addRemovals(ctx context.Context, finding *model.Finding, v model.Verdict) error {
	for _, at := range v.Related {
		if !at.InBase {
			continue
		}
		old, err := c.Base.lineOf(ctx, at)
		if err != nil {
			return err
		}
		line, changed, err := c.inWorkTree(old.Position, true)
		if err == nil && !changed {
			line, err = c.cause(ctx, model.Verdict{Subject: at.Object, At: at})
		}
		if err != nil {
			return err
		}
		position := *cmp.Or(line, &old.Position)
		position.Column = max(position.Column, 1)
		finding.Related = append(finding.Related, model.Related{Label: at.Label, Location: position})
	}
	return nil
}

// moveToCause puts a finding on a changed line. The field's own line stays as a related place.
func (c *Change) moveToCause(ctx context.Context, finding *model.Finding, v model.Verdict) error {
	own, changed, err := c.inWorkTree(finding.Location, v.At.InBase)
	if err != nil || !v.At.InBase && (changed || v.At.File != "") {
		return err
	}
	if v.At.InBase {
		finding.Related = nil
	}
	var cause *model.Position
	if !changed {
		if cause, err = c.cause(ctx, v); err != nil {
			return err
		}
	}
	if cause != nil && own != nil {
		finding.Related = append(finding.Related, model.Related{Label: "takes effect here", Location: *own})
	}
	var at model.Place
	line, owners := cmp.Or(cause, own), c.lastingOwners(v.At.Object)
	switch {
	case line != nil:
		at = model.Place{File: line.File, Line: line.Line, Column: max(line.Column, 1)}
		if line.Column == 0 {
			finding.Message += " (the cause is a removal next to this line)"
		}
	case len(owners) > 0: // The change only deleted files.
		at = model.Place{Object: owners[0].head.Object, Path: model.PathOf("spec", "path")}
	default:
		return nil
	}
	there, err := c.Head.lineOf(ctx, at)
	finding.Location, finding.Excerpt = there.Position, there.Excerpt
	if line != nil && line.EndColumn > 0 {
		finding.Location = *line
	}
	return err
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
	return hunkLine(file, file.Removing(at.Line), line), true, nil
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
func (c *Change) firstChanged(ctx context.Context, places ...model.Place) (*model.Position, error) {
	for _, at := range places {
		if at.Object == nil && at.File == "" {
			continue
		}
		line, err := c.side(at).lineOf(ctx, at)
		if err != nil {
			return nil, err
		}
		if now, changed, err := c.inWorkTree(line.Position, at.InBase); changed || err != nil {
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
				return hunkLine(file, hunk, hunk.Line+at), nil
			}
			if at := slices.IndexFunc(hunk.Removed, counts); at >= 0 {
				line, _ := file.Follow(hunk.OldLine + at)
				return hunkLine(file, hunk, line), nil
			}
		}
	}
	return nil, nil
}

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
