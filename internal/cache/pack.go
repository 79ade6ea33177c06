package cache

import (
	"bytes"
	"context"
	"maps"
	"reflect"
	"slices"
	"sort"
	"sync"

	"golang.org/x/sync/singleflight"
)

// Pack keeps many small results in one entry, where a file for each would cost more than computing them. Each key
// stands for all that its result depends on. It is safe for concurrent use.
type Pack[V any] struct {
	store   *Store
	key     Key
	limit   int
	stored  func() packed[V]
	pending singleflight.Group

	mu    sync.Mutex
	used  map[shortKey]V
	grown bool
}

type shortKey [16]byte

type packed[V any] struct {
	// Zero has the keys of the zero results end to end, sorted, so that reading them builds no map.
	Zero   []byte
	Others map[shortKey]V
}

// NewPack reads nothing yet. A pack that has grown to limit results keeps only those of the run that saves it.
// The store may be nil.
func NewPack[V any](store *Store, key Key, limit int) *Pack[V] {
	return &Pack[V]{store: store, key: key, limit: limit, used: map[shortKey]V{}, stored: sync.OnceValue(func() (p packed[V]) {
		if !store.Load(key, &p) {
			return packed[V]{}
		}
		return p
	})}
}

// Get computes a result unless it is known. No error is remembered, so another run tries again.
func (p *Pack[V]) Get(ctx context.Context, key Key, compute func() (V, error)) (V, error) {
	short := shortKey(key[:len(shortKey{})])
	for {
		if known, found := p.find(short); found {
			return known, nil
		}
		computed := false
		shared, err, _ := p.pending.Do(string(short[:]), func() (any, error) {
			if known, found := p.find(short); found {
				return known, nil
			}
			computed = true
			result, err := compute()
			if err == nil {
				p.mu.Lock()
				defer p.mu.Unlock()
				p.used[short], p.grown = result, true
			}
			return result, err
		})
		// Another caller's error may come from its own context or time limit.
		if err == nil || computed || ctx.Err() != nil {
			result, _ := shared.(V)
			return result, err
		}
	}
}

func (p *Pack[V]) find(key shortKey) (result V, found bool) {
	stored := p.stored()
	if result, found = stored.Others[key]; !found {
		_, found = sort.Find(len(stored.Zero)/len(key), func(i int) int {
			return bytes.Compare(key[:], stored.Zero[i*len(key):][:len(key)])
		})
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	if found {
		p.used[key] = result
	}
	result, found = p.used[key]
	return result, found
}

// Load reads the pack ahead of the first Get.
func (p *Pack[V]) Load() { p.stored() }

// IsNew reports whether no earlier run has stored the pack.
func (p *Pack[V]) IsNew() bool { return !p.store.Has(Results, p.key) }

// Save stores the pack, if it has new results.
func (p *Pack[V]) Save() error {
	p.mu.Lock()
	defer p.mu.Unlock()
	if !p.grown || p.store == nil {
		return nil
	}
	p.grown = false
	next, old := packed[V]{Others: map[shortKey]V{}}, p.stored()
	var zero [][]byte
	if len(old.Zero)/len(shortKey{})+len(old.Others) < p.limit {
		zero = slices.Collect(slices.Chunk(old.Zero, len(shortKey{})))
		maps.Copy(next.Others, old.Others)
	}
	for key, result := range p.used {
		if reflect.ValueOf(&result).Elem().IsZero() {
			zero = append(zero, key[:])
		} else {
			next.Others[key] = result
		}
	}
	slices.SortFunc(zero, bytes.Compare)
	next.Zero = bytes.Join(slices.CompactFunc(zero, bytes.Equal), nil)
	return p.store.Save(p.key, next)
}
