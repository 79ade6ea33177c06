package eval

import (
	"encoding/json"
	"math"
	"reflect"
	"slices"
	"strings"
	"sync"

	"github.com/open-policy-agent/opa/v1/ast"
)

// regoValue converts a part of the input for an ast.LazyObject. That converts manifests, and the maps and structs
// above them, only as far as a rule reads them.
func regoValue(in any) any {
	return newLazy(func(leaf ast.Value) any { return leaf }).value(reflect.ValueOf(in))
}

// regoJSON is the input as JSON, with nil and absent fields as regoValue has them.
func regoJSON(in any) ([]byte, error) {
	return json.Marshal(newLazy(ast.MustJSON).value(reflect.ValueOf(in)))
}

// lazy converts to maps and texts, with what leaf makes of each other value.
type lazy struct {
	leaf func(ast.Value) any
	// shared has what each pointer became. All objects of an owner point to one name.
	shared map[any]any
}

func newLazy(leaf func(ast.Value) any) lazy { return lazy{leaf, map[any]any{}} }

func (l lazy) value(v reflect.Value) any {
	switch kind := v.Kind(); {
	case kind == reflect.String:
		return v.String()
	case kind == reflect.Interface && !v.IsNil():
		return l.value(v.Elem())
	case kind == reflect.Pointer && !v.IsNil():
		pointer := v.Interface()
		if l.shared[pointer] == nil {
			l.shared[pointer] = l.value(v.Elem())
		}
		return l.shared[pointer]
	case kind == reflect.Struct:
		all := fieldsOf(v.Type())
		fields := make(map[string]any, len(all))
		for _, field := range all {
			if value := v.FieldByIndex(field.index); !field.absent(value) {
				fields[field.name] = l.value(value)
			}
		}
		return fields
	case kind == reflect.Map:
		return l.mapping(v)
	}
	return l.leaf(termOf(v).Value)
}

func (l lazy) mapping(v reflect.Value) map[string]any {
	if manifest, isManifest := reflect.TypeAssert[map[string]any](v); isManifest && manifest != nil {
		return manifest
	}
	fields := make(map[string]any, v.Len())
	key, value := reflect.New(v.Type().Key()).Elem(), reflect.New(v.Type().Elem()).Elem()
	for entries := v.MapRange(); entries.Next(); {
		key.SetIterKey(entries)
		value.SetIterValue(entries)
		fields[key.String()] = l.value(value)
	}
	return fields
}

// termOf converts at once. Lists need that, because OPA hashes their items.
func termOf(v reflect.Value) *ast.Term {
	switch {
	case v.Kind() == reflect.String:
		return ast.StringTerm(v.String())
	case v.Kind() == reflect.Bool:
		return ast.InternedTerm(v.Bool())
	case v.CanInt():
		return ast.InternedTerm(int(v.Int()))
	case v.CanUint():
		return ast.UIntNumberTerm(v.Uint())
	case v.CanFloat():
		return numberTerm(v.Float())
	case v.Kind() == reflect.Slice || v.Kind() == reflect.Array:
		items := make([]*ast.Term, v.Len())
		for i := range items {
			items[i] = termOf(v.Index(i))
		}
		return ast.ArrayTerm(items...)
	case v.Kind() == reflect.Struct || v.Kind() == reflect.Map:
		return ast.ObjectTerm(pairsOf(v)...)
	case (v.Kind() == reflect.Pointer || v.Kind() == reflect.Interface) && !v.IsNil():
		return termOf(v.Elem())
	}
	return ast.NullTerm()
}

func pairsOf(v reflect.Value) [][2]*ast.Term {
	if v.Kind() == reflect.Map {
		pairs := make([][2]*ast.Term, 0, v.Len())
		for key, value := range v.Seq2() {
			pairs = append(pairs, ast.Item(termOf(key), termOf(value)))
		}
		return pairs
	}
	fields := fieldsOf(v.Type())
	pairs := make([][2]*ast.Term, 0, len(fields))
	for _, field := range fields {
		if value := v.FieldByIndex(field.index); !field.absent(value) {
			pairs = append(pairs, ast.Item(field.key, termOf(value)))
		}
	}
	return pairs
}

// numberTerm spells whole numbers without an exponent, so that they print well and index lists.
func numberTerm(number float64) *ast.Term {
	if number == math.Trunc(number) && math.Abs(number) < math.MaxInt64 {
		return ast.InternedTerm(int(number))
	}
	return ast.FloatNumberTerm(number)
}

// inputField is a field of one of the input's structs, as Rego sees it.
type inputField struct {
	name     string
	key      *ast.Term
	index    []int
	optional bool
}

func (f inputField) absent(value reflect.Value) bool {
	if !f.optional {
		return false
	}
	return value.IsZero() || (value.Kind() == reflect.Slice || value.Kind() == reflect.Map) && value.Len() == 0
}

var inputFields sync.Map

func fieldsOf(structType reflect.Type) []inputField {
	cached, _ := inputFields.Load(structType)
	if fields, found := cached.([]inputField); found {
		return fields
	}
	var fields []inputField
	for field := range structType.Fields() {
		name, flags, _ := strings.Cut(field.Tag.Get("json"), ",")
		switch {
		case name == "" && field.Anonymous && field.Type.Kind() == reflect.Struct:
			for _, inner := range fieldsOf(field.Type) {
				inner.index = slices.Concat(field.Index, inner.index)
				fields = append(fields, inner)
			}
		case name != "" && name != "-":
			optional := strings.Contains(flags, "omit") || field.Type.Kind() == reflect.Pointer
			fields = append(fields, inputField{name: name, key: ast.StringTerm(name), index: field.Index, optional: optional})
		}
	}
	inputFields.Store(structType, fields)
	return fields
}
