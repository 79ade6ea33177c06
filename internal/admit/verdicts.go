package admit

import (
	"bytes"
	"context"
	"maps"
	"slices"
	"sort"
	"sync"

	"golang.org/x/sync/singleflight"

	"github.com/gitlint/gitlint/internal/admit/engine"
	"github.com/gitlint/gitlint/internal/cache"
	"github.com/gitlint/gitlint/internal/model"
)

// verdict is what the server's code made of one request. Most are empty.
type verdict struct {
	Problems []model.Problem
	Failures []failure
	Engine   *engine.Answer
	// Mutated is the object as JSON, where a mutating policy changes it.
	Mutated  []byte
	NoSchema bool
	// Note says why a catalogue's schema is of no use.
	Note string
}

func (v verdict) isEmpty() bool {
	return len(v.Problems)+len(v.Failures)+len(v.Mutated) == 0 && !v.NoSchema && v.Note == "" && v.Engine == nil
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
	pending singleflight.Group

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

// get computes a verdict unless it is known. No error is remembered, so another run tries again.
func (m *verdicts) get(ctx context.Context, key cache.Key, compute func() (verdict, error)) (verdict, error) {
	short := shortKey(key[:len(shortKey{})])
	for {
		computed := false
		shared, err, _ := m.pending.Do(string(short[:]), func() (_ any, err error) {
			m.mu.Lock()
			v, known := m.used[short]
			m.mu.Unlock()
			if !known {
				v, known = m.stored().find(short)
			}
			if !known {
				computed = true
				v, err = compute()
			}
			if err == nil {
				m.mu.Lock()
				defer m.mu.Unlock()
				m.used[short], m.grown = v, m.grown || !known
			}
			return v, err
		})
		// Another caller's error may come from its own context or time limit.
		if err == nil || computed || ctx.Err() != nil {
			v, _ := shared.(verdict)
			return v, err
		}
	}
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
