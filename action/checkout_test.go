package action_test

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"
)

func TestPartialClone(t *testing.T) {
	t.Parallel()
	h := newHistory(t, fragileHook)
	for _, c := range []struct{ filter, sparse string }{{"blob:none", ""}, {"tree:0", ""}, {"blob:none", "clusters"}} {
		j := h.pullRequest(t)
		j.workspace = checkout(t, h.origin, h.merge, "--filter="+c.filter)
		if c.sparse != "" {
			git(t, j.workspace, "sparse-checkout", "set", c.sparse)
		}
		r := j.run(t)
		if r.expect(t, true, "title=hook-zero-backoff::"); r.values["outputs.exit-code"] != "1" || strings.Contains(r.log, "::warning title=gitlint") {
			t.Errorf("%v:\n%s", c, r.log)
		}
	}
}

func TestCheckoutOfAnotherUser(t *testing.T) {
	t.Parallel()
	j := newHistory(t, fragileHook).pullRequest(t)
	// The variable would make the local origin foreign too, so the history is fetched first.
	git(t, j.workspace, "fetch", "--unshallow", "origin")
	j.env = map[string]string{"GIT_TEST_ASSUME_DIFFERENT_OWNER": "1"}
	r := j.run(t)
	if r.expect(t, true, "title=hook-zero-backoff::"); strings.Contains(r.log, "hook-undersized") {
		t.Errorf("the base was not read:\n%s", r.log)
	}
}

func TestSourcePinnedToARevisionOfThisRepository(t *testing.T) {
	t.Parallel()
	const pinned = `apiVersion: source.toolkit.fluxcd.io/v1
kind: GitRepository
metadata: {name: pinned, namespace: flux-system}
spec: {interval: 1h, url: %q, ref: {%s}}
---
apiVersion: kustomize.toolkit.fluxcd.io/v1
kind: Kustomization
metadata: {name: pinned, namespace: flux-system}
spec: {interval: 1h, prune: true, path: ./old, sourceRef: {kind: GitRepository, name: pinned}}
`
	origin := repository(t, "clean")
	git(t, origin, "switch", "--create", "stable")
	write(t, filepath.Join(origin, "old/namespace.yaml"), "{apiVersion: v1, kind: Namespace, metadata: {name: old}}")
	old := commit(t, origin)
	git(t, origin, "tag", "--annotate", "--message=release", "v1.0.0")
	git(t, origin, "switch", "main")
	for _, ref := range []string{"tag: v1.0.0", "semver: 1.x", "name: refs/tags/v1.0.0", "branch: stable", "commit: " + old} {
		write(t, filepath.Join(origin, "clusters/prod/pinned.yaml"), fmt.Sprintf(pinned, "ssh://git@git.example.com/platform/fleet", ref))
		head := commit(t, origin)
		job{workspace: checkout(t, origin, head)}.run(t).expect(t, false, "0 errors")
		job{workspace: checkout(t, origin, head, "--filter=blob:none")}.run(t).expect(t, false, "0 errors")
	}
}

func TestCheckImages(t *testing.T) {
	t.Parallel()
	j := newHistory(t, harmless).pullRequest(t)
	j.inputs = map[string]string{"check-images": "true", "base": "none", "fail-on": "never"}
	j.run(t).expect(t, false, "images that are not in the cache were not checked")
}
