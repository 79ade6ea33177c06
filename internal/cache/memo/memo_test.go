package memo_test

import (
	"errors"
	"testing"

	"github.com/gitlint/gitlint/internal/cache"
	"github.com/gitlint/gitlint/internal/cache/memo"
)

type result struct {
	Text    string
	Passing bool
}

func (r *result) Transient() bool { return r.Passing }

func TestAResultHoldsOnlyWhileItsAnswersDo(t *testing.T) {
	t.Parallel()
	disk, world, runs := cache.Open(t.TempDir()), map[string]string{}, 0
	steps := []struct {
		question, answer, want string
		runs                   int
	}{
		{"link", "a", "", 1}, {"a", "1", "1", 2}, {"unread", "x", "1", 2}, {"link", "b", "", 3}, {"b", "2", "2", 4},
		{"b", "", "", 4}, {"link", "a", "1", 4}, {"a", "passing", "passing", 5}, {"a", "passing", "passing", 6},
	}
	for i, step := range steps {
		world[step.question] = step.answer
		// A new store has only what is on disk, as a new run does.
		got, err := memo.Do(memo.New(disk), cache.KeyOf("key"), func(question string) string { return world[question] }, func(r *memo.Recorder) (*result, error) {
			runs++
			text := r.Ask(r.Ask("link"))
			return &result{text, text == "passing"}, nil
		})
		if err != nil || got.Text != step.want || runs != step.runs {
			t.Fatalf("step %d: got %v, %v after %d runs; want %q after %d", i, got, err, runs, step.want, step.runs)
		}
	}
}

func TestAnErrorIsNotRemembered(t *testing.T) {
	t.Parallel()
	store, failure := memo.New(nil), errors.New("failed")
	for _, want := range []error{failure, nil} {
		if _, err := memo.Do(store, cache.KeyOf("key"), nil, func(*memo.Recorder) (*result, error) { return &result{}, want }); !errors.Is(err, want) {
			t.Errorf("got %v, want %v", err, want)
		}
	}
}
