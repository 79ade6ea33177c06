// Package manifest turns YAML into the plain values that the rest of gitlint reads, as Flux would
// read them, and stores those values compactly.
package manifest

import "github.com/gitlint/gitlint/internal/cache"

// Body is a manifest or a set of values. Equal bodies have equal gob forms.
type Body map[string]any

// GobEncode implements gob.GobEncoder.
func (b Body) GobEncode() ([]byte, error) { return cache.Encode(map[string]any(b)), nil }

// GobDecode implements gob.GobDecoder.
func (b *Body) GobDecode(data []byte) error {
	value, err := cache.Decode(data)
	*b, _ = value.(map[string]any)
	return err
}
