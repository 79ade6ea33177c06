// Package yamlpos finds fields in YAML as people save it, explains why a file does not parse, and
// changes fields without touching the bytes around them.
package yamlpos

import (
	"bytes"
	"encoding/binary"
	"sort"
	"strings"
	"unicode/utf16"
	"unicode/utf8"
)

// encoding is how a file's text is stored.
type encoding struct {
	// mark is the byte order mark, if there is one.
	mark string
	// order is nil for UTF-8.
	order interface {
		binary.ByteOrder
		binary.AppendByteOrder
	}
}

func encodingOf(data []byte) encoding {
	for _, e := range []encoding{{"\xFF\xFE", binary.LittleEndian}, {"\xFE\xFF", binary.BigEndian}, {mark: "\uFEFF"}} {
		if bytes.HasPrefix(data, []byte(e.mark)) {
			return e
		}
	}
	return encoding{}
}

// UTF8 returns a file's text as UTF-8 without a byte order mark. It copies only what it has to convert.
func UTF8(data []byte) []byte {
	stored := encodingOf(data)
	data = data[len(stored.mark):]
	if stored.order == nil {
		return data
	}
	units := make([]uint16, len(data)/2)
	for i := range units {
		units[i] = stored.order.Uint16(data[2*i:])
	}
	return []byte(string(utf16.Decode(units)))
}

func decode(data []byte) string { return string(UTF8(data)) }

func (e encoding) encode(text string) []byte {
	data := []byte(e.mark)
	if e.order == nil {
		return append(data, text...)
	}
	for _, unit := range utf16.Encode([]rune(text)) {
		data = e.order.AppendUint16(data, unit)
	}
	return data
}

// Lines returns a file's lines as UTF-8, without their endings.
func Lines(data []byte) []string { return splitLines(decode(data)) }

func splitLines(text string) []string {
	all := strings.Split(strings.ReplaceAll(strings.ReplaceAll(text, "\r\n", "\n"), "\r", "\n"), "\n")
	if last := len(all) - 1; all[last] == "" {
		return all[:last]
	}
	return all
}

// lines indexes a text by line.
type lines struct {
	text   string
	starts []int
	// tails are the offsets of the bytes that start no code point. With them, no line is counted through for a column.
	tails []int
}

// yamlBreaks are the three more line breaks that the YAML parser knows.
const yamlBreaks = "\u0085\u2028\u2029"

// indexLines counts lines as editors do.
func indexLines(text string) lines { return indexBreaks(text, "") }

// indexYAMLLines counts lines as the YAML parser does.
func indexYAMLLines(text string) lines { return indexBreaks(text, yamlBreaks) }

func indexBreaks(text, moreBreaks string) lines {
	index := lines{text: text, starts: []int{0}}
	for at := 0; at < len(text); at++ {
		switch c := text[at]; {
		case c == '\n', c == '\r' && !strings.HasPrefix(text[at:], "\r\n"):
			index.starts = append(index.starts, at+1)
		case c >= utf8.RuneSelf:
			r, width := utf8.DecodeRuneInString(text[at:])
			for range width - 1 {
				at++
				index.tails = append(index.tails, at)
			}
			if strings.ContainsRune(moreBreaks, r) {
				index.starts = append(index.starts, at+1)
			}
		}
	}
	return index
}

// runesBefore counts the code points that start in front of an offset.
func (l lines) runesBefore(offset int) int { return offset - sort.SearchInts(l.tails, offset) }

// count leaves out the nothing that follows a final line break.
func (l lines) count() int {
	if l.starts[len(l.starts)-1] == len(l.text) {
		return len(l.starts) - 1
	}
	return len(l.starts)
}

// through returns the first n lines with their endings.
func (l lines) through(n int) string {
	if n >= len(l.starts) {
		return l.text
	}
	return l.text[:l.starts[n]]
}

func (l lines) line(n int) string {
	if n < 1 || n > len(l.starts) {
		return ""
	}
	return strings.TrimRight(l.through(n)[l.starts[n-1]:], "\r\n")
}

// position turns an offset into a line and a column in code points.
func (l lines) position(offset int) (line, column int) {
	line = sort.SearchInts(l.starts, offset+1)
	return line, l.runesBefore(offset) - l.runesBefore(l.starts[line-1]) + 1
}

// offset is the inverse of position.
func (l lines) offset(line, column int) int {
	if line > len(l.starts) {
		return len(l.text)
	}
	before := l.runesBefore(l.starts[max(line, 1)-1]) + max(column, 1) - 1
	return sort.Search(len(l.text), func(at int) bool { return l.runesBefore(at+1) > before })
}

func indentOf(line string) int { return len(line) - len(strings.TrimLeft(line, " ")) }
