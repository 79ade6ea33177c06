package limits_test

import (
	"encoding/json"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/gitlint/gitlint/internal/eval/evaltest"
	"github.com/gitlint/gitlint/internal/eval/ruletest"
	"github.com/gitlint/gitlint/internal/model"
)

// recordedPod is a pod, the objects around it, and what kube-apiserver 1.34.3 said to creating it.
type recordedPod struct {
	ID       string            `json:"id"`
	Objects  []json.RawMessage `json:"objects"`
	Pod      json.RawMessage   `json:"pod"`
	Admitted bool              `json:"admitted"`
	Reason   string            `json:"reason"`
	Message  string            `json:"message"`
}

func TestAdmissionAgreesWithTheAPIServer(t *testing.T) {
	rulesFor := map[string][]string{
		"quota-missing": {"quota-missing-resources"}, "quota-exceeded": {"quota-exceeded"}, "limitrange": {"limitrange-violation"},
		"request-exceeds-limit": {"request-exceeds-limit"}, "invalid": {"resources-invalid", "request-exceeds-limit"},
	}
	millibytes := regexp.MustCompile(`^\d+m is [\d.]+ bytes`)
	data, err := os.ReadFile("testdata/admission.jsonl")
	if err != nil {
		t.Fatal(err)
	}
	for line := range strings.Lines(string(data)) {
		var recorded recordedPod
		if err := json.Unmarshal([]byte(line), &recorded); err != nil {
			t.Fatal(err)
		}
		documents := []string{string(recorded.Pod)}
		for _, object := range recorded.Objects {
			documents = append(documents, string(object))
		}
		var rules []string
		for _, verdict := range ruletest.AdmissionVerdicts(t, evaltest.Cluster(t, documents...)) {
			if verdict.Severity == model.Error && !millibytes.MatchString(verdict.Message) {
				rules = append(rules, verdict.Rule)
			}
		}
		refused := slices.ContainsFunc(rules, func(rule string) bool { return slices.Contains(rulesFor[recorded.Reason], rule) })
		if recorded.Admitted && len(rules) > 0 || !recorded.Admitted && !refused {
			t.Errorf("%s: got %v; the server said %q", recorded.ID, rules, recorded.Message)
		}
	}
}
