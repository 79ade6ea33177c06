package config

import (
	"path"
	"slices"
	"strings"
	"time"

	"github.com/bmatcuk/doublestar/v4"
	"go.yaml.in/yaml/v3"
)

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
	text := r.text(node, key)
	if text == "" || !doublestar.ValidatePattern(text) {
		r.fail(node.Line, "%s: %q is neither a name nor a valid pattern", key, text)
	}
	return text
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
