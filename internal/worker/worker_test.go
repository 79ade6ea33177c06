package worker

import (
	"context"
	"errors"
	"os"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"golang.org/x/sync/semaphore"
)

type outcome struct {
	Process int
	Text    string
}

var testJob = Job[string, int, string, outcome]{Name: "test"}

func init() { testJob.Handle(misbehave) } //nolint:gochecknoinits // See Handle.

// What a job allocates during a collection counts as live, which can be 100 MiB on a busy machine.
const memoryMiB = 256

var hoard [][]byte

func recurse(depth int) int { return recurse(depth+1) + 1 } //nolint:staticcheck // It is meant to overflow.

func misbehave(how *string, ask func(int) *string) *outcome {
	switch *how {
	case "ask":
		return &outcome{os.Getpid(), *ask(os.Getpid()) + *ask(0)}
	case "spin":
		for ask(os.Getpid()); ; {
			time.Sleep(time.Hour)
		}
	case "grow":
		for {
			hoard = append(hoard, []byte(strings.Repeat("a", 1<<20)))
		}
	case "leap":
		hoard = append(hoard, make([]byte, 1<<30))
		time.Sleep(time.Hour)
	case "churn":
		for range 4 * memoryMiB {
			hoard = [][]byte{make([]byte, 1<<20)}
			time.Sleep(200 * time.Microsecond) // No template allocates as fast as this loop could.
		}
	case "recurse":
		return &outcome{recurse(0), ""}
	case "panic":
		panic("lost")
	case "print":
		if _, err := os.Stdout.WriteString("noise"); err != nil {
			panic(err)
		}
	}
	return &outcome{Process: os.Getpid()}
}

func answerA(int) (*string, error) { return new("a"), nil }

func run(ctx context.Context, how string, limit time.Duration, answer func(int) (*string, error)) (*outcome, error) {
	return testJob.Run(ctx, Limits{Time: limit, Memory: memoryMiB << 20}, &how, answer)
}

func mustRun(t *testing.T, how string) *outcome {
	t.Helper()
	result, err := run(t.Context(), how, time.Minute, answerA)
	if err != nil {
		t.Fatalf("%s: %v", how, err)
	}
	return result
}

func kill(id int) error {
	process, err := os.FindProcess(id)
	if err != nil {
		return err
	}
	return process.Kill()
}

func TestOneWorkerDoesJobAfterJob(t *testing.T) {
	first := mustRun(t, "ask")
	if first.Text != "aa" || first.Process == os.Getpid() {
		t.Errorf("got %+v", first)
	}
	for _, how := range []string{"", "print", "churn"} {
		if next := mustRun(t, how); next.Process != first.Process {
			t.Errorf("%q started another worker", how)
		}
	}
}

func TestALostWorkerCostsOneJob(t *testing.T) {
	for how, want := range map[string]string{
		"spin": "time limit of 50ms", "grow": "memory limit of 256 MiB", "leap": "memory limit of 256 MiB",
		"recurse": "nesting of calls", "panic": "lost its process: lost",
	} {
		limit := time.Minute
		if how == "spin" {
			limit = 50 * time.Millisecond
		}
		_, err := run(t.Context(), how, limit, answerA)
		if _, is := errors.AsType[*Error](err); !is || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v", how, err)
		}
		mustRun(t, "ask")
	}
}

func TestKilledWorker(t *testing.T) {
	_, err := run(t.Context(), "spin", 0, func(id int) (*string, error) { return new("a"), kill(id) })
	if lost, is := errors.AsType[*Error](err); !is || lost.Reason != Crashed {
		t.Errorf("got %v", err)
	}
	mustRun(t, "")
	idle := pool.idle[0]
	idle.kill()
	if _, err := idle.command.Process.Wait(); err != nil {
		t.Fatal(err)
	}
	mustRun(t, "ask")
}

func TestWaitingForAnswersTakesNoTime(t *testing.T) {
	const limit = time.Second
	if _, err := run(t.Context(), "ask", limit, func(int) (*string, error) {
		time.Sleep(limit * 6 / 10)
		return new("a"), nil
	}); err != nil {
		t.Error(err)
	}
}

func TestInterruptAndFailedAnswerAreTheCallersErrors(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	if _, err := run(ctx, "spin", 0, func(int) (*string, error) { cancel(); return new("a"), nil }); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
	if _, err := run(t.Context(), "ask", time.Minute, func(int) (*string, error) { return nil, os.ErrClosed }); !errors.Is(err, os.ErrClosed) {
		t.Errorf("got %v", err)
	}
	mustRun(t, "ask")
}

func TestABusyWorkerHoldsUpNoOtherJob(t *testing.T) {
	var second *outcome
	first, err := run(t.Context(), "ask", time.Minute, func(int) (*string, error) {
		second = mustRun(t, "")
		return new("a"), nil
	})
	if err != nil || first.Process == second.Process {
		t.Errorf("got %+v and %+v, %v", first, second, err)
	}
}

func TestAJobWaitsForItsPlaceInTheQueue(t *testing.T) {
	limits := Limits{Queue: semaphore.NewWeighted(1)}
	for range 2 {
		_, err := testJob.Run(t.Context(), limits, new("ask"), func(int) (*string, error) {
			ctx, cancel := context.WithTimeout(t.Context(), 10*time.Millisecond)
			defer cancel()
			if _, err := testJob.Run(ctx, limits, new(""), nil); !errors.Is(err, context.DeadlineExceeded) {
				t.Errorf("a second job got %v", err)
			}
			return new("a"), nil
		})
		if err != nil {
			t.Fatal(err)
		}
	}
}

func TestJobsWaitForABusyWorkerWhileThePatienceLasts(t *testing.T) {
	setPatience := func(patience time.Duration) {
		pool.Lock()
		defer pool.Unlock()
		pool.patience = patience
	}
	defer setPatience(0)
	Stop()
	setPatience(time.Minute)
	Prepare()
	var processes [4]int
	var jobs sync.WaitGroup
	for i := range processes {
		jobs.Go(func() { processes[i] = mustRun(t, "ask").Process })
	}
	if jobs.Wait(); len(slices.Compact(processes[:])) != 1 {
		t.Errorf("the jobs ran in %v", processes)
	}
	setPatience(time.Millisecond)
	TestABusyWorkerHoldsUpNoOtherJob(t)
}
