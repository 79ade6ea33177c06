package memo

import "context"

// Slots bounds how many computations run at once, and with that the memory that they take.
type Slots chan struct{}

// NewSlots allows n computations.
func NewSlots(n int) Slots { return make(Slots, max(n, 1)) }

// Take waits for a slot. The caller gives it back with Free.
func (s Slots) Take(ctx context.Context) error {
	select {
	case s <- struct{}{}:
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

// Free gives a slot back.
func (s Slots) Free() { <-s }
