package cache

import (
	"bytes"
	"encoding/binary"
	"errors"
	"hash/crc32"
	"io"
	"os"
	"time"
)

// An entry is magic, then the big-endian CRC-32C of its file's key and its data, then the data.
const (
	magic      = "glc1"
	headerSize = len(magic) + crc32.Size
)

// An entry's time says when it was last used, to this precision; a warm run then writes nothing.
const useResolution = 12 * time.Hour

func header(key Key, data []byte) []byte {
	table := crc32.MakeTable(crc32.Castagnoli)
	return binary.BigEndian.AppendUint32([]byte(magic), crc32.Update(crc32.Checksum(key[:], table), table, data))
}

func readEntry(name string, key Key) ([]byte, bool) {
	info, err := os.Lstat(name)
	if err != nil || !holdsEntry(info) {
		return nil, false
	}
	file, err := os.Open(name)
	if err != nil {
		return nil, false
	}
	content := make([]byte, info.Size())
	_, err = io.ReadFull(file, content)
	if errors.Join(err, file.Close()) != nil {
		return nil, false
	}
	data := content[headerSize:]
	if !bytes.Equal(content[:headerSize], header(key, data)) {
		return nil, false
	}
	markUsed(name, info)
	return data, true
}

func holdsEntry(info os.FileInfo) bool {
	return info.Mode().IsRegular() && info.Size() >= int64(headerSize) && info.Size() <= int64(maxEntryBytes+headerSize)
}

func markUsed(name string, info os.FileInfo) {
	if now := time.Now(); now.Sub(info.ModTime()) > useResolution {
		_ = os.Chtimes(name, now, now) // A read-only cache is still good to read.
	}
}

// writeAtomically leaves either the whole file or none of it at name. It does not sync: after a
// crash the checksum turns a torn entry into a miss.
func writeAtomically(scratch, name string, pieces ...[]byte) error {
	file, err := os.CreateTemp(scratch, scratchPrefix)
	if err != nil {
		return err
	}
	for _, piece := range pieces {
		if _, err = file.Write(piece); err != nil {
			break
		}
	}
	if closeErr := file.Close(); err == nil {
		err = closeErr
	}
	if err == nil {
		err = os.Rename(file.Name(), name)
	}
	if err != nil {
		return errors.Join(err, os.Remove(file.Name()))
	}
	return nil
}
