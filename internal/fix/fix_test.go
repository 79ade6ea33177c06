package fix

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/gitlint/gitlint/internal/model"
	"github.com/gitlint/gitlint/internal/repo/tree"
	"github.com/gitlint/gitlint/internal/syntax/yamlpos"
)

// linter faults each key of a.yaml whose value is "to-X", and proposes X. The value "harm" is a
// finding with no fix, and "stuck" one whose fix does not help.
type linter struct {
	checks int
	change func(values map[string]any, state *State)
}

func (l *linter) check(_ context.Context, repo tree.Tree) (*State, error) {
	l.checks++
	data, err := repo.Read("a.yaml")
	if err != nil {
		return nil, err
	}
	file, err := yamlpos.Parse(data)
	if err != nil {
		return nil, err
	}
	state, values := &State{Report: &model.Report{}, AsChange: &model.Report{}}, model.Map(file.Documents()[0].Value())
	model.WalkLeaves(values, func(key model.Path, value any) {
		f := finding("small", key.String())
		wanted, proposes := strings.CutPrefix(model.Text(value), "to-")
		switch {
		case value == "harm":
			f = finding("harm", key.String())
		case strings.HasPrefix(model.Text(value), "stuck"):
			f.Fix = proposal(key, model.Text(value)+"er")
		case proposes:
			f.Fix = proposal(key, wanted)
		default:
			return
		}
		state.Report.Findings = append(state.Report.Findings, f)
	})
	if l.change != nil {
		l.change(values, state)
	}
	return state, nil
}

func finding(rule, name string) model.Finding {
	return model.Finding{Rule: rule, Severity: model.Error, Message: "m", Fingerprint: rule + name, Clusters: []string{"prod"}, Object: &model.Ref{Name: name}}
}

func proposal(key model.Path, value string) *model.Fix {
	at := append([]model.Step{{Kind: model.DocumentStep}}, key.Steps()...)
	return &model.Fix{Description: "set it", Edits: []model.Edit{{File: "a.yaml", Action: model.SetField, At: at, Value: fmt.Sprintf("%q", value)}}}
}

func plan(t *testing.T, text string, l *linter) *Changes {
	t.Helper()
	changes, err := Plan(t.Context(), tree.Memory(map[string][]byte{"a.yaml": []byte(text)}), l.check)
	if err != nil {
		t.Fatal(err)
	}
	return changes
}

func TestOnlyEditsThatPassAreKept(t *testing.T) {
	changes := plan(t, "a: to-ok # why\nb: to-harm\nc: stuck\nd: harm\ne: to-ok\n", &linter{})
	if got, want := string(changes.Files["a.yaml"]), "a: ok # why\nb: to-harm\nc: stuck\nd: harm\ne: ok\n"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
	var got []string
	for _, f := range changes.Report.Fixed {
		got = append(got, "fixed "+f.Object.Name)
	}
	for _, f := range changes.Report.Findings {
		if f.Fix != nil && len(f.Fix.Edits) == 0 {
			got = append(got, f.Fix.Description)
		}
	}
	want := []string{"fixed a", "fixed e", "set it; --fix left it, because it would cause harm in prod: m", "set it; --fix left it, because the finding would stay"}
	if !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
	if again := plan(t, string(changes.Files["a.yaml"]), &linter{}); len(again.Files) > 0 {
		t.Errorf("a second run wrote %q", again.Files)
	}
}

func TestGoodEditsShareOneCheck(t *testing.T) {
	var text strings.Builder
	for i := range 100 {
		fmt.Fprintf(&text, "k%d: to-ok\n", i)
	}
	for extra, most := range map[string]int{"": 2, "bad: to-harm\n": 5} {
		l := &linter{}
		if changes := plan(t, text.String()+extra, l); len(changes.Report.Fixed) != 100 || l.checks > most {
			t.Errorf("with %q: fixed %d in %d checks, want 100 in %d", extra, len(changes.Report.Fixed), l.checks, most)
		}
	}
}

func TestRefusedEditsOfOneObjectShareChecks(t *testing.T) {
	var text strings.Builder
	for i := range 200 {
		fmt.Fprintf(&text, "k%d: stuck\n", i)
	}
	l := &linter{change: func(_ map[string]any, state *State) {
		for i := range state.Report.Findings {
			state.Report.Findings[i].Object.Name = "one"
		}
	}}
	if changes := plan(t, text.String(), l); len(changes.Files) > 0 || l.checks > 30 ||
		slices.ContainsFunc(changes.Report.Findings, hasEdits) {
		t.Errorf("wrote %q in %d checks, want nothing in 30, and no edit on offer", changes.Files, l.checks)
	}
}

func TestObjections(t *testing.T) {
	warning := func(f model.Finding) model.Finding {
		f.Severity = model.Warning
		return f
	}
	for name, c := range map[string]struct {
		before, after func(*State)
		want          string
	}{
		"a request above its limit": {
			before: func(s *State) { s.Clusters = holding(pod("web", "1", "1")) },
			after:  func(s *State) { s.Clusters = holding(pod("web", "2", "1")) }, want: "a request above its limit in Pod web",
		},
		"a gap whose rule is off": {after: func(s *State) { s.Report.Coverage.HelmReleases.Total = 1 }, want: "no longer render"},
		"a warning about the change": {
			after: func(s *State) { s.AsChange.Findings = []model.Finding{warning(finding("recreated", "x"))} }, want: "cause recreated",
		},
		"a warning that turns into an error": {
			before: func(s *State) { s.Report.Findings = append(s.Report.Findings, warning(finding("other", "x"))) },
			after:  func(s *State) { s.Report.Findings[0].Severity = model.Error }, want: "cause other",
		},
		"a finding that is only set aside": {after: func(s *State) { s.Report.Suppressed = []model.Finding{finding("small", "a")} }, want: "would stay"},
		"a remark on the new limit": {after: func(s *State) {
			s.Report.Findings = []model.Finding{warning(finding("limit-lowered", "a"))}
		}},
	} {
		t.Run(name, func(t *testing.T) {
			changes := plan(t, "a: to-ok\n", &linter{change: func(values map[string]any, state *State) {
				if c.before != nil {
					c.before(state)
				}
				if values["a"] == "ok" {
					c.after(state)
				}
			}})
			if wrote := len(changes.Files) > 0; wrote != (c.want == "") || !wrote && !strings.Contains(changes.Report.Findings[0].Fix.Description, c.want) {
				t.Errorf("got %q and %+v, want the objection %q", changes.Files, changes.Report.Findings[0].Fix, c.want)
			}
		})
	}
}

func TestASignedFileIsLeftAlone(t *testing.T) {
	changes := plan(t, "a: to-ok\n---\nsops:\n  mac: ENC[AES256_GCM,data:AA==]\n", &linter{})
	if len(changes.Files) > 0 || !strings.Contains(changes.Report.Findings[0].Fix.Description, "SOPS") {
		t.Errorf("got %q and %+v", changes.Files, changes.Report.Findings[0].Fix)
	}
}

func pod(name, request, limit string) *model.Object {
	resources := map[string]any{"requests": map[string]any{"memory": request}, "limits": map[string]any{"memory": limit}}
	return &model.Object{Ref: model.Ref{Kind: "Pod", Name: name}, Manifest: map[string]any{"containers": []any{map[string]any{"name": "c", "resources": resources}}}}
}

func holding(object *model.Object) map[string]*model.Cluster {
	return map[string]*model.Cluster{"prod": {Name: "prod", Objects: []*model.Object{object}}}
}

func TestOverdrawnComparesByValue(t *testing.T) {
	for request, want := range map[string]int{"1024Mi": 0, "1100M": 1, "512Mi": 0, "1e999999999": 0} {
		if got := overdrawn(pod("web", request, "1Gi").Manifest); got != want {
			t.Errorf("a request of %s counts %d, want %d", request, got, want)
		}
	}
}

func TestWriteIsAllOrNothing(t *testing.T) {
	for name, c := range map[string]struct {
		disturb func(root string, cancel func()) error
		want    string
	}{
		"undisturbed": {func(string, func()) error { return nil }, "new"},
		"interrupted": {func(_ string, cancel func()) error { cancel(); return nil }, "old"},
		"edited meanwhile": {func(root string, _ func()) error {
			return os.WriteFile(filepath.Join(root, "b"), []byte("theirs"), 0o600)
		}, "old"},
	} {
		t.Run(name, func(t *testing.T) {
			root := t.TempDir()
			changes := &Changes{Files: map[string][]byte{}, original: tree.Memory(map[string][]byte{"a": []byte("old"), "b": []byte("old")})}
			for _, file := range []string{"a", "b"} {
				changes.Files[file] = []byte("new")
				if err := os.WriteFile(filepath.Join(root, file), []byte("old"), 0o700); err != nil {
					t.Fatal(err)
				}
			}
			ctx, cancel := context.WithCancel(t.Context())
			defer cancel()
			if err := c.disturb(root, cancel); err != nil {
				t.Fatal(err)
			}
			if err := changes.Write(ctx, root); (err == nil) != (c.want == "new") {
				t.Errorf("Write gave %v", err)
			}
			data, _ := os.ReadFile(filepath.Join(root, "a"))
			entries, _ := os.ReadDir(root)
			info, err := entries[0].Info()
			if err != nil || string(data) != c.want || len(entries) != 2 || info.Mode().Perm() != 0o700 {
				t.Errorf("a holds %q with mode %v, beside %v: %v", data, info.Mode(), entries, err)
			}
		})
	}
}
