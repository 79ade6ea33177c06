package locate

import (
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/gitlint/gitlint/internal/model"
	"github.com/gitlint/gitlint/internal/syntax/yamlpos"
)

// location is where a field is written in the repository.
type location struct {
	file string
	// node is the field, or its nearest parent with rest leading on from there.
	node *yamlpos.Node
	rest model.Path
	// span stands in for node in text that is not YAML. With neither, the field is the whole file.
	span yamlpos.Span
	// prefix stands in front of the value, as "KEY=" does in a generator's literal.
	prefix string
	// indirect marks a place that only leads to the field, so that no edit here can set it.
	indirect bool
	// textual marks a field that takes strings only.
	textual bool
	secret  bool
	// item is the node that the manifest has as a list item, if there is one.
	item *yamlpos.Node
	// via lists the objects that the text was part of when variables were replaced, earliest first.
	via []*model.Object
	// carriers are the fields of rendered objects that hold the text on its way, the field itself included.
	carriers []model.Place
	// isKey is set where the key is meant, and not its value.
	isKey bool
	// foreign is the field, where another source writes it and the location only brings that source in.
	foreign model.Place
}

func (s location) asIndirect() location {
	s.indirect = true
	return s
}

// below follows a path from the location.
func (s location) below(path model.Path) location {
	if s.indirect {
		return s
	}
	s.node, s.rest = s.node.Find(s.rest.With(path...))
	return s
}

func (s location) through(object *model.Object, field model.Path) location {
	s.carriers = append(slices.Clip(s.carriers), model.Place{Object: object, Path: field})
	s.via = append(slices.Clip(s.via), object)
	s.secret = s.secret || object.Is("", "Secret")
	return s
}

// inside moves to a document of the YAML that the location holds as text.
func (t *tracer) inside(s location, index int) location {
	var inner *yamlpos.File
	switch {
	case s.indirect || len(s.rest) > 0 || s.prefix != "" || s.span.Line > 0:
	case s.node == nil:
		inner = t.files.get(s.file).yaml()
	default:
		inner = parsed(s.node.Inner())
	}
	top := document(inner, index)
	if top == nil {
		return s.asIndirect()
	}
	s.node, s.textual = top, false
	return s
}

// position narrows the location to text, where it holds that.
func (t *tracer) position(s location, text string) model.Position {
	span := s.span
	switch {
	case s.isKey:
		span = s.node.KeySpan()
	case s.node != nil:
		span = s.spanOf(text)
	case span.Line == 0 && t.files.get(s.file).exists:
		span = firstSpan(t.files.get(s.file).lines(), text)
	}
	return model.Position{File: s.file, Line: span.Line, Column: span.Column, EndColumn: span.EndColumn}
}

// spanOf looks for text first, since finding the end of a long string costs a pass over it.
func (s location) spanOf(text string) yamlpos.Span {
	if text != "" && len(s.rest) == 0 {
		if narrowed, found := s.node.SpanOf(text); found {
			return narrowed
		}
	}
	if s.node == s.item {
		return s.node.ItemSpan()
	}
	return s.node.Span()
}

// firstSpan is the first occurrence of text, or else the top.
func firstSpan(lines []string, text string) yamlpos.Span {
	for i, line := range lines {
		if at := strings.Index(line, text); at >= 0 && text != "" {
			return spanIn(line, i+1, at, at+len(text))
		}
	}
	return yamlpos.Span{Line: 1, Column: 1}
}

// spanIn turns byte offsets in a line into columns.
func spanIn(line string, number, start, end int) yamlpos.Span {
	return yamlpos.Span{Line: number, Column: utf8.RuneCountInString(line[:start]) + 1, EndColumn: utf8.RuneCountInString(line[:end]) + 1}
}

// written is the text of the value at the location, if that is a single value.
func (t *tracer) written(s location) string {
	if s.node != nil || s.span.Line == 0 {
		return strings.TrimPrefix(s.node.Text(), s.prefix)
	}
	line := []rune(t.files.get(s.file).line(s.span.Line))
	start := min(max(s.span.Column-1, 0), len(line))
	return string(line[start:min(max(s.span.EndColumn-1, start), len(line))])
}
