package yamlpos

import (
	"strings"
	"unicode/utf8"

	"go.yaml.in/yaml/v3"
)

// Span is a run of text on one line of the outermost file, counted as model.Position counts.
type Span struct{ Line, Column, EndColumn int }

// Span is what a reader would call the node's place: a scalar itself, the key of anything larger,
// and the name of a list item that has one.
func (n *Node) Span() Span {
	switch {
	case n.IsScalar() && !n.isBlockText() && n.start() < n.end():
		return n.file.span(n.start(), n.end())
	case n.key != nil:
		return n.KeySpan()
	default:
		return n.ItemSpan()
	}
}

// ItemSpan is the node's Span as a list item, which the value of a JSON patch is about to become.
func (n *Node) ItemSpan() Span {
	if n.yaml.Kind != yaml.MappingNode || n.size() == 0 {
		return n.file.span(n.start(), n.end())
	}
	entry := n.own(keyStep("name"))
	if entry == nil {
		entry = n.at(0)
	}
	return n.file.span(entry.keyNode().start(), entry.end())
}

func (n *Node) keyNode() *Node { return &Node{file: n.file, yaml: n.key, parent: n.parent} }

// KeySpan is the place of the key under which the node is written. The node must have one.
func (n *Node) KeySpan() Span { return n.file.span(n.keyNode().start(), n.keyNode().end()) }

// SpanOf finds the first occurrence of text in the node, which may be a key. Comments do not count.
func (n *Node) SpanOf(text string) (Span, bool) {
	if n.IsScalar() {
		at := strings.Index(n.yaml.Value, text)
		if at < 0 {
			return Span{}, false
		}
		offsets := n.offsets()
		return n.file.span(offsets[at], offsets[at+len(text)]), true
	}
	for _, child := range n.written() {
		if child.key != nil && strings.Contains(child.key.Value, text) {
			return child.KeySpan(), true
		}
		if span, found := child.resolved().SpanOf(text); found {
			return span, true
		}
	}
	return Span{}, false
}

// SpanOfLine finds a line, counted from 1, of the text that a string holds.
func (n *Node) SpanOfLine(number int) (Span, bool) {
	index := indexLines(n.Text())
	line := index.line(max(number, 1))
	if number < 1 || strings.TrimSpace(line) == "" {
		return Span{}, false
	}
	start, offsets := index.offset(number, 1), n.offsets()
	return n.file.span(offsets[start+indentOf(line)], offsets[start+len(line)]), true
}

func (f *File) span(start, end int) Span {
	end = endOfLine(f.lines.text[:max(start, end)], start)
	if f.host != nil {
		return f.host.file.span(f.hostOffsets[start], f.hostOffsets[end])
	}
	line, column := f.lines.position(start)
	return Span{Line: line, Column: column, EndColumn: column + utf8.RuneCountInString(f.lines.text[start:end])}
}

func (n *Node) isBlockText() bool { return n.yaml.Style&(yaml.LiteralStyle|yaml.FoldedStyle) != 0 }

func (n *Node) isQuoted() bool {
	return n.yaml.Style&(yaml.DoubleQuotedStyle|yaml.SingleQuotedStyle) != 0
}

func (n *Node) isFlow() bool { return n != nil && n.yaml.Style&yaml.FlowStyle != 0 }

// isAbsent reports whether the node is a null that is spelt as nothing.
func (n *Node) isAbsent() bool {
	return n.IsScalar() && n.yaml.Value == "" && !n.isQuoted() && !n.isBlockText()
}

// start is the offset of the node's content, past its anchor and tag.
func (n *Node) start() int {
	text := n.file.lines.text
	at := n.file.yamlLines.offset(n.yaml.Line, n.yaml.Column)
	properties := 0
	if n.yaml.Anchor != "" {
		properties++
	}
	if n.yaml.Style&yaml.TaggedStyle != 0 {
		properties++
	}
	for ; properties > 0 && at < len(text) && (text[at] == '&' || text[at] == '!'); properties-- {
		for at < len(text) && !isSpace(text[at]) && !strings.ContainsRune(",]}", rune(text[at])) {
			at++
		}
		if properties > 1 || !n.isAbsent() {
			at = skipBlank(text, at)
		}
	}
	return at
}

// end is the offset after the node's last character that is not blank.
func (n *Node) end() int {
	text := n.file.lines.text
	switch {
	case n.yaml.Kind == yaml.AliasNode:
		return min(n.start()+1+len(n.yaml.Value), len(text))
	case n.isQuoted():
		return closingQuote(text, n.start())
	case n.isBlockText() && strings.TrimSpace(n.yaml.Value) == "":
		return endOfLine(text, n.start())
	case n.IsScalar():
		return n.offsets()[len(strings.TrimRight(n.yaml.Value, " \t\r\n"))]
	}
	start := n.start()
	at := min(start+1, len(text))
	if n.size() > 0 {
		at = n.at(n.size() - 1).end()
	}
	if !n.isFlow() || n.yaml.Kind == yaml.MappingNode && !strings.HasPrefix(text[start:], "{") {
		return at
	}
	for at = skipBlank(text, at); at < len(text) && text[at] != ']' && text[at] != '}'; {
		at = skipBlank(text, at+1)
	}
	return min(at+1, len(text))
}

// offsets says where each byte of a scalar's value is written, and ends with the place after the
// last. Folding and indentation only add blanks, so the two texts can be walked side by side.
func (n *Node) offsets() []int {
	if len(n.yaml.Value) < longText {
		return n.findOffsets()
	}
	offsets, _ := n.file.offsets.Get(n.yaml, func() ([]int, error) { return n.findOffsets(), nil })
	return offsets
}

// longText is the size from which a string's offsets are kept, since many findings may lie in it.
const longText = 4 << 10

func (n *Node) findOffsets() []int {
	text, value, at := n.file.lines.text, n.yaml.Value, n.start()
	if n.isBlockText() {
		at = endOfLine(text, at)
		at += len(text[at:]) - len(strings.TrimPrefix(strings.TrimPrefix(text[at:], "\r"), "\n"))
	} else if n.isQuoted() {
		at = min(at+1, len(text))
	}
	offsets := make([]int, 0, len(value)+1)
	for len(offsets) < len(value) && at < len(text) {
		width, blank := n.token(text[at:])
		wanted := value[len(offsets):]
		escapedBreak := text[at] == '\\' && width > 1 && (text[at+1] == '\r' || text[at+1] == '\n')
		if !escapedBreak && (!blank || isSpace(wanted[0]) || strings.HasPrefix(wanted, text[at:at+width])) {
			_, size := utf8.DecodeRuneInString(wanted)
			for range size {
				offsets = append(offsets, at)
			}
		}
		at += width
	}
	for len(offsets) <= len(value) {
		offsets = append(offsets, at)
	}
	return offsets
}

// token measures the spelling of one character, and says whether that is a blank.
func (n *Node) token(text string) (width int, blank bool) {
	switch {
	case n.yaml.Style&yaml.DoubleQuotedStyle != 0 && text[0] == '\\' && len(text) > 1:
		digits := 0
		if form := strings.IndexByte("xuU", text[1]); form >= 0 {
			digits = 2 << form
		}
		return min(2+digits, len(text)), strings.IndexByte("nrt \t", text[1]) >= 0
	case n.yaml.Style&yaml.SingleQuotedStyle != 0 && strings.HasPrefix(text, "''"):
		return 2, false
	case strings.HasPrefix(text, "\r\n"):
		return 2, true
	}
	r, width := utf8.DecodeRuneInString(text)
	return width, isSpace(text[0]) || r == '\u0085'
}

func closingQuote(text string, open int) int {
	for at := open + 1; at < len(text); at++ {
		switch {
		case text[open] == '"' && text[at] == '\\', text[open] == '\'' && strings.HasPrefix(text[at:], "''"):
			at++
		case text[at] == text[open]:
			return at + 1
		}
	}
	return len(text)
}

func isSpace(c byte) bool { return c == ' ' || c == '\t' || c == '\r' || c == '\n' }

// skipBlank passes over spaces, line breaks and comments.
func skipBlank(text string, at int) int {
	for at < len(text) && (isSpace(text[at]) || text[at] == '#') {
		if text[at] == '#' {
			at = endOfLine(text, at)
		} else {
			at++
		}
	}
	return at
}

func endOfLine(text string, at int) int {
	if skip := strings.IndexAny(text[at:], "\r\n"); skip >= 0 {
		return at + skip
	}
	return len(text)
}
