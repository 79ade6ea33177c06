package yamlpos

import (
	"regexp"
	"strings"

	"github.com/gitlint/gitlint/internal/model"
)

// Covers reports whether a position lies in the span, or right after it. The file is not compared.
func (s Span) Covers(at model.Position) bool {
	return s.Line == at.Line && s.Column <= at.Column && at.Column <= s.EndColumn
}

// Outline follows the nesting of YAML that is being typed, and so need not parse. It goes by indentation and
// brackets, and takes the text of a block string for more YAML. The zero Outline stands at the top of a file.
type Outline struct {
	// Markers counts the lines of "---" so far.
	Markers int
	// Rest is what follows the last key, dash, bracket or comma of the last line. A comment is a part of it.
	Rest string
	// AfterKey is true where Rest is the value of the last step of the path.
	AfterKey bool
	levels   []level
}

type level struct {
	indent int
	// step is nil between the entries of a mapping in braces.
	step any
	flow bool
}

// maxOutlineDepth bounds the work on a line that is nothing but brackets or dashes.
const maxOutlineDepth = 200

var (
	markerLine = regexp.MustCompile(`^---(\s|$)`)
	itemStart  = regexp.MustCompile(`^-(\s+|$)`)
	keyStart   = regexp.MustCompile(`^(?:&\S+\s+)?("[^"]*"|'[^']*'|[^\s"'#{\[][^#]*?)\s*:(?:\s+|$)`)
	properties = regexp.MustCompile(`^([&!]\S*\s+)*`)
	flowToken  = regexp.MustCompile(`"(?:[^"\\]|\\.)*"|'[^']*'|\s#.*|[{}\[\],]|:(?:\s|$)`)
)

// Path leads to the end of the last line.
func (o *Outline) Path() model.Path {
	var path model.Path
	for _, l := range o.levels {
		if l.step != nil {
			path = append(path, l.step)
		}
	}
	return path
}

// IsBlank reports whether a line holds nothing, or only a comment. Such a line says nothing about the nesting.
func IsBlank(line string) bool {
	line = strings.TrimSpace(line)
	return line == "" || line[0] == '#'
}

// Read takes the next line that is not blank, without its ending. The last line may be cut at the cursor.
func (o *Outline) Read(line string) {
	if markerLine.MatchString(line) {
		*o = Outline{Markers: o.Markers + 1}
		return
	}
	rest := strings.TrimLeft(line, " \t")
	indent := func() int { return len(line) - len(rest) }
	// A bracket that is left open ends where the indentation does.
	if top := o.top(); top != nil && top.flow && indent() > top.indent {
		o.readFlow(rest, top.indent)
		return
	}
	for itemStart.MatchString(rest) && len(o.levels) < maxOutlineDepth {
		o.leave(indent() + 1)
		if top := o.top(); top == nil || top.indent < indent() || !top.nextItem() {
			o.levels = append(o.levels, level{indent: indent(), step: 0})
		}
		rest = rest[len(itemStart.FindString(rest)):]
	}
	o.leave(indent())
	key := keyStart.FindStringSubmatch(rest)
	if o.AfterKey = key != nil; o.AfterKey {
		o.levels = append(o.levels, level{indent: indent(), step: strings.Trim(key[1], `"'`)})
		rest = rest[len(key[0]):]
	}
	o.Rest = rest[len(properties.FindString(rest)):]
	if strings.HasPrefix(o.Rest, "{") || strings.HasPrefix(o.Rest, "[") {
		outer := -1
		if top := o.top(); top != nil {
			outer = top.indent
		}
		o.readFlow(o.Rest, outer)
	}
}

func (o *Outline) top() *level {
	if len(o.levels) == 0 {
		return nil
	}
	return &o.levels[len(o.levels)-1]
}

// leave closes the brackets, and the levels that are indented at least so far.
func (o *Outline) leave(indent int) {
	for top := o.top(); top != nil && (top.flow || top.indent >= indent); top = o.top() {
		o.levels = o.levels[:len(o.levels)-1]
	}
}

// nextItem moves on in a list, and reports false for a mapping.
func (l *level) nextItem() bool {
	index, isList := l.step.(int)
	if isList {
		l.step = index + 1
	}
	return isList
}

func (o *Outline) readFlow(text string, indent int) {
	start := 0
	for _, at := range flowToken.FindAllStringIndex(text, -1) {
		top := o.top()
		switch token, inFlow := text[at[0]], top != nil && top.flow; {
		case token == '{' && len(o.levels) < maxOutlineDepth:
			o.levels = append(o.levels, level{indent: indent, flow: true})
		case token == '[' && len(o.levels) < maxOutlineDepth:
			o.levels = append(o.levels, level{indent: indent, flow: true, step: 0})
		case inFlow && (token == '}' || token == ']'):
			o.levels = o.levels[:len(o.levels)-1]
		case inFlow && token == ',':
			if !top.nextItem() {
				top.step = nil
			}
		case inFlow && token == ':' && top.step == nil:
			top.step = strings.Trim(text[start:at[0]], " \t\"'")
		default:
			continue
		}
		start = at[1]
	}
	o.Rest, o.AfterKey = strings.TrimLeft(text[start:], " \t"), false
	if top := o.top(); top != nil {
		_, o.AfterKey = top.step.(string)
	}
}
