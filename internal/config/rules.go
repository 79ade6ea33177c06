package config

import (
	"fmt"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/bmatcuk/doublestar/v4"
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
	text := r.text(node, "a severity")
	if text == "false" { // What a YAML 1.1 formatter makes of "off".
		return model.Off
	}
	r.oneOf(node.Line, "severity", text,
		string(model.Off), string(model.Info), string(model.Warning), string(model.Error))
	return model.Severity(text)
}

// CheckRules refuses the rule names and options that the catalogue lacks.
func (c *Config) CheckRules(rules []model.Rule) error {
	r := &reader{file: c.File}
	catalogue := make(map[string]model.Rule, len(rules))
	for _, rule := range rules {
		catalogue[rule.Name] = rule
	}
	for _, name := range model.SortedKeys(c.Rules) {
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
	for _, name := range model.SortedKeys(set.Options) {
		line := set.optionLines[name]
		standard, known := rule.Options[name]
		switch {
		case !known:
			right := append(model.SortedKeys(rule.Options), "severity")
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

func (r *reader) waiver(node *yaml.Node) Waiver {
	w := Waiver{Line: node.Line, Column: node.Column}
	before := len(r.problems)
	r.read(r.entries(node, "a waiver", 0), fields{
		"rule":    func(n *yaml.Node) { w.Rule, w.ruleLine = r.text(n, "rule"), n.Line },
		"object":  func(n *yaml.Node) { w.Object = r.objectPattern(n) },
		"file":    func(n *yaml.Node) { w.File = path.Clean(r.pattern(n, "file")) },
		"cluster": func(n *yaml.Node) { w.Cluster = r.pattern(n, "cluster") },
		"reason":  func(n *yaml.Node) { w.Reason = strings.TrimSpace(r.text(n, "reason")) },
		"until":   func(n *yaml.Node) { w.Until = r.date(n) },
	})
	switch {
	case len(r.problems) > before:
	case w.Rule == "":
		r.fail(w.Line, "the waiver needs a rule")
	case w.Reason == "":
		r.fail(w.Line, "the waiver needs a reason")
	}
	return w
}

// pattern refuses an empty value, which would widen the waiver to everything.
func (r *reader) pattern(node *yaml.Node, key string) string {
	isPattern := func(text string) bool { return text != "" && doublestar.ValidatePattern(text) }
	return r.valid(node, key, isPattern, key+": %q is neither a name nor a valid pattern")
}

func (r *reader) objectPattern(node *yaml.Node) string {
	text := r.pattern(node, "object")
	if parts := strings.Split(text, "/"); text != "" && (len(parts) < 2 || len(parts) > 3 || slices.Contains(parts, "")) {
		r.fail(node.Line, "write the object %q as Kind/namespace/name, or Kind/name if it has no namespace", text)
	}
	return text
}

func (r *reader) date(node *yaml.Node) time.Time {
	text := r.text(node, "until")
	// YAML tools that rewrite the file turn a date into a timestamp at midnight.
	day, err := time.Parse(time.DateOnly, strings.TrimSuffix(text, "T00:00:00Z"))
	if err != nil || day.IsZero() {
		r.fail(node.Line, "until: %q is not a date such as 2027-03-01", text)
	}
	return day
}
