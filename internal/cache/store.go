// Package cache keeps downloads and results on disk between runs. It never fails a run: whatever
// cannot be read is a miss, and whatever cannot be written leaves a note.
package cache

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"sync/atomic"
	"time"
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
	s.limit, err = parseLimit(getenv(limitVariable))
	if err != nil {
		s.note(err.Error())
	}
	s.dir, err = locate(dir, getenv)
	if err != nil {
		s.writeError = err
		s.note(fmt.Sprintf("nothing is cached: %v; pass --cache-dir", err))
	}
	return s
}

func locate(dir string, getenv func(string) string) (string, error) {
	if dir != "" {
		return filepath.Abs(dir)
	}
	for _, base := range []string{getenv("XDG_CACHE_HOME"), getenv("LocalAppData"), filepath.Join(getenv("HOME"), ".cache")} {
		if filepath.IsAbs(base) {
			return filepath.Join(base, "gitlint"), nil
		}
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
	return found && Unmarshal(data, into) == nil
}

// Save stores a result. It fails only for a value that gob cannot encode.
func (s *Store) Save(key Key, value any) error {
	data, err := Marshal(value)
	if err == nil {
		s.Put(Results, key, data)
	}
	return err
}

// Dir is the cache's folder, or "" where there is none.
func (s *Store) Dir() string {
	if s == nil {
		return ""
	}
	return s.dir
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
	if !slices.Contains(s.notes, text) {
		s.notes = append(s.notes, text)
	}
}

// An entry is magic, then the big-endian CRC-32C of its file's key and its data, then the data.
const (
	magic      = "glc1"
	headerSize = len(magic) + crc32.Size
)

// An entry's time says when it was last used, to this precision; a warm run then writes nothing.
const useResolution = 12 * time.Hour

func header(key Key, data []byte) []byte {
	table := crc32.MakeTable(crc32.Castagnoli)
	return binary.BigEndian.AppendUint32([]byte(magic), crc32.Update(crc32.Checksum(key[:], table), table, data))
}

func readEntry(name string, key Key) ([]byte, bool) {
	info, err := os.Lstat(name)
	if err != nil || !holdsEntry(info) {
		return nil, false
	}
	content, err := os.ReadFile(name)
	if err != nil || len(content) < headerSize {
		return nil, false
	}
	data := content[headerSize:]
	if !bytes.Equal(content[:headerSize], header(key, data)) {
		return nil, false
	}
	markUsed(name, info)
	return data, true
}

func holdsEntry(info os.FileInfo) bool {
	return info.Mode().IsRegular() && info.Size() >= int64(headerSize) && info.Size() <= int64(maxEntryBytes+headerSize)
}

func markUsed(name string, info os.FileInfo) {
	if now := time.Now(); now.Sub(info.ModTime()) > useResolution {
		_ = os.Chtimes(name, now, now) // A read-only cache is still good to read.
	}
}

// writeAtomically leaves either the whole file or none of it at name. It does not sync: after a
// crash the checksum turns a torn entry into a miss.
func writeAtomically(scratch, name string, pieces ...[]byte) error {
	file, err := os.CreateTemp(scratch, scratchPrefix)
	if err != nil {
		return err
	}
	for _, piece := range pieces {
		if err == nil {
			_, err = file.Write(piece)
		}
	}
	err = errors.Join(err, file.Close())
	if err == nil {
		err = os.Rename(file.Name(), name)
	}
	if err != nil {
		return errors.Join(err, os.Remove(file.Name()))
	}
	return nil
}
