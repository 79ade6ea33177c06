package memo

import (
	"encoding/gob"
	"strings"
	"sync"
)

// encoded is a gob stream, cut where the definitions of its types end. Compiling those takes longer
// than decoding most results, and a decoder that has read them can go on to any number of values.
type encoded struct{ types, value string }

func encodedIn(pair []any) encoded {
	types, _ := pair[0].(string)
	value, _ := pair[1].(string)
	return encoded{types, value}
}

func encode[T any](value *T) (encoded, error) {
	var stream strings.Builder
	encoder := gob.NewEncoder(&stream)
	if err := encoder.Encode(new(T)); err != nil {
		return encoded{}, err
	}
	cut := stream.Len()
	err := encoder.Encode(value)
	return encoded{stream.String()[:cut], stream.String()[cut:]}, err
}

type decoder struct {
	*gob.Decoder
	input *strings.Reader
}

// decoders has a pool for each set of definitions. gob numbers the same types differently in each process.
var decoders sync.Map

func decode[T any](from encoded) (*T, error) {
	known, found := decoders.Load(from.types)
	if !found {
		known, _ = decoders.LoadOrStore(strings.Clone(from.types), &sync.Pool{})
	}
	pool, _ := known.(*sync.Pool)
	d, isPrimed := pool.Get().(*decoder)
	if !isPrimed {
		d = &decoder{input: strings.NewReader(from.types)}
		d.Decoder = gob.NewDecoder(d.input)
		if err := d.Decode(new(T)); err != nil {
			return nil, err
		}
	}
	value := new(T)
	d.input.Reset(from.value)
	if err := d.Decode(value); err != nil {
		return nil, err
	}
	pool.Put(d)
	return value, nil
}
