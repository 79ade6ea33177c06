package quantity

import (
	"errors"
	"strings"
	"testing"
)

func TestParse(t *testing.T) {
	for value, want := range map[any]string{
		"512Mi": "512Mi", " 1Gi ": "1Gi", "1e3": "1e3", "1e003": "1e003", "2Ei": "2Ei", "1E": "1E", int64(2): "2", 0.5: "500m",
	} {
		if got, err := Parse(value); err != nil || got.String() != want {
			t.Errorf("%#v gives %s, %v; want %s", value, &got, err, want)
		}
	}
	for _, value := range []any{nil, true, "", "1GB", []any{1}, map[string]any{}} {
		if _, err := Parse(value); err == nil {
			t.Errorf("%#v is taken", value)
		}
	}
	for _, value := range []any{"1e999999999", "1E-999999999", "1e+100", 1e300, strings.Repeat("9", 1<<20)} {
		if _, err := Parse(value); !errors.Is(err, ErrTooLarge) {
			t.Errorf("%.20v gives %v", value, err)
		}
	}
}
