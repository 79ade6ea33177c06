package worker

import (
	"context"
	"slices"
	"sync"
	"time"
)

// patience is about what a new worker costs: its start, and loading what a busy one already has.
const patience = 150 * time.Millisecond

// pool holds the program's idle workers. There are never more than once were busy together.
var pool struct {
	sync.Mutex
	idle []*process
	// starting lets one worker start at a time. Short jobs then find one that has become idle meanwhile.
	starting sync.Mutex
	// firstReady is when the first worker had started.
	firstReady time.Time
}

// These wake the one job that awaits an idle worker: because there is one, or because so many jobs
// wait that another one is worth its start.
var released, crowded = make(chan struct{}, 1), make(chan struct{}, 1)

func notify(event chan<- struct{}) {
	select {
	case event <- struct{}{}:
	default:
	}
}

func idleOrNew(ctx context.Context, topic string) (p *process, isNew bool, err error) {
	if p = takeIdle(topic); p != nil {
		return p, false, nil
	}
	pool.starting.Lock()
	defer pool.starting.Unlock()
	// The few jobs of a small edit are done sooner by one worker.
	if p = awaitIdle(ctx, pool.firstReady.Add(patience)); p != nil {
		return p, false, nil
	}
	if p, err = start(ctx); err == nil && pool.firstReady.IsZero() {
		pool.firstReady = time.Now()
	}
	return p, true, err
}

// Prepare starts the program's first worker ahead of its first job.
func Prepare() {
	if !pool.starting.TryLock() {
		return
	}
	go func() {
		defer pool.starting.Unlock()
		if !pool.firstReady.IsZero() {
			return
		}
		// A job that finds no worker starts one, and reports what keeps it from that.
		if p, err := start(context.Background()); err == nil {
			pool.firstReady = time.Now()
			release(p, "")
		}
	}()
}

// awaitIdle gives nil if no worker is idle by the deadline.
func awaitIdle(ctx context.Context, deadline time.Time) *process {
	ctx, cancel := context.WithDeadline(ctx, deadline)
	defer cancel()
	for {
		if p := takeIdle(""); p != nil {
			return p
		}
		select {
		case <-released:
		case <-crowded:
			return nil
		case <-ctx.Done():
			return nil
		}
	}
}

// takeIdle prefers a worker that has loaded the topic, and then the one that became idle last.
func takeIdle(topic string) *process {
	pool.Lock()
	defer pool.Unlock()
	if len(pool.idle) == 0 {
		return nil
	}
	at := max(slices.IndexFunc(pool.idle, func(p *process) bool { return p.hasLoaded(topic) }), 0)
	p := pool.idle[at]
	pool.idle = slices.Delete(pool.idle, at, at+1)
	return p
}

func release(p *process, topic string) {
	if topic != "" {
		p.topics.Store(topic, nil)
	}
	pool.Lock()
	defer pool.Unlock()
	pool.idle = slices.Insert(pool.idle, 0, p)
	notify(released)
}

// Stop ends the idle workers. Without it they end just after the program does.
func Stop() {
	pool.starting.Lock()
	defer pool.starting.Unlock()
	var ending sync.WaitGroup
	for p := takeIdle(""); p != nil; p = takeIdle("") {
		ending.Go(func() { _ = p.end() }) // No job was lost.
	}
	ending.Wait()
}
