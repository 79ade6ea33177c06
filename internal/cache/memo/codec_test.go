package memo

import (
	"reflect"
	"testing"
)

func TestOneDecoderServesManyValues(t *testing.T) {
	type result struct {
		Path  []any
		Names map[string][]string
		Next  *result
	}
	values := []result{{Path: []any{"spec", 0}, Names: map[string][]string{"a": {"b"}}}, {}, {Next: &result{Path: []any{1}}}}
	for range 2 {
		for _, want := range values {
			stored, err := encode(&want)
			if err != nil {
				t.Fatal(err)
			}
			if _, err := decode[result](encoded{stored.types, stored.value[:len(stored.value)-1]}); err == nil {
				t.Error("a value that is cut short was decoded")
			}
			for range 2 {
				if got, err := decode[result](stored); err != nil || !reflect.DeepEqual(*got, want) {
					t.Errorf("got %+v, %v; want %+v", got, err, want)
				}
			}
		}
	}
}
