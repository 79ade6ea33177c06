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

// inTemplate is a place in a template that makes an object.
func inTemplate(file string, span yamlpos.Span, object *model.Object) location {
	return location{file: file, span: span, indirect: true, secret: object.Is("", "Secret")}
}

// isExact reports whether the field itself is written here.
func (s location) isExact() bool { return !s.indirect && len(s.rest) == 0 }

// isWholeText reports whether the field is a whole value or file, and no part of a line.
func (s location) isWholeText() bool { return s.isExact() && s.prefix == "" && s.span.Line == 0 }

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
	case !s.isWholeText():
	case s.node == nil:
		inner = t.file(s.file).yaml()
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
	span, holdsText := s.find(text)
	switch {
	case s.isKey:
		span = s.node.KeySpan()
	case holdsText && len(s.rest) == 0:
	case s.node != nil && s.node == s.item:
		span = s.node.ItemSpan()
	case s.node != nil:
		span = s.node.Span()
	case s.span.Line == 0 && t.file(s.file).exists:
		span = firstSpan(t.file(s.file).lines(), text)
	default:
		span = s.span
	}
	return model.Position{File: s.file, Line: span.Line, Column: span.Column, EndColumn: span.EndColumn}
}

// find looks for text in the location's node.
func (s location) find(text string) (span yamlpos.Span, found bool) {
	if text == "" || s.node == nil {
		return span, false
	}
	return s.node.SpanOf(text)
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
	column := func(offset int) int { return utf8.RuneCountInString(line[:offset]) + 1 }
	return yamlpos.Span{Line: number, Column: column(start), EndColumn: column(end)}
}

// written is the text of the value at the location, if that is a single value.
func (t *tracer) written(s location) string {
	if s.node != nil || s.span.Line == 0 {
		return strings.TrimPrefix(s.node.Text(), s.prefix)
	}
	line := []rune(t.file(s.file).line(s.span.Line))
	start := min(max(s.span.Column-1, 0), len(line))
	return string(line[start:min(max(s.span.EndColumn-1, start), len(line))])
}
