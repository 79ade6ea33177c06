package model

import (
	"fmt"
	"testing"
)

func TestDifferences(t *testing.T) {
	type m = map[string]any
	before := m{"same": 1, "gone": m{"a": 1}, "list": []any{1, m{"k": 1}}, "grown": []any{1}}
	after := m{"same": 1, "null": nil, "list": []any{1, m{"k": 2}}, "grown": []any{1, 2}}
	if got, want := fmt.Sprint(Differences(before, after)), "[gone grown list[1].k null]"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestAGapHidesWhatItsOwnerLeadsTo(t *testing.T) {
	root := &Owner{Ref: Ref{Kind: "Kustomization", Name: "root"}}
	root.Object = &Object{Owner: root}
	object := &Object{Owner: &Owner{Ref: Ref{Kind: "HelmRelease", Name: "shop"}, Object: &Object{Owner: root}}}
	if !(Unrendered{"Kustomization/root": true}).Hides(object) || (Unrendered{"Kustomization/other": true}).Hides(object) {
		t.Error("only a gap in the object's lineage hides it")
	}
}

func TestComparisons(t *testing.T) {
	named := func(name string) any { return map[string]any{"name": name} }
	before := map[string]any{"host": UnknownMarker, "empty": map[string]any{}, "list": []any{named("a")}, "size": 1}
	after := map[string]any{"host": "x", "new": named("n"), "list": []any{named("b"), named("a")}, "size": 2}
	for comparison, want := range map[Comparison]string{
		{}:                                "[empty host list new size]",
		{IgnoreUnknown: true}:             "[empty list new size]",
		{OverlapOnly: true}:               "[host size]",
		{Leaves: true, IgnoreEmpty: true}: "[host list new.name size]",
		{Leaves: true, AlignLists: true}:  "[empty host list[1].name new.name size]",
	} {
		if got := fmt.Sprint(comparison.Paths(before, after)); got != want {
			t.Errorf("%+v: got %s, want %s", comparison, got, want)
		}
	}
}
