package worker

import (
	"context"
	"slices"
	"sync"
)

// Queue bounds how many jobs run at once, and with that the memory that they take. It lets a worker go
// on with the topics that it has loaded, so that few are loaded twice. A nil Queue sets no bound.
type Queue struct {
	mu      sync.Mutex
	free    int
	waiting []turn
	// begun has each topic that a job has brought to some worker.
	begun map[string]bool
}

// crowd is more waiting jobs than a small edit makes.
const crowd = 10

type turn struct {
	topic string
	come  chan struct{}
}

// NewQueue allows n jobs.
func NewQueue(n int) *Queue { return &Queue{free: max(n, 1), begun: map[string]bool{}} }

// enter waits for a place. Unless it fails, the caller must leave.
func (q *Queue) enter(ctx context.Context, topic string) error {
	if q == nil {
		return nil
	}
	own := turn{topic, make(chan struct{})}
	q.mu.Lock()
	if q.waiting = append(q.waiting, own); q.free > 0 {
		q.free--
		q.admit(0)
	} else if len(q.waiting) >= crowd {
		notify(crowded)
	}
	q.mu.Unlock()
	select {
	case <-own.come:
		return nil
	case <-ctx.Done():
	}
	q.mu.Lock()
	at := slices.Index(q.waiting, own)
	if at >= 0 {
		q.waiting = slices.Delete(q.waiting, at, at+1)
	}
	q.mu.Unlock()
	if at < 0 {
		q.leave(nil)
	}
	return ctx.Err()
}

// leave gives the place to a job whose topic the worker has loaded, else to one that no worker has.
func (q *Queue) leave(loaded func(topic string) bool) {
	if q == nil {
		return
	}
	q.mu.Lock()
	defer q.mu.Unlock()
	if len(q.waiting) == 0 {
		q.free++
		return
	}
	at := slices.IndexFunc(q.waiting, func(t turn) bool { return loaded != nil && loaded(t.topic) })
	if at < 0 {
		at = slices.IndexFunc(q.waiting, func(t turn) bool { return !q.begun[t.topic] })
	}
	q.admit(max(at, 0))
}

func (q *Queue) admit(at int) {
	next := q.waiting[at]
	q.waiting, q.begun[next.topic] = slices.Delete(q.waiting, at, at+1), next.topic != ""
	close(next.come)
}
