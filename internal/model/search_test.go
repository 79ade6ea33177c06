package model_test

import (
	"fmt"
	"reflect"
	"strings"
	"testing"

	"github.com/gitlint/gitlint/internal/model"
)

func TestTextsAreFoundInTheOrderOfTheLeaves(t *testing.T) {
	value := map[string]any{"z": "x1", "b": []any{"no", map[string]any{"d": "x2", "c": []any{"x3", 4, "x5"}}}, "a": map[string]any{"x": nil, "": "x6"}}
	var want []model.Found
	model.WalkLeaves(value, func(path model.Path, leaf any) {
		if strings.Contains(model.Text(leaf), "x") {
			want = append(want, model.Found{Path: path, Value: leaf})
		}
	})
	if got := model.TextsWith(value, "x"); len(got) != 5 || fmt.Sprint(got) != fmt.Sprint(want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestEqualIsDeepEqual(t *testing.T) {
	values := []any{
		nil, "", "1", 1, int64(1), 1.0, true, []any(nil), []any{}, []any{nil}, []any{"1"}, []string{"1"}, map[string]any(nil),
		map[string]any{}, map[string]any{"a": nil}, map[string]any{"b": nil}, map[string]any{"a": []any{"1"}},
	}
	for _, a := range values {
		for _, b := range append(model.Clone(values), values...) {
			if model.Equal(a, b) != reflect.DeepEqual(a, b) {
				t.Errorf("%#v and %#v", a, b)
			}
		}
	}
}
