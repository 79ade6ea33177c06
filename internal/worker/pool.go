package worker

import (
	"context"
	"os"
	"runtime"
	"slices"
	"sync"
	"time"
)

// pool holds the program's idle workers. There are never more than once were busy together.
var pool struct {
	sync.Mutex
	idle []*process
	// busy counts the workers that have a job or are starting.
	busy int
	// changed is closed when one of them is done, if a job waits for that.
	changed chan struct{}
	// patience is how long jobs may still wait for the busy workers, in all, before others start.
	patience time.Duration
	// starting lets one worker start at a time. Short jobs then find one that has become idle meanwhile.
	starting sync.Mutex
}

func idleOrNew(ctx context.Context) (p *process, isNew bool, err error) {
	if idle := awaitIdle(); idle != nil {
		return idle, false, nil
	}
	pool.starting.Lock()
	defer pool.starting.Unlock()
	if idle := take(); idle != nil {
		return idle, false, nil
	}
	if p, err = start(ctx, lastJob); err != nil {
		release(nil)
	}
	return p, true, err
}

// awaitIdle gives nil where no worker is busy, or none becomes idle in time.
func awaitIdle() *process {
	pool.Lock()
	defer pool.Unlock()
	for len(pool.idle) == 0 {
		if pool.busy == 0 || pool.patience <= 0 {
			return nil
		}
		if pool.changed == nil {
			pool.changed = make(chan struct{})
		}
		changed, late, began := pool.changed, time.After(pool.patience), time.Now()
		pool.Unlock()
		select {
		case <-changed:
		case <-late:
		}
		pool.Lock()
		pool.patience -= time.Since(began)
	}
	return takeLocked()
}

// take gives the worker that became idle last, or nil for a caller that then starts one. It must release either.
func take() *process {
	pool.Lock()
	defer pool.Unlock()
	return takeLocked()
}

func takeLocked() (p *process) {
	if pool.busy++; len(pool.idle) > 0 {
		p, pool.idle = pool.idle[0], pool.idle[1:]
	}
	return p
}

// release makes a worker idle. Nil stands for one that has ended.
func release(p *process) {
	pool.Lock()
	defer pool.Unlock()
	if pool.busy--; p != nil {
		pool.idle = slices.Insert(pool.idle, 0, p)
	}
	if pool.changed != nil {
		close(pool.changed)
		pool.changed = nil
	}
}

// Prepare starts a first worker before any job is registered, unless there is no core to spare for it.
func Prepare() {
	if os.Getenv(lastJobVariable) != "" || runtime.GOMAXPROCS(0) == 1 {
		return
	}
	pool.starting.Lock()
	take()
	go func() {
		defer pool.starting.Unlock()
		p, _ := start(context.Background(), allJobs) // The job that needs a worker meets the error again.
		release(p)
	}()
}

// Stop ends the idle workers. Without it they end just after the program does, as one that is still starting will.
func Stop() {
	pool.Lock()
	defer pool.Unlock()
	var ending sync.WaitGroup
	for _, p := range pool.idle {
		ending.Go(func() { _ = p.end() }) // No job was lost.
	}
	pool.idle = nil
	ending.Wait()
}
