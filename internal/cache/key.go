package cache

import (
	"crypto/sha256"
	"encoding/binary"
	"encoding/hex"
	"unsafe"
)

// Key names an entry by everything that its content depends on.
type Key [32]byte

// KeyOf digests parts. Each is prefixed by its length, so no two lists give the same key.
func KeyOf(parts ...string) Key {
	digest := sha256.New()
	var length [8]byte
	for _, part := range parts {
		binary.BigEndian.PutUint64(length[:], uint64(len(part)))
		digest.Write(length[:])
		digest.Write(unsafe.Slice(unsafe.StringData(part), len(part))) // Parts can be megabytes; Write only reads.
	}
	return Key(digest.Sum(nil))
}

// String gives the key in hexadecimal.
func (k Key) String() string { return hex.EncodeToString(k[:]) }
