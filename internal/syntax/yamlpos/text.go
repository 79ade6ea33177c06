// Package yamlpos finds fields in YAML as people save it, explains why a file does not parse, and
// changes fields without touching the bytes around them.
package yamlpos

import (
	"bytes"
	"encoding/binary"
	"slices"
	"strings"
	"sync"
	"unicode/utf16"
	"unicode/utf8"
)

const byteOrderMark = "\uFEFF"

// encoding is how a file's text is stored.
type encoding struct {
	marked bool
	// order is nil for UTF-8.
	order binary.AppendByteOrder
}

// decode returns the text as UTF-8 without a byte order mark.
func decode(data []byte) (string, encoding) {
	switch {
	case bytes.HasPrefix(data, []byte{0xFF, 0xFE}):
		return fromUTF16(data[2:], binary.LittleEndian), encoding{marked: true, order: binary.LittleEndian}
	case bytes.HasPrefix(data, []byte{0xFE, 0xFF}):
		return fromUTF16(data[2:], binary.BigEndian), encoding{marked: true, order: binary.BigEndian}
	}
	text, marked := strings.CutPrefix(string(data), byteOrderMark)
	return text, encoding{marked: marked}
}

func fromUTF16(data []byte, order binary.ByteOrder) string {
	units := make([]uint16, len(data)/2)
	for i := range units {
		units[i] = order.Uint16(data[2*i:])
	}
	return string(utf16.Decode(units))
}

func (e encoding) encode(text string) []byte {
	if e.marked {
		text = byteOrderMark + text
	}
	if e.order == nil {
		return []byte(text)
	}
	data := make([]byte, 0, 2*len(text))
	for _, unit := range utf16.Encode([]rune(text)) {
		data = e.order.AppendUint16(data, unit)
	}
	return data
}

// Line returns line n, counted from 1, as UTF-8 without its line ending. It is empty past the end.
func Line(data []byte, n int) string {
	text, _ := decode(data)
	return indexLines(text).line(n)
}

// Lines returns every line as Line does.
func Lines(data []byte) []string {
	text, _ := decode(data)
	index := indexLines(text)
	all := make([]string, index.count())
	for i := range all {
		all[i] = index.line(i + 1)
	}
	return all
}

// lines indexes a text by line.
type lines struct {
	text   string
	starts []int
	// marks counts the code points before every stride-th byte, so that a long line is not counted for each place.
	marks func() []int
}

const stride = 1 << 10

func markRunes(text string) []int {
	marks := []int{0}
	for ; len(text) >= stride; text = text[stride:] {
		marks = append(marks, marks[len(marks)-1]+runeStarts(text[:stride]))
	}
	return marks
}

// runeStarts counts a code point where it begins, so the text may be cut anywhere.
func runeStarts(text string) (count int) {
	for i := range len(text) {
		if utf8.RuneStart(text[i]) {
			count++
		}
	}
	return count
}

func (l lines) runesBefore(offset int) int {
	return l.marks()[offset/stride] + runeStarts(l.text[offset-offset%stride:offset])
}

// indexLines counts lines as editors do.
func indexLines(text string) lines { return indexBreaks(text, "\r\n") }

// indexYAMLLines counts lines as the YAML parser does, which knows three more line breaks.
func indexYAMLLines(text string) lines {
	if !strings.Contains(text, "\u0085") && !strings.Contains(text, "\u2028") && !strings.Contains(text, "\u2029") {
		return indexLines(text)
	}
	return indexBreaks(text, "\r\n\u0085\u2028\u2029")
}

func indexBreaks(text, breaks string) lines {
	index := lines{text: text, starts: []int{0}, marks: sync.OnceValue(func() []int { return markRunes(text) })}
	for at := 0; ; {
		skip := strings.IndexAny(text[at:], breaks)
		if skip < 0 {
			return index
		}
		at += skip
		_, width := utf8.DecodeRuneInString(text[at:])
		if strings.HasPrefix(text[at:], "\r\n") {
			width = 2
		}
		at += width
		index.starts = append(index.starts, at)
	}
}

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
	line, exact := slices.BinarySearch(l.starts, offset)
	if exact {
		line++
	}
	start := l.starts[line-1]
	if offset-start > stride {
		return line, l.runesBefore(offset) - l.runesBefore(start) + 1
	}
	return line, utf8.RuneCountInString(l.text[start:offset]) + 1
}

// offset is the inverse of position.
func (l lines) offset(line, column int) int {
	if line > len(l.starts) {
		return len(l.text)
	}
	at := l.starts[max(line, 1)-1]
	if column > stride {
		wanted := l.runesBefore(at) + column - 1
		next, _ := slices.BinarySearch(l.marks(), wanted)
		at, column = (next-1)*stride, wanted-l.marks()[next-1]+1
		for at < len(l.text) && !utf8.RuneStart(l.text[at]) {
			at++
		}
	}
	for ; column > 1 && at < len(l.text); column-- {
		_, width := utf8.DecodeRuneInString(l.text[at:])
		at += width
	}
	return at
}

func indentOf(line string) int { return len(line) - len(strings.TrimLeft(line, " ")) }
