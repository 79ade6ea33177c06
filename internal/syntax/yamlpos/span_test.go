package yamlpos

import (
	"strings"
	"testing"

	"github.com/gitlint/gitlint/internal/model"
)

// inside stands in a test's path for a step into the text of a string.
type inside struct{}

func follow(t testing.TB, node *Node, path model.Path) *Node {
	t.Helper()
	for _, step := range path {
		if step != (inside{}) {
			node, _ = node.Find(model.Path{step})
			continue
		}
		inner, err := node.Inner()
		if err != nil {
			t.Fatal(err)
		}
		node = inner.Documents()[0]
	}
	return node
}

func lineOf(data []byte, n int) string { return indexLines(decode(data)).line(n) }

func shown(data []byte, span Span) string {
	return string([]rune(lineOf(data, span.Line))[span.Column-1 : span.EndColumn-1])
}

const specimen = `---
# nothing
---
größe: {ä: 𝄞x, "b": 'it''s', c: [1, {d: }]}
base: &base
  cpu: !!str &one 1 # comment
containers:
  - image: x
    name: app
  - <<: [*base]
    other: *one
patch: |
  # comment

  spec:
    patch: >-
      {é: deep}
quoted: "a: \u00e9\n\
  b:\n  c: \"v\"\n"
script: |+
  echo é
  rm ${X}

long: one
  two
`

func TestSpans(t *testing.T) {
	tests := []struct {
		path model.Path
		line int
		text string
	}{
		{model.Path{"größe"}, 4, "größe"},
		{model.Path{"größe", "ä"}, 4, "𝄞x"},
		{model.Path{"größe", "b"}, 4, "'it''s'"},
		{model.Path{"größe", "c", 1, "d"}, 4, "d"},
		{model.Path{"containers", 0}, 9, "name: app"},
		{model.Path{"containers", 0, "missing"}, 9, "name: app"},
		{model.Path{"containers", 1, "cpu"}, 6, "1"},
		{model.Path{"containers", 1, "other"}, 6, "1"},
		{model.Path{"patch"}, 12, "patch"},
		{model.Path{"patch", inside{}, "spec"}, 15, "spec"},
		{model.Path{"patch", inside{}, "spec", "patch", inside{}, "é"}, 17, "deep"},
		{model.Path{"quoted", inside{}, "a"}, 18, `\u00e9`},
		{model.Path{"quoted", inside{}, "b", "c"}, 19, `\"v\"`},
		{model.Path{"long"}, 24, "one"},
	}
	for saving, data := range savings(specimen) {
		file, err := Parse(data)
		if err != nil {
			t.Fatal(err)
		}
		top := file.Documents()[1]
		for _, test := range tests {
			if span := follow(t, top, test.path).Span(); span.Line != test.line || shown(data, span) != test.text {
				t.Errorf("%s %v: line %d %q, want line %d %q", saving, test.path, span.Line, shown(data, span), test.line, test.text)
			}
		}
		if span, _ := top.SpanOf("${X}"); span.Line != 22 || shown(data, span) != "${X}" {
			t.Errorf("%s: text at %+v", saving, span)
		}
		if _, found := top.Get("base").SpanOf("comment"); found {
			t.Errorf("%s: found text in a comment", saving)
		}
	}
}

func TestLinesAreCountedAsEditorsDo(t *testing.T) {
	file, err := Parse([]byte("a: \"x\u2028y\"\nb: 1\n"))
	if err != nil {
		t.Fatal(err)
	}
	if got := file.Documents()[0].Get("b").Span(); got != (Span{2, 4, 5}) {
		t.Errorf("got %+v", got)
	}
}

func TestColumnsOfALongLine(t *testing.T) {
	const items, item = 2000, "aé€😀, "
	file, err := Parse([]byte("# é\n[" + strings.Repeat(item, items) + "]"))
	if err != nil {
		t.Fatal(err)
	}
	for i, node := range file.Documents()[0].Items() {
		if got, want := node.Span(), (Span{Line: 2, Column: 2 + 6*i, EndColumn: 6 + 6*i}); got != want {
			t.Fatalf("item %d lies at %v, want %v", i, got, want)
		}
	}
}
