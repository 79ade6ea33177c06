package tree_test

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/gitlint/gitlint/internal/render/source/sourcetest"
	"github.com/gitlint/gitlint/internal/repo/tree"
)

func content(t *testing.T, files tree.Tree) string {
	t.Helper()
	var words []string
	err := tree.Walk(files, ".", func(name string, isDir bool) error {
		if isDir {
			return nil
		}
		data, err := files.Read(name)
		words = append(words, name+"="+string(data))
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
	return strings.Join(words, " ")
}

func TestNothingLeadsOutOfAFolder(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	sourcetest.Write(t, dir, map[string]string{
		"private/note": "private", "repo/a/file": "1", "repo/.git/config": "private", "repo/link": "@link ../private/note", "repo/folder": "@link ../private",
	})
	files := tree.Dir(filepath.Join(dir, "repo"))
	if got := content(t, files); got != "a/file=1" {
		t.Errorf("the tree holds %q", got)
	}
	for _, name := range []string{"../private/note", "a/../../private/note", "link", "folder/note", ".git/config", filepath.Join(dir, "private", "note"), "A/file"} {
		if _, err := files.Read(name); !errors.Is(err, fs.ErrNotExist) {
			t.Errorf("%s: got %v", name, err)
		}
	}
}

func TestALargeFileIsRefusedUnread(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	sourcetest.Write(t, dir, map[string]string{"large": ""})
	if err := os.Truncate(filepath.Join(dir, "large"), tree.MaxFileBytes+1); err != nil {
		t.Fatal(err)
	}
	if _, err := tree.Dir(dir).Read("large"); !errors.Is(err, tree.ErrTooLarge) {
		t.Errorf("got %v", err)
	}
}

func TestOverlayAndWithout(t *testing.T) {
	t.Parallel()
	base := tree.Memory(map[string][]byte{"a/one": []byte("old"), "a/two": []byte("old"), "b/three": []byte("old")})
	both := tree.Overlay(base, tree.Memory(map[string][]byte{"a/one": []byte("new"), "c": []byte("new")}))
	if got := content(t, both); got != "a/one=new a/two=old b/three=old c=new" {
		t.Errorf("the overlay holds %q", got)
	}
	less := tree.Without(both, []string{"a/two", "b"})
	if _, err := less.Read("b/three"); content(t, less) != "a/one=new c=new" || !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("the rest is %q, and a hidden file gives %v", content(t, less), err)
	}
}
