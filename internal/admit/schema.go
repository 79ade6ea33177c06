package admit

import (
	_ "embed"
	"encoding/base64"
	"encoding/json"
	"errors"
	"reflect"
	"strings"
	"sync"

	structuralschema "k8s.io/apiextensions-apiserver/pkg/apiserver/schema"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/gitlint/gitlint/internal/syntax/quantity"
)

// form is a type of JSON, spelt for a message.
type form string

const (
	anyForm form = ""
	text    form = "text"
	whole   form = "a whole number"
	number  form = "a number"
	boolean form = "true or false"
	list    form = "a list"
	mapping form = "a mapping"
)

// fieldSchema is what the server can decode at one place of an object. The server stops at the first
// misfit and does not always say where it is, so gitlint looks for them all beforehand.
type fieldSchema struct {
	form   form
	fields map[string]*fieldSchema
	// rest is the schema of a list's items, or of the values under other keys than fields.
	rest *fieldSchema
	// prunes is true where an unknown key passes the apply, and is dropped afterwards.
	prunes bool
	// unique is true for a list whose items must differ: in their keys, if it has any.
	unique bool
	keys   []listKey
	// parse reads a scalar that has a syntax of its own.
	parse                  func(any) error
	isMetadata, isQuantity bool
}

type listKey struct {
	name      string
	byDefault any
}

var anything = &fieldSchema{}

var goSchemas = struct {
	sync.Mutex
	known map[reflect.Type]*fieldSchema
}{known: map[reflect.Type]*fieldSchema{}}

// schemaOf describes the Go type of a built-in kind.
func schemaOf(t reflect.Type) *fieldSchema {
	goSchemas.Lock()
	defer goSchemas.Unlock()
	return goSchema(t)
}

func goSchema(t reflect.Type) *fieldSchema {
	if t.Kind() == reflect.Pointer {
		return goSchema(t.Elem())
	}
	if s := goSchemas.known[t]; s != nil {
		return s
	}
	s := &fieldSchema{isMetadata: t == reflect.TypeFor[metav1.ObjectMeta](), isQuantity: t == reflect.TypeFor[resource.Quantity]()}
	goSchemas.known[t] = s
	switch zero := reflect.New(t); {
	case zero.Type().Implements(reflect.TypeFor[json.Unmarshaler]()):
		if typed, says := zero.Interface().(interface{ OpenAPISchemaType() []string }); says && len(typed.OpenAPISchemaType()) > 0 {
			s.parse = func(value any) error { return parseAs(t, value) }
		}
	case t.Kind() == reflect.Struct:
		s.form, s.fields = mapping, map[string]*fieldSchema{}
		addFields(s, t, modelName(t))
	case t.Kind() == reflect.Map:
		s.form, s.rest = mapping, goSchema(t.Elem())
	case t == reflect.TypeFor[[]byte]():
		s.form, s.parse = text, parseBase64
	case t.Kind() == reflect.Slice:
		s.form, s.rest = list, goSchema(t.Elem())
	case t.Kind() == reflect.String:
		s.form = text
	case t.Kind() == reflect.Bool:
		s.form = boolean
	case zero.Elem().CanInt():
		s.form = whole
	case zero.Elem().CanFloat():
		s.form = number
	}
	return s
}

func addFields(s *fieldSchema, t reflect.Type, model string) {
	for field := range t.Fields() {
		switch name, _, _ := strings.Cut(field.Tag.Get("json"), ","); {
		case name == "" && field.Anonymous:
			addFields(s, field.Type, model)
		case name != "" && name != "-":
			s.fields[name] = goSchema(field.Type)
			if keys, unique := uniqueLists()[model+"."+name]; unique {
				s.fields[name] = &fieldSchema{form: list, rest: goSchema(field.Type.Elem()), unique: true, keys: keys}
			}
		}
	}
}

func modelName(t reflect.Type) string {
	if named, has := reflect.New(t).Interface().(interface{ OpenAPIModelName() string }); has {
		return named.OpenAPIModelName()
	}
	return t.Name()
}

//go:embed lists.tsv
var listsText string

// uniqueLists has the keys of the built-in kinds' lists. Reading client-go's own schema would take
// longer than all the rest of a short run.
var uniqueLists = sync.OnceValue(func() map[string][]listKey {
	lists := map[string][]listKey{}
	for line := range strings.Lines(listsText) {
		columns := strings.Fields(line)
		if len(columns) == 0 || columns[0] == "#" {
			continue
		}
		var keys []listKey
		for _, column := range columns[1:] {
			name, byDefault, has := strings.Cut(column, "=")
			if keys = append(keys, listKey{name: name}); has {
				keys[len(keys)-1].byDefault = byDefault
			}
		}
		lists[columns[0]] = keys
	}
	return lists
})

func parseAs(t reflect.Type, value any) error {
	if t == reflect.TypeFor[resource.Quantity]() {
		if _, err := quantity.Parse(value); err != nil {
			return errors.New("is not a quantity")
		}
		return nil
	}
	data, err := json.Marshal(value)
	if err != nil {
		return err
	}
	if json.Unmarshal(data, reflect.New(t).Interface()) != nil {
		return errors.New("is not " + map[string]string{
			"IntOrString": "a whole number or text", "Time": "a time", "MicroTime": "a time", "Duration": "a duration",
		}[t.Name()])
	}
	return nil
}

func parseBase64(value any) error {
	encoded, _ := value.(string)
	if _, err := base64.StdEncoding.DecodeString(encoded); err != nil {
		return errors.New("is not base64")
	}
	return nil
}

// resourceSchema describes a custom resource.
func resourceSchema(schema *structuralschema.Structural) *fieldSchema {
	return withMetadata(crdSchema(schema, false))
}

// crdSchema follows kube-openapi's schemaconv, by which a server-side apply reads a CRD. Below a field
// with x-kubernetes-preserve-unknown-fields, the apply takes unknown keys at any depth. The server then
// prunes those in the mappings that list their properties.
func crdSchema(schema *structuralschema.Structural, lenient bool) *fieldSchema {
	if schema == nil {
		return anything
	}
	lenient = lenient || schema.XPreserveUnknownFields
	s := &fieldSchema{
		form:   map[string]form{"string": text, "integer": whole, "number": number, "boolean": boolean, "array": list, "object": mapping}[schema.Type],
		prunes: lenient || len(schema.Properties) == 0,
	}
	if len(schema.Properties) > 0 {
		s.fields = make(map[string]*fieldSchema, len(schema.Properties))
	}
	for name, property := range schema.Properties {
		s.fields[name] = crdSchema(&property, lenient)
	}
	switch {
	case s.form == list:
		s.rest, s.unique = crdSchema(schema.Items, lenient), schema.XListType != nil && *schema.XListType != "atomic"
		for _, name := range schema.XListMapKeys {
			if schema.Items != nil {
				s.keys = append(s.keys, listKey{name, schema.Items.Properties[name].Default.Object})
			}
		}
	case schema.AdditionalProperties != nil:
		s.rest = crdSchema(schema.AdditionalProperties.Structural, lenient)
	case schema.XPreserveUnknownFields:
		s.rest = anything
	}
	if schema.XEmbeddedResource {
		return withMetadata(s)
	}
	return s
}

func withMetadata(s *fieldSchema) *fieldSchema {
	if s.form = mapping; s.fields == nil {
		s.fields = map[string]*fieldSchema{}
	}
	s.fields["apiVersion"], s.fields["kind"] = &fieldSchema{form: text}, &fieldSchema{form: text}
	s.fields["metadata"] = schemaOf(reflect.TypeFor[metav1.ObjectMeta]())
	return s
}

func formOf(value any) form {
	switch v := value.(type) {
	case string:
		return text
	case bool:
		return boolean
	case int64:
		return whole
	case float64:
		if v == float64(int64(v)) {
			return whole
		}
		return number
	case []any:
		return list
	case map[string]any:
		return mapping
	}
	return anyForm
}

// takes reports whether a value has the right form. What lies inside it is not looked at.
func (s *fieldSchema) takes(value any) bool {
	given := formOf(value)
	return value == nil || s.form == anyForm || s.form == given || s.form == number && given == whole
}
