package source

import (
	"bytes"
	"strings"
)

// This file cuts block-style YAML by indentation alone. It gives up on whatever it is not sure of,
// and the general parser takes over.

// line is a line that is neither blank nor a comment.
type line struct {
	start, indent int
	text          []byte
}

func eachLine(data []byte, visit func(line) bool) bool {
	start := 0
	for text := range bytes.Lines(data) {
		indent := 0
		for indent < len(text) && text[indent] == ' ' {
			indent++
		}
		content := bytes.TrimRight(text[indent:], " \r\n")
		if len(content) > 0 && content[0] != '#' && !visit(line{start: start, indent: indent, text: content}) {
			return false
		}
		start += len(text)
	}
	return true
}

func (l line) beginsItem() bool { return l.text[0] == '-' && (len(l.text) == 1 || l.text[1] == ' ') }

// chartBlocks returns the lines under each key of "entries", or nil.
func chartBlocks(data []byte) map[string][]byte {
	blocks := map[string][]byte{}
	var name string
	var hasAPIVersion, inEntries bool
	nameIndent, start := 0, 0
	finish := func(end int) {
		if name != "" {
			blocks[name], name = data[start:end], ""
		}
	}
	regular := eachLine(data, func(l line) bool {
		if l.indent == 0 {
			finish(l.start)
			key, _, isKey := bytes.Cut(l.text, []byte(":"))
			hasAPIVersion = hasAPIVersion || string(key) == "apiVersion"
			inEntries = string(l.text) == "entries:"
			return isKey && plainScalar(key) != "" || string(l.text) == "---" && len(blocks) == 0
		}
		if nameIndent == 0 && inEntries {
			nameIndent = l.indent
		}
		if !inEntries || l.indent > nameIndent || l.indent == nameIndent && l.beginsItem() {
			return true
		}
		finish(l.start)
		key, value, isKey := bytes.Cut(l.text, []byte(":"))
		name, start = plainScalar(key), l.start+l.indent+len(key)+1
		return isKey && name != "" && l.indent == nameIndent && (len(value) == 0 || string(value) == " []")
	})
	finish(len(data))
	if !regular || !hasAPIVersion || len(blocks) == 0 {
		return nil
	}
	return blocks
}

// blockListings cuts a chart's list into items, and finds each one's version.
func blockListings(block []byte) (listings []listing, regular bool) {
	if string(bytes.TrimSpace(block)) == "[]" {
		return nil, true
	}
	block = bytes.Clone(block)
	dashIndent, start := -1, 0
	regular = eachLine(block, func(l line) bool {
		if dashIndent < 0 {
			dashIndent = l.indent
		}
		if l.indent <= dashIndent {
			if l.indent < dashIndent || !bytes.HasPrefix(l.text, []byte("- ")) {
				return false
			}
			block[l.start+l.indent] = ' ' // Without its dash, an item is a document of its own.
			l.indent, l.text, start = l.indent+2, l.text[2:], l.start
			if last := len(listings) - 1; last >= 0 {
				listings[last].text = listings[last].text[:len(listings[last].text)-len(block[start:])]
			}
			listings = append(listings, listing{text: block[start:]})
		}
		if value, found := bytes.CutPrefix(l.text, []byte("version: ")); found && l.indent == dashIndent+2 {
			listings[len(listings)-1].version = plainScalar(value)
		}
		return true
	})
	for _, l := range listings {
		regular = regular && l.version != ""
	}
	return listings, regular
}

// plainScalar returns a name or a version without its quotes, or "" if YAML might read more into it.
func plainScalar(text []byte) string {
	if last := len(text) - 1; last > 0 && text[0] == text[last] && (text[0] == '"' || text[0] == '\'') {
		text = text[1:last]
	}
	for _, b := range text {
		if (b < 'a' || b > 'z') && (b < 'A' || b > 'Z') && (b < '0' || b > '9') && strings.IndexByte("._+-/", b) < 0 {
			return ""
		}
	}
	return string(text)
}
