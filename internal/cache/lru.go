package cache

import (
	"container/list"
	"sync"
	"sync/atomic"
)

// LRU keeps the most recently used values within a budget of bytes. It is safe for concurrent use.
type LRU[K comparable, V any] struct {
	mu           sync.Mutex
	budget, used int
	order        list.List
	items        map[K]*list.Element
	drop         func(V)
}

type lruItem[K comparable, V any] struct {
	key   K
	value V
	size  int
}

// NewLRU makes an empty LRU.
func NewLRU[K comparable, V any](budget int) *LRU[K, V] {
	return &LRU[K, V]{budget: budget, items: map[K]*list.Element{}}
}

// OnDrop has a new LRU call drop with each value that it evicts or replaces.
func (l *LRU[K, V]) OnDrop(drop func(V)) *LRU[K, V] {
	l.drop = drop
	return l
}

// Get returns a value and marks it as used.
func (l *LRU[K, V]) Get(key K) (value V, found bool) {
	l.mu.Lock()
	defer l.mu.Unlock()
	element, found := l.items[key]
	if !found {
		return value, false
	}
	l.order.MoveToFront(element)
	item, _ := element.Value.(lruItem[K, V])
	return item.value, true
}

// Put adds a value. The newest value stays even if it alone passes the budget.
func (l *LRU[K, V]) Put(key K, value V, size int) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if element, found := l.items[key]; found {
		l.remove(element)
	}
	l.items[key] = l.order.PushFront(lruItem[K, V]{key, value, size})
	for l.used += size; l.used > l.budget && l.order.Len() > 1; {
		l.remove(l.order.Back())
	}
}

// Grow raises the budget, unless it is higher already.
func (l *LRU[K, V]) Grow(budget int) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.budget = max(l.budget, budget)
}

func (l *LRU[K, V]) remove(element *list.Element) {
	item, _ := l.order.Remove(element).(lruItem[K, V])
	delete(l.items, item.key)
	l.used -= item.size
	if l.drop != nil {
		l.drop(item.value)
	}
}

// Shared keeps the results of a pure function by the content that it reads. Clusters and revisions have most of
// their content in common, and ask at about the same time. It is safe for concurrent use.
type Shared[V any] struct {
	mu     sync.Mutex
	recent *LRU[Key, func() V]
	// era is that of the results in recent.
	era int64
}

// NewShared keeps results within a budget of bytes.
func NewShared[V any](budget int) *Shared[V] {
	return &Shared[V]{recent: NewLRU[Key, func() V](budget)}
}

// Get computes a result of about size bytes, unless another call has or does. The result must not be changed.
func (s *Shared[V]) Get(key Key, size int, compute func() V) V {
	s.mu.Lock()
	if now := era.Load(); s.era != now {
		s.recent, s.era = NewLRU[Key, func() V](s.recent.budget), now
	}
	result, known := s.recent.Get(key)
	if !known {
		result = sync.OnceValue(compute)
		s.recent.Put(key, result, size+entryBytes)
	}
	s.mu.Unlock()
	return result()
}

var era atomic.Int64

// ForgetShared has every Shared drop its results when it is next used. A process that lives long would otherwise
// fill them with text that is gone.
func ForgetShared() { era.Add(1) }

// entryBytes is about the room that an entry takes, apart from its content.
const entryBytes = 200
