// Package decode fills Go types from manifests that may hold placeholders and mistakes.
package decode

import (
	"encoding/json"
	"fmt"
	"math"
	"reflect"
	"slices"
	"strings"
	"sync"
	"unicode"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/gitlint/gitlint/internal/model"
	"github.com/gitlint/gitlint/internal/syntax/quantity"
)

// As fills a Kubernetes struct from part of a manifest, as far as it fits, and returns the
// paths of the fields that do not: a placeholder for a number, a quantity such as 1GB. Such a
// field stays zero, except that a number or boolean fills a string. List items keep their index.
func As[T any](value any) (decoded T, unreadable []model.Path) {
	unreadable = Into(value, &decoded)
	return decoded, unreadable
}

// Into is As for a pointer to a zero value. Where all fields fit, the result is that of decoding the value's JSON.
func Into(value, target any) (unreadable []model.Path) {
	var d decoder
	d.decode(value, reflect.ValueOf(target).Elem())
	return d.unreadable
}

// decoder has the paths of the misfits. Each grows at its front on the way out, so a field that fits costs no path.
type decoder struct{ unreadable []model.Path }

func child[Step string | int](d *decoder, step Step, value any, target reflect.Value) bool {
	known := len(d.unreadable)
	fits := d.decode(value, target)
	for i := known; i < len(d.unreadable); i++ {
		d.unreadable[i] = slices.Insert(d.unreadable[i], 0, any(step))
	}
	return fits
}

func (d *decoder) decode(value any, target reflect.Value) bool {
	if value == nil {
		return true
	}
	if target.Kind() == reflect.Pointer {
		pointer := reflect.New(target.Type().Elem())
		fits := d.decode(value, pointer.Elem())
		if fits {
			target.Set(pointer)
		}
		return fits
	}
	var fits bool
	switch target.Kind() {
	case reflect.Struct:
		fits = d.decodeStruct(value, target)
	case reflect.Map:
		fits = d.decodeMap(value, target)
	case reflect.Slice:
		fits = d.decodeList(value, target)
	default:
		fits = decodeScalar(value, target)
	}
	if !fits {
		d.unreadable = append(d.unreadable, model.Path{})
	}
	return fits
}

func (d *decoder) decodeStruct(value any, target reflect.Value) bool {
	fields, isMap := value.(map[string]any)
	switch custom := target.Addr().Interface().(type) {
	case *resource.Quantity:
		var err error
		*custom, err = quantity.Parse(value)
		// The server does not trim a line break or a tab, which JSON escapes.
		return err == nil && !strings.ContainsFunc(model.Text(value), func(r rune) bool { return !unicode.IsPrint(r) })
	case json.Unmarshaler:
		// The items of lists hold most of a CRD's schema, which their own decoder would read again at each level.
		if items, is := custom.(*apiextensionsv1.JSONSchemaPropsOrArray); is && isMap {
			return d.decode(value, reflect.ValueOf(&items.Schema).Elem())
		}
		data, err := json.Marshal(value)
		return err == nil && custom.UnmarshalJSON(data) == nil
	}
	indexes := fieldIndexes(target.Type())
	for key, item := range fields {
		if index, known := indexes[key]; known {
			child(d, key, item, target.FieldByIndex(index))
		}
	}
	return isMap
}

func (d *decoder) decodeMap(value any, target reflect.Value) bool {
	fields, isMap := value.(map[string]any)
	target.Set(reflect.MakeMapWithSize(target.Type(), len(fields)))
	name, element := reflect.New(target.Type().Key()).Elem(), reflect.New(target.Type().Elem()).Elem()
	for key, item := range fields {
		element.SetZero()
		if child(d, key, item, element) {
			name.SetString(key)
			target.SetMapIndex(name, element)
		}
	}
	return isMap
}

func (d *decoder) decodeList(value any, target reflect.Value) bool {
	items, isList := value.([]any)
	target.Set(reflect.MakeSlice(target.Type(), len(items), len(items)))
	for i, item := range items {
		child(d, i, item, target.Index(i))
	}
	return isList
}

func decodeScalar(value any, target reflect.Value) bool {
	switch {
	case target.Kind() == reflect.String:
		switch v := value.(type) {
		case string:
			target.SetString(v)
			return true
		case bool, int, int64, float64:
			target.SetString(fmt.Sprint(v))
		}
	case target.Kind() == reflect.Bool:
		truth, isBool := value.(bool)
		target.SetBool(truth)
		return isBool
	case target.CanInt():
		if number, isWhole := wholeNumber(value); isWhole && !target.OverflowInt(number) {
			target.SetInt(number)
			return true
		}
	case target.CanFloat():
		number, isNumber := value.(float64)
		if whole, isWhole := wholeNumber(value); isWhole {
			number, isNumber = float64(whole), true
		}
		target.SetFloat(number)
		return isNumber
	}
	return false
}

func wholeNumber(value any) (int64, bool) {
	switch v := value.(type) {
	case int:
		return int64(v), true
	case int64:
		return v, true
	case float64:
		return int64(v), v == math.Trunc(v) && math.Abs(v) < math.MaxInt64
	}
	return 0, false
}

var fieldIndexCache sync.Map

func fieldIndexes(structType reflect.Type) map[string][]int {
	cached, _ := fieldIndexCache.Load(structType)
	if indexes, found := cached.(map[string][]int); found {
		return indexes
	}
	indexes := map[string][]int{}
	for field := range structType.Fields() {
		name, _, _ := strings.Cut(field.Tag.Get("json"), ",")
		switch {
		case name == "" && field.Anonymous && field.Type.Kind() == reflect.Struct:
			for inner, index := range fieldIndexes(field.Type) {
				indexes[inner] = slices.Concat(field.Index, index)
			}
		case name != "" && name != "-":
			indexes[name] = field.Index
		}
	}
	fieldIndexCache.Store(structType, indexes)
	return indexes
}
