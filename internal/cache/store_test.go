package cache

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"
)

func environment(pairs ...string) func(string) string {
	return func(name string) string {
		for at := 0; at < len(pairs); at += 2 {
			if pairs[at] == name {
				return pairs[at+1]
			}
		}
		return ""
	}
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func fileOf(s *Store, area Area, name string) string {
	file, _ := s.place(area, KeyOf(name))
	return file
}

func holds(s *Store, area Area, name string) bool {
	_, found := s.Get(area, KeyOf(name))
	return found
}

func TestKeysKeepTheirPartsApart(t *testing.T) {
	seen := map[Key]bool{}
	for _, parts := range [][]string{{}, {""}, {"", ""}, {"ab"}, {"a", "b"}, {"ab", ""}} {
		if seen[KeyOf(parts...)] {
			t.Errorf("%q repeats a key", parts)
		}
		seen[KeyOf(parts...)] = true
	}
}

func TestOnlyDownloadsOutliveABuild(t *testing.T) {
	dir := t.TempDir()
	first, again, other := OpenIn(dir, environment()), OpenIn(dir, environment()), OpenIn(dir, environment())
	other.build = func() string { return "another release" }
	for _, area := range []Area{Downloads, Results} {
		first.Put(area, KeyOf("a"), []byte(area))
		if data, _ := again.Get(area, KeyOf("a")); string(data) != string(area) || !again.Has(area, KeyOf("a")) || again.Has(area, KeyOf("b")) {
			t.Errorf("%s: got %q", area, data)
		}
	}
	if !holds(other, Downloads, "a") || holds(other, Results, "a") {
		t.Error("another build should see the download and not the result")
	}
}

func TestBuildIsKnownByContentNotByTime(t *testing.T) {
	name, err := os.Executable()
	check(t, err)
	program, err := os.ReadFile(name)
	check(t, err)
	copied := filepath.Join(t.TempDir(), "copy")
	check(t, os.WriteFile(copied, program, 0o600))
	if got, err := buildOf(copied); err != nil || got != thisBuild() {
		t.Errorf("a copy is %q (%v), the original %q", got, err, thisBuild())
	}
}

func TestDefaultFolder(t *testing.T) {
	base := t.TempDir()
	for want, getenv := range map[string]func(string) string{
		filepath.Join(base, "gitlint"):           environment("XDG_CACHE_HOME", base, "HOME", base),
		filepath.Join(base, ".cache", "gitlint"): environment("XDG_CACHE_HOME", "relative", "HOME", base),
		"":                                       environment(),
	} {
		if s := OpenIn("", getenv); s.dir != want || (want == "") != (len(s.Notes()) == 1) {
			t.Errorf("got %q with the notes %q, want %q", s.dir, s.Notes(), want)
		}
	}
}

func TestCorruptEntryIsAMissAndCanBeReplaced(t *testing.T) {
	s := OpenIn(t.TempDir(), environment())
	s.Put(Results, KeyOf("other"), []byte("other content"))
	other, err := os.ReadFile(fileOf(s, Results, "other"))
	check(t, err)
	for name, damage := range map[string]func([]byte) []byte{
		"empty":           func([]byte) []byte { return nil },
		"cut short":       func(data []byte) []byte { return data[:len(data)-1] },
		"grown":           func(data []byte) []byte { return append(data, 0) },
		"one byte":        func(data []byte) []byte { return bytes.Replace(data, []byte("content"), []byte("contest"), 1) },
		"zeros":           func(data []byte) []byte { return make([]byte, len(data)) },
		"another's entry": func([]byte) []byte { return other },
	} {
		s.Put(Results, KeyOf("a"), []byte("content"))
		if !holds(s, Results, "a") {
			t.Fatal("a new entry did not replace the damaged one")
		}
		data, err := os.ReadFile(fileOf(s, Results, "a"))
		check(t, err)
		check(t, os.WriteFile(fileOf(s, Results, "a"), damage(data), 0o600))
		if holds(s, Results, "a") {
			t.Errorf("%s: still a hit", name)
		}
	}
}

func TestUnusableFolderLeavesOneNote(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "file")
	check(t, os.WriteFile(dir, nil, 0o600))
	s := OpenIn(dir, environment())
	s.Put(Results, KeyOf("a"), nil)
	s.Put(Downloads, KeyOf("b"), nil)
	s.Close()
	if notes := s.Notes(); holds(s, Results, "a") || s.WriteError() == nil || len(notes) != 1 || !strings.Contains(notes[0], dir) {
		t.Errorf("got the notes %q", notes)
	}
	scratch, err := s.Scratch()
	check(t, err)
	check(t, os.Remove(scratch))
}

func TestNilStoreHoldsNothing(t *testing.T) {
	var s *Store
	s.Put(Results, KeyOf("a"), nil)
	s.Close()
	if holds(s, Results, "a") || s.Has(Results, KeyOf("a")) || s.WriteError() != nil || s.Notes() != nil {
		t.Error("a nil Store holds something")
	}
}

func contentOf(number int) []byte { return bytes.Repeat([]byte{byte(number)}, 1000+number*4000) }

func TestConcurrentRunsSeeWholeEntries(t *testing.T) {
	dir := t.TempDir()
	var runs sync.WaitGroup
	for run := range 6 {
		runs.Go(func() {
			s := OpenIn(dir, environment(limitVariable, "50K"))
			for step := range 100 {
				number := (run + step) % 8
				s.Put(Results, KeyOf(fmt.Sprint(number)), contentOf(number))
				if data, found := s.Get(Results, KeyOf(fmt.Sprint(step%8))); found && !bytes.Equal(data, contentOf(step%8)) {
					t.Errorf("entry %d has other content", step%8)
				}
				if step%10 == 0 {
					s.Close()
				}
			}
			if s.WriteError() != nil {
				t.Error(s.WriteError())
			}
		})
	}
	runs.Wait()
}

func age(t *testing.T, name string, by time.Duration) {
	check(t, os.Chtimes(name, time.Time{}, time.Now().Add(-by)))
}

func TestTrimDropsOldResultsFirst(t *testing.T) {
	s := OpenIn(t.TempDir(), environment(limitVariable, "4000"))
	put := func(area Area, name string, days int) {
		s.Put(area, KeyOf(name), make([]byte, 1000))
		age(t, fileOf(s, area, name), time.Duration(days)*24*time.Hour)
	}
	put(Downloads, "download", 9)
	put(Results, "used", 8)
	put(Results, "oldest", 7)
	put(Results, "old", 6)
	put(Results, "new", 0)
	foreign := filepath.Join(filepath.Dir(fileOf(s, Results, "old")), "notes.txt")
	check(t, os.WriteFile(foreign, make([]byte, 9000), 0o600))
	holds(s, Results, "used")
	s.Close()
	if !holds(s, Downloads, "download") || !holds(s, Results, "used") || !holds(s, Results, "new") || holds(s, Results, "old") || holds(s, Results, "oldest") {
		t.Errorf("left %v", s.list(Results))
	}
	if _, err := os.Stat(foreign); err != nil || s.Notes() != nil {
		t.Errorf("a file that is not gitlint's: %v; notes: %q", err, s.Notes())
	}
}

func TestSizeBoundHoldsOverManyRuns(t *testing.T) {
	dir := t.TempDir()
	var s *Store
	for run := range 3 * maxLedgerLines {
		s = OpenIn(dir, environment(limitVariable, "20K"))
		s.Put(Downloads, KeyOf(fmt.Sprint(run)), make([]byte, 1000))
		if run == 40 {
			check(t, os.WriteFile(filepath.Join(dir, ledgerFile), []byte("garbage\n"), 0o600))
		}
		s.Close()
		if count := len(s.list(Downloads)); count != min(run+1, 19) {
			t.Fatalf("run %d left %d entries", run, count)
		}
	}
	if notes := s.Notes(); len(notes) != 1 || !strings.Contains(notes[0], limitVariable) {
		t.Errorf("dropping downloads gave the notes %q", notes)
	}
}

func TestOnlyAbandonedScratchIsCleared(t *testing.T) {
	s := OpenIn(t.TempDir(), environment())
	abandoned, err := s.Scratch()
	check(t, err)
	inUse, err := s.Scratch()
	check(t, err)
	age(t, abandoned, 2*abandonedAfter)
	s.Put(Results, KeyOf("a"), nil)
	s.Close()
	if left := infosIn(filepath.Dir(inUse)); len(left) != 1 || left[0].Name() != filepath.Base(inUse) {
		t.Errorf("left %v", left)
	}
}

func TestParseLimit(t *testing.T) {
	for text, want := range map[string]int64{"": defaultLimit, "0": 0, "500Mi": 500 << 20, "4 GiB": 4 << 30, "2GB": 2e9} {
		if got, err := parseLimit(text); got != want || err != nil {
			t.Errorf("%q: got %d, %v", text, got, err)
		}
	}
	for _, text := range []string{"-1", "1.5Gi", "Gi", "5m", "99999999999Ti"} {
		if got, err := parseLimit(text); got != defaultLimit || err == nil {
			t.Errorf("%q: got %d, %v", text, got, err)
		}
	}
}
