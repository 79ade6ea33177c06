package cache

import (
	"bytes"
	"encoding/binary"
	"encoding/gob"
	"errors"
	"fmt"
	"reflect"
	"sync"
)

// Marshal encodes a result with gob. The description of its type comes apart, so that Unmarshal can reuse a decoder
// which knows it. A new decoder for each of a cluster's many small results would cost more than their content.
func Marshal(value any) ([]byte, error) {
	var stream bytes.Buffer
	encoder := gob.NewEncoder(&stream)
	err := encoder.EncodeValue(reflect.New(reflect.Indirect(reflect.ValueOf(value)).Type()))
	described := stream.Len()
	if err = errors.Join(err, encoder.Encode(value)); err != nil {
		return nil, fmt.Errorf("encode a result for the cache: %w", err)
	}
	return binary.BigEndian.AppendUint32(stream.Bytes(), uint32(described)), nil
}

type gobReader struct {
	*gob.Decoder
	input bytes.Reader
}

// gobReaders has a *sync.Pool for each description of a type.
var gobReaders sync.Map

// Unmarshal is the reverse of Marshal.
func Unmarshal(data []byte, into any) error {
	end := len(data) - 4
	if end < 0 || int(binary.BigEndian.Uint32(data[end:])) > end {
		return errors.New("the stored result is cut short")
	}
	described := binary.BigEndian.Uint32(data[end:])
	known, _ := gobReaders.LoadOrStore(string(data[:described]), &sync.Pool{})
	pool, _ := known.(*sync.Pool)
	// A reader refuses a type that it has already met inside an interface. A new one then takes over.
	if reader, isUsed := pool.Get().(*gobReader); isUsed && reader.read(data[described:end], into) == nil {
		pool.Put(reader)
		return nil
	}
	reader, target := &gobReader{}, reflect.ValueOf(into).Elem()
	reader.Decoder = gob.NewDecoder(&reader.input)
	target.SetZero()
	if err := errors.Join(reader.read(data[:described], reflect.New(target.Type()).Interface()), reader.read(data[described:end], into)); err != nil {
		return err
	}
	pool.Put(reader)
	return nil
}

func (r *gobReader) read(data []byte, into any) error {
	r.input.Reset(data)
	defer r.input.Reset(nil)
	return r.Decode(into)
}
