package source

import (
	"context"
	"sync"
	"time"
)

// retry is a failed attempt that another may mend.
type retry struct {
	err error
	// attempts is how many a failure of this kind is worth.
	attempts int
	// after is the pause that the server asked for.
	after time.Duration
	// silent means that nothing at all came back.
	silent bool
}

const (
	attemptsIfBusy   = 5
	attemptsIfSilent = 2
)

// hosts remembers how each origin has fared, so that a dead one costs its time once per run.
type hosts struct {
	mu       sync.Mutex
	byOrigin map[string]hostState
}

type hostState struct {
	answered bool
	// failing hosts used up a request's attempts; they get one per request until they recover.
	failing bool
	// dead is why a host that never answered is not asked again.
	dead error
}

func (h *hosts) state(origin string) hostState {
	h.mu.Lock()
	defer h.mu.Unlock()
	return h.byOrigin[origin]
}

func (h *hosts) report(origin string, last *retry) {
	h.mu.Lock()
	defer h.mu.Unlock()
	state := hostState{answered: true, failing: last != nil}
	if last != nil && last.silent && !h.byOrigin[origin].answered {
		state = hostState{dead: last.err}
	}
	if h.byOrigin == nil {
		h.byOrigin = map[string]hostState{}
	}
	h.byOrigin[origin] = state
}

// persist calls attempt, in one of the slots for transfers, until it asks for no retry or has used up its attempts.
func (c *Client) persist(ctx context.Context, origin string, attempt func() *retry) error {
	if c.options.Offline {
		return notCached(origin)
	}
	failing := c.hosts.state(origin).failing
	var paused time.Duration
	for count := 1; ; count++ {
		last, err := c.inSlot(ctx, origin, attempt)
		if err != nil {
			return err
		}
		if last == nil {
			c.hosts.report(origin, nil)
			return nil
		}
		pause := max(last.after, c.timing.backoff<<(count-1))
		if paused += pause; count >= last.attempts || failing || paused > c.timing.pauses {
			c.hosts.report(origin, last)
			return last.err
		}
		select {
		case <-time.After(pause):
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}

func (c *Client) inSlot(ctx context.Context, origin string, attempt func() *retry) (*retry, error) {
	select {
	case c.slots <- struct{}{}:
		defer func() { <-c.slots }()
	case <-ctx.Done():
		return nil, ctx.Err()
	}
	if dead := c.hosts.state(origin).dead; dead != nil {
		return nil, dead
	}
	return attempt(), ctx.Err()
}
