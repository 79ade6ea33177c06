package templates

import (
	"regexp"
	"strings"
	"text/template/parse"
)

// pattern matches what a template may print, with one group for each run of its own text. It also
// gives those runs, and is nil for text without an action.
func pattern(text string) (*regexp.Regexp, []*parse.TextNode) {
	tree := parseTrees("", text)[""]
	if tree == nil || !strings.Contains(text, "{{") {
		return nil, nil
	}
	var own []*parse.TextNode
	expression := "(?s)^"
	for _, node := range tree.Root.Nodes {
		if run, isText := node.(*parse.TextNode); isText {
			expression, own = expression+"("+regexp.QuoteMeta(string(run.Text))+")", append(own, run)
		} else {
			expression += ".*"
		}
	}
	compiled, err := regexp.Compile(expression + "$")
	if err != nil {
		return nil, nil // It is too large, or no UTF-8.
	}
	return compiled, own
}

// Printing finds the part of a value, itself a template, that may print a field: all of it, or in a
// block of YAML what follows the field's key. It is empty where none can.
func Printing(value, key, printed string) string {
	parts := []string{value}
	if strings.Contains(strings.TrimSpace(value), "\n") {
		parts = nil
		for line := range strings.Lines(value) {
			if _, rest, found := strings.Cut(" "+line, " "+key+": "); found {
				parts = append(parts, strings.Trim(rest, "\"' \r\n"))
			}
		}
	}
	best, most := "", -1
	for _, part := range parts {
		if matcher, own := pattern(part); matcher != nil && len(own) > most && matcher.MatchString(printed) {
			best, most = part, len(own)
		}
	}
	return best
}

// Reworded changes a template's own text so that it prints wanted where it now prints printed. Its
// actions stay, so that the result still follows the release's name or another value.
func Reworded(template, printed, wanted string) (string, bool) {
	matcher, own := pattern(template)
	if matcher == nil {
		return "", false
	}
	groups := matcher.FindStringSubmatchIndex(printed)
	for i := 0; i < len(own) && groups != nil; i++ {
		rest, starts := strings.CutPrefix(wanted, printed[:groups[2*i+2]])
		if run, ends := strings.CutSuffix(rest, printed[groups[2*i+3]:]); starts && ends {
			return template[:own[i].Pos] + run + template[int(own[i].Pos)+len(own[i].Text):], true
		}
	}
	return "", false
}
