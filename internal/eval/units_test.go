package eval

import (
	"strings"
	"testing"

	"github.com/open-policy-agent/opa/v1/rego"
)

func TestRegoRefusesHugeQuantities(t *testing.T) {
	for query, refused := range map[string]bool{
		`units.parse("1Ki") == 1024`: false, `units.parse_bytes("1e3kb") == 1000000`: false,
		`units.parse("1e999999")`: true, `units.parse_bytes("` + strings.Repeat("9", 100) + `")`: true,
	} {
		results, err := rego.New(rego.Query(query), rego.StrictBuiltinErrors(true)).Eval(t.Context())
		if refused && (err == nil || !strings.Contains(err.Error(), "at most 64")) || !refused && !results.Allowed() {
			t.Errorf("%s gives %v, %v", query, results, err)
		}
	}
}
