package chartvalues

import (
	"cmp"
	"encoding/json"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/go-openapi/jsonpointer"

	"github.com/gitlint/gitlint/internal/model"
	"github.com/gitlint/gitlint/internal/syntax/templates"
	"github.com/gitlint/gitlint/internal/syntax/yamlpos"
)

// Key is a values key, with what the chart and its subcharts say about it. It is safe for concurrent use.
type Key struct {
	path   model.Path
	parts  []model.ChartPart
	schema schema
	// written has the key in each values.yaml, that of the outermost chart first.
	written []writtenKey
	read    *templates.Key
}

type writtenKey struct {
	node  *yamlpos.Node
	value any
	lines []string
}

// Keys reads a chart's schemas, its values.yaml files and its templates. The result stands for the top of the values.
func Keys(chart *model.ChartContent) Key {
	usage := templates.UsageOf(chart.Parts)
	usage.ReadValues(chart.Parts, chart.Defaults)
	top := Key{read: usage.Root}
	for _, part := range chart.Parts {
		top.parts = append(top.parts, model.ChartPart{ValuesKey: part.ValuesKey, Schema: part.Schema, ValuesText: part.ValuesText})
	}
	return top.withParts()
}

// withParts adds the files of the chart whose values begin at the key.
func (k Key) withParts() Key {
	for _, part := range k.parts {
		if !slices.Equal(model.PathOf(part.ValuesKey...), k.path) {
			continue
		}
		k.schema = k.schema.with(part.Schema)
		// A values.yaml that does not parse fails the render, which reports it.
		if file, err := yamlpos.Parse(part.ValuesText); err == nil && len(file.Documents()) > 0 {
			top := file.Documents()[0]
			k.written = append(k.written, writtenKey{top, top.Value(), yamlpos.Lines(part.ValuesText)})
		}
	}
	return k
}

// Below follows a path. The chart need not know it.
func (k Key) Below(path ...any) Key {
	for _, step := range path {
		next := Key{
			path: k.path.With(step), parts: k.parts, schema: k.schema.below(step), read: k.read.Child(model.Text(step)),
		}
		if model.IsIndex(step) {
			step = 0 // The first item of a default shows which keys an item has.
		}
		for _, above := range k.written {
			if value, found := (model.Path{step}).Get(above.value); found {
				node := cmp.Or(above.node.Entry(model.Text(step)), above.node.Get(step))
				next.written = append(next.written, writtenKey{node, value, above.lines})
			}
		}
		k = next.withParts()
	}
	return k
}

// Known reports whether the chart has the key in a schema, in a values.yaml or in a template.
func (k Key) Known() bool { return len(k.schema.nodes)+len(k.written) > 0 || k.read != nil }

// Names lists the keys right below, sorted.
func (k Key) Names() []string {
	names := k.schema.names()
	for _, written := range k.written {
		names = slices.AppendSeq(names, maps.Keys(model.Map(written.value)))
	}
	if k.read != nil {
		names = slices.AppendSeq(names, maps.Keys(k.read.Children))
	}
	return model.Sorted(names)
}

// Default is the key's value in values.yaml. Helm does not apply a schema's defaults, and replaces a list as a whole.
func (k Key) Default() (value any, found bool) {
	if len(k.written) == 0 || slices.ContainsFunc(k.path, model.IsIndex) {
		return nil, false
	}
	return k.written[0].value, true
}

// Types are those that the schemas allow.
func (k Key) Types() []string {
	var types []string
	for _, node := range k.schema.nodes {
		for _, name := range append([]any{node.fields["type"]}, model.List(node.fields, "type")...) {
			if text := model.Text(name); text != "" && !slices.Contains(types, text) {
				types = append(types, text)
			}
		}
	}
	return types
}

// Choices are the values that the key can take, where the chart lists them or the key is a switch.
func (k Key) Choices() []any {
	var choices []any
	for _, node := range k.schema.nodes {
		choices = append(choices, model.List(node.fields, "enum")...)
	}
	if value, _ := k.Default(); len(choices) == 0 && (value == true || value == false || slices.Contains(k.Types(), "boolean")) {
		return []any{true, false}
	}
	return choices
}

// Description has the key's comment in values.yaml, and what the schema says besides.
func (k Key) Description() string {
	var comment, described string
	for _, written := range k.written {
		if len(k.path) > 0 && written.node.HasKey(model.Text(k.path.Last())) {
			comment = cmp.Or(comment, written.comment())
		}
	}
	for _, node := range k.schema.nodes {
		described = cmp.Or(described, model.Text(node.fields, "description"))
	}
	if strings.Contains(comment, described) {
		return comment
	}
	return strings.TrimSpace(comment + "\n" + described)
}

var (
	// commentMark also takes the marks that helm-docs and Bitnami's generator read.
	commentMark = regexp.MustCompile(`^\s*#+ ?(-- |@param \S+ )?`)
	endComment  = regexp.MustCompile(`\s#.*`)
)

// comment joins the comment lines right above a key, and the one after its value. Lines that are indented
// further belong to the key before.
func (w writtenKey) comment() string {
	key, value := w.node.KeySpan(), w.node.Span()
	if key.Line < 1 || key.Line > len(w.lines) {
		return ""
	}
	line, first := []rune(w.lines[key.Line-1]), key.Line-1
	start := string(line[:min(key.Column-1, len(line))]) + "#"
	for first > 0 && strings.HasPrefix(w.lines[first-1], start) {
		first--
	}
	comments := slices.Clone(w.lines[first : key.Line-1])
	if value.Line == key.Line && value.EndColumn > 0 && value.EndColumn <= len(line) {
		comments = append(comments, endComment.FindString(string(line[value.EndColumn-1:])))
	}
	for i, text := range comments {
		comments[i] = commentMark.ReplaceAllString(text, "")
	}
	return strings.TrimSpace(strings.Join(comments, "\n"))
}

// below is what the schemas say about a key or a list item, also where they do not name the key.
func (s schema) below(step any) schema {
	key, isKey := step.(string)
	below, named := s.property(key)
	for _, node := range s.nodes {
		switch {
		case !isKey:
			below.add(node.document, node.fields["items"], map[string]bool{})
		case !named:
			below.add(node.document, node.fields["additionalProperties"], map[string]bool{})
			for pattern, property := range model.Map(node.fields, "patternProperties") {
				// A pattern that Go cannot compile fails the render, which reports it.
				if matches, err := regexp.MatchString(pattern, key); matches && err == nil {
					below.add(node.document, property, map[string]bool{})
				}
			}
		}
	}
	return below
}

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
	var document any
	// A schema that does not parse names nothing. Only a release that turns validation off has one.
	if len(text) == 0 || json.Unmarshal(text, &document) != nil {
		return s
	}
	s.nodes = slices.Clone(s.nodes)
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
		names = slices.AppendSeq(names, maps.Keys(model.Map(node.fields, "properties")))
	}
	return names
}
