package cli

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"
	"strings"

	"github.com/gitlint/gitlint/internal/config"
	"github.com/gitlint/gitlint/internal/eval"
	"github.com/gitlint/gitlint/internal/lint"
	"github.com/gitlint/gitlint/internal/model"
	"github.com/gitlint/gitlint/internal/report"
)

func rulesCommand() command {
	return command{
		name:    "rules",
		summary: "List the rules, your own included",
		formats: []string{"text", "json"},
		setup:   withoutFlags(listRules),
	}
}

func explainCommand() command {
	return command{
		name:      "explain",
		arguments: "RULE",
		summary:   "Show a rule's reason, an example and the fix",
		setup:     withoutFlags(explain),
	}
}

type ruleRow struct{ model.Rule }

func (r ruleRow) cells() []string { return []string{r.Name, r.Category, string(r.Severity), r.Title} }

func listRules(ctx context.Context, s *session) error {
	if err := s.atMost(0); err != nil {
		return err
	}
	return s.withRules(ctx, func(run *lint.Session) error {
		var rows []ruleRow
		for _, rule := range run.Rules() {
			rows = append(rows, ruleRow{rule})
		}
		return printRows(s, rows, "RULE", "CATEGORY", "SEVERITY", "TITLE")
	})
}

func explain(ctx context.Context, s *session) error {
	if len(s.args) == 0 {
		return s.usagef("explain needs a rule; 'gitlint rules' lists them")
	}
	if err := s.atMost(1); err != nil {
		return err
	}
	return s.withRules(ctx, func(run *lint.Session) error {
		rules := run.Rules()
		at := slices.IndexFunc(rules, func(rule model.Rule) bool { return rule.Name == s.args[0] })
		if at < 0 {
			return errors.New(config.UnknownRule(s.args[0], rules))
		}
		printRule(s, rules[at])
		return nil
	})
}

func printRule(s *session, rule model.Rule) {
	page := cmp.Or(rule.Page, "# "+rule.Name+"\n\n"+strings.TrimSpace(rule.Title+"\n\n"+rule.Description))
	s.stdout.printf("%s\n\nDefault severity: %s.\n", report.Lines(strings.TrimSpace(page)), rule.Severity)
	if len(rule.Options) > 0 {
		s.stdout.printf("Options: %s.\n", report.Line(strings.Join(slices.Sorted(maps.Keys(rule.Options)), ", ")))
	}
}

func testCommand() command {
	return command{
		name:      "test",
		arguments: "[DIR]",
		summary:   "Run the Rego tests of your own policies",
		about:     "Without DIR, the policies are those of --policy and of the config. A failed test makes the exit code 1.",
		setup:     withoutFlags(testPolicies),
	}
}

func testPolicies(ctx context.Context, s *session) error {
	if err := s.atMost(1); err != nil {
		return err
	}
	if len(s.args) == 0 {
		return s.withRules(ctx, func(run *lint.Session) error { return runTests(ctx, s, run.Policies()) })
	}
	policies, err := lint.ReadPolicies(s.path(s.args[0]))
	if err != nil {
		return err
	}
	return runTests(ctx, s, policies)
}

func runTests(ctx context.Context, s *session, policies []eval.Policy) error {
	if len(policies) == 0 {
		return s.usagef("there are no policies to test; name their folder")
	}
	var out strings.Builder
	passed, err := eval.Test(ctx, policies, &out)
	s.stdout.printf("%s", report.Lines(out.String())) // A policy can print anything.
	if err == nil && !passed {
		return errBlocked
	}
	return err
}
