package tree

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/gitlint/gitlint/internal/cache/once"
)

// Dir reads a folder on disk. Each file is read once, so that one run sees one state of it.
func Dir(root string) Tree { return &dir{root: root} }

type dir struct {
	root     string
	files    once.Map[string, []byte]
	listings once.Map[string, []Entry]
}

func (d *dir) Read(name string) ([]byte, error) {
	return d.files.Get(name, func() ([]byte, error) {
		full, err := d.locate(name, File)
		if err != nil {
			return nil, err
		}
		info, err := os.Lstat(full)
		if err != nil {
			return nil, relative(name, err)
		}
		if info.Size() > MaxFileBytes {
			return nil, relative(name, ErrTooLarge)
		}
		data, err := os.ReadFile(full)
		return data, relative(name, err)
	})
}

func (d *dir) List(name string) ([]Entry, error) {
	return d.listings.Get(name, func() ([]Entry, error) {
		full, err := d.locate(name, Folder)
		if err != nil {
			return nil, err
		}
		found, err := os.ReadDir(full)
		entries := make([]Entry, 0, len(found))
		for _, entry := range found {
			if entry.Name() != ".git" && (entry.IsDir() || entry.Type().IsRegular()) {
				entries = append(entries, Entry{Name: entry.Name(), IsDir: entry.IsDir()})
			}
		}
		return entries, relative(name, err)
	})
}

// locate goes through the listing of each parent, and listings hide links.
func (d *dir) locate(name string, want Kind) (string, error) {
	kind, err := Stat(d, name)
	if err != nil {
		return "", err
	}
	if kind != want {
		return "", notExist(name)
	}
	return filepath.Join(d.root, filepath.FromSlash(name)), nil
}

func relative(name string, err error) error {
	if err == nil {
		return nil
	}
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		err = pathErr.Err
	}
	return &fs.PathError{Op: "read", Path: name, Err: err}
}
