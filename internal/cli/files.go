package cli

import (
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"path/filepath"
)

// writeFile writes a file that the user named, whole or not at all.
func (s *session) writeFile(name string, data []byte) error {
	if err := s.write(s.path(name), data); err != nil {
		return fmt.Errorf("write %s: %w", name, err)
	}
	return nil
}

func (s *session) write(path string, data []byte) error {
	// A pull request may have put links in the working directory, so none may lead out of it.
	if relative, err := filepath.Rel(s.options.Dir, path); err == nil && filepath.IsLocal(relative) && !isRoot(s.options.Dir) {
		return replaceFile(s.options.Dir, relative, data)
	}
	if info, err := os.Lstat(path); err == nil && !info.Mode().IsRegular() {
		return os.WriteFile(path, data, 0o600) // A pipe or a device, such as /dev/stdout.
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return err
	}
	return replaceFile(filepath.Dir(path), filepath.Base(path), data)
}

func replaceFile(dir, name string, data []byte) (err error) {
	root, err := os.OpenRoot(dir)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, root.Close()) }()
	if info, err := root.Lstat(name); err == nil && info.IsDir() {
		return errors.New("it is a folder")
	}
	if err := root.MkdirAll(filepath.Dir(name), 0o755); err != nil {
		return err
	}
	temporary := filepath.Join(filepath.Dir(name), ".gitlint-"+rand.Text())
	if err = root.WriteFile(temporary, data, 0o666); err == nil {
		err = root.Rename(temporary, name)
	}
	if err != nil {
		return errors.Join(err, root.RemoveAll(temporary))
	}
	return nil
}

// isRoot is true for the top of the file system, which is no checkout and holds /dev.
func isRoot(dir string) bool { return dir == filepath.Dir(dir) }
