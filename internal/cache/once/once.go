// Package once computes the value for each key one time, however many goroutines ask for it.
package once

import (
	"context"
	"sync"
	"sync/atomic"
)

// Map remembers each key's value, or its error. The zero Map is ready for use.
type Map[K comparable, V any] struct{ calls sync.Map }

type call[V any] struct {
	done chan struct{}
	// finished stays false for a call that was cancelled or panicked.
	finished atomic.Bool
	value    V
	err      error
}

// Get returns the key's value, and computes it if no one has.
func (m *Map[K, V]) Get(key K, compute func() (V, error)) (V, error) {
	return m.Do(context.Background(), key, compute)
}

// Do is Get for a compute that uses ctx. If its caller is cancelled, the next caller computes again.
func (m *Map[K, V]) Do(ctx context.Context, key K, compute func() (V, error)) (V, error) {
	for ctx.Err() == nil {
		stored, found := m.calls.Load(key)
		if !found {
			stored, found = m.calls.LoadOrStore(key, &call[V]{done: make(chan struct{})})
		}
		current, _ := stored.(*call[V])
		if !found {
			m.run(ctx, key, current, compute)
		}
		if !current.finished.Load() {
			select {
			case <-current.done:
			case <-ctx.Done():
			}
		}
		if current.finished.Load() {
			return current.value, current.err
		}
	}
	var none V
	return none, ctx.Err()
}

func (m *Map[K, V]) run(ctx context.Context, key K, current *call[V], compute func() (V, error)) {
	defer func() {
		if !current.finished.Load() {
			m.calls.Delete(key)
		}
		close(current.done)
	}()
	current.value, current.err = compute()
	current.finished.Store(current.err == nil || ctx.Err() == nil)
}
