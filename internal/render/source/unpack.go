package source

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"errors"
	"io"
	"io/fs"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/gitlint/gitlint/internal/model"
	"github.com/gitlint/gitlint/internal/repo/tree"
)

// Unpack reads a gzipped tar into memory. Like Flux, it drops links and refuses a name that leads
// outside.
func Unpack(tgz []byte) (tree.Tree, error) {
	stream, err := gzip.NewReader(bytes.NewReader(tgz))
	if err != nil {
		return nil, missing("the archive is not a gzipped tar file")
	}
	files := map[string][]byte{}
	err = eachFile(stream, maxUnpackedBytes, func(name string, size int64, content io.Reader) error {
		if size > tree.MaxFileBytes {
			files[name] = nil
			return nil
		}
		files[name] = make([]byte, size)
		_, err := io.ReadFull(content, files[name])
		return err
	})
	if err != nil {
		return nil, err
	}
	return tree.Index(slices.Collect(maps.Keys(files)), func(name string) ([]byte, error) {
		if files[name] == nil {
			return nil, fileTooLarge(name)
		}
		return files[name], nil
	}), nil
}

func fileTooLarge(name string) error {
	return &fs.PathError{Op: "read", Path: name, Err: tree.ErrTooLarge}
}

// eachFile visits the regular files of a tar stream that may hold up to limit bytes.
func eachFile(stream io.Reader, limit int64, visit func(name string, size int64, content io.Reader) error) error {
	archive := tar.NewReader(&boundedReader{reader: stream, left: limit})
	left := limit // Counts sparse files too, and refuses before anything is inflated.
	for count := 1; ; count++ {
		header, err := archive.Next()
		switch {
		case errors.Is(err, io.EOF):
			return nil
		case err != nil:
			return archiveError(err, limit)
		case count > maxArchiveFiles:
			return tooMany("files in the archive", maxArchiveFiles)
		case header.Size > left:
			return archiveError(errAboveLimit, limit)
		case len(header.Name) > maxNameBytes:
			return tooMany("bytes in a file's name", maxNameBytes)
		}
		left -= header.Size
		name := path.Clean(header.Name)
		if name == ".." || strings.HasPrefix(name, "../") || path.IsAbs(name) && header.Typeflag != tar.TypeDir {
			return missing("the archive holds %q, which lies outside of it", header.Name)
		}
		if header.Typeflag == tar.TypeReg {
			if err := visit(name, header.Size, archive); err != nil {
				return archiveError(err, limit)
			}
		}
	}
}

func archiveError(err error, limit int64) error {
	if errors.Is(err, errAboveLimit) {
		return tooLarge("the archive's unpacked size", limit)
	}
	if _, ok := errors.AsType[*model.LimitError](err); ok {
		return err
	}
	return missing("the archive is damaged: %v", err)
}
