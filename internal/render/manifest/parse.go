package manifest

import (
	"errors"
	"io"
	"math"
	"strconv"
	"strings"

	yaml "go.yaml.in/yaml/v3"
	kjson "k8s.io/apimachinery/pkg/util/json"
	"sigs.k8s.io/kustomize/kyaml/kio"
	kyaml "sigs.k8s.io/kustomize/kyaml/yaml"
	sigsyaml "sigs.k8s.io/yaml"

	"github.com/gitlint/gitlint/internal/model"
	"github.com/gitlint/gitlint/internal/syntax/yamlpos"
)

// FromNode gives what kustomize would print for a resource.
func FromNode(node *kyaml.RNode) (map[string]any, error) {
	if value, simple := convert(node.YNode()); simple {
		if fields, isMap := value.(map[string]any); isMap {
			return fields, nil
		}
	}
	data, err := node.MarshalJSON()
	if err != nil {
		return nil, err
	}
	return FromJSON(data)
}

// FromJSON decodes an object, with whole numbers as int64.
func FromJSON(data []byte) (map[string]any, error) {
	var fields map[string]any
	err := kjson.Unmarshal(data, &fields)
	return fields, err
}

// Parse reads one document as kustomize does: YAML 1.2, and a repeated key is an error.
// An empty document gives nil.
func Parse(document string) (map[string]any, error) {
	var node yaml.Node
	err := yaml.NewDecoder(strings.NewReader(document)).Decode(&node)
	if errors.Is(err, io.EOF) {
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	if value, simple := convert(node.Content[0]); simple {
		if fields, isMap := value.(map[string]any); isMap || value == nil {
			return fields, nil
		}
		return nil, errors.New("the document is not a mapping")
	}
	if err := checkLimits([]byte(document)); err != nil {
		return nil, err
	}
	var fields map[string]any
	err = InKustomize(func() error {
		nodes, err := kio.FromBytes([]byte(document))
		if err != nil || len(nodes) == 0 {
			return err
		}
		if len(nodes) == 1 {
			fields, err = FromNode(nodes[0])
			return err
		}
		items := make([]any, len(nodes)) // The reader has unwrapped a List.
		for i, node := range nodes {
			items[i], err = FromNode(node)
			if err != nil {
				return err
			}
		}
		fields = map[string]any{"kind": "List", "items": items}
		return nil
	})
	return fields, err
}

// ParseLoosely reads one document as Kubernetes' clients do: YAML 1.1, and the last of two equal
// keys wins.
func ParseLoosely(document []byte) (map[string]any, error) {
	if err := checkLimits(document); err != nil {
		return nil, err
	}
	data, err := sigsyaml.YAMLToJSON(document)
	if err != nil {
		return nil, err
	}
	return FromJSON(data)
}

// Unmarshal reads YAML into a Go type, as Helm and Flux do.
func Unmarshal(data []byte, into any) error {
	if err := checkLimits(data); err != nil {
		return err
	}
	return sigsyaml.Unmarshal(data, into)
}

func checkLimits(data []byte) error {
	if problem := yamlpos.CheckLimits(data); problem != nil {
		return &Failure{Message: problem.Message, Unchecked: true}
	}
	return nil
}

// convert skips kustomize's trip through YAML and JSON text. It gives up on whatever is out of the
// ordinary, so that kustomize's own code decides.
func convert(node *yaml.Node) (value any, simple bool) {
	switch node.Kind {
	case yaml.ScalarNode:
		return convertScalar(node)
	case yaml.SequenceNode:
		items := make([]any, len(node.Content))
		for i, item := range node.Content {
			items[i], simple = convert(item)
			if !simple {
				return nil, false
			}
		}
		return items, true
	case yaml.MappingNode:
		fields := make(map[string]any, len(node.Content)/2)
		for i := 0; i+1 < len(node.Content); i += 2 {
			key := node.Content[i]
			if key.Kind != yaml.ScalarNode || key.ShortTag() != "!!str" {
				return nil, false
			}
			item := node.Content[i+1]
			// In {key: }, kustomize turns the missing value into an empty string.
			fields[key.Value], simple = convert(item)
			if !simple || node.Style&yaml.FlowStyle != 0 && item.Value == "" && fields[key.Value] == nil {
				return nil, false
			}
		}
		return fields, 2*len(fields) == len(node.Content)
	default:
		return nil, false
	}
}

func convertScalar(node *yaml.Node) (value any, simple bool) {
	tag := node.ShortTag()
	if tag == "!!str" {
		// kustomize's trip through text can add line breaks to a folded block of several lines.
		return node.Value, node.Style&yaml.FoldedStyle == 0 || !strings.Contains(strings.TrimSuffix(node.Value, "\n"), "\n")
	}
	if node.Style != 0 {
		return nil, false
	}
	switch tag {
	case "!!null":
		return nil, node.Value == "" || node.Value == "null" || node.Value == "~"
	case "!!bool":
		return node.Value == "true", node.Value == "true" || node.Value == "false"
	case "!!int", "!!float":
		var number any
		if node.Decode(&number) != nil {
			return nil, false
		}
		return convertNumber(number)
	}
	return nil, false
}

func convertNumber(number any) (value any, simple bool) {
	switch n := number.(type) {
	case int:
		return int64(n), true
	case float64:
		// JSON spells 2.0 as 2.
		if whole, err := strconv.ParseInt(strconv.FormatFloat(n, 'f', -1, 64), 10, 64); err == nil {
			return whole, true
		}
		return n, !math.IsNaN(n) && !math.IsInf(n, 0)
	}
	return nil, false
}

// Flatten replaces a List by its items.
func Flatten(fields map[string]any) []map[string]any {
	if len(fields) == 0 {
		return nil
	}
	if _, hasItems := fields["items"]; !hasItems || !strings.HasSuffix(model.Text(fields, "kind"), "List") {
		return []map[string]any{fields}
	}
	var flat []map[string]any
	for _, item := range model.List(fields, "items") {
		flat = append(flat, Flatten(model.Map(item))...)
	}
	return flat
}

// ParseStream reads every object of a text, as ParseLoosely does.
func ParseStream(data []byte) ([]map[string]any, error) {
	var objects []map[string]any
	for _, document := range Split(string(data)) {
		fields, err := ParseLoosely([]byte(document))
		if err != nil {
			return objects, err
		}
		objects = append(objects, Flatten(fields)...)
	}
	return objects, nil
}

// Documents gives the value of each document, of any shape. A text that is no YAML has none.
func Documents(data []byte) (values []any) {
	if file, err := yamlpos.Parse(data); err == nil {
		for _, document := range file.Documents() {
			values = append(values, document.Value())
		}
	}
	return values
}

// Split cuts a text at each line that starts with "---", as Helm does, and drops blank parts.
func Split(text string) []string {
	var documents []string
	for text = strings.TrimPrefix(strings.TrimLeft(text, blank), "---"); text != ""; {
		document := text
		text = ""
		// The line break stays, since a block scalar keeps it.
		if at := strings.Index(document, "\n---"); at >= 0 {
			document, text = document[:at+1], document[at+4:]
		}
		document = strings.TrimLeft(document, blank)
		if document != "" {
			documents = append(documents, document)
		}
	}
	return documents
}

const blank = " \t\r\n"
