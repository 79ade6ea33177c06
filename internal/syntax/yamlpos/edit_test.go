package yamlpos

import (
	"bytes"
	"reflect"
	"testing"

	"github.com/gitlint/gitlint/internal/model"
)

func editOf(action model.Action, document int, path model.Path, value string) model.Edit {
	steps := []model.Step{{Kind: model.DocumentStep, Index: document}}
	for _, step := range path {
		if step == (inside{}) {
			steps = append(steps, model.Step{Kind: model.DocumentStep})
		} else {
			steps = append(steps, model.Path{step}.Steps()...)
		}
	}
	return model.Edit{Action: action, At: steps, Value: value}
}

func set(value string, path ...any) model.Edit { return editOf(model.SetField, 0, path, value) }

func TestEditsKeepTheRest(t *testing.T) {
	add := func(value string, path ...any) model.Edit { return editOf(model.AppendItem, 0, path, value) }
	tests := []struct {
		name, before string
		edit         model.Edit
		after        string
	}{
		{"scalar", "a:   1Mi  # c\nb: 2", set(`"1Gi"`, "a"), "a:   1Gi  # c\nb: 2"},
		{"quotes", "a: 'x'\n", set(`"it's"`, "a"), "a: 'it''s'\n"},
		{"type", "a: \"false\"\n", set(`false`, "a"), "a: false\n"},
		{"tag", "a: !!str 1\n", set(`2`, "a"), "a: 2\n"},
		{"yaml 1.1", "a: x\n", set(`"on"`, "a"), "a: \"on\"\n"},
		{"parents", "a:\n    b: 1 # c\n\n# next\nd: 1\n", set(`"2"`, "a", "e", "f"), "a:\n    b: 1 # c\n    e:\n        f: \"2\"\n\n# next\nd: 1\n"},
		{"empty map", "a: {} # c\nb: 1\n", set(`1`, "a", "e"), "a: # c\n  e: 1\nb: 1\n"},
		{"null", "a:\nb: ~", set(`1`, "a", "e"), "a:\n  e: 1\nb: ~"},
		{"null scalar", "a: # c\nb: 1\n", set(`1`, "a"), "a: 1 # c\nb: 1\n"},
		{"flow", "a: {b: 1} # c\n", set(`1`, "a", "e", "f"), "a: {b: 1, e: {f: 1}} # c\n"},
		{"json", "{\n  \"a\": 1\n}\n", set(`"x"`, "b", "c"), "{\n  \"a\": 1,\n  \"b\": {\"c\": \"x\"}\n}\n"},
		{"item", "- name: a\n- name: b\n", set(`1`, 0, "c"), "- name: a\n  c: 1\n- name: b\n"},
		{"append", "a:\n- x\nb: 1\n", add(`{"k":["v"],"t":"l1\nl2\n"}`, "a"), "a:\n- x\n- k:\n  - v\n  t: |\n    l1\n    l2\nb: 1\n"},
		{"new list", "a: 1\n", add(`"--p=1"`, "b", 0, "c"), "a: 1\nb:\n  - c:\n      - --p=1\n"},
		{"ensure", "a: 1\n", editOf(model.EnsureField, 0, model.Path{"a"}, "2"), "a: 1\n"},
		{"anchor", "a: &a\n  m: &m 1\nb:\n  <<: *a\n", set(`2`, "b", "m"), "a: &a\n  m: &m 2\nb:\n  <<: *a\n"},
		{"beside a merge", "a: &a {m: 1}\nb:\n  <<: *a\n", set(`2`, "b", "k"), "a: &a {m: 1}\nb:\n  <<: *a\n  k: 2\n"},
		{"kept breaks", "a: |+\n  x\n\n", set(`1`, "b"), "b: 1\na: |+\n  x\n\n"},
		{"document", "a: 1\n---\n---\n# c\na: 1\n---\na: 1\n", editOf(model.SetField, 2, model.Path{"b"}, "2"), "a: 1\n---\n---\n# c\na: 1\nb: 2\n---\na: 1\n"},
		{"nested", "p: |\n  # c\n  q: |-\n    a: 1\nz: 1\n", set(`2`, "p", inside{}, "q", inside{}, "b", "c"), "p: |\n  # c\n  q: |-\n    a: 1\n    b:\n      c: 2\nz: 1\n"},
		{"in quotes", "p: \"a: 1\\n\" # c\n", set(`"2"`, "p", inside{}, "b"), "p: \"a: 1\\nb: \\\"2\\\"\\n\" # c\n"},
		{"text", "{{ é }}m: 1Mi\n", model.Edit{Action: model.ReplaceText, Line: 1, Column: 11, Old: "1Mi", Value: "1Gi\nn: 1"}, "{{ é }}m: 1Gi\nn: 1\n"},
	}
	for _, test := range tests {
		for saving, data := range savings(test.before) {
			got, err := Apply(data, []model.Edit{test.edit, test.edit})
			if want := savings(test.after)[saving]; err != nil || !bytes.Equal(got, want) {
				t.Errorf("%s, %s: %v\n got %q\nwant %q", test.name, saving, err, got, want)
			}
		}
	}
}

func TestEditsThatWouldHarmAreRefused(t *testing.T) {
	for text, edit := range map[string]model.Edit{
		"a: text\n":                set(`1`, "a", "b"),
		"a: [1]\n":                 set(`1`, "a", 3),
		"a: {b: &x 1}\nc: *x\n":    set(`1`, "a"),
		"a: \"[unclosed\"\n":       set(`1`, "a", inside{}, "b"),
		"# no document\n":          set(`1`, "a"),
		"memory: something else\n": {Action: model.ReplaceText, Line: 1, Column: 9, Old: "1Mi", Value: "1Gi"},
	} {
		if got, err := Apply([]byte(text), []model.Edit{edit}); err == nil {
			t.Errorf("%q became %q", text, got)
		}
	}
}

func TestPreview(t *testing.T) {
	file, err := Parse([]byte("a: 1\n---\nb: 1\nc:\n  d: 1\ne: 1\n"))
	if err != nil {
		t.Fatal(err)
	}
	got, err := file.Preview([]model.Edit{editOf(model.SetField, 1, model.Path{"b"}, "2"), editOf(model.SetField, 1, model.Path{"c", "f"}, "3")})
	want := []model.Hunk{{Line: 3, Removed: []string{"b: 1"}, Added: []string{"b: 2"}}, {Line: 6, Added: []string{"  f: 3"}}}
	if err != nil || !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v, %v", got, err)
	}
}
