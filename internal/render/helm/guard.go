package helm

import (
	"context"
	"fmt"
	"runtime"
	"runtime/metrics"
	"sync/atomic"
	"time"

	"github.com/gitlint/gitlint/internal/render/manifest"
)

const (
	maxHeapGrowth = 768 << 20
	// maxFrames is some thousands of nested calls. Helm bounds only how often one name includes
	// itself, and a full stack would end the process.
	maxFrames     = 50_000
	watchInterval = 10 * time.Millisecond
	// A stopped template ends at its next loop or call. This covers one slow function.
	stopGrace = 4 * time.Second
)

// guard lets a template be stopped, which text/template does not provide for.
type guard struct {
	stopped atomic.Bool
	steps   int
}

// step ends the render's goroutine if it was stopped or is nested too deeply. An error would be
// wrapped once for each nested call, at a cost that grows with the square of the depth.
func (g *guard) step() {
	g.steps++
	if g.stopped.Load() || g.steps%256 == 0 && runtime.Callers(maxFrames, make([]uintptr, 1)) > 0 {
		runtime.Goexit()
	}
}

// start runs a render in a goroutine of its own.
func (g *guard) start(render func(*guard) *Result) <-chan *Result {
	done := make(chan *Result, 1)
	go func() {
		result := &Result{Failure: &manifest.Failure{
			Unchecked: true, Message: "the nesting of the templates' calls is above gitlint's limit",
			Help: "look for a template or a tpl text that calls itself",
		}}
		defer func() {
			if cause := recover(); cause != nil {
				result = &Result{Failure: &manifest.Failure{Unchecked: true, Message: manifest.Shorten(fmt.Sprint("Helm crashed: ", cause))}}
			}
			done <- result
		}()
		result = render(g)
	}()
	return done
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
	if r.runaway.Load() {
		// Only the end of the process frees that memory, so the run must not linger.
		failure := &manifest.Failure{Unchecked: true, Cause: "runaway", Message: "skipped, since the templates of another release keep filling the memory"}
		return &Result{Failure: failure, Stopped: true}, false
	}
	g := &guard{}
	ticker, began, lowest := time.NewTicker(watchInterval), time.Now(), heapBytes()
	defer ticker.Stop()
	done := g.start(render)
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
		case heap-lowest > r.maxHeapGrowth:
			tooLarge, failure.Message = true, fmt.Sprintf("the templates' memory is above gitlint's limit of %d MiB", r.maxHeapGrowth>>20)
		case r.Timeout > 0 && time.Since(began) > r.Timeout:
			failure.Message, failure.Help = fmt.Sprintf("the templates passed the time limit of %s", r.Timeout), "look for an endless loop, or raise --render-timeout"
		}
	}
	g.stopped.Store(true)
	for giveUp := time.Now().Add(stopGrace); len(done) == 0 && time.Now().Before(giveUp) && ctx.Err() == nil; <-ticker.C {
		if heapBytes() > lowest+3*r.maxHeapGrowth {
			break
		}
	}
	if tooLarge && len(done) == 0 {
		r.runaway.Store(true)
		tooLarge = false
	}
	return &Result{Failure: failure, Stopped: true}, tooLarge
}

func heapBytes() uint64 {
	sample := []metrics.Sample{{Name: "/memory/classes/heap/objects:bytes"}}
	metrics.Read(sample)
	return sample[0].Value.Uint64()
}
