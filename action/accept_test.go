package action_test

import (
	"path/filepath"
	"testing"
)

func TestAcceptance(t *testing.T) {
	t.Parallel()
	const trailer = "Gitlint-Accept: chart-change-not-released"
	unreleased := func(t *testing.T, dir string) {
		t.Helper()
		write(t, filepath.Join(dir, "charts/search/templates/map.yaml"), "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: more}\n")
	}
	strict := map[string]string{"fail-on": "warning", "diff": "false"}

	j := newHistory(t, unreleased).pullRequest(t)
	j.inputs = strict
	j.run(t).expect(t, true, trailer)
	j.inputs = map[string]string{"fail-on": "warning", "accept": "limit-lowered\n chart-change-not-released=HelmRelease/*/*\r\n"}
	j.run(t).expect(t, false)

	h := newHistory(t, func(t *testing.T, dir string) {
		t.Helper()
		unreleased(t, dir)
		git(t, dir, "commit", "--allow-empty", "--message", "meant", "--trailer", trailer)
	})
	j = h.pullRequest(t)
	j.inputs = strict
	j.run(t).expect(t, false)

	for subject, blocks := range map[string]bool{"Add a map (#7)": false, "Add a map": true} {
		git(t, h.origin, "switch", "--detach", h.main)
		git(t, h.origin, "merge", "--squash", "topic")
		git(t, h.origin, "commit", "--message", subject+"\n\n* meant\n\n"+trailer+"\n\n* change")
		queued := checkout(t, h.origin, git(t, h.origin, "rev-parse", "HEAD"))
		payload := map[string]any{"merge_group": map[string]any{"base_sha": h.main}}
		job{workspace: queued, event: "merge_group", payload: payload, inputs: strict}.run(t).expect(t, blocks)
	}
}
