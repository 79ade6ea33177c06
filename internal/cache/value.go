package cache

import (
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"
	"sync"

	kjson "k8s.io/apimachinery/pkg/util/json"
)

const (
	tagNull byte = iota
	tagFalse
	tagTrue
	tagInt
	tagFloat
	tagString
	tagList
	tagMap
)

// Encode stores a manifest or a part of one. It decodes several times faster than JSON, and equal
// values have equal bytes.
func Encode(value any) []byte { return withEncoding(value, slices.Clone) }

// Decode is the reverse of Encode.
func Decode(data []byte) (any, error) {
	d := decoder{rest: string(data)}
	if value := d.value(); !d.short {
		return value, nil
	}
	return nil, errors.New("the stored manifest is cut short")
}

// Mapping is a manifest or a set of values that gob can store. Equal ones have equal gob forms, and are decoded into
// one map, which must not be changed. Most objects are the same in each cluster's render of a chart.
type Mapping map[string]any

// GobEncode implements gob.GobEncoder.
func (m Mapping) GobEncode() ([]byte, error) { return Encode(map[string]any(m)), nil }

// GobDecode implements gob.GobDecoder.
func (m *Mapping) GobDecode(data []byte) error {
	decoded := mappings.Get(KeyOfData(data), DecodedGrowth*len(data), func() decodedMapping {
		value, err := Decode(data)
		fields, _ := value.(map[string]any)
		return decodedMapping{fields, err}
	})
	*m = decoded.fields
	return decoded.err
}

type decodedMapping struct {
	fields map[string]any
	err    error
}

var mappings = NewShared[decodedMapping](32 << 20)

// DecodedGrowth is about how many times the room of its encoding a decoded result takes.
const DecodedGrowth = 6

// Digest identifies a value by its content.
func Digest(value any) string { return KeyOfValue(value).String() }

// KeyOfValue is Digest as a Key.
func KeyOfValue(value any) Key { return withEncoding(value, KeyOfData) }

// withEncoding lends a value's encoding to use.
func withEncoding[T any](value any, use func([]byte) T) T {
	buffer, _ := buffers.Get().(*[]byte)
	defer buffers.Put(buffer)
	*buffer = encode((*buffer)[:0], value)
	return use(*buffer)
}

var buffers = sync.Pool{New: func() any { return new([]byte) }}

func encode(out []byte, value any) []byte {
	switch v := value.(type) {
	case nil:
		return append(out, tagNull)
	case bool:
		if v {
			return append(out, tagTrue)
		}
		return append(out, tagFalse)
	case int:
		return encode(out, int64(v))
	case int64:
		return binary.AppendUvarint(append(out, tagInt), uint64(v))
	case float64:
		return binary.AppendUvarint(append(out, tagFloat), math.Float64bits(v))
	case string:
		return appendText(append(out, tagString), v)
	case []any:
		out = binary.AppendUvarint(append(out, tagList), uint64(len(v)))
		for _, item := range v {
			out = encode(out, item)
		}
		return out
	case map[string]any:
		out = binary.AppendUvarint(append(out, tagMap), uint64(len(v)))
		type field struct {
			key   string
			value any
		}
		fields := make([]field, 0, 12) // Most mappings then need no allocation.
		for key, value := range v {
			fields = append(fields, field{key, value})
		}
		slices.SortFunc(fields, func(a, b field) int { return strings.Compare(a.key, b.key) })
		for _, f := range fields {
			out = encode(appendText(out, f.key), f.value)
		}
		return out
	}
	// Other types, such as a library's name for a map, count as what they are in JSON.
	var plain any
	if data, err := json.Marshal(value); err != nil || kjson.Unmarshal(data, &plain) != nil {
		plain = fmt.Sprintf("%#v", value)
	}
	return encode(out, plain)
}

func appendText(out []byte, text string) []byte {
	return append(binary.AppendUvarint(out, uint64(len(text))), text...)
}

// decoder slices its strings out of one copy of the input.
type decoder struct {
	rest  string
	short bool
}

func (d *decoder) value() any {
	switch byte(d.number()) {
	case tagFalse:
		return false
	case tagTrue:
		return true
	case tagInt:
		return int64(d.number())
	case tagFloat:
		return math.Float64frombits(d.number())
	case tagString:
		return d.text()
	case tagList:
		items := make([]any, d.length())
		for i := range items {
			items[i] = d.value()
		}
		return items
	case tagMap:
		count := d.length()
		fields := make(map[string]any, count)
		for range count {
			key := d.text()
			fields[key] = d.value()
		}
		return fields
	}
	return nil
}

func (d *decoder) number() (n uint64) {
	for shift := 0; d.rest != ""; shift += 7 {
		b := d.rest[0]
		d.rest = d.rest[1:]
		n |= uint64(b&0x7f) << shift
		if b < 0x80 {
			return n
		}
	}
	d.short = true
	return 0
}

func (d *decoder) length() int {
	n := d.number()
	if n > uint64(len(d.rest)) {
		d.short = true
		return 0
	}
	return int(n)
}

func (d *decoder) text() string {
	n := d.length()
	text := d.rest[:n]
	d.rest = d.rest[n:]
	return text
}
