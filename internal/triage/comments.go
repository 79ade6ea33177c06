package triage

import (
	"bytes"
	"regexp"
	"slices"
	"strings"
	"sync"
	"time"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/gitlint/gitlint/internal/syntax/yamlpos"
)

const marker = "gitlint:ignore"

// comment is one "# gitlint:ignore RULE[,RULE] reason".
type comment struct {
	line, column, endColumn int
	// next is the first line below that is not itself a waiver comment.
	next int
	// rules has one empty name where the comment names none.
	rules  []string
	reason string
	until  time.Time
	defect string
	// excerpt blanks what precedes the comment, which may be a Secret's value.
	excerpt string
	alone   bool
}

// decode turns UTF-16 into UTF-8 and drops a byte order mark.
func decode(data []byte) []byte {
	if len(data) == 0 || data[0] < utf8.RuneSelf {
		return data
	}
	decoded, _, err := transform.Bytes(unicode.BOMOverride(transform.Nop), data)
	if err != nil {
		return data
	}
	return decoded
}

func scanComments(data []byte) []comment {
	if data = decode(data); !bytes.Contains(data, []byte(marker)) {
		return nil
	}
	var comments []comment
	for i, line := range yamlpos.Lines(data) {
		if c, found := parseComment(strings.TrimRight(line, " \t")); found {
			c.line, c.next = i+1, i+2
			comments = append(comments, c)
		}
	}
	for i := len(comments) - 2; i >= 0; i-- {
		if below := comments[i+1]; below.alone && below.line == comments[i].next {
			comments[i].next = below.next
		}
	}
	return comments
}

var (
	// A waiver is a YAML comment, or a template comment in a chart.
	commentPattern = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`(#+|\{\{-?\s*/\*)\s*` + marker + `(?:\s+|$)([^\s,]+(?:\s*,\s*[^\s,]+)*)?,?\s*(.*)$`)
	})
	// After a plain space only a date counts, since "until the next chart" is an ordinary reason.
	untilPattern = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`\buntil(?:[=:]\s*([^\s,;)]*)|\s+(\d{4}-\d+-\d+))`)
	})
)

func parseComment(line string) (comment, bool) {
	if !strings.Contains(line, marker) {
		return comment{}, false
	}
	from := commentStart(line)
	match := commentPattern().FindStringSubmatch(line[from:])
	if match == nil {
		return comment{}, false
	}
	before := line[:len(line)-len(match[0])]
	indent := utf8.RuneCountInString(before)
	c := comment{
		column:    indent + 1,
		endColumn: utf8.RuneCountInString(line) + 1,
		excerpt:   strings.Repeat(" ", indent) + match[0],
		alone:     strings.TrimSpace(line[:from]) == "",
		reason:    match[3],
	}
	if match[1][0] == '{' {
		c.reason, _, _ = strings.Cut(c.reason, "*/")
	}
	for rule := range strings.SplitSeq(strings.TrimSuffix(match[2], ":"), ",") {
		if rule = strings.TrimSpace(rule); !slices.Contains(c.rules, rule) {
			c.rules = append(c.rules, rule)
		}
	}
	c.readReason()
	return c, true
}

func (c *comment) readReason() {
	c.reason = strings.TrimSpace(strings.TrimLeft(c.reason, "-–—:# \t"))
	words := c.reason
	if match := untilPattern().FindStringSubmatch(c.reason); match != nil {
		var err error
		if c.until, err = time.Parse(time.DateOnly, strings.TrimSuffix(match[1]+match[2], ".")); err != nil || c.until.IsZero() {
			c.defect = "the waiver's until is not a date such as 2027-03-01"
		}
		words = strings.Replace(words, match[0], "", 1)
	}
	switch {
	case c.rules[0] == "":
		c.defect = "the waiver names no rule; write # gitlint:ignore RULE reason"
	case strings.Trim(words, " \t(),;.-") == "":
		c.defect = "the waiver gives no reason, so it waives nothing"
	}
}

// commentStart is where the line's comment starts, or the line's length. It looks at one line
// only, because the YAML inside a patch's or a ConfigMap's text has comments too.
func commentStart(line string) int {
	var quote byte
	for i := 0; i < len(line); i++ {
		switch c := line[i]; {
		case quote == '"' && c == '\\', quote == '\'' && strings.HasPrefix(line[i:], "''"):
			i++
		case quote != 0:
			if c == quote {
				quote = 0
			}
		case (c == '"' || c == '\'') && startsValue(line[:i]):
			quote = c
		case c == '#' && (i == 0 || line[i-1] == ' ' || line[i-1] == '\t'):
			return i
		case c == '{' && strings.HasPrefix(line[i:], "{{") && strings.HasPrefix(strings.TrimLeft(line[i+2:], "- "), "/*"):
			return i
		}
	}
	return len(line)
}

// startsValue tells an opening quote from an apostrophe in plain text.
func startsValue(before string) bool {
	before = strings.TrimRight(before, " \t")
	return before == "" || strings.ContainsAny(before[len(before)-1:], ":-,[{")
}
