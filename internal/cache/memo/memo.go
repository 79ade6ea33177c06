// Package memo remembers pure computations, in memory and on disk.
//
// A computation has a key, for the inputs that are known beforehand, and asks questions for the
// rest: a file's digest, whether an API is served. A result is reused only if each of its questions
// still has the same answer.
package memo

import (
	"errors"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"

	"golang.org/x/sync/singleflight"

	"github.com/gitlint/gitlint/internal/cache"
)

const (
	memoryBudget     = 96 << 20
	maxMemoryBudget  = 512 << 20
	usualResultBytes = 512 << 10
	observationBytes = 160
)

// Store holds results. It is safe for concurrent use.
type Store struct {
	disk   *cache.Store
	recent *cache.LRU[cache.Key, *entry]
	parts  *cache.LRU[string, []byte]
	// transient holds the results that must not outlive this store's session.
	transient sync.Map
	flights   singleflight.Group
	// unsettled is set once a computation has failed, or given a Transient result.
	unsettled atomic.Bool
}

// New makes a store over a disk cache, which may be nil.
func New(disk *cache.Store) *Store {
	return &Store{disk: disk, recent: cache.NewLRU[cache.Key, *entry](memoryBudget), parts: cache.NewLRU[string, []byte](partsBudget)}
}

// Session makes a store that shares the lasting results of s, and none of its Transient ones.
func (s *Store) Session() *Store { return &Store{disk: s.disk, recent: s.recent, parts: s.parts} }

// Disk is the cache below the store. It may be nil.
func (s *Store) Disk() *cache.Store { return s.disk }

// Expect makes room for the results of a large cluster, most of which the next one needs too.
func (s *Store) Expect(results int) { s.recent.Grow(min(results*usualResultBytes, maxMemoryBudget)) }

// Transient is implemented by results that may hold for one session only, such as a time-out.
type Transient interface{ Transient() bool }

// Settled reports whether every result so far would be the same in another run, so that what was
// made of them may be kept too.
func (s *Store) Settled() bool { return !s.unsettled.Load() }

// Observation is a question that a computation asked, and the answer that it got.
type Observation struct{ Question, Answer string }

// Recorder collects a computation's observations. It is safe for concurrent use.
type Recorder struct {
	answer func(string) string
	mu     sync.Mutex
	seen   map[string]string
	list   []Observation
}

// NewRecorder makes a recorder for a computation that is not remembered by itself.
func NewRecorder(answer func(question string) string) *Recorder {
	return &Recorder{answer: answer, seen: map[string]string{}}
}

// Ask answers a question and notes that the result depends on it.
func (r *Recorder) Ask(question string) string {
	r.mu.Lock()
	answer, found := r.seen[question]
	r.mu.Unlock()
	if found {
		return answer
	}
	answer = r.answer(question)
	r.Note(question, answer)
	return answer
}

// Note is Ask for a caller that has the answer at hand.
func (r *Recorder) Note(question, answer string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if _, found := r.seen[question]; !found {
		r.seen[question] = answer
		r.list = append(r.list, Observation{question, answer})
	}
}

func (r *Recorder) observations() []Observation {
	r.mu.Lock()
	defer r.mu.Unlock()
	return slices.Clone(r.list)
}

type entry struct {
	observations []Observation
	value        func() (any, error)
}

// room is about what an entry takes in memory.
func room(observations []Observation, encoded []byte) int {
	return len(encoded)*cache.DecodedGrowth + len(observations)*observationBytes
}

// Do returns the remembered result, or computes it. The result is shared and must not be changed.
// Errors are not remembered.
func Do[T any](s *Store, key cache.Key, answer func(question string) string, compute func(*Recorder) (*T, error)) (*T, error) {
	for {
		var computed bool
		shared, err, _ := s.flights.Do(string(key[:]), func() (any, error) {
			if known := lookUp[T](s, key); known != nil {
				return known, nil
			}
			computed = true
			return remember(s, key, answer, compute)
		})
		if err != nil && computed {
			return nil, err
		}
		found, _ := shared.(*entry)
		if err != nil {
			continue // Another caller's error may stem from its own inputs.
		}
		if !computed {
			if next, stale := found.successor(key, answer); stale {
				key = next
				continue
			}
		}
		value, err := found.value()
		result, _ := value.(*T)
		return result, err
	}
}

// successor gives the key of the result for today's answers, so that results for several states
// of the repository stay side by side.
func (e *entry) successor(key cache.Key, answer func(string) string) (next cache.Key, stale bool) {
	parts := make([]string, 0, len(e.observations)+1)
	for _, seen := range e.observations {
		now := answer(seen.Question)
		parts = append(parts, now)
		stale = stale || now != seen.Answer
	}
	if !stale {
		return key, false
	}
	return cache.KeyOf(append(parts, key.String())...), true
}

func lookUp[T any](s *Store, key cache.Key) *entry {
	if known, found := s.recent.Get(key); found {
		return known
	}
	if held, found := s.transient.Load(key); found {
		known, _ := held.(*entry)
		return known
	}
	var observations []Observation
	data, found := s.disk.Get(cache.Results, key)
	encoded, err := cache.UnmarshalLast(data, &observations)
	if !found || err != nil {
		return nil
	}
	// The result is decoded only once the observations are known to hold.
	known := &entry{observations: observations, value: sync.OnceValues(func() (any, error) {
		value := new(T)
		if err := cache.Unmarshal(encoded, value); err != nil {
			return nil, fmt.Errorf("read a cached result: %w", err)
		}
		return value, nil
	})}
	s.recent.Put(key, known, room(observations, encoded))
	return known
}

func remember[T any](s *Store, key cache.Key, answer func(string) string, compute func(*Recorder) (*T, error)) (*entry, error) {
	recorder := NewRecorder(answer)
	value, err := compute(recorder)
	if err != nil {
		s.unsettled.Store(true)
		return nil, err
	}
	s.keepParts(value)
	made := &entry{observations: recorder.observations(), value: func() (any, error) { return value, nil }}
	if transient, can := any(value).(Transient); can && transient.Transient() {
		s.unsettled.Store(true)
		s.transient.Store(key, made)
		return made, nil
	}
	encoded, err := cache.Marshal(value)
	if err != nil {
		return nil, err
	}
	s.recent.Put(key, made, room(made.observations, encoded))
	data, err := cache.Append(encoded, made.observations)
	if err == nil {
		s.disk.Put(cache.Results, key, data)
	}
	return made, err
}

const partsBudget = 24 << 20

// Parts are large pieces of a result that few readers need, by their digests. Each is stored once,
// however many results have it.
type Parts map[string][]byte

// Divisible is implemented by results that have parts.
type Divisible interface {
	// TakeParts removes the parts from the result.
	TakeParts() Parts
}

func partKey(digest string) cache.Key { return cache.KeyOf("part", digest) }

func (s *Store) keepParts(value any) Parts {
	divisible, is := value.(Divisible)
	if !is {
		return nil
	}
	parts := divisible.TakeParts()
	for digest, data := range parts {
		if s.parts.Put(digest, data, len(data)); !s.disk.Has(cache.Results, partKey(digest)) {
			s.disk.Put(cache.Results, partKey(digest), data)
		}
	}
	return parts
}

// Computation holds the arguments of Do.
type Computation[T any] struct {
	Answer  func(question string) string
	Compute func(*Recorder) (*T, error)
}

// StoredPart returns a part of any result, if the store still has it.
func (s *Store) StoredPart(digest string) ([]byte, bool) {
	if data, found := s.parts.Get(digest); found {
		return data, true
	}
	return s.disk.Get(cache.Results, partKey(digest))
}

// Part returns a part of a result that Do gave. If the cache has lost it, the result is computed again.
func Part[T any](s *Store, digest string, from Computation[T]) ([]byte, error) {
	if data, found := s.StoredPart(digest); found {
		return data, nil
	}
	value, err := from.Compute(NewRecorder(from.Answer))
	if err != nil {
		return nil, err
	}
	data, found := s.keepParts(value)[digest]
	if !found {
		return nil, errors.New("the cache has lost a part of a result, and computing it again gave another")
	}
	s.disk.Put(cache.Results, partKey(digest), data) // The entry may be there, but damaged.
	return data, nil
}
