package once

import (
	"runtime"
	"sync"
	"weak"
)

// BySlice remembers a value for each slice, by its place in memory, for as long as that slice is in use. The slices
// must never change. The zero BySlice is ready for use.
type BySlice[E, V any] struct{ known sync.Map }

// Get returns the value for a slice that is not empty. Goroutines that ask at the same time may each compute it.
func (m *BySlice[E, V]) Get(items []E, compute func() V) V {
	type place struct {
		first  weak.Pointer[E]
		length int
	}
	key := place{weak.Make(&items[0]), len(items)}
	known, _ := m.known.Load(key)
	value, found := known.(V)
	if !found {
		value = compute()
		m.known.Store(key, value)
		runtime.AddCleanup(&items[0], func(gone place) { m.known.Delete(gone) }, key)
	}
	return value
}
