package git

import (
	"slices"
	"testing"
)

func TestTrailersOfTheBaseNeverCount(t *testing.T) {
	f := newRepo(t)
	f.git("commit", "--allow-empty", "--message", "old", "--trailer", "Key: old")
	f.git("switch", "--create", "topic")
	f.git("commit", "--allow-empty", "--message", "new", "--message", "key: new\n and folded\nOther: x")
	topic := f.git("rev-parse", "HEAD")
	f.git("switch", "-")
	f.commit("a", "1")
	f.commit("a", "2")
	// The base is two days younger than the fork, and so is the parent at which a clone of depth 3 cuts it.
	later := `!GIT_COMMITTER_DATE="$(($(date +%s) + 172800)) +0000" git`
	for range 2 {
		f.git("-c", "alias.later="+later, "later", "commit", "--allow-empty", "--message", "later")
	}
	base := f.git("rev-parse", "HEAD")
	f.git("-c", "alias.later="+later, "later", "merge", "--no-ff", "topic", "--message", "merge\n\nKey: merged")
	merged := Trailer{f.git("rev-parse", "HEAD"), "merged"}

	got, complete, err := f.open().Trailers(t.Context(), base, "Key")
	if !slices.Equal(got, []Trailer{{topic, "new and folded"}, merged}) || !complete || err != nil {
		t.Errorf("the whole history gives %v, %t, %v", got, complete, err)
	}
	got, complete, err = f.clone("--depth=3").open().Trailers(t.Context(), base, "Key")
	if !slices.Equal(got, []Trailer{merged}) || complete || err != nil {
		t.Errorf("a shallow clone gives %v, %t, %v", got, complete, err)
	}
}
