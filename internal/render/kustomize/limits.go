package kustomize

import (
	"context"
	"fmt"
	"sync"
	"time"

	jsonpatch "gopkg.in/evanphx/json-patch.v4"

	"github.com/gitlint/gitlint/internal/model"
	"github.com/gitlint/gitlint/internal/render/manifest"
)

var errCopiesTooMuch error = &model.LimitError{What: "what one JSON patch copies", Limit: "2 MiB"}

// Each copy operation can double an object.
var boundCopies = sync.OnceFunc(func() { jsonpatch.AccumulatedCopySizeLimit = 2 << 20 })

func tooSlow(timeout time.Duration) *manifest.Failure {
	return &manifest.Failure{
		Unchecked: true, Message: fmt.Sprintf("the build passed the time limit of %s", timeout),
		Help: "raise --render-timeout if the build is only slow",
	}
}

// inTime does a job's work. A run of kustomize can be stopped only when it reads a file; one that
// is busy with what it has read is left behind, at twice the time limit.
func (j *job) inTime(ctx context.Context, work func(*job) *Result) *Result {
	timeout, done := j.files.timeout, make(chan *Result, 1)
	go func() {
		result := work(j)
		result.Files, result.TimedOut = j.files.artifactFiles(), j.files.timedOut || j.noScratch
		done <- result
	}()
	ticker := time.NewTicker(max(timeout/4, 10*time.Millisecond))
	defer ticker.Stop()
	for {
		select {
		case result := <-done:
			return result
		case <-ticker.C:
			if !j.files.clock.isPast(2 * timeout) {
				continue
			}
		case <-ctx.Done():
		}
		return &Result{Failure: tooSlow(timeout), TimedOut: true}
	}
}

// clock times one run of kustomize. It stands still between runs and during downloads, which have
// limits of their own.
type clock struct {
	mu    sync.Mutex
	began time.Time
}

func (c *clock) swap(began time.Time) (before time.Time) {
	c.mu.Lock()
	defer c.mu.Unlock()
	before, c.began = c.began, began
	return before
}

func (c *clock) start() { c.swap(time.Now()) }
func (c *clock) stop()  { c.swap(time.Time{}) }

func (c *clock) pause() (resume func()) {
	spent := time.Since(c.swap(time.Time{}))
	return func() { c.swap(time.Now().Add(-spent)) }
}

func (c *clock) isPast(limit time.Duration) bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	return limit > 0 && !c.began.IsZero() && time.Since(c.began) > limit
}
