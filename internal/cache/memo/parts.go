package memo

import (
	"errors"

	"github.com/gitlint/gitlint/internal/cache"
)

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
