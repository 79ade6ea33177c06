package helm

import (
	"context"
	"errors"
	"fmt"
	"runtime"
	"runtime/metrics"
	"sync/atomic"
	"time"

	"github.com/gitlint/gitlint/internal/render/manifest"
)

const (
	maxHeapGrowth = 768 << 20
	watchInterval = 10 * time.Millisecond
	// A stopped template ends at its next loop or call. This covers one slow function.
	stopGrace = 2 * time.Second
)

var errStopped = errors.New("the render was stopped")

// guard lets a template be stopped, which text/template does not provide for.
type guard struct{ stopped atomic.Bool }

func (g *guard) check() error {
	if g.stopped.Load() {
		return errStopped
	}
	return nil
}

// bounded runs a render within the limits on time and memory. Memory can be measured only for the
// whole process, so a render that seems to pass the limit runs once more, alone.
func (r *Renderer) bounded(ctx context.Context, render func(*guard) *Result) *Result {
	r.alone.RLock()
	result, tooLarge := r.watch(ctx, render)
	r.alone.RUnlock()
	if tooLarge {
		r.alone.Lock()
		defer r.alone.Unlock()
		runtime.GC()
		result, _ = r.watch(ctx, render)
		runtime.GC()
	}
	return result
}

func (r *Renderer) watch(ctx context.Context, render func(*guard) *Result) (result *Result, tooLarge bool) {
	g, done := &guard{}, make(chan *Result, 1)
	go func() {
		defer func() {
			if cause := recover(); cause != nil {
				done <- &Result{Failure: &manifest.Failure{Unchecked: true, Message: manifest.Shorten(fmt.Sprint("Helm crashed: ", cause))}}
			}
		}()
		done <- render(g)
	}()
	ticker, began, lowest := time.NewTicker(watchInterval), time.Now(), heapBytes()
	defer ticker.Stop()
	failure := &manifest.Failure{Unchecked: true}
	for failure.Message == "" {
		select {
		case result := <-done:
			return result, false
		case <-ticker.C:
		}
		heap := heapBytes()
		lowest = min(lowest, heap)
		switch {
		case ctx.Err() != nil:
			failure.Message = "the render was interrupted"
		case heap-lowest > maxHeapGrowth:
			tooLarge, failure.Message = true, fmt.Sprintf("the templates' memory is above gitlint's limit of %d MiB", maxHeapGrowth>>20)
		case r.Timeout > 0 && time.Since(began) > r.Timeout:
			failure.Message, failure.Help = fmt.Sprintf("the templates passed the time limit of %s", r.Timeout), "look for an endless loop, or raise --render-timeout"
		}
	}
	g.stopped.Store(true)
	select {
	case <-done:
	case <-time.After(stopGrace):
	}
	return &Result{Failure: failure, Stopped: true}, tooLarge
}

func heapBytes() uint64 {
	sample := []metrics.Sample{{Name: "/memory/classes/heap/objects:bytes"}}
	metrics.Read(sample)
	return sample[0].Value.Uint64()
}
