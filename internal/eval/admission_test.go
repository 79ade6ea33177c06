package eval_test

import (
	"fmt"
	"slices"
	"testing"

	"github.com/gitlint/gitlint/internal/eval"
	"github.com/gitlint/gitlint/internal/eval/evaltest"
)

func TestQuotaMissingResources(t *testing.T) {
	engine, err := eval.New(nil)
	if err != nil {
		t.Fatal(err)
	}
	verdicts, err := engine.Evaluate(t.Context(), eval.Request{Cluster: evaltest.Cluster(t,
		`{apiVersion: v1, kind: ResourceQuota, metadata: {name: q, namespace: team}, spec: {hard: {cpu: 2}}}`,
		`{apiVersion: v1, kind: Pod, metadata: {name: p, namespace: team}, spec: {hostNetwork: "yes", containers: [{name: a, resources: {limits: {cpu: 1}}}, {name: b}, {name: c, resources: {limits: {cpu: gitlint-unknown}}}]}}`,
	)})
	if err != nil {
		t.Fatal(err)
	}
	var got []string
	for _, verdict := range verdicts {
		got = append(got, fmt.Sprint(verdict.Rule, " ", verdict.At.Path, " ", verdict.Remedy.Set))
	}
	if want := []string{"quota-missing-resources spec.containers[1] [{spec.containers[1].resources.requests.cpu 100m}]"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}
