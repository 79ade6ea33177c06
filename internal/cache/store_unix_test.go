//go:build unix

package cache

import (
	"bytes"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
	"testing"
	"time"
)

func walk(t *testing.T, dir string, visit func(name string, info fs.FileInfo)) {
	check(t, filepath.Walk(dir, func(name string, info fs.FileInfo, err error) error {
		if err == nil {
			visit(name, info)
		}
		return err
	}))
}

func TestEverythingIsPrivate(t *testing.T) {
	defer syscall.Umask(syscall.Umask(0))
	s := OpenIn(filepath.Join(t.TempDir(), "new"), environment())
	s.Put(Results, KeyOf("a"), []byte("secret"))
	s.Put(Downloads, KeyOf("a"), []byte("secret"))
	_, err := s.Scratch()
	check(t, err)
	s.Close()
	walk(t, s.dir, func(name string, info fs.FileInfo) {
		if info.Mode().Perm()&0o077 != 0 {
			t.Errorf("%s has the mode %s", name, info.Mode())
		}
	})
}

func TestLinkInPlaceOfAnEntryIsNotFollowed(t *testing.T) {
	s := OpenIn(t.TempDir(), environment())
	s.Put(Results, KeyOf("a"), []byte("old"))
	target := filepath.Join(t.TempDir(), "target")
	check(t, os.Rename(fileOf(s, Results, "a"), target))
	check(t, os.Symlink(target, fileOf(s, Results, "a")))
	if holds(s, Results, "a") {
		t.Error("read through a link")
	}
	s.Put(Results, KeyOf("a"), []byte("new"))
	if data, err := os.ReadFile(target); err != nil || !bytes.HasSuffix(data, []byte("old")) {
		t.Errorf("wrote through a link: %q, %v", data, err)
	}
}

func TestReadOnlyCacheStillServes(t *testing.T) {
	if os.Getuid() == 0 {
		t.Skip("root may write anywhere")
	}
	s := OpenIn(t.TempDir(), environment())
	s.Put(Downloads, KeyOf("a"), nil)
	age(t, fileOf(s, Downloads, "a"), 2*useResolution)
	chmod := func(mode fs.FileMode) {
		walk(t, s.dir, func(name string, _ fs.FileInfo) { check(t, os.Chmod(name, mode)) })
	}
	chmod(0o500)
	defer chmod(0o700)
	s.Put(Downloads, KeyOf("b"), nil)
	s.Close()
	if !holds(s, Downloads, "a") || holds(s, Downloads, "b") || len(s.Notes()) != 1 {
		t.Errorf("got the notes %q", s.Notes())
	}
}

// inChild gives a command that runs this test again, or, in that child, the cache's folder.
func inChild(t *testing.T) (child *exec.Cmd, dir string) {
	const variable = "CACHE_TEST_FOLDER"
	if dir := os.Getenv(variable); dir != "" {
		return nil, dir
	}
	dir = t.TempDir()
	child = exec.CommandContext(t.Context(), os.Args[0], "-test.run=^"+t.Name()+"$", "-test.timeout=2m")
	child.Env = append(os.Environ(), variable+"="+dir)
	return child, dir
}

func TestFullDiskKeepsTheOldEntry(t *testing.T) {
	child, dir := inChild(t)
	s := OpenIn(dir, environment())
	if child == nil {
		check(t, syscall.Setrlimit(syscall.RLIMIT_FSIZE, &syscall.Rlimit{Cur: 1 << 20, Max: 1 << 20}))
		if s.Put(Results, KeyOf("a"), make([]byte, 2<<20)); s.WriteError() == nil {
			t.Error("the write did not fail")
		}
		return
	}
	s.Put(Results, KeyOf("a"), []byte("old"))
	if output, err := child.CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, output)
	}
	left := infosIn(filepath.Join(dir, scratchFolder))
	if data, _ := s.Get(Results, KeyOf("a")); string(data) != "old" || len(left) > 0 {
		t.Errorf("got %d bytes, and the scratch files %v", len(data), left)
	}
}

func TestKilledRunLeavesOnlyWholeEntries(t *testing.T) {
	const entries = 16
	child, dir := inChild(t)
	s := OpenIn(dir, environment())
	for step := 0; child == nil; step++ {
		s.Put(Results, KeyOf(fmt.Sprint(step%entries)), contentOf(step%entries))
	}
	check(t, child.Start())
	for deadline := time.Now().Add(time.Minute); !s.Has(Results, KeyOf(fmt.Sprint(entries-1))) && time.Now().Before(deadline); {
		time.Sleep(time.Millisecond)
	}
	check(t, child.Process.Kill())
	if child.Wait() == nil {
		t.Fatal("the child ended by itself")
	}
	for number := range entries {
		if data, _ := s.Get(Results, KeyOf(fmt.Sprint(number))); !bytes.Equal(data, contentOf(number)) {
			t.Errorf("entry %d has %d bytes", number, len(data))
		}
	}
}
