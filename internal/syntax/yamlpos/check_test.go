package yamlpos

import (
	"encoding/binary"
	"fmt"
	"slices"
	"strings"
	"testing"
)

// savings are the ways in which people save one text.
func savings(text string) map[string][]byte {
	crlf := strings.ReplaceAll(text, "\n", "\r\n")
	return map[string][]byte{
		"plain":    []byte(text),
		"crlf":     []byte(crlf),
		"bom":      encoding{mark: "\uFEFF"}.encode(text),
		"utf-16le": encoding{mark: "\xFF\xFE", order: binary.LittleEndian}.encode(crlf),
		"utf-16be": encoding{mark: "\xFE\xFF", order: binary.BigEndian}.encode(text),
	}
}

func TestCheckNamesTheTrueLine(t *testing.T) {
	tests := []struct {
		text string
		line int
		says string
	}{
		{"# c\n\nk: v\ndata:\n  a: one\n\tb: hunter2\n", 6, "tab"},
		{"a: 1\nb:\n  c: 1\n  d: 2\n e: 3\nf: 4\n", 5, "indentation"},
		{"a: 1\n---\nb:\n  - c\n  - d\n  e: 3\nf: 4\n", 6, "indentation"},
		{"a: 1\nb: c: hunter2\nd: 1\n", 2, "quote"},
		{"a: 1\nb\nc: 2\n", 2, "':'"},
		{"a: 1\nb: \"hunter2\nc: 2\nd: 3\n", 2, "quote is not closed"},
		{"a: \"hunter2\nc: 2\nd: 3\n", 1, "quote is not closed"},
		{"a: 1\nb: \"hunter2\nc: 2\nd: \"x\"\ne: 1\n", 2, "quote is not closed"},
		{"a: [0]\nb: [1, 2\nc: 2\nd: 3\n", 2, "bracket"},
		{"a: [1, 2\nc: [2]\nd: 3\n", 1, "bracket"},
		{"a: 1\nb: {c: 1\n", 2, "'}'"},
		{"{\n  \"a\": 1,\n  \"b\": \"x\"\n  \"c\": 3,\n  \"d\": 4\n}\n", 4, "','"},
		{"a: 1\nb: 2\nc: *hunter2\nd: 1\n", 3, "alias"},
		{"a:\u00a0 hunter2\nb: 1\n", 1, "no-break space"},
		{"a: 1\nb:\u00a0hunter2\nc: 1\n", 2, "no-break space"},
		{"a: 1\nb: @hunter2\n", 2, "quotes"},
		{"a: 1\nb: \x01\nc: 1\n", 2, "control"},
		{"a:\n<<<<<<< HEAD\n  b: 1\n=======\n  b: 2\n>>>>>>> x\n", 2, "conflict"},
		{"a: 1\n---\nb:\n  c: 1\n  d: 2\n\n  c: hunter2\n", 7, `"c" is repeated; line 4`},
		{"a: \"x\u2028y\"\nb: 1\nb: 2\n", 3, "repeated"},
		{"a: 1\nb: {{ hunter2 }}\n", 2, "key must be text"},
	}
	for _, test := range tests {
		for saving, data := range savings(test.text) {
			got := Check(data)
			if got == nil || got.Line != test.line || !strings.Contains(got.Message, test.says) || strings.Contains(got.Message, "hunter2") {
				t.Errorf("%s %q: got %v, want line %d with %q", saving, test.text, got, test.line, test.says)
			}
		}
	}
}

func TestOrdinaryFilesPass(t *testing.T) {
	for _, text := range []string{"", "---\n# nothing\n---\n", "a: &a {b: é}\nc:\n  <<: *a\n  b: 2", "a: |\n  <<<<<<< HEAD\n"} {
		for saving, data := range savings(text) {
			if syntax, limit := Check(data), CheckLimits(data); syntax != nil || limit != nil {
				t.Errorf("%s %q: %v, %v", saving, text, syntax, limit)
			}
		}
	}
}

func TestCheckLimits(t *testing.T) {
	laughs := "a0: &a0 [x, x, x, x, x, x, x, x, x, x]\n"
	for i := 1; i < 10; i++ {
		laughs += fmt.Sprintf("a%d: &a%d [%s]\n", i, i, strings.Repeat(fmt.Sprintf("*a%d, ", i-1), 10))
	}
	nest := func(open, end string, n int) string { return strings.Repeat(open, n) + "x" + strings.Repeat(end, n) }
	tests := map[string]struct{ text, says string }{
		"aliases":        {laughs, "alias"},
		"long text":      {"a: &a " + strings.Repeat("x", 1<<16) + "\nb: [" + strings.Repeat("*a,", 1000) + "]", "alias"},
		"flow":           {nest("[", "]", maxDepth+1), "depth"},
		"hidden closers": {nest(`["]",`, "]", maxDepth+1), "depth"},
		"block":          {nest("- ", "", maxDepth+1), "depth"},
		"parser's limit": {nest("[", "]", 20_000), "depth"},
	}
	for name, test := range tests {
		for saving, data := range savings(test.text) {
			if got := CheckLimits(data); got == nil || !got.Limit || !strings.Contains(got.Message, test.says) {
				t.Errorf("%s, %s: got %v", name, saving, got)
			}
		}
	}
	if got := CheckLimits([]byte(nest("[", "]", maxDepth))); got != nil {
		t.Errorf("at the limit: %v", got)
	}
	if got := CheckLimits([]byte("a: &a\n  b: *a\n")); got == nil || got.Line != 2 || got.Limit {
		t.Errorf("an alias inside its anchor: %v", got)
	}
}

func TestLines(t *testing.T) {
	for saving, data := range savings("a: é\n\nb: 𝄞") {
		if got, want := Lines(data), []string{"a: é", "", "b: 𝄞"}; !slices.Equal(got, want) {
			t.Errorf("%s: %q, want %q", saving, got, want)
		}
	}
}

func BenchmarkCheckLimits(b *testing.B) {
	data := []byte(strings.Repeat("spec:\n  description: a * b && [c] \"d\"\n  items: {}\n", 20_000))
	b.SetBytes(int64(len(data)))
	for b.Loop() {
		if problem := CheckLimits(data); problem != nil {
			b.Fatal(problem)
		}
	}
}
