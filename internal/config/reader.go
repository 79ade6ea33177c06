package config

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/gitlint/gitlint/internal/model"
)

const (
	maxProblems = 10
	// maxSteps bounds the nodes visited, which aliases can multiply or chain in a circle.
	maxSteps = 200_000
	maxDepth = 64
)

type problem struct {
	line    int
	message string
}

// reader walks YAML nodes and gathers problems, so that one run shows them all.
type reader struct {
	file     string
	problems []problem
	steps    int
	paths    map[string]int
}

func (r *reader) fail(line int, format string, args ...any) {
	found := problem{max(line, 1), fmt.Sprintf(format, args...)}
	if len(r.problems) < maxProblems && !slices.Contains(r.problems, found) {
		r.problems = append(r.problems, found)
	}
}

func (r *reader) err() error {
	slices.SortFunc(r.problems, func(a, b problem) int {
		return cmp.Or(cmp.Compare(a.line, b.line), cmp.Compare(a.message, b.message))
	})
	errs := make([]error, len(r.problems))
	for i, p := range r.problems {
		errs[i] = fmt.Errorf("%s:%d: %s", r.file, p.line, p.message)
	}
	return errors.Join(errs...)
}

// resolve follows an alias. It gives nil for null, and once the reader has gone too far.
func (r *reader) resolve(node *yaml.Node, depth int) *yaml.Node {
	if r.steps > maxSteps {
		return nil
	}
	if r.steps++; r.steps > maxSteps || depth > maxDepth {
		r.steps = maxSteps + 1
		r.fail(node.Line, "aliases or nesting go on past gitlint's limit")
		return nil
	}
	if node.Kind == yaml.AliasNode {
		node = node.Alias
	}
	if node.ShortTag() == "!!null" {
		return nil
	}
	return node
}

type entry struct {
	key   string
	line  int
	value *yaml.Node
}

// entries lists a mapping's keys, those that "<<" merges in included.
func (r *reader) entries(node *yaml.Node, what string, depth int) []entry {
	if node = r.resolve(node, depth); node == nil {
		return nil
	}
	if node.Kind != yaml.MappingNode {
		r.fail(node.Line, "%s must be a mapping of keys to values", what)
		return nil
	}
	var own, merged []entry
	seen := map[string]bool{}
	for pair := range slices.Chunk(node.Content, 2) {
		if pair[0].ShortTag() == "!!merge" {
			merged = append(merged, r.merged(pair[1], depth+1)...)
			continue
		}
		key := r.text(pair[0], "a key")
		seen[key] = true
		own = append(own, entry{key, pair[0].Line, pair[1]})
	}
	for _, e := range merged {
		if !seen[e.key] {
			seen[e.key] = true
			own = append(own, e)
		}
	}
	return own
}

func (r *reader) merged(node *yaml.Node, depth int) []entry {
	sources := []*yaml.Node{node}
	if node.Kind == yaml.SequenceNode {
		sources = node.Content
	}
	var all []entry
	for _, source := range sources {
		all = append(all, r.entries(source, `what "<<" merges`, depth)...)
	}
	return all
}

// fields says how to read each key of a mapping.
type fields map[string]func(*yaml.Node)

func (r *reader) read(entries []entry, known fields) {
	for _, e := range entries {
		if set, found := known[e.key]; found {
			set(e.value)
		} else {
			r.oneOf(e.line, "key", e.key, model.SortedKeys(known)...)
		}
	}
}

// suggest names the nearest right word, or else all of them.
func suggest(word string, right []string) string {
	if nearest := model.Nearest(word, right); nearest != "" {
		return fmt.Sprintf("did you mean %q?", nearest)
	}
	return "use one of " + strings.Join(right, ", ")
}

func (r *reader) items(node *yaml.Node, what string) []*yaml.Node {
	if node = r.resolve(node, 0); node == nil {
		return nil
	}
	if node.Kind != yaml.SequenceNode {
		r.fail(node.Line, "%s must be a list", what)
		return nil
	}
	return node.Content
}

// listOf reads each item of a list.
func listOf[T any](r *reader, node *yaml.Node, what string, read func(*yaml.Node) T) []T {
	var all []T
	for _, item := range r.items(node, what) {
		all = append(all, read(item))
	}
	return all
}

// text is a scalar as it was written, so 1.30 keeps its zero.
func (r *reader) text(node *yaml.Node, what string) string {
	if node = r.resolve(node, 0); node == nil {
		return ""
	}
	if node.Kind != yaml.ScalarNode {
		r.fail(node.Line, "%s must be a single value, not a list or a mapping", what)
		return ""
	}
	return node.Value
}

// valid is text that must pass a test. complaint has one verb, for the text.
func (r *reader) valid(node *yaml.Node, what string, passes func(string) bool, complaint string) string {
	text := r.text(node, what)
	if !passes(text) {
		r.fail(node.Line, complaint, text)
	}
	return text
}

// oneOf refuses a word that is not among the right ones.
func (r *reader) oneOf(line int, what, word string, right ...string) {
	if !slices.Contains(right, word) {
		r.fail(line, "unknown %s %q; %s", what, word, suggest(word, right))
	}
}

// value reads any YAML as the JSON value that a policy gets.
func (r *reader) value(node *yaml.Node, depth int) any {
	if node = r.resolve(node, depth); node == nil {
		return nil
	}
	switch node.Kind {
	case yaml.MappingNode:
		values := map[string]any{}
		for _, e := range r.entries(node, "a value", depth) {
			values[e.key] = r.value(e.value, depth+1)
		}
		return values
	case yaml.SequenceNode:
		values := make([]any, len(node.Content))
		for i, item := range node.Content {
			values[i] = r.value(item, depth+1)
		}
		return values
	default:
		return r.scalar(node)
	}
}

func (r *reader) scalar(node *yaml.Node) any {
	var decoded any
	if err := node.Decode(&decoded); err != nil {
		r.fail(node.Line, "the value does not fit its tag %s", node.ShortTag())
		return nil
	}
	switch v := decoded.(type) {
	case bool, int64:
		return v
	case int:
		return int64(v)
	case float64:
		if !math.IsInf(v, 0) && !math.IsNaN(v) { // JSON has neither.
			return v
		}
	}
	return node.Value
}
