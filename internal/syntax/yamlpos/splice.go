package yamlpos

import (
	"slices"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"
)

// splice replaces text[start:end]. Its own line breaks are "\n".
type splice struct {
	start, end int
	text       string
}

// spliced makes splices in one pass. It reports false where two of them overlap or start at one place.
func spliced(text string, splices []splice) (_ string, apart bool) {
	var edited strings.Builder
	done, lastStart := 0, -1
	for _, s := range slices.SortedFunc(slices.Values(splices), func(a, b splice) int { return a.start - b.start }) {
		if s.start < done || s.start == lastStart {
			return "", false
		}
		edited.WriteString(text[done:s.start] + strings.ReplaceAll(s.text, "\n", lineEnding(text, s.start)))
		done, lastStart = max(s.start, s.end), s.start
	}
	return edited.String() + text[done:], true
}

// lineEnding is that of the line at the offset, or of the last line that has one.
func lineEnding(text string, at int) string {
	if at = endOfLine(text, at); at == len(text) {
		at = len(strings.TrimSuffix(text[:max(strings.LastIndexByte(text, '\n'), 0)], "\r"))
	}
	if strings.HasPrefix(text[at:], "\r\n") {
		return "\r\n"
	}
	return "\n"
}

func (n *Node) column() int {
	_, column := n.file.yamlLines.position(n.start())
	return column - 1
}

// replacements lists the ways to put value in n's place, best first.
func (n *Node) replacements(value *yaml.Node, style layout) []splice {
	text, start, end := n.file.lines.text, n.start(), n.end()
	inline := splice{start, end, style.flow(value)}
	if value.ShortTag() == "!!str" && n.IsScalar() {
		inline.text = n.spellLikeBefore(value.Value, inline.text)
	}
	if n.isAbsent() && start > 0 && !isSpace(text[start-1]) {
		inline.text = " " + inline.text
	}
	if n.isBlockText() { // Keep the comment behind the block's header.
		header := text[start:endOfLine(text, start)]
		inline.text += strings.TrimLeft(header, "|>+-0123456789")
	}
	var ways []splice
	if n.key != nil && !n.parent.isFlow() {
		below := style.afterKey(value, n.keyNode().column())
		from := len(strings.TrimRight(text[:start], " \t"))
		if isFilled(value) {
			lineEnd := endOfLine(text, end)
			ways = append(ways, splice{from, lineEnd, text[end:lineEnd] + below})
		} else if n.size() > 0 && !n.isFlow() {
			ways = append(ways, splice{n.keyNode().end(), end, ":" + below})
		}
	}
	untagged := splice{n.file.yamlLines.offset(n.yaml.Line, n.yaml.Column), end, inline.text}
	return append(ways, inline, untagged)
}

// spellLikeBefore keeps the kind of quotes that a string had.
func (n *Node) spellLikeBefore(text, otherwise string) string {
	switch {
	case n.yaml.Style&yaml.DoubleQuotedStyle != 0:
		return strconv.Quote(text)
	case n.yaml.Style&yaml.SingleQuotedStyle != 0 && !strings.ContainsFunc(text, func(r rune) bool { return !strconv.IsPrint(r) }):
		return "'" + strings.ReplaceAll(text, "'", "''") + "'"
	default:
		return otherwise
	}
}

// insertions lists the ways to add the entries or items of extra to the collection n, best first.
func (n *Node) insertions(extra *yaml.Node, style layout) []splice {
	text, last := n.file.lines.text, n.at(n.size()-1)
	head := last
	if last.key != nil {
		head = last.keyNode()
	}
	headStart := n.file.yamlLines.offset(head.yaml.Line, head.yaml.Column)
	if n.isFlow() {
		content := style.flowContent(extra)
		ways := []splice{{last.end(), last.end(), ", " + content}, {headStart, headStart, content + ", "}}
		if lineStart := strings.LastIndexByte(text[:headStart], '\n') + 1; strings.TrimSpace(text[lineStart:headStart]) == "" {
			ways[0].text = ",\n" + text[lineStart:headStart] + content
		}
		return ways
	}
	indent := n.column()
	if last.key != nil {
		indent = head.yaml.Column - 1
	}
	content, lineEnd := style.block(extra, indent), endOfLine(text, last.end())
	afterBlanks := lineEnd + trailingBlankLines(text[lineEnd:])
	return []splice{
		{lineEnd, lineEnd, newline(indent) + content},
		// A text block may own the line breaks behind it.
		{headStart, headStart, content + newline(indent)},
		{afterBlanks, afterBlanks, newline(indent) + content},
	}
}

// trailingBlankLines measures the blank lines at the start of text, without the last one's ending.
func trailingBlankLines(text string) int {
	blank := text[:len(text)-len(strings.TrimLeft(text, " \r\n"))]
	return len(strings.TrimSuffix(blank[:max(strings.LastIndexByte(blank, '\n'), 0)], "\r"))
}

// rewrites lists the ways to make a change to the text that the string n holds, best first.
func (n *Node) rewrites(change splice, changed *yaml.Node, style layout) []splice {
	offsets := n.offsets()
	small := splice{offsets[change.start], offsets[max(change.start, change.end)], change.text}
	switch {
	case n.isBlockText():
		small.text = indentLines(change.text, n.blockIndent())
	case n.yaml.Style&yaml.DoubleQuotedStyle != 0:
		quoted := strconv.Quote(strings.ReplaceAll(change.text, "\n", lineEnding(n.yaml.Value, change.start)))
		small.text = quoted[1 : len(quoted)-1]
	case n.isQuoted():
		small.text = strings.ReplaceAll(change.text, "'", "''")
	}
	return append([]splice{small}, n.replacements(changed, style)...)
}

// blockIndent is the indentation that a text block's lines lose when it is read.
func (n *Node) blockIndent() int {
	first := len(n.yaml.Value) - len(strings.TrimLeft(n.yaml.Value, " \n"))
	_, column := n.file.lines.position(n.offsets()[first])
	return max(column-1-(first-strings.LastIndexByte(n.yaml.Value[:first], '\n')-1), 0)
}
