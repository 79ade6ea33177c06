package eval

import (
	"encoding/json"
	"flag"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/gitlint/gitlint/internal/model"
)

var update = flag.Bool("update", false, "rewrite the input schema and the list of rules")

func checkGenerated(t *testing.T, file, want string) {
	t.Helper()
	if *update {
		if err := os.WriteFile("../../"+file, []byte(want), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	got, err := os.ReadFile("../../" + file)
	if err != nil {
		t.Fatal(err)
	}
	if strings.ReplaceAll(string(got), "\r\n", "\n") != want {
		t.Errorf("%s is out of date; run: go test ./internal/eval -update", file)
	}
}

const ruleListIntroduction = `# Rules

<!-- Generated from the rules' metadata by "go test ./internal/eval -update". -->

An error means "this will fail or do harm", and blocks. A warning means "it may". The severity below
is the default; a rule's page says where a finding is milder or graver. ` + "`gitlint explain RULE`" + ` prints
that page. [config.md](config.md) shows how to change a severity or an option, and
[policies.md](policies.md) how to add rules of your own.
`

func TestRuleListIsCurrent(t *testing.T) {
	engine, err := New(nil, nil)
	if err != nil {
		t.Fatal(err)
	}
	rules := engine.Rules()
	var page strings.Builder
	page.WriteString(ruleListIntroduction)
	for _, section := range [][2]string{
		{"hooks", "Hooks"}, {"admission", "Admission"}, {"ports", "Ports"}, {"upgrades", "Upgrades that nobody asked for"},
		{"wiring", "Wiring"}, {"references", "What must exist"}, {"changes", "Changes, with `--base`"}, {"live", "Against the cluster, with `--live`"}, {"run", "The run itself"},
	} {
		fmt.Fprintf(&page, "\n## %s\n\n| Rule | Default | `--fix` | Finds |\n|---|---|---|---|\n", section[1])
		rules = slices.DeleteFunc(rules, func(r model.Rule) bool {
			if r.Category == section[0] {
				page.WriteString(ruleRow(t, r))
			}
			return r.Category == section[0]
		})
	}
	for _, r := range rules {
		t.Errorf("%s is in the category %q, which has no section", r.Name, r.Category)
	}
	checkGenerated(t, "docs/rules.md", page.String())
}

func ruleRow(t *testing.T, r model.Rule) string {
	t.Helper()
	if r.Title == "" || r.Description == "" || r.Severity.Rank() == 0 {
		t.Errorf("%s lacks a title, a description or a severity", r.Name)
	}
	text := strings.Join(strings.Fields(r.Description), " ")
	for _, name := range slices.Sorted(maps.Keys(r.Options)) {
		value, err := json.Marshal(r.Options[name])
		if err != nil {
			t.Fatal(err)
		}
		text += fmt.Sprintf(" Option `%s: %s`.", name, value)
	}
	fixable := map[bool]string{true: "yes"}[r.Fixable]
	return fmt.Sprintf("| [%s](../policies/gitlint/rules/%s/%[1]s/README.md) | %[3]s | %s | %s |\n", r.Name, r.Category, r.Severity, fixable, text)
}
