package source

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"errors"
	"io"
	"io/fs"
	"maps"
	"net/http"
	"path"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/gitlint/gitlint/internal/model"
	"github.com/gitlint/gitlint/internal/repo/tree"
)

// Unpack reads a gzipped tar into memory. Like Flux, it drops links and refuses a name that leads
// outside.
func Unpack(tgz []byte) (tree.Tree, error) { return unpack(tgz, path.Clean) }

// UnpackChart is Unpack for an archive that goes to Helm as it is. Helm takes the first part of each name for the
// chart's folder, even if it is ".", and accepts the separator of Windows. Here that folder is called "chart".
func UnpackChart(tgz []byte) (tree.Tree, error) {
	return unpack(tgz, func(name string) string {
		if _, inside, found := strings.Cut(strings.ReplaceAll(name, `\`, "/"), "/"); found {
			return path.Join("chart", inside)
		}
		return name
	})
}

func unpack(tgz []byte, rename func(string) string) (tree.Tree, error) {
	stream, err := gzip.NewReader(bytes.NewReader(tgz))
	if err != nil {
		return nil, missing("the archive is not a gzipped tar file")
	}
	files := map[string][]byte{}
	err = eachFile(stream, maxUnpackedBytes, func(name string, size int64, content io.Reader) error {
		name = rename(name)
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
	archive := tar.NewReader(bounded(stream, limit))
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
			return archiveError(&http.MaxBytesError{Limit: limit}, limit)
		case len(header.Name) > maxNameBytes:
			return tooMany("bytes in a file's name", maxNameBytes)
		}
		left -= header.Size
		name := path.Clean(header.Name)
		if name == ".." || strings.HasPrefix(name, "../") || path.IsAbs(name) && header.Typeflag != tar.TypeDir {
			return missing("the archive holds %q, which lies outside of it", header.Name)
		}
		if header.Typeflag == tar.TypeReg {
			if err := visit(header.Name, header.Size, archive); err != nil {
				return archiveError(err, limit)
			}
		}
	}
}

func archiveError(err error, limit int64) error {
	if isAboveLimit(err) {
		return tooLarge("the archive's unpacked size", limit)
	}
	if _, ok := errors.AsType[*model.LimitError](err); ok {
		return err
	}
	return missing("the archive is damaged: %v", err)
}

// An inspection says why downloaded bytes are not a whole thing of their kind. A server can send a
// file that is cut short, or a login page, with every sign of success.
type inspection func(data []byte) error

// inspectArchive reads a gzipped tar to its end, where the checksum is.
func inspectArchive(data []byte) error {
	_, err := archiveHolds(data, "")
	return err
}

func inspectChart(data []byte) error {
	found, err := archiveHolds(data, "Chart.yaml")
	if err == nil && !found {
		return errors.New("it has no Chart.yaml")
	}
	return err
}

func archiveHolds(data []byte, name string) (found bool, err error) {
	unzipped, err := gzip.NewReader(bytes.NewReader(data))
	if err != nil {
		return false, err
	}
	stream := bounded(unzipped, maxUnpackedBytes)
	for archive := tar.NewReader(stream); err == nil; {
		var header *tar.Header
		if header, err = archive.Next(); err == nil && path.Base(strings.ReplaceAll(header.Name, `\`, "/")) == name {
			found = true
		}
	}
	if errors.Is(err, io.EOF) {
		_, err = io.Copy(io.Discard, stream)
	}
	switch {
	case isAboveLimit(err):
		return true, nil // Unpack names the limit.
	case errors.Is(err, gzip.ErrHeader):
		return found, nil // Nothing reads what follows the archive.
	default:
		return found, err
	}
}

// inspectFile holds a file to the format that its name promises.
func inspectFile(name string) inspection {
	return func(data []byte) error {
		if len(bytes.TrimSpace(data)) == 0 {
			return errors.New("it is empty")
		}
		if strings.HasPrefix(http.DetectContentType(data), "text/html") && path.Ext(name) != ".html" {
			return errors.New("it is a web page")
		}
		if !slices.Contains([]string{".yaml", ".yml", ".json"}, path.Ext(name)) {
			return nil
		}
		for decoder := yaml.NewDecoder(bytes.NewReader(data)); ; {
			var document yaml.Node
			if err := decoder.Decode(&document); errors.Is(err, io.EOF) {
				return nil
			} else if err != nil {
				return err
			}
			if top := document.Content[0]; top.Kind == yaml.ScalarNode && top.Value != "" {
				return errors.New("it is plain text")
			}
		}
	}
}
