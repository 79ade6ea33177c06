package render

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"runtime"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
)

// testJob waits for another while the stage is patient, and brings its children.
type testJob struct {
	name, needs string
	children    []testJob
}

// runWaves gives the accepted jobs in order, with a "!" after each that went without what it needs.
func runWaves(ctx context.Context, jobs []testJob, stages []bool, parallel int, during func() error) (string, error) {
	var order []string
	done := map[string]bool{"": true}
	err := waves[testJob, string, bool]{
		Stages: stages, Parallel: parallel,
		Try: func(_ context.Context, j testJob, patient bool) (string, error) {
			switch err := during(); {
			case err != nil || done[j.needs]:
				return j.name, err
			case patient:
				return "", fmt.Errorf("%s: %w", j.needs, errWait)
			default:
				return j.name + "!", nil
			}
		},
		Accept: func(j testJob, result string) []testJob {
			order, done[j.name] = append(order, result), true
			return j.children
		},
	}.Run(ctx, jobs)
	return strings.Join(order, " "), err
}

func nothing() error { return nil }

func TestOrderOfWaves(t *testing.T) {
	t.Parallel()
	for want, jobs := range map[string][]testJob{
		"":         nil,
		"c b a":    {{name: "a", needs: "b"}, {name: "b", needs: "c"}, {name: "c"}},
		"b c d a":  {{name: "a", needs: "d"}, {name: "b", children: []testJob{{name: "c", children: []testJob{{name: "d"}}}}}},
		"b a!":     {{name: "a", needs: "absent"}, {name: "b"}},
		"a! b!":    {{name: "a", needs: "b"}, {name: "b", needs: "a"}},
		"a! c b d": {{name: "a", needs: "absent", children: []testJob{{name: "b", needs: "c"}, {name: "c"}, {name: "d", needs: "b"}}}},
	} {
		if got, err := runWaves(t.Context(), jobs, []bool{true, false}, 4, nothing); got != want || err != nil {
			t.Errorf("got %q, %v; want %q", got, err, want)
		}
	}
}

func TestOrderDoesNotDependOnTiming(t *testing.T) {
	t.Parallel()
	random := rand.New(rand.NewPCG(1, 2))
	for range 30 {
		jobs := make([]testJob, 20)
		for i := range jobs {
			jobs[i] = testJob{name: fmt.Sprint(i), needs: []string{"", fmt.Sprint(random.IntN(22))}[random.IntN(2)]}
		}
		serial, serialErr := runWaves(t.Context(), jobs, []bool{true, false}, 1, nothing)
		parallel, err := runWaves(t.Context(), jobs, []bool{true, false}, 8, func() error { runtime.Gosched(); return nil })
		if serial != parallel || errors.Join(serialErr, err) != nil || len(strings.Fields(serial)) != len(jobs) {
			t.Fatalf("one at a time: %q, %v; in parallel: %q, %v", serial, serialErr, parallel, err)
		}
	}
}

func TestParallelIsBounded(t *testing.T) {
	t.Parallel()
	var running atomic.Int32
	_, err := runWaves(t.Context(), slices.Repeat([]testJob{{name: "a"}}, 100), []bool{true}, 3, func() error {
		defer running.Add(-1)
		if running.Add(1) > 3 {
			return errors.New("more than three at once")
		}
		runtime.Gosched()
		return nil
	})
	if err != nil {
		t.Error(err)
	}
}

func TestWhatEndsARun(t *testing.T) {
	t.Parallel()
	if _, err := runWaves(t.Context(), []testJob{{name: "a", needs: "absent"}}, []bool{true, true}, 1, nothing); !errors.Is(err, errStuck) {
		t.Errorf("a job that always waits gives %v", err)
	}
	broken := errors.New("broken")
	if got, err := runWaves(t.Context(), []testJob{{name: "a"}}, []bool{true}, 1, func() error { return broken }); got != "" || !errors.Is(err, broken) {
		t.Errorf("a job that fails gives %q, %v", got, err)
	}
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if got, err := runWaves(ctx, []testJob{{name: "a"}}, []bool{true}, 1, nothing); got != "" || !errors.Is(err, context.Canceled) {
		t.Errorf("an interrupt gives %q, %v", got, err)
	}
}
