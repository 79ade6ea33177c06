package once

import (
	"context"
	"errors"
	"io"
	"sync"
	"sync/atomic"
	"testing"
)

func TestCallersShareOneComputationAndItsError(t *testing.T) {
	var m Map[string, int64]
	var calls atomic.Int64
	var group sync.WaitGroup
	for range 16 {
		group.Go(func() {
			got, err := m.Get("key", func() (int64, error) { return calls.Add(1), io.EOF })
			if got != 1 || !errors.Is(err, io.EOF) {
				t.Errorf("got %d, %v", got, err)
			}
		})
	}
	group.Wait()
}

func TestACancelledComputationIsNotRemembered(t *testing.T) {
	var m Map[string, int]
	ctx, cancel := context.WithCancel(t.Context())
	if _, err := m.Do(ctx, "key", func() (int, error) { cancel(); return 0, ctx.Err() }); err == nil {
		t.Error("the cancelled caller got no error")
	}
	if got, err := m.Get("key", func() (int, error) { return 2, nil }); got != 2 || err != nil {
		t.Errorf("the next caller got %d, %v", got, err)
	}
}
