package config

import (
	"fmt"
	"maps"
	"slices"

	"go.yaml.in/yaml/v3"

	"github.com/gitlint/gitlint/internal/model"
)

func (r *reader) rules(node *yaml.Node) map[string]Rule {
	rules := map[string]Rule{}
	for _, e := range r.entries(node, "rules", 0) {
		rule := Rule{line: e.line}
		if value := r.resolve(e.value, 0); value != nil && value.Kind == yaml.MappingNode {
			r.ruleSettings(value, &rule)
		} else {
			rule.Severity = r.severity(e.value)
		}
		rules[e.key] = rule
	}
	return rules
}

func (r *reader) ruleSettings(node *yaml.Node, rule *Rule) {
	for _, e := range r.entries(node, "a rule", 0) {
		if e.key == "severity" {
			rule.Severity = r.severity(e.value)
			continue
		}
		if rule.Options == nil {
			rule.Options, rule.optionLines = map[string]any{}, map[string]int{}
		}
		rule.Options[e.key], rule.optionLines[e.key] = r.value(e.value, 0), e.line
	}
}

func (r *reader) severity(node *yaml.Node) model.Severity {
	known := []string{string(model.Off), string(model.Info), string(model.Warning), string(model.Error)}
	text := r.text(node, "a severity")
	switch {
	case text == "false": // What a YAML 1.1 formatter makes of "off".
		return model.Off
	case !slices.Contains(known, text):
		r.fail(node.Line, "unknown severity %q; %s", text, suggest(text, known))
	}
	return model.Severity(text)
}

// CheckRules refuses the rule names and options that the catalogue lacks.
func (c *Config) CheckRules(rules []model.Rule) error {
	r := &reader{file: c.File}
	catalogue := make(map[string]model.Rule, len(rules))
	for _, rule := range rules {
		catalogue[rule.Name] = rule
	}
	for _, name := range slices.Sorted(maps.Keys(c.Rules)) {
		if rule, known := catalogue[name]; known {
			r.checkOptions(c.Rules[name], rule)
		} else {
			r.fail(c.Rules[name].line, "%s", UnknownRule(name, rules))
		}
	}
	for _, waiver := range c.Ignore {
		if _, known := catalogue[waiver.Rule]; !known {
			r.fail(waiver.ruleLine, "%s", UnknownRule(waiver.Rule, rules))
		}
	}
	return r.err()
}

// CheckOptions refuses, at its line, each option of a rule that check refuses.
func (c *Config) CheckOptions(check func(rule, option string, value any) error) error {
	r := &reader{file: c.File}
	for name, rule := range c.Rules {
		for option, value := range rule.Options {
			if err := check(name, option, value); err != nil {
				r.fail(rule.optionLines[option], "the option %q of %s: %v", option, name, err)
			}
		}
	}
	return r.err()
}

// UnknownRule words the complaint about a name that is not among rules.
func UnknownRule(name string, rules []model.Rule) string {
	names := make([]string, len(rules))
	for i, rule := range rules {
		names[i] = rule.Name
	}
	if nearest := model.Nearest(name, names); nearest != "" {
		return fmt.Sprintf("unknown rule %q; did you mean %q?", name, nearest)
	}
	return fmt.Sprintf("unknown rule %q; `gitlint rules` lists them", name)
}

func (r *reader) checkOptions(set Rule, rule model.Rule) {
	for _, name := range slices.Sorted(maps.Keys(set.Options)) {
		line := set.optionLines[name]
		standard, known := rule.Options[name]
		switch {
		case !known:
			right := append(slices.Sorted(maps.Keys(rule.Options)), "severity")
			r.fail(line, "%s has no option %q; %s", rule.Name, name, suggest(name, right))
		case standard != nil && !fits(set.Options[name], standard):
			r.fail(line, "the option %q of %s must be %s, as its default is", name, rule.Name, typeName(standard))
		}
	}
}

// fits lets a number stand for text, since a quantity may be written either way.
func fits(value, standard any) bool {
	return typeName(value) == typeName(standard) || typeName(standard) == typeName("") && typeName(value) == typeName(0)
}

func typeName(value any) string {
	switch value.(type) {
	case nil:
		return "null"
	case map[string]any:
		return "a mapping"
	case []any:
		return "a list"
	case bool:
		return "true or false"
	case string:
		return "text"
	default:
		return "a number"
	}
}
