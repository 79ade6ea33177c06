package yamlpos_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/gitlint/gitlint/internal/syntax/yamlpos"
)

func TestOutline(t *testing.T) {
	// Each text ends at the cursor. The result is the path, a colon if a value is being typed, and the rest.
	for text, want := range map[string]string{
		"a:\n  b: 1\n  c":                       "a c",
		"a:\n  b:\n    c: 1\nd: e":              "d: e",
		"a:\n- b: 1\n  c: 2\n- b: 3\n  ":        "a[1] ",
		"a:\n  - - x\n    - y\n  - - z":         "a[1][0] z",
		"a:\n- x\nb:\n  ":                       "b ",
		"a: &x {b: [1, {c: ":                    "a.b[1].c: ",
		"a: {b: 'x, y: {', c":                   "a c",
		"a: {\n  b: {c: 1},\n  d: {\n    e":     "a.d e",
		"a:\n  b: [1, \"\n  c:\n    d":          "a.c d",
		"a: http://b#c\n\"d.e\": |\n  f:\n    ": `["d.e"].f `,
		"a:\n  b:\n---\nc: ${D}":                "c: ${D}",
	} {
		var o yamlpos.Outline
		for line := range strings.SplitSeq(text, "\n") {
			o.Read(line)
		}
		if got := fmt.Sprint(o.Path(), map[bool]string{true: ": ", false: " "}[o.AfterKey], o.Rest); got != want {
			t.Errorf("%q: got %q, want %q", text, got, want)
		}
	}
}
