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
func Marshal(value any) ([]byte, error) { return Append(nil, value) }

// trailerSize is that of the two lengths at the end of an encoded result: of its description, and of all of it.
const trailerSize = 8

// Append is Marshal for a result that follows others.
func Append(before []byte, value any) ([]byte, error) {
	stream := bytes.NewBuffer(before)
	encoder := gob.NewEncoder(stream)
	err := encoder.EncodeValue(reflect.New(reflect.Indirect(reflect.ValueOf(value)).Type()))
	described := stream.Len() - len(before)
	if err = errors.Join(err, encoder.Encode(value)); err != nil {
		return nil, fmt.Errorf("encode a result for the cache: %w", err)
	}
	data := binary.BigEndian.AppendUint32(stream.Bytes(), uint32(described))
	return binary.BigEndian.AppendUint32(data, uint32(stream.Len()-len(before))), nil
}

type gobReader struct {
	*gob.Decoder
	input bytes.Reader
}

// gobReaders has a *sync.Pool for each description of a type.
var gobReaders sync.Map

// Unmarshal is the reverse of Marshal.
func Unmarshal(data []byte, into any) error {
	_, err := UnmarshalLast(data, into)
	return err
}

// UnmarshalLast is the reverse of Append. It neither reads nor copies what came before.
func UnmarshalLast(data []byte, into any) (before []byte, err error) {
	end := len(data) - trailerSize
	if end < 0 {
		return nil, errCutShort
	}
	described, size := int(binary.BigEndian.Uint32(data[end:])), int(binary.BigEndian.Uint32(data[end+4:]))
	if described > size || size > end {
		return nil, errCutShort
	}
	encoded := data[end-size : end]
	return data[:end-size], decodeGob(encoded[:described], encoded[described:], into)
}

var errCutShort = errors.New("the stored result is cut short")

func decodeGob(description, content []byte, into any) error {
	known, _ := gobReaders.LoadOrStore(string(description), &sync.Pool{})
	pool, _ := known.(*sync.Pool)
	// A reader refuses a type that it has already met inside an interface. A new one then takes over.
	if reader, isUsed := pool.Get().(*gobReader); isUsed && reader.read(content, into) == nil {
		pool.Put(reader)
		return nil
	}
	reader, target := &gobReader{}, reflect.ValueOf(into).Elem()
	reader.Decoder = gob.NewDecoder(&reader.input)
	target.SetZero()
	err := reader.read(description, reflect.New(target.Type()).Interface())
	if err = errors.Join(err, reader.read(content, into)); err != nil {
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
