package cli

import (
	"context"
	"strings"

	"github.com/gitlint/gitlint/internal/eval"
	"github.com/gitlint/gitlint/internal/lint"
	"github.com/gitlint/gitlint/internal/report"
)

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
		return s.withRun(ctx, nil, func(run *lint.Session) error { return runTests(ctx, s, run.Policies()) })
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
