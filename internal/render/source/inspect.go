package source

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"errors"
	"io"
	"net/http"
	"path"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
)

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
	stream := &boundedReader{reader: unzipped, left: maxUnpackedBytes}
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
	case errors.Is(err, errAboveLimit):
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
