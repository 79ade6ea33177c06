package cache

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"
)

const (
	limitVariable = "GITLINT_FLUX_CACHE_LIMIT"
	defaultLimit  = 2 << 30

	// The ledger's lines add up to the cache's size, so that most runs need not measure it. Killed
	// runs leave it too low, so it is trusted for only so many lines.
	ledgerFile     = "gitlint-size"
	maxLedgerLines = 32

	// Scratch files of this age belong to no running process.
	abandonedAfter = 2 * time.Hour
)

func parseLimit(text string) (int64, error) {
	if text == "" {
		return defaultLimit, nil
	}
	digits := strings.TrimRight(text, "KMGTiB ")
	units := map[string]int64{
		"": 1, "K": 1e3, "M": 1e6, "G": 1e9, "T": 1e12,
		"Ki": 1 << 10, "Mi": 1 << 20, "Gi": 1 << 30, "Ti": 1 << 40,
	}
	unit, known := units[strings.TrimSuffix(strings.TrimSpace(text[len(digits):]), "B")]
	number, err := strconv.ParseInt(digits, 10, 64)
	if !known || err != nil || number < 0 || number > math.MaxInt64/unit {
		return defaultLimit, fmt.Errorf("%s=%q is not a size such as 500Mi or 4Gi; the limit stays 2Gi", limitVariable, text)
	}
	return number * unit, nil
}

// Close brings the cache back under its size limit. It does nothing if this Store wrote nothing.
func (s *Store) Close() {
	if s == nil {
		return
	}
	written := s.written.Swap(0)
	if written == 0 {
		return
	}
	s.clearScratch()
	if s.record(written) {
		return
	}
	size := s.trim()
	if err := s.write(filepath.Join(s.dir, ledgerFile), fmt.Appendln(nil, size)); err != nil {
		s.failedToWrite(err)
	}
}

// record adds to the ledger, and reports whether the ledger shows that the cache is small enough.
func (s *Store) record(written int64) bool {
	name := filepath.Join(s.dir, ledgerFile)
	if info, err := os.Lstat(name); err != nil || !info.Mode().IsRegular() {
		return false
	}
	file, err := os.OpenFile(name, os.O_WRONLY|os.O_APPEND, 0)
	if err != nil {
		return false
	}
	_, err = fmt.Fprintln(file, written)
	if errors.Join(err, file.Close()) != nil {
		return false
	}
	ledger, err := os.ReadFile(name)
	lines := strings.Fields(string(ledger))
	if err != nil || len(lines) > maxLedgerLines {
		return false
	}
	room := s.limit
	for _, line := range lines {
		size, err := strconv.ParseInt(line, 10, 64)
		if err != nil || size < 0 || size > room {
			return false
		}
		room -= size
	}
	return true
}

type storedFile struct {
	name string
	size int64
	used time.Time
}

// trim evicts results before downloads, which an offline run cannot make again, and in each area
// what was used longest ago. It returns the size that is left.
func (s *Store) trim() int64 {
	files := slices.Concat(s.list(Results), s.list(Downloads))
	var size int64
	for _, file := range files {
		size += file.size
	}
	if size <= s.limit {
		return size
	}
	roomy := s.limit - s.limit/5 // So that the next run need not trim again.
	for _, file := range files {
		isDownload := strings.HasPrefix(file.name, filepath.Join(s.dir, string(Downloads)))
		if size <= roomy || isDownload && size <= s.limit {
			break
		}
		if err := os.Remove(file.name); err != nil && !errors.Is(err, fs.ErrNotExist) {
			s.failedToWrite(err)
			continue
		}
		size -= file.size
		if isDownload {
			s.note("downloads were dropped from the cache to keep it under its size limit; " + limitVariable + " raises it")
		}
	}
	return size
}

// list finds an area's entries, oldest first. It passes over every file that gitlint did not name.
func (s *Store) list(area Area) []storedFile {
	var files []storedFile
	for _, digit := range "0123456789abcdef" {
		dir := filepath.Join(s.dir, string(area), string(digit))
		for _, info := range infosIn(dir) {
			name := info.Name()
			if info.Mode().IsRegular() && len(name) == 2*len(Key{}) && strings.Trim(name, "0123456789abcdef") == "" {
				files = append(files, storedFile{name: filepath.Join(dir, name), size: info.Size(), used: info.ModTime()})
			}
		}
	}
	slices.SortFunc(files, func(a, b storedFile) int { return cmp.Or(a.used.Compare(b.used), strings.Compare(a.name, b.name)) })
	return files
}

func (s *Store) clearScratch() {
	dir := filepath.Join(s.dir, scratchFolder)
	for _, info := range infosIn(dir) {
		if strings.HasPrefix(info.Name(), scratchPrefix) && time.Since(info.ModTime()) > abandonedAfter {
			if err := os.RemoveAll(filepath.Join(dir, info.Name())); err != nil {
				s.failedToWrite(err)
			}
		}
	}
}

// infosIn leaves out what it cannot read: another process may be trimming too.
func infosIn(dir string) []fs.FileInfo {
	entries, err := os.ReadDir(dir)
	if err != nil {
		return nil
	}
	infos := make([]fs.FileInfo, 0, len(entries))
	for _, entry := range entries {
		if info, err := entry.Info(); err == nil {
			infos = append(infos, info)
		}
	}
	return infos
}
