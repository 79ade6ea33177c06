// Package parallel spreads many small tasks over a few goroutines. One for each task would spend much of its
// time on growing its stack.
package parallel

import (
	"context"
	"runtime"
	"sync/atomic"

	"golang.org/x/sync/errgroup"
)

// Each calls do for each index below n, on all cores. The first error cancels the other calls, and is returned.
func Each(ctx context.Context, n int, do func(ctx context.Context, i int) error) error {
	return Limited(ctx, runtime.GOMAXPROCS(0), n, do)
}

// Limited is Each with at most limit calls at once. They start in the order of the indexes.
func Limited(ctx context.Context, limit, n int, do func(ctx context.Context, i int) error) error {
	var started atomic.Int64
	group, ctx := errgroup.WithContext(ctx)
	for range min(limit, n) {
		group.Go(func() (err error) {
			for err == nil {
				i := int(started.Add(1)) - 1
				if i >= n {
					return nil
				}
				if err = ctx.Err(); err == nil {
					err = do(ctx, i)
				}
			}
			return err
		})
	}
	return group.Wait()
}
