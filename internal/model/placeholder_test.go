package model

import "testing"

func TestPendingStart(t *testing.T) {
	for _, c := range []struct {
		pending Pending
		text    string
		want    int
	}{
		{Pending{}, "db-" + UnknownMarker, 3},
		{Pending{}, "GITLINT-UNKNOWN-HOST", 0},
		{Pending{}, "${A} {{ b }} $(c) 5%", -1},
		{Pending{Variables: true}, "a${B}" + UnknownMarker, 1},
		{Pending{Templates: true}, "${A}$(b){{ c }}", 4},
		{Pending{Names: true}, "pod-%d", 4},
	} {
		if got := c.pending.Start(c.text); got != c.want {
			t.Errorf("%+v in %q: got %d, want %d", c.pending, c.text, got, c.want)
		}
	}
}
