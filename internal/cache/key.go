package cache

import (
	"crypto/rand"
	"crypto/sha256"
	"encoding/binary"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"os"
	"regexp"
	"sync"

	"github.com/gitlint/gitlint/internal/cache/once"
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

// KeyOfData digests some bytes.
func KeyOfData(data []byte) Key { return sha256.Sum256(data) }

var fileKeys once.BySlice[byte, Key]

// KeyOfFile is KeyOfData for bytes that never change, as those of a tree. Several stages ask for the same file's.
func KeyOfFile(data []byte) Key {
	const worthKeeping = 4 << 10
	if len(data) < worthKeeping {
		return KeyOfData(data)
	}
	return fileKeys.Get(data, func() Key { return KeyOfData(data) })
}

// String gives the key in hexadecimal.
func (k Key) String() string { return hex.EncodeToString(k[:]) }

// thisBuild tells one gitlint executable from another without reading all of it.
var thisBuild = sync.OnceValue(func() string {
	name, nameErr := os.Executable()
	identity, err := buildOf(name)
	if nameErr != nil || err != nil {
		return rand.Text() // No later run can trust this one's results.
	}
	return identity
})

// buildOf prefers the build ID, which Go's linker derives from the content and puts near the start:
// it survives a new download of the same release, as the file's time does not.
func buildOf(executable string) (identity string, err error) {
	file, err := os.Open(executable)
	if err != nil {
		return "", err
	}
	defer func() { err = errors.Join(err, file.Close()) }()
	head, err := io.ReadAll(io.LimitReader(file, 32<<10))
	if err != nil {
		return "", err
	}
	if id := regexp.MustCompile(`(?:[\w-]{20}/){3}[\w-]{20}`).Find(head); id != nil {
		return string(id), nil
	}
	info, err := file.Stat()
	if err != nil {
		return "", err
	}
	return fmt.Sprint(KeyOf(string(head)), info.Size(), info.ModTime().UnixNano()), nil
}
