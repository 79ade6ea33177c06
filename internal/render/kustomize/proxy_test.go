package kustomize

import (
	"fmt"
	"testing"

	"github.com/gitlint/gitlint/internal/render/artifact"
	"github.com/gitlint/gitlint/internal/repo/tree"
)

func TestABuildAsksForTheEntriesOfAKustomizationTogether(t *testing.T) {
	const entries = 40
	all, listed := map[string][]byte{"unlisted.yaml": []byte("a: b")}, "resources:\n"
	for i := range entries {
		name := fmt.Sprintf("apps/%d/map.yaml", i)
		all[name] = fmt.Appendf(nil, "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: map-%d}\n", i)
		listed += "- " + name + "\n"
	}
	all["kustomization.yaml"] = []byte(listed)
	from, exchanges := artifact.InRepository(tree.Memory(all), "."), 0
	ask := func(questions []question) *[]*reply {
		exchanges++
		var replies []*reply
		for _, q := range questions {
			if q.Name == "unlisted.yaml" {
				t.Errorf("asked %s", q)
			}
			replies = append(replies, new(Builder).answer(t.Context(), from, q))
		}
		return &replies
	}
	j := &job{workerRequest: workerRequest{Dir: "."}, files: newMounts(newProxyTree(ask, ""), ask)}
	if built := j.build(); built.Failure != nil || len(built.Objects) != entries {
		t.Fatalf("got %d objects and %v, want %d", len(built.Objects), built.Failure, entries)
	}
	if exchanges > 5 {
		t.Errorf("the build took %d exchanges", exchanges)
	}
}
