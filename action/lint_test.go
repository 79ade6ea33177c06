package action_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// fragileHook is a new fault for the example hook-undersized, which has an old one.
func fragileHook(t *testing.T, dir string) {
	t.Helper()
	hook := filepath.Join(dir, "charts/search/templates/scaling-hook.yaml")
	write(t, hook, strings.Replace(read(hook), "backoffLimit: 3", "backoffLimit: 0", 1))
}

func harmless(t *testing.T, dir string) {
	t.Helper()
	write(t, filepath.Join(dir, "README.md"), "Our clusters.\n")
}

// history is a branch that makes a change and one more commit, while main moves on too.
type history struct{ origin, fork, head, main, merge string }

func newHistory(t *testing.T, change func(*testing.T, string)) history {
	t.Helper()
	h := history{origin: repository(t, "hook-undersized")}
	h.fork = git(t, h.origin, "rev-parse", "HEAD")
	git(t, h.origin, "switch", "--create", "topic")
	change(t, h.origin)
	commit(t, h.origin)
	h.head = commit(t, h.origin)
	git(t, h.origin, "switch", "main")
	write(t, filepath.Join(h.origin, "NOTES.md"), "Later.\n")
	h.main = commit(t, h.origin)
	git(t, h.origin, "switch", "--create", "test-merge")
	git(t, h.origin, "merge", "--no-ff", "--no-edit", "topic")
	h.merge = git(t, h.origin, "rev-parse", "HEAD")
	return h
}

func (h history) pullRequest(t *testing.T) job {
	t.Helper()
	return job{workspace: checkout(t, h.origin, h.merge), event: "pull_request", payload: map[string]any{
		"pull_request": map[string]any{"number": 7, "head": map[string]any{"sha": h.head}, "base": map[string]any{"sha": h.fork}},
	}}
}

func TestPullRequestWithANewFault(t *testing.T) {
	t.Parallel()
	j := newHistory(t, fragileHook).pullRequest(t)
	j.inputs = map[string]string{"path": "clusters\n", "sarif": "out/gitlint.sarif"}
	r := j.run(t)
	r.expect(t, true, "::error file=charts/search/templates/scaling-hook.yaml,line=9,", "title=hook-zero-backoff::")
	if strings.Contains(r.log, "hook-undersized") {
		t.Errorf("the base's fault is annotated:\n%s", r.log)
	}
	if !strings.Contains(r.summary, "`hook-zero-backoff`") || !strings.Contains(r.summary, "+  backoffLimit: 0") {
		t.Errorf("the summary lacks the finding or the difference:\n%s", r.summary)
	}
	for _, output := range []string{"json", "sarif", "markdown"} {
		if !strings.Contains(read(r.values["outputs."+output]), "hook-zero-backoff") {
			t.Errorf("the %s report lacks the finding", output)
		}
	}
	if code := r.values["outputs.exit-code"]; code != "1" {
		t.Errorf("the exit code is %q", code)
	}
}

func TestPullRequestOnAnOldFault(t *testing.T) {
	t.Parallel()
	j := newHistory(t, harmless).pullRequest(t)
	j.run(t).expect(t, false, "0 errors")
	if status := git(t, j.workspace, "status", "--porcelain"); status != "" {
		t.Errorf("the action wrote in the workspace:\n%s", status)
	}
	j.inputs = map[string]string{"base": "none"}
	j.run(t).expect(t, true, "title=hook-undersized::")
	j.inputs["fail-on"] = "never"
	j.run(t).expect(t, false, "title=hook-undersized::")
}

func TestBaseOfEachEvent(t *testing.T) {
	t.Parallel()
	h := newHistory(t, harmless)
	pull := h.pullRequest(t).payload
	push := func(before string, forced bool) map[string]any {
		return map[string]any{"before": before, "forced": forced, "repository": map[string]any{"default_branch": "main"}}
	}
	for name, c := range map[string]struct {
		event, ref, at  string
		payload         map[string]any
		base, mergeBase string
	}{
		"test merge":       {"pull_request", "", h.merge, pull, h.main, h.main},
		"the head itself":  {"pull_request", "", h.head, pull, h.fork, h.fork},
		"merge queue":      {"merge_group", "", h.merge, map[string]any{"merge_group": map[string]any{"base_sha": h.main}}, h.main, h.main},
		"push to main":     {"push", "refs/heads/main", h.main, push(h.fork, false), h.fork, h.fork},
		"push to a branch": {"push", "refs/heads/topic", h.head, push(h.head, false), "origin/main", h.fork},
		"first push":       {"push", "refs/heads/main", h.main, push(strings.Repeat("0", 40), false), "", ""},
		"forced push":      {"push", "refs/heads/main", h.main, push(h.head, true), "", ""},
		"tag":              {"push", "refs/tags/v1", h.main, push(h.fork, false), "", ""},
		"schedule":         {"schedule", "refs/heads/main", h.main, nil, "", ""},
	} {
		t.Run(name, func(t *testing.T) {
			j := job{workspace: checkout(t, h.origin, c.at), event: c.event, payload: c.payload, env: map[string]string{"GITHUB_REF": c.ref}, lastStep: "base"}
			r := j.run(t)
			r.expect(t, false)
			if base := r.values["outputs.base"]; base != c.base || base != "" && git(t, j.workspace, "merge-base", "HEAD", base) != c.mergeBase {
				t.Errorf("the base is %q:\n%s", base, r.log)
			}
		})
	}
}

func TestBaseThatCannotBeFetchedIsNoPass(t *testing.T) {
	t.Parallel()
	j := newHistory(t, harmless).pullRequest(t)
	git(t, j.workspace, "remote", "remove", "origin")
	r := j.run(t)
	r.expect(t, true, "::warning title=gitlint::could not fetch the base", "::error title=gitlint::")
	if r.values["outputs.exit-code"] != "2" || r.values["outputs.json"] != "" || !strings.Contains(r.summary, "could not check this change") {
		t.Errorf("got %v and the summary:\n%s", r.values, r.summary)
	}
}

func TestWorkingDirectoryAndExtraFlags(t *testing.T) {
	t.Parallel()
	j := newHistory(t, fragileHook).pullRequest(t)
	j.inputs = map[string]string{
		"working-directory": filepath.Base(j.workspace), "shard": "1/1", "args": "--markdown-limit 5000\n--kube-version 1.33 --fail-on=never",
	}
	j.workspace = filepath.Dir(j.workspace)
	if r := j.run(t); r.failed || strings.Contains(r.log, "no rendered difference") || !strings.Contains(r.log, "::error file=charts/") {
		t.Errorf("failed is %v:\n%s", r.failed, r.log)
	}
}

func TestInputsAreNeverEvaluated(t *testing.T) {
	t.Parallel()
	for _, s := range readDefinition(t).Runs.Steps {
		if strings.Contains(s.Run, "${{") {
			t.Errorf("the step %q pastes an expression into its script", s.Name)
		}
	}
	workspace := repository(t, "clean")
	const text = "x; touch ran $(touch ran) `touch ran`"
	for _, input := range []string{"path", "args", "base", "fail-on", "shard", "working-directory", "binary"} {
		job{workspace: workspace, inputs: map[string]string{input: text}}.run(t).expect(t, true, "::error title=gitlint::")
	}
	job{workspace: workspace, inputs: map[string]string{"path": "--version"}}.run(t).expect(t, true)
	if _, err := os.Stat(filepath.Join(workspace, "ran")); err == nil {
		t.Error("a shell ran an input")
	}
}
