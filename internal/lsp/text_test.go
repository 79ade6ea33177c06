package lsp

import (
	"math/rand/v2"
	"slices"
	"testing"

	"go.lsp.dev/protocol"
)

func TestEditsGiveTheOtherText(t *testing.T) {
	random, pieces := rand.New(rand.NewPCG(1, 2)), []string{"a", "b: ", "é", "😀", "\n", "\r\n", "\r"}
	draw := func() (content string) {
		for range random.IntN(9) {
			content += pieces[random.IntN(len(pieces))]
		}
		return content
	}
	for range 20000 {
		before, after := newText(draw()), draw()
		got := before.String()
		for _, edit := range slices.Backward(before.editsTo(newText(after))) {
			// Every edit counts in the text as it was, and those after it have not moved its end.
			got = got[:before.offset(edit.Range.Start)] + edit.NewText + got[before.offset(edit.Range.End):]
		}
		if got != after {
			t.Fatalf("%q becomes %q, not %q", before, got, after)
		}
	}
}

// offset counts the bytes before a position.
func (t text) offset(at protocol.Position) int {
	before, _ := t.cut(at)
	return len(t[:min(int(at.Line), len(t))].String()) + len(before)
}
