package yamlpos

import (
	"bytes"
	"iter"

	"go.yaml.in/yaml/v3"
)

const (
	maxDepth = 500
	tooDeep  = "the YAML's depth is above gitlint's limit of 500 levels"

	maxAliasGrowth = 250_000
	growsTooMuch   = "the YAML's alias growth is above gitlint's limit of 250,000 values"
	// bytesPerValue lets long text count as several values.
	bytesPerValue = 128
)

// CheckLimits refuses YAML that is nested too deeply or that its aliases would blow up. It parses
// only files that a quick scan cannot clear, and leaves syntax errors to Check.
func CheckLimits(data []byte) *Problem {
	data = UTF8(data)
	if !mayHoldAlias(data) && depthBound(data) <= maxDepth {
		return nil
	}
	text := string(data)
	documents, err := parseDocuments(text)
	if problem := checkLimits(text, documents); problem != nil || err == nil {
		return problem
	}
	if problem := syntaxProblem(text); problem.Limit {
		return problem
	}
	return nil
}

// mayHoldAlias reports whether one name follows the indicators of both an anchor and an alias.
func mayHoldAlias(data []byte) bool {
	anchors := map[string]bool{}
	for name := range namesAfter(data, '&') {
		anchors[string(name)] = true
	}
	for name := range namesAfter(data, '*') {
		if anchors[string(name)] {
			return true
		}
	}
	return false
}

func namesAfter(data []byte, indicator byte) iter.Seq[[]byte] {
	return func(yield func([]byte) bool) {
		_, rest, found := bytes.Cut(data, []byte{indicator})
		for ; found; _, rest, found = bytes.Cut(rest, []byte{indicator}) {
			end := 0
			for end < len(rest) && inName(rest[end]) {
				end++
			}
			if end > 0 && !yield(rest[:end]) {
				return
			}
		}
	}
}

func inName(c byte) bool {
	return c >= 'a' && c <= 'z' || c >= 'A' && c <= 'Z' || c >= '0' && c <= '9' || c == '_' || c == '-'
}

// depthBound is never below the true depth. A column holds at most a mapping and a list, and so
// does a bracket. A bracket stays open once a quote, comment or tag could hide its end.
func depthBound(data []byte) int {
	var run, indent, open, pinned, brackets int
	for _, c := range data {
		switch c {
		case ' ', '-', '?', ':':
			run++
			indent = max(indent, run)
			continue
		case '[', '{':
			open++
			brackets = max(brackets, open)
		case ']', '}':
			open = max(open-1, pinned)
		case '"', '\'', '#', '!':
			pinned = open
		}
		run = 0
	}
	return 2 * (indent + brackets + 1)
}

// extent is the size and depth of a node with its aliases expanded.
type extent struct{ size, depth int }

type gauge struct {
	text     string
	anchored map[*yaml.Node]extent
	growth   int
}

func checkLimits(text string, documents []*yaml.Node) *Problem {
	g := gauge{text: text, anchored: map[*yaml.Node]extent{}}
	for _, document := range documents {
		if _, problem := g.measure(document, 0); problem != nil {
			return problem
		}
	}
	return nil
}

func (g *gauge) measure(node *yaml.Node, above int) (extent, *Problem) {
	total := extent{size: 1 + len(node.Value)/bytesPerValue}
	if node.Kind == yaml.AliasNode {
		var finished bool
		if total, finished = g.anchored[node.Alias]; !finished {
			return total, problemAt(g.text, node, "invalid YAML: an alias lies inside its own anchor")
		}
		if g.growth += total.size; g.growth > maxAliasGrowth {
			return total, g.refuse(node, growsTooMuch)
		}
	}
	if above+total.depth > maxDepth {
		return total, g.refuse(node, tooDeep)
	}
	for _, child := range node.Content {
		part, problem := g.measure(child, above+1)
		if problem != nil {
			return total, problem
		}
		total = extent{size: total.size + part.size, depth: max(total.depth, part.depth+1)}
	}
	if node.Anchor != "" {
		g.anchored[node] = total
	}
	return total, nil
}

func (g *gauge) refuse(node *yaml.Node, message string) *Problem {
	problem := problemAt(g.text, node, message)
	problem.Limit = true
	return problem
}
