package parallel_test

import (
	"context"
	"errors"
	"sync/atomic"
	"testing"

	"github.com/gitlint/gitlint/internal/parallel"
)

func TestEachIndexIsTakenOnceWithinTheLimit(t *testing.T) {
	const limit = 3
	calls := make([]atomic.Int64, 1000)
	var running atomic.Int64
	err := parallel.Limited(t.Context(), limit, len(calls), func(_ context.Context, i int) error {
		defer running.Add(-1)
		if calls[i].Add(1); running.Add(1) > limit {
			return errors.New("too many calls at once")
		}
		return nil
	})
	for i := range calls {
		if got := calls[i].Load(); err != nil || got != 1 {
			t.Fatalf("index %d was taken %d times: %v", i, got, err)
		}
	}
}

func TestAnErrorCancelsTheOtherCalls(t *testing.T) {
	failure := errors.New("failed")
	err := parallel.Limited(t.Context(), 2, 1000, func(ctx context.Context, i int) error {
		if i == 0 {
			<-ctx.Done()
			return nil
		}
		if i > 1 {
			t.Errorf("index %d was taken after the error", i)
		}
		return failure
	})
	if !errors.Is(err, failure) {
		t.Errorf("got %v", err)
	}
}

func TestCancelledWorkIsNoSuccess(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	err := parallel.Limited(ctx, 1, 2, func(context.Context, int) error { cancel(); return nil })
	if !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}
