package live

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"regexp"
	"strconv"

	"go.yaml.in/yaml/v3"

	"github.com/gitlint/gitlint/internal/model"
)

// document is one value of a stream, with the lines on which it and its "items" start.
type document struct {
	value     any
	line      int
	itemLines []int
}

// lineError is a fault at a line of the file.
type lineError struct {
	line int
	err  error
}

func (e *lineError) Error() string { return fmt.Sprintf("%d: %v", e.line, e.err) }
func (e *lineError) Unwrap() error { return e.err }

func readDocuments(text []byte) ([]document, error) {
	// JSON values may follow each other with nothing between them, which YAML does not allow.
	if regexp.MustCompile(`\A\s*\{\s*"`).Match(text) && !bytes.Contains(text, []byte("\n---")) {
		return readJSON(text)
	}
	return readYAML(text)
}

func readJSON(text []byte) ([]document, error) {
	var documents []document
	lines := lineCounter{text: text}
	for decoder := json.NewDecoder(bytes.NewReader(text)); ; {
		var raw json.RawMessage
		err := decoder.Decode(&raw)
		if errors.Is(err, io.EOF) {
			return documents, nil
		}
		if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
			return nil, &lineError{lines.at(int(syntax.Offset) - 1), err}
		}
		if err != nil {
			return nil, &lineError{lines.at(len(text) - 1), errors.New("the JSON ends too early")}
		}
		offset := int(decoder.InputOffset()) - len(raw)
		doc := document{line: lines.at(offset)}
		values := json.NewDecoder(bytes.NewReader(raw))
		values.UseNumber()
		if err := values.Decode(&doc.value); err != nil {
			return nil, &lineError{doc.line, err}
		}
		var list struct{ Items []json.RawMessage }
		if model.List(doc.value, "items") != nil && json.Unmarshal(raw, &list) == nil {
			for _, item := range list.Items {
				offset += bytes.Index(text[offset:], item)
				doc.itemLines = append(doc.itemLines, lines.at(offset))
				offset += len(item)
			}
		}
		documents = append(documents, doc)
	}
}

// lineCounter turns rising offsets into lines.
type lineCounter struct {
	text           []byte
	offset, breaks int
}

func (c *lineCounter) at(offset int) int {
	offset = min(max(offset, c.offset), len(c.text))
	c.breaks += bytes.Count(c.text[c.offset:offset], []byte("\n"))
	c.offset = offset
	return c.breaks + 1
}

func readYAML(text []byte) ([]document, error) {
	var documents []document
	for decoder := yaml.NewDecoder(bytes.NewReader(text)); ; {
		var node yaml.Node
		err := decoder.Decode(&node)
		if errors.Is(err, io.EOF) {
			return documents, nil
		}
		if err != nil {
			return nil, yamlError(err)
		}
		top := node.Content[0]
		doc := document{line: top.Line}
		if err := top.Decode(&doc.value); err != nil {
			return nil, yamlError(err)
		}
		doc.itemLines = linesOf(top, "items")
		if doc.value != nil {
			documents = append(documents, doc)
		}
	}
}

// linesOf gives the line of each item in the list under a key.
func linesOf(mapping *yaml.Node, key string) []int {
	var lines []int
	for i := 0; i+1 < len(mapping.Content); i += 2 {
		if mapping.Content[i].Value == key {
			for _, item := range mapping.Content[i+1].Content {
				lines = append(lines, item.Line)
			}
		}
	}
	return lines
}

// yamlError takes the line out of the library's message.
func yamlError(err error) error {
	match := regexp.MustCompile(`line (\d+): (.*)`).FindStringSubmatch(err.Error())
	if match == nil {
		return &lineError{1, err}
	}
	line, convertErr := strconv.Atoi(match[1])
	cause := regexp.MustCompile(`^field (.*) not found in type .*`).ReplaceAllString(match[2], `unknown key "$1"`)
	return &lineError{line, errors.Join(errors.New(cause), convertErr)}
}
