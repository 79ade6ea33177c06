package cache

import (
	"crypto/sha256"
	"encoding/binary"
	"encoding/hex"
)

// Key names an entry by everything that its content depends on.
type Key [32]byte

// KeyOf digests parts. Each is prefixed by its length, so no two lists give the same key.
func KeyOf(parts ...string) Key {
	digest := sha256.New()
	var buffer [512]byte // Parts can be megabytes, and are not copied whole.
	for _, part := range parts {
		digest.Write(binary.BigEndian.AppendUint64(buffer[:0], uint64(len(part))))
		for part != "" {
			n := copy(buffer[:], part)
			digest.Write(buffer[:n])
			part = part[n:]
		}
	}
	return Key(digest.Sum(nil))
}

// String gives the key in hexadecimal.
func (k Key) String() string { return hex.EncodeToString(k[:]) }
