package probe

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/gitlint/gitlint/internal/model"
)

// Line is a line of a template that prints a field's key, or a list item.
type Line struct {
	// Template is named as Object.Template is, and File is its path if it is in the repository.
	Template, File string
	Number         int
	// Text is the whole line, with the key between the offsets Start and End.
	Text       string
	Start, End int
	// Field is the path that was asked for, or its nearest parent that the templates spell.
	Field model.Path
	// Proved is false where the line only looks right.
	Proved bool

	offset int
}

// Line finds where the templates print a field. For a list item it finds the item's name.
func (c *Chart) Line(ctx context.Context, object *model.Object, path model.Path) Line {
	line, err := remembered(ctx, c, object, []any{"line", path}, func(s *search) Line { return s.line(path) })
	if err != nil {
		return Line{Template: object.Template} // The search for the key has met the same fault, and reports it.
	}
	restoreIndexes(line.Field)
	return line
}

func (s *search) line(path model.Path) Line {
	object := s.object
	for ; len(path) > 0; path = path[:len(path)-1] {
		value, present := path.Get(object.Manifest)
		if !present {
			continue
		}
		var line Line
		switch {
		case !model.IsIndex(path[len(path)-1]):
			line = s.keyLine(path)
		case model.Text(value, "name") != "":
			line = s.keyLine(path.With("name"))
		case !model.IsCollection(value):
			line = s.itemLine(spell(value))
		}
		if line.Number > 0 {
			line.Field = path
			return line
		}
	}
	if line := s.keyLine(model.PathOf("kind")); line.Number > 0 {
		return line
	}
	return Line{Template: object.Template, File: s.library.RepositoryFile(object.Template), Number: 1}
}

// lines lists the lines of the templates' own text for which find gives a span.
func (s *search) lines(word string, find func(line string) (start, end int)) []Line {
	var lines []Line
	for _, p := range s.Passages {
		if !strings.Contains(p.Text, word) {
			continue
		}
		text := s.library.Text(p.File)
		start := bytes.LastIndexByte(text[:p.Offset], '\n') + 1
		for number := bytes.Count(text[:start], []byte("\n")) + 1; start < p.Offset+len(p.Text); number++ {
			whole, _, _ := bytes.Cut(text[start:], []byte("\n"))
			line := Line{Template: p.File, File: s.library.RepositoryFile(p.File), Number: number, Text: strings.TrimSuffix(string(whole), "\r"), offset: start}
			line.Start, line.End = find(line.Text)
			isOwn := line.End > 0 && start+line.Start >= p.Offset && start+line.End <= p.Offset+len(p.Text)
			if isOwn && !slices.ContainsFunc(lines, func(other Line) bool { return other.Template == p.File && other.Number == number }) {
				lines = append(lines, line)
			}
			start += len(whole) + 1
		}
	}
	return lines
}

func (s *search) itemLine(item string) Line {
	first, _, _ := strings.Cut(strings.TrimSpace(item), "\n")
	lines := s.lines(first, func(line string) (int, int) {
		at := strings.Index(line, first)
		if at < 0 || first == "" {
			return 0, 0
		}
		return at, at + len(first)
	})
	if len(lines) != 1 {
		return Line{}
	}
	return lines[0]
}

// keyLine gives the key another name on each line that spells it, and sees which name comes out.
func (s *search) keyLine(path model.Path) Line {
	key := spell(path[len(path)-1])
	lines := s.lines(key, func(line string) (int, int) { return keySpan(line, key) })
	// Without these keys there is no object to look at.
	if isIdentity := len(path) == 1 && (key == "kind" || key == "apiVersion") || path[0] == "metadata" && (len(path) == 1 || key == "name"); isIdentity {
		return s.likeliest(lines, path)
	}
	if key == "name" {
		lines = slices.DeleteFunc(lines, func(line Line) bool {
			return line.Text[:line.Start] == "  " || strings.HasPrefix(line.Text, "metadata:")
		})
	}
	if len(lines) == 0 {
		return Line{}
	}
	manifest := s.render(nil, s.renamed(lines))
	if manifest == nil {
		return s.likeliest(lines, path)
	}
	parent, _ := path[:len(path)-1].Get(manifest)
	for i, line := range lines {
		if _, line.Proved = model.Map(parent)[key+renaming(i)]; line.Proved {
			return line
		}
	}
	if parent == nil {
		return s.likeliest(lines, path) // A parent has the same key.
	}
	return Line{}
}

func renaming(i int) string { return fmt.Sprint("Probe", i) }

// keySpan finds a key that starts an entry of a block or flow mapping.
func keySpan(line, key string) (start, end int) {
	for from := 0; ; from = end {
		at := strings.Index(line[from:], key)
		if at < 0 || key == "" {
			return 0, 0
		}
		start, end = from+at, from+at+len(key)
		before := strings.TrimRight(line[:start], ` "'`)
		starts := strings.Trim(before, " -") == "" && !strings.HasSuffix(line[:start], "-") || strings.ContainsAny(before[max(len(before)-1, 0):], "{,}")
		if starts && strings.HasPrefix(strings.TrimLeft(line[end:], `"'`), ":") {
			return start, end
		}
	}
}

func (s *search) renamed(lines []Line) map[string][]byte {
	order := make([]int, len(lines))
	for i := range order {
		order[i] = i
	}
	slices.SortFunc(order, func(a, b int) int { return cmp.Compare(lines[b].offset, lines[a].offset) })
	templates := map[string][]byte{}
	for _, i := range order {
		line := lines[i]
		if templates[line.Template] == nil {
			templates[line.Template] = slices.Clone(s.library.Text(line.Template))
		}
		templates[line.Template] = slices.Insert(templates[line.Template], line.offset+line.End, []byte(renaming(i))...)
	}
	return templates
}

// likeliest picks the first line that spells the field's value, or else the first.
func (s *search) likeliest(lines []Line, path model.Path) Line {
	if len(lines) == 0 {
		return Line{}
	}
	value, _ := path.Get(s.object.Manifest)
	return lines[max(slices.IndexFunc(lines, func(line Line) bool { return strings.Contains(line.Text[line.End:], spell(value)) }), 0)]
}
