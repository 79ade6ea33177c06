package yamlpos

import (
	"slices"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"
)

// layout is how a document is indented, so that new text looks like the old.
type layout struct {
	step int
	// flush lists start in their key's column.
	flush bool
	// json quotes every string.
	json bool
}

func layoutOf(top *yaml.Node) layout {
	style := layout{step: 2}
	if step, found := firstIndent(top, yaml.MappingNode); found && step > 0 {
		style.step = step
	}
	if step, found := firstIndent(top, yaml.SequenceNode); found {
		style.flush = step == 0
	}
	style.json = top.Style&yaml.FlowStyle != 0 && len(top.Content) > 0 && startsQuoted(top)
	return style
}

func startsQuoted(node *yaml.Node) bool {
	for len(node.Content) > 0 {
		node = node.Content[0]
	}
	return node.Style&yaml.DoubleQuotedStyle != 0
}

// firstIndent measures how far the first block collection of a kind stands in from its key.
func firstIndent(node *yaml.Node, kind yaml.Kind) (int, bool) {
	for i, child := range node.Content {
		if node.Kind == yaml.MappingNode && i%2 == 1 && child.Kind == kind && child.Style == 0 && child.Anchor == "" {
			return child.Column - node.Content[i-1].Column, true
		}
		if indent, found := firstIndent(child, kind); found {
			return indent, true
		}
	}
	return 0, false
}

func isFilled(value *yaml.Node) bool { return len(value.Content) > 0 }

// block spells the entries or items of a collection, the first where the cursor is and the others
// on new lines at the indent.
func (l layout) block(value *yaml.Node, indent int) string {
	var parts []string
	for i, child := range value.Content {
		switch {
		case value.Kind == yaml.MappingNode && i%2 == 1:
			parts = append(parts, l.flow(value.Content[i-1])+":"+l.afterKey(child, indent))
		case value.Kind == yaml.SequenceNode && isFilled(child):
			parts = append(parts, "- "+l.block(child, indent+2))
		case value.Kind == yaml.SequenceNode:
			parts = append(parts, "- "+l.flow(child))
		}
	}
	return strings.Join(parts, newline(indent))
}

// afterKey spells what follows the colon of a key at the indent.
func (l layout) afterKey(value *yaml.Node, indent int) string {
	switch {
	case value.Kind == yaml.SequenceNode && isFilled(value) && l.flush:
		return newline(indent) + l.block(value, indent)
	case isFilled(value):
		return newline(indent+l.step) + l.block(value, indent+l.step)
	case fitsLiteral(value.Value):
		return " |" + indentLines("\n"+strings.TrimSuffix(value.Value, "\n"), indent+l.step)
	default:
		return " " + l.flow(value)
	}
}

func fitsLiteral(text string) bool {
	return strings.HasSuffix(text, "\n") && !strings.HasSuffix(text, "\n\n") && !isSpace(text[0]) &&
		!strings.ContainsFunc(text, func(r rune) bool { return r != '\n' && !strconv.IsPrint(r) })
}

func (l layout) flow(value *yaml.Node) string {
	switch {
	case value.Kind == yaml.MappingNode:
		return "{" + l.flowContent(value) + "}"
	case value.Kind == yaml.SequenceNode:
		return "[" + l.flowContent(value) + "]"
	case value.ShortTag() != "!!str" || !l.json && fitsPlain(value.Value):
		return value.Value
	default:
		return strconv.Quote(value.Value)
	}
}

func (l layout) flowContent(value *yaml.Node) string {
	var text strings.Builder
	for i, child := range value.Content {
		if value.Kind == yaml.MappingNode && i%2 == 1 {
			text.WriteString(": ")
		} else if i > 0 {
			text.WriteString(", ")
		}
		text.WriteString(l.flow(child))
	}
	return text.String()
}

// fitsPlain reports whether text stays a string without quotes, also in the YAML 1.1 of Kubernetes.
func fitsPlain(text string) bool {
	odd := func(r rune) bool { return r > 127 || !inName(byte(r)) && !strings.ContainsRune("./=", r) }
	if text == "" || strings.Trim(text, "-.=") == "" || strings.HasPrefix(text, "---") || strings.ContainsFunc(text, odd) {
		return false
	}
	if slices.Contains([]string{"y", "n", "yes", "no", "on", "off"}, strings.ToLower(text)) {
		return false
	}
	return (&yaml.Node{Kind: yaml.ScalarNode, Value: text}).ShortTag() == "!!str"
}

func newline(indent int) string { return "\n" + strings.Repeat(" ", indent) }

// indentLines indents each line after the first, except empty ones.
func indentLines(text string, indent int) string {
	parts := strings.Split(text, "\n")
	for i := 1; i < len(parts); i++ {
		if parts[i] != "" || i == len(parts)-1 {
			parts[i] = strings.Repeat(" ", indent) + parts[i]
		}
	}
	return strings.Join(parts, "\n")
}

// Block spells a JSON mapping or list as block YAML. The first line is not indented.
func Block(json string, indent int) (string, error) {
	value, err := parseValue(json)
	if err != nil {
		return "", err
	}
	return layout{step: 2}.block(value, indent), nil
}
