package render

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"errors"

	"github.com/gitlint/gitlint/internal/render/artifact"
	"github.com/gitlint/gitlint/internal/render/source"
	"github.com/gitlint/gitlint/internal/repo/tree"
)

// repack does to an OCI layer what source-controller does unless it is told to copy: it unpacks the
// layer, and packs what the ignore rules leave.
func repack(layer []byte, ignore string) ([]byte, error) {
	all, err := source.Unpack(layer)
	if err != nil {
		return nil, err
	}
	kept, err := artifact.Foreign(all).Filter(ignore)
	if err != nil {
		return nil, err
	}
	var packed bytes.Buffer
	zipper, err := gzip.NewWriterLevel(&packed, gzip.NoCompression)
	if err != nil {
		return nil, err
	}
	archive := tar.NewWriter(zipper)
	err = tree.Walk(kept, ".", func(name string, isDir bool) error {
		if isDir {
			return nil
		}
		data, err := kept.Read(name)
		if err == nil {
			err = archive.WriteHeader(&tar.Header{Name: name, Mode: 0o644, Size: int64(len(data))})
		}
		if err == nil {
			_, err = archive.Write(data)
		}
		return err
	})
	err = errors.Join(err, archive.Close(), zipper.Close())
	return packed.Bytes(), err
}
