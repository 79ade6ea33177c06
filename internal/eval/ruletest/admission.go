package ruletest

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/gitlint/gitlint/internal/admit"
	"github.com/gitlint/gitlint/internal/cluster"
	"github.com/gitlint/gitlint/internal/eval"
	"github.com/gitlint/gitlint/internal/eval/evaltest"
	"github.com/gitlint/gitlint/internal/model"
)

// AdmissionVerdicts runs the API server and then the rules about admission on a cluster.
func AdmissionVerdicts(t *testing.T, head *model.Cluster) []model.Verdict {
	t.Helper()
	rules, err := engine()
	if err != nil {
		t.Fatal(err)
	}
	answers, err := admit.New(nil).Check(t.Context(), admit.Input{Head: head})
	cluster.Mutate(head, answers.Mutated)
	if err != nil || len(answers.Notes) > 0 {
		t.Fatal(err, answers.Notes)
	}
	result, err := rules.Judge(t.Context(), eval.Request{Cluster: head, Answers: answers})
	if err != nil {
		t.Fatal(err)
	}
	wanted := map[string]bool{}
	for _, rule := range rules.Rules() {
		wanted[rule.Name] = rule.Category == "admission"
	}
	return slices.DeleteFunc(result.Verdicts, func(verdict model.Verdict) bool { return !wanted[verdict.Rule] })
}

// AdmissionCase wants one verdict for each entry, as "severity rule name path: part of the message".
type AdmissionCase struct {
	Objects []string
	Change  func(*model.Cluster)
	Want    []string
}

// RunAdmission runs each case as a subtest. It leaves out object-invalid, so that a case's objects need
// only the fields that it is about.
func RunAdmission(t *testing.T, cases map[string]AdmissionCase) {
	t.Helper()
	for name, c := range cases {
		t.Run(name, func(t *testing.T) {
			cluster := evaltest.Cluster(t, c.Objects...)
			if c.Change != nil {
				c.Change(cluster)
			}
			var got []string
			for _, v := range AdmissionVerdicts(t, cluster) {
				if v.Rule == "object-invalid" {
					continue
				}
				path := strings.TrimPrefix(v.At.Path.String(), "spec.template.spec.")
				got = append(got, fmt.Sprintf("%s %s %s %s: %s", v.Severity, v.Rule, v.Subject.Name, path, v.Message))
			}
			if !slices.EqualFunc(got, c.Want, func(got, want string) bool {
				place, words, _ := strings.Cut(want, ": ")
				return strings.HasPrefix(got, place+": ") && strings.Contains(got, words)
			}) {
				t.Errorf("got:\n%s\nwant:\n%s", strings.Join(got, "\n"), strings.Join(c.Want, "\n"))
			}
		})
	}
}

// InTeam is a document in the namespace team, with the rest of its fields in flow style.
func InTeam(apiVersion, kind, name, rest string) string {
	return fmt.Sprintf(`{apiVersion: %s, kind: %s, metadata: {name: %s, namespace: team}, %s}`, apiVersion, kind, name, rest)
}
