package lsp

import (
	"strings"
	"unicode/utf16"
	"unicode/utf8"

	"github.com/pmezard/go-difflib/difflib"
	"go.lsp.dev/protocol"

	"github.com/gitlint/gitlint/internal/model"
)

const byteOrderMark = "\uFEFF"

// text is a file's lines, each with its ending. The last one has none, and may be empty.
//
// The protocol counts from 0, and columns in UTF-16 units. A model.Position counts from 1, in code points.
type text []string

func newText(content string) text {
	var lines text
	for {
		end := strings.IndexAny(content, "\r\n") + 1
		if end == 0 {
			return append(lines, content)
		}
		if strings.HasPrefix(content[end-1:], "\r\n") {
			end++
		}
		lines, content = append(lines, content[:end]), content[end:]
	}
}

func (t text) String() string { return strings.Join(t, "") }

// line has no ending, and is empty past the last line.
func (t text) line(n int) string {
	if n < 0 || n >= len(t) {
		return ""
	}
	return strings.TrimRight(t[n], "\r\n")
}

// cut splits a line at a position. One past the line's end stands for the end.
func (t text) cut(at protocol.Position) (before, after string) {
	line, units := t.line(int(at.Line)), 0
	for i, r := range line {
		if units >= int(at.Character) {
			return line[:i], line[i:]
		}
		units += utf16.RuneLen(r)
	}
	return line, ""
}

// positionAfter is where a text ends that starts at the beginning of a line.
func positionAfter(line int, content string) protocol.Position {
	lines := newText(content)
	units := utf16.Encode([]rune(lines[len(lines)-1]))
	return protocol.Position{Line: uint32(line + len(lines) - 1), Character: uint32(len(units))}
}

func (t text) position(file string, at protocol.Position) model.Position {
	before, _ := t.cut(at)
	column := utf8.RuneCountInString(strings.TrimPrefix(before, byteOrderMark)) + 1
	return model.Position{File: file, Line: int(at.Line) + 1, Column: column}
}

// rangeOf goes to the end of the line where a position has no end.
func (t text) rangeOf(at model.Position) protocol.Range {
	n := min(max(at.Line, 1), len(t)) - 1
	line := strings.TrimPrefix(t.line(n), byteOrderMark)
	mark, runes := strings.TrimSuffix(t.line(n), line), []rune(line)
	start, end := min(max(at.Column-1, 0), len(runes)), len(runes)
	if at.EndColumn > 0 {
		end = min(max(at.EndColumn-1, start), end)
	}
	return protocol.Range{Start: positionAfter(n, mark+string(runes[:start])), End: positionAfter(n, mark+string(runes[:end]))}
}

// editsTo turns the text into another. An edit repeats nothing that stays, which could be a Secret's value.
func (t text) editsTo(other text) []protocol.TextEdit {
	var edits []protocol.TextEdit
	for _, run := range difflib.NewMatcher(t, other).GetOpCodes() {
		if run.Tag == 'e' {
			continue
		}
		old, added := []rune(t[run.I1:run.I2].String()), []rune(other[run.J1:run.J2].String())
		start, end := 0, len(old)
		// No position lies between the two characters of a CRLF.
		for start < end && len(added) > 0 && old[start] == added[0] && added[0] != '\r' {
			start, added = start+1, added[1:]
		}
		for start < end && len(added) > 0 && old[end-1] == added[len(added)-1] {
			end, added = end-1, added[:len(added)-1]
		}
		if end > 0 && end < len(old) && old[end-1] == '\r' && old[end] == '\n' {
			end, added = end+1, append(added, '\n')
		}
		changed := protocol.Range{Start: positionAfter(run.I1, string(old[:start])), End: positionAfter(run.I1, string(old[:end]))}
		edits = append(edits, protocol.TextEdit{Range: changed, NewText: string(added)})
	}
	return edits
}
