package admit_test

import (
	"encoding/json"
	"os"
	"regexp"
	"strings"
	"testing"

	"github.com/gitlint/gitlint/internal/admit"
	"github.com/gitlint/gitlint/internal/eval/evaltest"
	"github.com/gitlint/gitlint/internal/eval/ruletest"
	"github.com/gitlint/gitlint/internal/model"
)

// recorded is the answer of kube-apiserver 1.34.3, with the controller that aggregates roles, to a server-side
// dry run of Object in a cluster that holds Given.
type recorded struct {
	Name   string
	Given  []json.RawMessage
	Object json.RawMessage
	// Account, in the namespace ns, is impersonated. Without one, an administrator asks.
	Account string
	// Refusal is the server's message. Without one, an administrator's request has the Stored object.
	Refusal string
	Stored  map[string]any
}

var tokenVolume = regexp.MustCompile(`kube-api-access-\w+`)

func TestAgreesWithARealServerOnRightsPluginsAndMutations(t *testing.T) {
	data, err := os.ReadFile("testdata/recorded.jsonl")
	if err != nil {
		t.Fatal(err)
	}
	for line := range strings.Lines(string(data)) {
		var row recorded
		if err := json.Unmarshal([]byte(line), &row); err != nil {
			t.Fatal(err)
		}
		t.Run(row.Name, func(t *testing.T) {
			c := ruletest.New(t)
			for _, given := range row.Given {
				c.Apply(c.Root, string(given))
			}
			object := c.Apply(c.Kustomization(c.Root, "apps", "serviceAccountName: '"+row.Account+"'"), string(row.Object))
			answers := check(t, admit.New(nil), admit.Input{Head: c.Cluster})
			if got := refusals(t, answers, object); (got == "") != (row.Refusal == "") {
				t.Fatalf("the server says %q, and gitlint %q", row.Refusal, got)
			}
			if row.Stored == nil {
				return
			}
			stored, err := admit.Stored(t.Context(), c.Cluster, object)
			if err != nil {
				t.Fatal(err)
			}
			for _, d := range (model.Comparison{Leaves: true, IgnoreEmpty: true}).Differences(settled(t, row.Stored), settled(t, stored)) {
				t.Errorf("%s: the server stores %v, and gitlint %v", d.Path, d.Before, d.After)
			}
		})
	}
}

func refusals(t *testing.T, answers model.Answers, object *model.Object) (all string) {
	t.Helper()
	for _, forbidden := range answers.Forbidden {
		if forbidden.Unknown {
			t.Errorf("no verdict on: %s", forbidden.Action)
		}
		all += forbidden.Action
	}
	for _, fault := range answers.Faults {
		if fault.Object == object {
			all += fault.Detail
		}
	}
	for _, denial := range answers.Denials {
		all += denial.Message
	}
	return all
}

// settled keeps the parts of a stored object that are the same in each request.
func settled(t *testing.T, object map[string]any) map[string]any {
	t.Helper()
	data, err := json.Marshal(map[string]any{
		"spec": object["spec"], "data": object["data"],
		"labels": model.Field(object, "metadata", "labels"), "finalizers": model.Field(object, "metadata", "finalizers"),
	})
	if err != nil {
		t.Fatal(err)
	}
	return evaltest.Object(t, tokenVolume.ReplaceAllString(string(data), "token")).Manifest
}
