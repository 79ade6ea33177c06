package git

import (
	"reflect"
	"testing"

	"github.com/gitlint/gitlint/internal/repo/tree"
)

func memory(files map[string]string) tree.Tree {
	data := map[string][]byte{}
	for name, text := range files {
		data[name] = []byte(text)
	}
	return tree.Memory(data)
}

func TestChanges(t *testing.T) {
	changes := Compare(
		memory(map[string]string{"apps/same.yaml": "a\nb\n", "apps/edited.yaml": "a\nb\n", "old/moved.yaml": "1\n2\n3\n", "apps/gone.yaml": "x\n"}),
		memory(map[string]string{"apps/same.yaml": "a\r\nb\r\n", "apps/edited.yaml": "a\nc\n", "apps/moved.yaml": "1\n2\n4\n", "apps/new.yaml": "y\n"}),
	)
	got, err := changes.Under("apps")
	must(t, err)
	want := []FileChange{
		{Name: "apps/edited.yaml", OldName: "apps/edited.yaml", Hunks: []Hunk{{Line: 2, OldLine: 2, Added: []string{"c"}, Removed: []string{"b"}}}},
		{OldName: "apps/gone.yaml", Hunks: []Hunk{{Line: 1, OldLine: 1, Removed: []string{"x"}}}},
		{Name: "apps/moved.yaml", OldName: "old/moved.yaml", Hunks: []Hunk{{Line: 3, OldLine: 3, Added: []string{"4"}, Removed: []string{"3"}}}},
		{Name: "apps/new.yaml", Hunks: []Hunk{{Line: 1, OldLine: 1, Added: []string{"y"}}}},
	}
	if len(got) != len(want) {
		t.Fatalf("%d changes, want %d", len(got), len(want))
	}
	for i := range want {
		if !reflect.DeepEqual(*got[i], want[i]) {
			t.Errorf("got %+v, want %+v", *got[i], want[i])
		}
	}
	if !got[0].Adds(2) || got[0].Adds(1) || got[0].Adds(3) {
		t.Error("only line 2 is added")
	}
}

func TestFollow(t *testing.T) {
	change := &FileChange{Hunks: hunks([]string{"a", "b", "c", "d", "e"}, []string{"new", "new", "a", "B", "c", "e"})}
	type place struct {
		line int
		kept bool
	}
	for old, want := range map[int]place{1: {3, true}, 2: {4, false}, 3: {5, true}, 4: {6, false}, 5: {6, true}} {
		if line, kept := change.Follow(old); (place{line, kept}) != want {
			t.Errorf("Follow(%d) = %d, %v; want %v", old, line, kept, want)
		}
	}
}

func TestRenamesOfEqualFiles(t *testing.T) {
	changes := Compare(
		memory(map[string]string{"old/api/k.yaml": "1\n2\n", "old/web/k.yaml": "1\n2\n", "old/gone.yaml": "x\n"}),
		memory(map[string]string{"new/api/k.yaml": "1\n2\n", "new/web/k.yaml": "1\n2\n"}),
	)
	for old, want := range map[string]string{"old/api/k.yaml": "new/api/k.yaml", "old/web/k.yaml": "new/web/k.yaml", "old/gone.yaml": ""} {
		change, err := changes.Successor(old)
		must(t, err)
		if change.Name != want {
			t.Errorf("%s became %q, want %q", old, change.Name, want)
		}
	}
	change, err := changes.File("new/web/k.yaml")
	must(t, err)
	if change.OldName != "old/web/k.yaml" {
		t.Errorf("it came from %q", change.OldName)
	}
}
