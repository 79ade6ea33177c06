// Package cache keeps downloads and results on disk between runs. It never fails a run: whatever
// cannot be read is a miss, and whatever cannot be written leaves a note.
package cache

import (
	"bytes"
	"encoding/gob"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"sync/atomic"
)

// Area is a part of the cache, named after its folder.
type Area string

const (
	// Downloads outlives releases, so a change to its keys or content needs a new format version.
	Downloads Area = "downloads-v1"
	// Results holds what one build of gitlint computed. Other builds do not see it.
	Results Area = "results"
)

const (
	scratchFolder = "scratch"
	scratchPrefix = "gitlint-"
	maxEntryBytes = 1 << 30
)

// Store is a cache folder. It is safe for concurrent use, also by several processes. A nil Store
// holds nothing.
type Store struct {
	dir     string
	limit   int64
	build   func() string
	written atomic.Int64

	mu         sync.Mutex
	notes      []string
	writeError error
}

// Open is OpenIn with the environment of the process.
func Open(dir string) *Store { return OpenIn(dir, os.Getenv) }

// OpenIn uses the cache at dir, or the user's default one if dir is empty. It touches no file.
// A nil getenv means os.Getenv.
func OpenIn(dir string, getenv func(string) string) *Store {
	if getenv == nil {
		getenv = os.Getenv
	}
	s := &Store{build: thisBuild}
	var err error
	if s.limit, err = parseLimit(getenv(limitVariable)); err != nil {
		s.note(err.Error())
	}
	if s.dir, err = locate(dir, getenv); err != nil {
		s.writeError = err
		s.note(fmt.Sprintf("nothing is cached: %v; pass --cache-dir", err))
	}
	return s
}

func locate(dir string, getenv func(string) string) (string, error) {
	if dir != "" {
		return filepath.Abs(dir)
	}
	if base := getenv("XDG_CACHE_HOME"); filepath.IsAbs(base) {
		return filepath.Join(base, "gitlint"), nil
	}
	if base := getenv("LocalAppData"); filepath.IsAbs(base) {
		return filepath.Join(base, "gitlint"), nil
	}
	if home := getenv("HOME"); filepath.IsAbs(home) {
		return filepath.Join(home, ".cache", "gitlint"), nil
	}
	return "", errors.New("neither XDG_CACHE_HOME nor HOME is set")
}

// Get returns an entry. One that is corrupt is a miss.
func (s *Store) Get(area Area, key Key) ([]byte, bool) {
	if s == nil || s.dir == "" {
		return nil, false
	}
	return readEntry(s.place(area, key))
}

// Has reports whether an entry is there, without reading it. Get may still find it corrupt.
func (s *Store) Has(area Area, key Key) bool {
	if s == nil || s.dir == "" {
		return false
	}
	name, _ := s.place(area, key)
	info, err := os.Lstat(name)
	if err != nil || !holdsEntry(info) {
		return false
	}
	markUsed(name, info)
	return true
}

// Put stores an entry, atomically.
func (s *Store) Put(area Area, key Key, data []byte) {
	if s == nil || s.dir == "" || len(data) > maxEntryBytes {
		return
	}
	name, key := s.place(area, key)
	if err := s.write(name, header(key, data), data); err != nil {
		s.failedToWrite(err)
		return
	}
	s.written.Add(int64(headerSize + len(data)))
}

// Load reads a result that Save stored. One that cannot be decoded is a miss.
func (s *Store) Load(key Key, into any) bool {
	data, found := s.Get(Results, key)
	return found && gob.NewDecoder(bytes.NewReader(data)).Decode(into) == nil
}

// Save stores a result. It fails only for a value that gob cannot encode.
func (s *Store) Save(key Key, value any) error {
	var data bytes.Buffer
	if err := gob.NewEncoder(&data).Encode(value); err != nil {
		return fmt.Errorf("encode a result for the cache: %w", err)
	}
	s.Put(Results, key, data.Bytes())
	return nil
}

// WriteError gives the first reason for which something could not be stored, if any.
func (s *Store) WriteError() error {
	if s == nil {
		return nil
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.writeError
}

// Scratch makes a private folder for the caller to use and remove. It lies in the cache if that can
// be written, where a later run clears what a killed one left.
func (s *Store) Scratch() (string, error) {
	if s != nil && s.dir != "" {
		parent := filepath.Join(s.dir, scratchFolder)
		if os.MkdirAll(parent, 0o700) == nil {
			if dir, err := os.MkdirTemp(parent, scratchPrefix); err == nil {
				return dir, nil
			}
		}
	}
	return os.MkdirTemp("", scratchPrefix)
}

// Notes says what kept the cache from working.
func (s *Store) Notes() []string {
	if s == nil {
		return nil
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.notes)
}

func (s *Store) place(area Area, key Key) (string, Key) {
	if area == Results {
		key = KeyOf(s.build(), string(key[:]))
	}
	name := key.String()
	return filepath.Join(s.dir, string(area), name[:1], name), key
}

func (s *Store) write(name string, pieces ...[]byte) error {
	scratch := filepath.Join(s.dir, scratchFolder)
	err := writeAtomically(scratch, name, pieces...)
	if !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	for _, dir := range []string{scratch, filepath.Dir(name)} {
		if err := os.MkdirAll(dir, 0o700); err != nil {
			return err
		}
	}
	return writeAtomically(scratch, name, pieces...)
}

func (s *Store) failedToWrite(err error) {
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		err = pathErr.Err
	} else if linkErr, ok := errors.AsType[*os.LinkError](err); ok {
		err = linkErr.Err
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.writeError == nil {
		s.writeError = fmt.Errorf("cannot write to the cache at %s: %w", s.dir, err)
		s.notes = append(s.notes, s.writeError.Error())
	}
}

func (s *Store) note(text string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.notes = append(s.notes, text)
}
