package source

import (
	"archive/zip"
	"bytes"
	"cmp"
	"compress/flate"
	"context"
	"fmt"
	"io"
	"maps"
	"slices"

	"github.com/gitlint/gitlint/internal/repo/tree"
)

// A checkout is cached as a zip file, so that a run inflates only the files that it reads. A file
// above tree.MaxFileBytes is stored empty, with this comment.
const leftOut = "too large"

type checkoutFiles map[string]*zip.File

func openCheckout(data []byte) (checkoutFiles, error) {
	archive, err := zip.NewReader(bytes.NewReader(data), int64(len(data)))
	if err != nil {
		return nil, fmt.Errorf("open a cached checkout: %w", err)
	}
	files := make(checkoutFiles, len(archive.File))
	for _, file := range archive.File {
		files[file.Name] = file
	}
	return files, nil
}

func (f checkoutFiles) tree() tree.Tree {
	return tree.Index(slices.Collect(maps.Keys(f)), func(name string) ([]byte, error) {
		if f[name].Comment == leftOut || f[name].UncompressedSize64 > tree.MaxFileBytes {
			return nil, fileTooLarge(name)
		}
		content, err := f[name].Open()
		if err != nil {
			return nil, err
		}
		data := make([]byte, f[name].UncompressedSize64)
		_, err = io.ReadFull(content, data)
		return data, cmp.Or(err, content.Close())
	})
}

// pack makes the cached form of a commit.
func (r *scratchRepo) pack(ctx context.Context, commit string) (data []byte, hasModules bool, err error) {
	var packed bytes.Buffer
	archive := zip.NewWriter(&packed)
	compressor, err := flate.NewWriter(io.Discard, flate.BestSpeed)
	if err != nil {
		return nil, false, err
	}
	archive.RegisterCompressor(zip.Deflate, func(w io.Writer) (io.WriteCloser, error) {
		compressor.Reset(w)
		return compressor, nil
	})
	add := func(name string, size int64, content io.Reader) error {
		hasModules = hasModules || name == ".gitmodules"
		header := &zip.FileHeader{Name: name, Method: zip.Deflate}
		if size > tree.MaxFileBytes {
			header.Comment, content = leftOut, bytes.NewReader(nil)
		}
		file, err := archive.CreateHeader(header)
		if err != nil {
			return err
		}
		if _, err = io.Copy(file, content); err == nil && packed.Len() > maxCheckoutBytes {
			return tooLarge("the checkout's compressed size", maxCheckoutBytes)
		}
		return err
	}
	err = r.run(ctx, gitCall{args: []string{"archive", "--format=tar", commit}, read: func(stream io.Reader) error {
		return eachFile(stream, maxGitBytes, add)
	}})
	if err = cmp.Or(err, archive.Close()); err != nil {
		return nil, false, err
	}
	return packed.Bytes(), hasModules, nil
}
