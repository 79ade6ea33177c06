package config

import (
	"bytes"
	"maps"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/santhosh-tekuri/jsonschema/v6"
	"sigs.k8s.io/yaml"
)

func editorSchema(t *testing.T) *jsonschema.Schema {
	t.Helper()
	schema, err := jsonschema.NewCompiler().Compile("../../schemas/config.json")
	if err != nil {
		t.Fatal(err)
	}
	return schema
}

func TestSchemaAgreesWithParser(t *testing.T) {
	schema := editorSchema(t)
	validate := func(text string) error {
		data, err := yaml.YAMLToJSON([]byte(text))
		if err != nil {
			t.Fatalf("%q: %v", text, err)
		}
		value, err := jsonschema.UnmarshalJSON(bytes.NewReader(data))
		if err != nil {
			t.Fatalf("%q: %v", text, err)
		}
		return schema.Validate(value)
	}
	for _, text := range append([]string{sample(t)}, accepted...) {
		if err := validate(text); err != nil {
			t.Errorf("only the schema refuses %q: %v", text, err)
		}
	}
	for _, c := range refused {
		if !c.beyondSchema && validate(c.text) == nil {
			t.Errorf("only the parser refuses %q", c.text)
		}
	}
}

// The parser lists its keys when it meets one that is like none of them.
func TestSchemaHasTheParsersKeys(t *testing.T) {
	schema := editorSchema(t)
	item := func(key string) *jsonschema.Schema { return schema.Properties[key].Items.(*jsonschema.Schema).Ref }
	for text, part := range map[string]*jsonschema.Schema{
		"zzzzzzzz: 1":               schema,
		"clusters: [{zzzzzzzz: 1}]": item("clusters"),
		"ignore: [{zzzzzzzz: 1}]":   item("ignore"),
	} {
		listed := regexp.MustCompile(`use one of (.*)`).FindStringSubmatch(check(text).Error())[1]
		if keys := strings.Join(slices.Sorted(maps.Keys(part.Properties)), ", "); keys != listed {
			t.Errorf("the schema has %s; the parser has %s", keys, listed)
		}
	}
}

func TestManualsExampleParses(t *testing.T) {
	manual, err := os.ReadFile("../../docs/config.md")
	if err != nil {
		t.Fatal(err)
	}
	if c := mustParse(t, regexp.MustCompile("(?s)```yaml\n(.*?)```").FindStringSubmatch(string(manual))[1]); len(c.Clusters) != 1 {
		t.Errorf("got %+v", c)
	}
}
