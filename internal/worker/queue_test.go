package worker

import (
	"context"
	"errors"
	"slices"
	"testing"
	"testing/synctest"
)

func TestAFreedPlaceGoesToTheJobThatLoadsLeast(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		queue, admitted := NewQueue(2), make(chan string, 5)
		for _, topic := range []string{"mine", "another's", "another's", "new", "mine"} {
			go func() {
				if err := queue.enter(t.Context(), topic); err != nil {
					t.Error(err)
				}
				admitted <- topic
			}()
			synctest.Wait()
		}
		if len(admitted) != 2 {
			t.Fatalf("%d jobs run in 2 places", len(admitted))
		}
		order := []string{<-admitted, <-admitted}
		for range 3 {
			queue.leave(func(topic string) bool { return topic == "mine" })
			order = append(order, <-admitted)
		}
		if want := []string{"mine", "another's", "mine", "new", "another's"}; !slices.Equal(order, want) {
			t.Errorf("got %q, want %q", order, want)
		}
	})
}

func TestAnInterruptedJobKeepsNoPlace(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		queue := NewQueue(1)
		ended, cancel := context.WithCancel(t.Context())
		cancel()
		// With a free place, select takes either branch.
		for range 50 {
			if queue.enter(ended, "") == nil {
				if err := queue.enter(ended, ""); !errors.Is(err, context.Canceled) {
					t.Fatalf("a second job got %v", err)
				}
				queue.leave(nil)
			}
		}
		if queue.free != 1 || len(queue.waiting) != 0 {
			t.Errorf("%d places are free, and %d jobs wait", queue.free, len(queue.waiting))
		}
	})
}
