package admit

import (
	"bytes"
	"context"
	"errors"
	"maps"
	"slices"
	"sort"
	"sync"

	"github.com/gitlint/gitlint/internal/cache"
	"github.com/gitlint/gitlint/internal/model"
)

// verdict is what the server's code made of one request. Most are empty.
type verdict struct {
	Problems []model.Problem
	Failures []failure
	NoSchema bool
	// Note says why a catalogue's schema is of no use.
	Note string
}

func (v verdict) isEmpty() bool {
	return len(v.Problems)+len(v.Failures) == 0 && !v.NoSchema && v.Note == ""
}

type shortKey [16]byte

// pack is the one cache entry that holds all verdicts. A file for each would cost more than judging.
type pack struct {
	// Empty has the keys of the empty verdicts end to end, sorted, so that reading builds no map.
	Empty  []byte
	Others map[shortKey]verdict
}

// A pack that has grown to this many verdicts keeps only those of the run that writes it.
const packLimit = 100_000

var packKey = cache.KeyOf("verdicts of the API server")

// verdicts remembers verdicts by everything that they depend on, in memory and between runs.
type verdicts struct {
	store   *cache.Store
	stored  func() pack
	pending once[shortKey, verdict]

	mu    sync.Mutex
	used  map[shortKey]verdict
	grown bool
}

func newVerdicts(store *cache.Store) *verdicts {
	return &verdicts{store: store, used: map[shortKey]verdict{}, stored: sync.OnceValue(func() (p pack) {
		if !store.Load(packKey, &p) {
			return pack{}
		}
		return p
	})}
}

func (m *verdicts) get(key cache.Key, compute func() (verdict, error)) (v verdict, err error) {
	short := shortKey(key[:len(shortKey{})])
	v, found := m.stored().find(short)
	if !found {
		if v, err = m.pending.get(short, compute); err != nil {
			return v, err
		}
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	m.used[short], m.grown = v, m.grown || !found
	return v, nil
}

func (p pack) find(key shortKey) (verdict, bool) {
	if _, found := sort.Find(len(p.Empty)/len(key), func(i int) int { return bytes.Compare(key[:], p.Empty[i*len(key):][:len(key)]) }); found {
		return verdict{}, true
	}
	v, found := p.Others[key]
	return v, found
}

func (m *verdicts) save() error {
	m.mu.Lock()
	defer m.mu.Unlock()
	if !m.grown || m.store == nil {
		return nil
	}
	next, old := pack{Others: map[shortKey]verdict{}}, m.stored()
	var empty [][]byte
	if len(old.Empty)/len(shortKey{})+len(old.Others) < packLimit {
		empty = slices.Collect(slices.Chunk(old.Empty, len(shortKey{})))
		maps.Copy(next.Others, old.Others)
	}
	for key, v := range m.used {
		if v.isEmpty() {
			empty = append(empty, key[:])
		} else {
			next.Others[key] = v
		}
	}
	slices.SortFunc(empty, bytes.Compare)
	next.Empty = bytes.Join(slices.CompactFunc(empty, bytes.Equal), nil)
	return m.store.Save(packKey, next)
}

// once computes the value for each key one time, however many goroutines ask.
type once[K comparable, V any] struct{ calls sync.Map }

func (o *once[K, V]) get(key K, compute func() (V, error)) (V, error) {
	stored, found := o.calls.Load(key)
	if !found {
		stored, _ = o.calls.LoadOrStore(key, sync.OnceValues(compute))
	}
	call, _ := stored.(func() (V, error))
	value, err := call()
	if errors.Is(err, context.Canceled) || errors.Is(err, context.DeadlineExceeded) {
		o.calls.Delete(key)
	}
	return value, err
}
