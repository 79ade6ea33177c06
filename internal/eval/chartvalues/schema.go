package chartvalues

import (
	"encoding/json"
	"strings"

	"github.com/go-openapi/jsonpointer"

	"github.com/gitlint/gitlint/internal/model"
)

// schema is what a chart's values schemas say about one mapping.
type schema struct {
	nodes []schemaNode
	// open is true where they describe keys without naming them, or refer to another document.
	open bool
}

type schemaNode struct {
	document any
	fields   map[string]any
}

// with adds a chart's own values.schema.json.
func (s schema) with(text []byte) schema {
	if len(text) == 0 {
		return s
	}
	var document any
	if err := json.Unmarshal(text, &document); err != nil {
		// Only a release that turns validation off gets here, and its schema names nothing.
		return s
	}
	s.nodes = append([]schemaNode(nil), s.nodes...)
	s.add(document, document, map[string]bool{})
	return s
}

func (s *schema) add(document, node any, followed map[string]bool) {
	fields := model.Map(node)
	if fields == nil {
		return
	}
	s.nodes = append(s.nodes, schemaNode{document, fields})
	if len(model.Map(fields, "additionalProperties")) > 0 || len(model.Map(fields, "patternProperties")) > 0 {
		s.open = true
	}
	for _, keyword := range []string{"allOf", "anyOf", "oneOf"} {
		for _, branch := range model.List(fields, keyword) {
			s.add(document, branch, followed)
		}
	}
	for _, keyword := range []string{"then", "else"} {
		s.add(document, fields[keyword], followed)
	}
	if ref := model.Text(fields, "$ref"); ref != "" && !followed[ref] {
		followed[ref] = true
		target, found := resolve(document, ref)
		s.open = s.open || !found
		s.add(document, target, followed)
	}
}

func resolve(document any, ref string) (any, bool) {
	fragment, local := strings.CutPrefix(ref, "#")
	pointer, err := jsonpointer.New(fragment)
	if !local || err != nil {
		return nil, false
	}
	target, _, err := pointer.Get(document)
	return target, err == nil
}

// property returns what the schemas say about a key, and whether they name it.
func (s schema) property(key string) (below schema, named bool) {
	for _, node := range s.nodes {
		if property, found := model.Map(node.fields, "properties")[key]; found {
			named = true
			below.add(node.document, property, map[string]bool{})
		}
	}
	return below, named
}

func (s schema) names() []string {
	var names []string
	for _, node := range s.nodes {
		for name := range model.Map(node.fields, "properties") {
			names = append(names, name)
		}
	}
	return names
}
