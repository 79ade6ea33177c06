package cluster

import (
	"reflect"
	"testing"

	"github.com/gitlint/gitlint/internal/model"
)

func TestDataAsTheServerStoresIt(t *testing.T) {
	manifest := map[string]any{"kind": "Secret", "data": map[string]any{"a": "b25l", "b": "b25l"}, "stringData": map[string]any{"b": "two"}}
	want := map[string]Entry{"a": {Text: "one", Path: model.PathOf("data", "a")}, "b": {Text: "two", Path: model.PathOf("stringData", "b")}}
	if got := Data(manifest); !reflect.DeepEqual(got, want) {
		t.Errorf("a Secret gives %v", got)
	}
	if manifest["kind"] = "ConfigMap"; Data(manifest)["a"].Text != "b25l" {
		t.Errorf("a ConfigMap gives %v", Data(manifest))
	}
}
