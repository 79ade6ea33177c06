package chartvalues

import (
	"context"

	"go.yaml.in/yaml/v3"

	"github.com/gitlint/gitlint/internal/model"
)

// RepeatedKey is a key that one mapping has twice. Helm keeps the later one.
type RepeatedKey struct {
	Path model.Path
	// Line and Column are those of the later one in the text, and FirstLine that of the earlier.
	Line, Column, FirstLine int
}

// Repeated lists the repeated keys of a values text, each once. Text that does not parse has none:
// the release then fails to render, which is reported as that.
func Repeated(text string) []RepeatedKey {
	var document yaml.Node
	if err := yaml.Unmarshal([]byte(text), &document); err != nil || len(document.Content) == 0 {
		return nil
	}
	return repeatedIn(document.Content[0], nil)
}

// RepeatedDefaults lists the repeated keys of the chart's own values.yaml, unless valuesFiles replace it.
func (in *Inspector) RepeatedDefaults(ctx context.Context) ([]RepeatedKey, error) {
	text, err := study(ctx, in, "repeated defaults", func() string {
		if text := string(in.chart.Parts[0].ValuesText); in.chart.Shipped == nil && len(Repeated(text)) > 0 {
			return text
		}
		return ""
	})
	return Repeated(text), err
}

func repeatedIn(node *yaml.Node, path model.Path) []RepeatedKey {
	var repeated []RepeatedKey
	if node.Kind == yaml.SequenceNode {
		for i, item := range node.Content {
			repeated = append(repeated, repeatedIn(item, path.With(i))...)
		}
		return repeated
	}
	first, last := map[string]int{}, map[string]int{}
	for i := 0; i+1 < len(node.Content); i += 2 {
		name := node.Content[i].Value
		if _, seen := first[name]; !seen {
			first[name] = i
		}
		last[name] = i
	}
	for i := 0; i+1 < len(node.Content); i += 2 {
		key := node.Content[i]
		if key.Kind != yaml.ScalarNode || key.Tag == "!!merge" || last[key.Value] != i {
			continue
		}
		if earlier := first[key.Value]; earlier != i {
			repeated = append(repeated, RepeatedKey{path.With(key.Value), key.Line, key.Column, node.Content[earlier].Line})
		}
		repeated = append(repeated, repeatedIn(node.Content[i+1], path.With(key.Value))...)
	}
	return repeated
}
