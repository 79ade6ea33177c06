package triage

import (
	"bytes"
	"regexp"
	"slices"
	"strings"
	"sync"
	"time"
	"unicode/utf8"

	"github.com/gitlint/gitlint/internal/model"
	"github.com/gitlint/gitlint/internal/syntax/yamlpos"
)

const marker = "gitlint:ignore"

// comment is one "# gitlint:ignore RULE[,RULE] reason".
type comment struct {
	// waiver lacks only its rule and its file.
	waiver
	// rules has one empty name where the comment names none.
	rules []string
	// next is the first line below that is not itself a waiver comment.
	next  int
	alone bool
}

func scanComments(data []byte) []comment {
	if !bytes.Contains(yamlpos.UTF8(data), []byte(marker)) {
		return nil
	}
	var comments []comment
	for i, line := range yamlpos.Lines(data) {
		if c, found := parseComment(strings.TrimRight(line, " \t")); found {
			c.at.Line, c.next = i+1, i+2
			comments = append(comments, c)
		}
	}
	for i := len(comments) - 2; i >= 0; i-- {
		if below := comments[i+1]; below.alone && below.at.Line == comments[i].next {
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
	indent := utf8.RuneCountInString(line[:len(line)-len(match[0])])
	c := comment{alone: strings.TrimSpace(line[:from]) == ""}
	c.at = model.Position{Column: indent + 1, EndColumn: utf8.RuneCountInString(line) + 1}
	// What precedes the comment is blanked, since it may be a Secret's value.
	c.excerpt, c.Reason = strings.Repeat(" ", indent)+match[0], match[3]
	if match[1][0] == '{' {
		c.Reason, _, _ = strings.Cut(c.Reason, "*/")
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
	c.Reason = strings.TrimSpace(strings.TrimLeft(c.Reason, "-–—:# \t"))
	words := c.Reason
	if match := untilPattern().FindStringSubmatch(c.Reason); match != nil {
		var err error
		c.Until, err = time.Parse(time.DateOnly, strings.TrimSuffix(match[1]+match[2], "."))
		if err != nil || c.Until.IsZero() {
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
