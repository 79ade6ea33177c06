package yamlpos

import (
	"bytes"
	"testing"
	"unicode/utf8"

	"github.com/gitlint/gitlint/internal/model"
)

func addSeeds(f *testing.F) {
	for _, text := range []string{specimen, "{\"a\": [1, {\"b\": null}]}", "? a\n: - - b\n...\n--- !!map\nc: >2\n    d\n", "a: [b: c, 'd]\n"} {
		f.Add([]byte(text), uint16(3))
		f.Add(savings(text)["utf-16le"], uint16(17))
	}
}

// nodesOf lists every node of a file, and those in the text of its strings.
func nodesOf(file *File, levels int) []*Node {
	var nodes []*Node
	for queue := append([]*Node(nil), file.Documents()...); len(queue) > 0; queue = queue[1:] {
		node := queue[0]
		nodes, queue = append(nodes, node), append(queue, node.written()...)
		if inner, err := node.Inner(); err == nil && levels > 0 {
			nodes = append(nodes, nodesOf(inner, levels-1)...)
		}
	}
	return nodes
}

func FuzzPositions(f *testing.F) {
	addSeeds(f)
	f.Fuzz(func(t *testing.T, data []byte, _ uint16) {
		count := len(Lines(data))
		for _, problem := range []*Problem{Check(data), CheckLimits(data)} {
			if problem != nil && (problem.Line < 1 || problem.Line > count+1 || problem.Message == "") {
				t.Fatalf("%+v in %d lines", problem, count)
			}
		}
		file, err := Parse(data)
		if err != nil {
			return
		}
		for _, node := range nodesOf(file, 2) {
			span := node.Span()
			if span.Line < 1 || span.Line > count+1 || span.Column < 1 || span.EndColumn < span.Column ||
				span.EndColumn > utf8.RuneCountInString(lineOf(data, span.Line))+1 {
				t.Fatalf("%v lies outside the file, at %+v", node.Address(), span)
			}
		}
	})
}

func FuzzEdits(f *testing.F) {
	addSeeds(f)
	f.Add([]byte("?\n---"), uint16(0))
	f.Fuzz(func(t *testing.T, data []byte, choice uint16) {
		file, err := Parse(data)
		if err != nil || len(file.Documents()) == 0 {
			return
		}
		nodes := nodesOf(file, 1)
		steps := nodes[int(choice/2)%len(nodes)].Address()
		if choice%2 == 1 {
			steps = append(steps, model.PathOf("new", "key").Steps()...)
		}
		edits := []model.Edit{{Action: model.SetField, At: steps, Value: `"1Gi"`}}
		edited, err := Apply(data, edits)
		if err != nil {
			return
		}
		after, err := Parse(edited)
		if err != nil || len(after.Documents()) != len(file.Documents()) {
			t.Fatalf("%v broke the file: %q, %v", steps, edited, err)
		}
		if again, err := Apply(edited, edits); err != nil || !bytes.Equal(again, edited) {
			t.Fatalf("%v: a second edit turned %q into %q, %v", steps, edited, again, err)
		}
	})
}
