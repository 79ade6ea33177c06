package source

import (
	"context"
	"sync"
)

// flights does the work for each key once, and shares the outcome, be it an error.
type flights[K comparable, V any] struct {
	mu    sync.Mutex
	byKey map[K]*flight[V]
}

type flight[V any] struct {
	done      chan struct{}
	abandoned bool
	value     V
	err       error
}

// do runs work, which must use ctx. Work that its caller cancelled is taken over by the next caller.
func (f *flights[K, V]) do(ctx context.Context, key K, work func() (V, error)) (V, error) {
	var none V
	for ctx.Err() == nil {
		current, leads := f.join(key)
		if leads {
			f.lead(ctx, key, current, work)
		}
		select {
		case <-current.done:
			if !current.abandoned {
				return current.value, current.err
			}
		case <-ctx.Done():
		}
	}
	return none, ctx.Err()
}

func (f *flights[K, V]) join(key K) (current *flight[V], leads bool) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if current, found := f.byKey[key]; found {
		return current, false
	}
	if f.byKey == nil {
		f.byKey = map[K]*flight[V]{}
	}
	f.byKey[key] = &flight[V]{done: make(chan struct{}), abandoned: true}
	return f.byKey[key], true
}

func (f *flights[K, V]) lead(ctx context.Context, key K, current *flight[V], work func() (V, error)) {
	defer func() {
		if current.abandoned {
			f.mu.Lock()
			delete(f.byKey, key)
			f.mu.Unlock()
		}
		close(current.done)
	}()
	current.value, current.err = work()
	current.abandoned = current.err != nil && ctx.Err() != nil
}
