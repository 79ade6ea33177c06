package cli

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/gitlint/gitlint/internal/config"
	"github.com/gitlint/gitlint/internal/eval"
	"github.com/gitlint/gitlint/internal/lint"
	"github.com/gitlint/gitlint/internal/model"
	"github.com/gitlint/gitlint/internal/report"
)

func (s *session) listRules(ctx context.Context) error {
	if err := s.atMost(0); err != nil {
		return err
	}
	return s.withRules(ctx, func(run *lint.Session) error {
		return printRows(s, run.Rules(), "RULE\tCATEGORY\tSEVERITY\tTITLE\n", func(r model.Rule) []string {
			return []string{r.Name, r.Category, string(r.Severity), r.Title}
		})
	})
}

func (s *session) explain(ctx context.Context) error {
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
		rule := rules[at]
		page := cmp.Or(rule.Page, "# "+rule.Name+"\n\n"+strings.TrimSpace(rule.Title+"\n\n"+rule.Description))
		s.stdout.printf("%s\n\nDefault severity: %s.\n", report.Lines(strings.TrimSpace(page)), rule.Severity)
		if len(rule.Options) > 0 {
			s.line("Options: %s.", strings.Join(model.SortedKeys(rule.Options), ", "))
		}
		return nil
	})
}

func (s *session) testPolicies(ctx context.Context) error {
	if err := s.atMost(1); err != nil {
		return err
	}
	if len(s.args) == 0 {
		return s.withRules(ctx, func(run *lint.Session) error { return s.runTests(ctx, run.Policies()) })
	}
	policies, err := lint.ReadPolicies(s.path(s.args[0]))
	if err != nil {
		return err
	}
	return s.runTests(ctx, policies)
}

func (s *session) runTests(ctx context.Context, policies []eval.Policy) error {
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
