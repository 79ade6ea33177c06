package cache

import (
	"errors"
	"fmt"
	"reflect"
	"testing"
)

func TestPackKeepsResultsBetweenRunsUpToItsLimit(t *testing.T) {
	store := Open(t.TempDir())
	// run gives the numbers that had to be computed. The result for 0 is the zero value.
	run := func(numbers ...int) (computed []int) {
		pack := NewPack[int](store, KeyOf("squares"), 3)
		for _, n := range numbers {
			got, err := pack.Get(t.Context(), KeyOf(fmt.Sprint(n)), func() (int, error) {
				computed = append(computed, n)
				return n * n, nil
			})
			if check(t, err); got != n*n {
				t.Errorf("got %d for %d", got, n)
			}
		}
		check(t, pack.Save())
		return computed
	}
	got := fmt.Sprint(run(0, 1, 1), run(2), run(0, 1, 2), run(0, 3), run(0, 1, 3))
	if want := "[0 1] [2] [] [3] [1]"; got != want {
		t.Errorf("computed %s, want %s", got, want)
	}
}

func TestPackRemembersNoError(t *testing.T) {
	pack, failure := NewPack[int](nil, KeyOf("a"), 3), errors.New("busy")
	if _, err := pack.Get(t.Context(), KeyOf("b"), func() (int, error) { return 1, failure }); !errors.Is(err, failure) {
		t.Errorf("got %v", err)
	}
	if got, err := pack.Get(t.Context(), KeyOf("b"), func() (int, error) { return 2, nil }); got != 2 || err != nil {
		t.Errorf("got %d, %v", got, err)
	}
}

func TestADecoderThatIsUsedAgainKeepsNothingOfTheLastResult(t *testing.T) {
	type result struct {
		Name   string
		Path   []any
		Fields Mapping
	}
	for _, want := range []result{{"a", []any{"spec", 1}, Mapping{"k": []any{int64(1)}}}, {}, {Name: "b"}, {Path: []any{2}}} {
		data, err := Marshal(want)
		check(t, err)
		for cut := range len(data) {
			if Unmarshal(data[:cut], new(result)) == nil {
				t.Errorf("%d of %d bytes were enough", cut, len(data))
			}
		}
		var got result
		if check(t, Unmarshal(data, &got)); !reflect.DeepEqual(got, want) {
			t.Errorf("got %+v, want %+v", got, want)
		}
	}
}
