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

	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/gitlint/gitlint/internal/model"
	"github.com/gitlint/gitlint/internal/syntax/quantity"
)

// As fills a Kubernetes struct from part of a manifest, as far as it fits, and returns the
// paths of the fields that do not: a placeholder for a number, a quantity such as 1GB. Such a
// field stays zero, except that a number or boolean fills a string. List items keep their index.
func As[T any](value any) (decoded T, unreadable []model.Path) {
	d := decoder{path: make(model.Path, 0, 12)}
	d.decode(value, reflect.ValueOf(&decoded).Elem())
	return decoded, d.unreadable
}

type decoder struct {
	path       model.Path
	unreadable []model.Path
}

func (d *decoder) child(step, value any, target reflect.Value) bool {
	d.path = append(d.path, step)
	fits := d.decode(value, target)
	d.path = d.path[:len(d.path)-1]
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
		d.unreadable = append(d.unreadable, slices.Clone(d.path))
	}
	return fits
}

func (d *decoder) decodeStruct(value any, target reflect.Value) bool {
	if amount, isQuantity := target.Addr().Interface().(*resource.Quantity); isQuantity {
		var err error
		*amount, err = quantity.Parse(value)
		return err == nil
	}
	if custom, isCustom := target.Addr().Interface().(json.Unmarshaler); isCustom {
		data, err := json.Marshal(value)
		return err == nil && custom.UnmarshalJSON(data) == nil
	}
	fields, isMap := value.(map[string]any)
	indexes := fieldIndexes(target.Type())
	for key, item := range fields {
		if index, known := indexes[key]; known {
			d.child(key, item, target.FieldByIndex(index))
		}
	}
	return isMap
}

func (d *decoder) decodeMap(value any, target reflect.Value) bool {
	fields, isMap := value.(map[string]any)
	target.Set(reflect.MakeMapWithSize(target.Type(), len(fields)))
	for key, item := range fields {
		element := reflect.New(target.Type().Elem()).Elem()
		if d.child(key, item, element) {
			target.SetMapIndex(reflect.ValueOf(key).Convert(target.Type().Key()), element)
		}
	}
	return isMap
}

func (d *decoder) decodeList(value any, target reflect.Value) bool {
	items, isList := value.([]any)
	target.Set(reflect.MakeSlice(target.Type(), len(items), len(items)))
	for i, item := range items {
		d.child(i, item, target.Index(i))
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
