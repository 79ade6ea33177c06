package policies_test

import (
	"fmt"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"
)

// examplePolicies copies examples/policies to a repository of its own.
func examplePolicies(t *testing.T) *repository {
	t.Helper()
	repo := newRepository(t)
	if err := os.CopyFS(repo.dir, os.DirFS("../examples/policies")); err != nil {
		t.Fatal(err)
	}
	return repo
}

func TestExamplePolicies(t *testing.T) {
	repo := examplePolicies(t)
	var got []string
	for _, finding := range repo.lint("./clusters") {
		got = append(got, fmt.Sprint(finding.Rule, " ", finding.Location.File, ": ", finding.Message))
	}
	slices.Sort(got)
	want := []string{
		"conftest clusters/prod/web.yaml: docker.io/library/nginx:1.29.1 is not from registry.example.com",
		"team-label clusters/prod/web.yaml: the label example.com/team is missing, so this workload's alerts reach nobody",
	}
	if !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
	if out := repo.run("test", "policy"); !strings.Contains(out, "2 passed, 0 failed") {
		t.Errorf("gitlint test says %q", out)
	}
}

func TestTheManualsRule(t *testing.T) {
	manual, err := os.ReadFile("../docs/policies.md")
	if err != nil {
		t.Fatal(err)
	}
	repo := examplePolicies(t)
	repo.write(map[string]string{
		"policy/manual.rego":      string(regexp.MustCompile("(?s)```rego\r?\n(.*?)```").FindSubmatch(manual)[1]),
		"clusters/prod/pair.yaml": "apiVersion: apps/v1\nkind: Deployment\nmetadata: {name: pair, namespace: team}\nspec: {replicas: 2}\n",
	})
	if found := ofRule(repo.lint("./clusters"), "few-replicas"); len(found) != 1 || found[0].Location.Line != 4 {
		t.Errorf("got %v, want one finding on line 4", found)
	}
}
