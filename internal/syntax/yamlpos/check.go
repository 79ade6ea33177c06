package yamlpos

import (
	"errors"
	"fmt"
	"io"
	"regexp"
	"sort"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"
)

// Problem is why a file is refused. Its message never quotes a value.
type Problem struct {
	Line, Column int
	Message      string
	// Limit marks valid YAML that passes one of gitlint's own limits.
	Limit bool
}

func (p *Problem) Error() string { return fmt.Sprintf("line %d: %s", p.Line, p.Message) }

// Check returns the first conflict marker, syntax error or repeated key, or nil.
func Check(data []byte) *Problem {
	text := decode(data)
	if problem := conflictMarker(text); problem != nil {
		return problem
	}
	documents, err := parseDocuments(text)
	if err != nil {
		return syntaxProblem(text)
	}
	for _, document := range documents {
		if problem := badKey(text, document); problem != nil {
			return problem
		}
	}
	return nil
}

// parseDocuments returns each document's top node; with an error, those before it.
func parseDocuments(text string) ([]*yaml.Node, error) {
	var documents []*yaml.Node
	for decoder := yaml.NewDecoder(strings.NewReader(text)); ; {
		var document yaml.Node
		if err := decoder.Decode(&document); errors.Is(err, io.EOF) {
			return documents, nil
		} else if err != nil {
			return documents, err
		}
		documents = append(documents, document.Content...)
	}
}

func conflictMarker(text string) *Problem {
	for i, line := range splitLines(text) {
		if word, _, _ := strings.Cut(line, " "); word == "<<<<<<<" || word == ">>>>>>>" || line == "=======" {
			return &Problem{Line: i + 1, Column: 1, Message: "unresolved merge conflict marker"}
		}
	}
	return nil
}

func problemAt(text string, node *yaml.Node, message string) *Problem {
	line, column := indexLines(text).position(indexYAMLLines(text).offset(node.Line, node.Column))
	return &Problem{Line: line, Column: column, Message: message}
}

func badKey(text string, node *yaml.Node) *Problem {
	var seen map[string]*yaml.Node
	if node.Kind == yaml.MappingNode {
		seen = make(map[string]*yaml.Node, len(node.Content)/2)
	}
	for i, child := range node.Content {
		if seen != nil && i%2 == 0 {
			key := resolve(child)
			if key.Kind != yaml.ScalarNode {
				return problemAt(text, child, "a key must be text; quote a value that starts with {{")
			}
			if first := seen[key.Value]; first != nil {
				return problemAt(text, child, fmt.Sprintf("key %q is repeated; line %d already sets it", key.Value, problemAt(text, first, "").Line))
			}
			seen[key.Value] = child
		}
		if problem := badKey(text, child); problem != nil {
			return problem
		}
	}
	return nil
}

func resolve(node *yaml.Node) *yaml.Node {
	if node.Kind == yaml.AliasNode {
		return node.Alias
	}
	return node
}

// failure parses text and returns the parser's cause, if any, and the line that it names: where the
// enclosing construct starts, or the line after that.
func failure(text string) (cause string, line int) {
	// For a construct on the very first line, the parser would name another place.
	_, err := parseDocuments("\n" + text)
	if err == nil {
		return "", 0
	}
	parts := regexp.MustCompile(`(?s)^(?:yaml: )?(?:line (\d+): )?(.*)$`).FindStringSubmatch(err.Error())
	if line, err := strconv.Atoi(parts[1]); err == nil {
		return parts[2], line
	}
	return parts[2], 1
}

const endOfStream = "found unexpected end of stream"

// syntaxProblem finds the true line as the shortest run of lines that fails in the same way.
func syntaxProblem(text string) *Problem {
	index := indexYAMLLines(text)
	cause, named := failure(text)
	start := max(min(named-1, index.count()), 1)
	if strings.Contains(cause, "exceeded max depth") {
		return &Problem{Line: start, Column: 1, Message: tooDeep, Limit: true}
	}
	inFlow := strings.Contains(cause, "expected ',' or")
	line := start + sort.Search(index.count()-start, func(i int) bool {
		head := index.through(start + i)
		if inFlow {
			head += "," // Or a collection that is merely cut short would fail in the same way.
		}
		headCause, headNamed := failure(head)
		return headCause == cause && headNamed == named
	})
	message := explain(cause, index.line(line))
	if before, opened := failure(index.through(line - 1)); before == endOfStream && !strings.Contains(cause, "escape") {
		line, message = max(opened-1, 1), explain(endOfStream, "")
	} else if inFlow && named < line && indentOf(index.line(line)) <= indentOf(index.line(named)) {
		line, message = named, "a bracket is not closed"
	}
	// The parser takes such a line for text, and fails on a later one.
	for n := line; n >= max(line-1, 1); n-- {
		if pasted := index.line(n); strings.Contains(pasted, ":\u00a0") || strings.HasPrefix(strings.TrimLeft(pasted, " -"), "\u00a0") {
			line, message = n, "a no-break space (U+00A0) stands where a space is needed"
			break
		}
	}
	column := indentOf(index.line(line)) + 1
	line, _ = indexLines(text).position(index.offset(line, 1))
	return &Problem{Line: line, Column: column, Message: "invalid YAML: " + message}
}

func explain(cause, line string) string {
	switch {
	case strings.HasPrefix(strings.TrimLeft(line, " "), "\t"):
		return "a tab is used for indentation; use spaces"
	case strings.Contains(cause, "unknown anchor"):
		return "an alias names an anchor that is not defined above it; quote a value that starts with *"
	case cause == endOfStream:
		return "a quote is not closed"
	case strings.Contains(cause, "mapping values are not allowed"):
		return "a key is not allowed here; check the indentation, or quote a value that holds \": \""
	case strings.Contains(cause, "expected key"), strings.Contains(cause, "expected '-' indicator"):
		return cause + "; check the indentation and the quotes"
	case strings.Contains(cause, "cannot start any token"):
		return "a value that starts with @, ` or % needs quotes"
	case strings.Contains(cause, "UTF-8"), strings.Contains(cause, "Unicode character"):
		return "the text is not valid UTF-8"
	}
	return cause
}
