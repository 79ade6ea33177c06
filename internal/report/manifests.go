package report

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/gitlint/gitlint/internal/model"
	"github.com/gitlint/gitlint/internal/parallel"
)

type manifestList struct {
	APIVersion string           `json:"apiVersion"`
	Kind       string           `json:"kind"`
	Items      []map[string]any `json:"items"`
}

// Manifests writes the clusters' objects as a "json" List or as a stream of "yaml" documents.
func Manifests(w io.Writer, format string, clusters []*model.Cluster) error {
	list := manifestList{APIVersion: "v1", Kind: "List", Items: []map[string]any{}}
	for _, cluster := range clusters {
		manifests, documents := make([]map[string]any, len(cluster.Objects)), make([]bytes.Buffer, len(cluster.Objects))
		err := parallel.Each(context.Background(), len(manifests), func(_ context.Context, i int) (err error) {
			object := cluster.Objects[i]
			if manifests[i], err = object.Whole(); err == nil && format != "json" {
				err = Document(&documents[i], origin(cluster, object), manifests[i])
			}
			if err != nil {
				return fmt.Errorf("print %s: %w", object.Ref, err)
			}
			return nil
		})
		if err != nil {
			return err
		}
		if format == "json" {
			list.Items = append(list.Items, manifests...)
		}
		for i := range documents {
			if _, err := documents[i].WriteTo(w); err != nil {
				return err
			}
		}
	}
	if format == "json" {
		return JSON(w, list)
	}
	return nil
}

func origin(cluster *model.Cluster, object *model.Object) string {
	parts := []string{"cluster " + cluster.Name}
	if object.Owner != nil && !object.Owner.Synthetic {
		parts = append(parts, object.Owner.String())
	}
	return strings.Join(withoutEmpty(append(parts, object.Template, object.File)), ", ")
}

// Document writes one YAML document under a comment.
func Document(w io.Writer, comment string, fields map[string]any) error {
	text, err := YAML(fields)
	if err == nil {
		_, err = fmt.Fprintf(w, "---\n# %s\n%s", inline(comment), text)
	}
	return err
}

// YAML spells a value so that it is safe on a terminal and in a CI log.
func YAML(value any) (string, error) {
	var document bytes.Buffer
	encoder := yaml.NewEncoder(&document)
	encoder.SetIndent(2)
	if err := encoder.Encode(quoteRisky(value)); err != nil {
		return "", err
	}
	err := encoder.Close()
	// Only double-quoted strings still hold the sequence, and there an escape means the same.
	return strings.ReplaceAll(document.String(), runnerCommand, `##\x5B`), err
}

// quoted is a string that is written on one line, in double quotes.
type quoted string

// MarshalYAML implements yaml.Marshaler.
func (q quoted) MarshalYAML() (any, error) {
	return &yaml.Node{Kind: yaml.ScalarNode, Style: yaml.DoubleQuotedStyle, Value: string(q)}, nil
}

// quoteRisky marks the strings that a CI runner would read as commands, and those that YAML would
// not read back the same from a block.
func quoteRisky(value any) any {
	switch v := value.(type) {
	case map[string]any:
		fields := make(map[any]any, len(v))
		for key, item := range v {
			fields[quoteRisky(key)] = quoteRisky(item)
		}
		return fields
	case []any:
		items := make([]any, len(v))
		for i, item := range v {
			items[i] = quoteRisky(item)
		}
		return items
	case string:
		if risky(v) {
			return quoted(v)
		}
	}
	return value
}

func risky(text string) bool {
	if text == "<<" || strings.Contains(text, runnerCommand) || strings.IndexAny(text, " \t\n") == 0 {
		return true
	}
	for line := range strings.Lines(text) {
		if strings.HasPrefix(strings.TrimSpace(line), "::") || strings.ContainsAny(line, "\u0085\u2028\u2029") {
			return true
		}
	}
	return false
}
