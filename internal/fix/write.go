package fix

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
)

// staged is a file's new content, complete on disk beside the file.
type staged struct{ name, target, temporary string }

// Write stores the changes in the work tree at root. Each file is replaced in one step, and none
// is unless all could be written in full and still hold what was checked.
func (c *Changes) Write(ctx context.Context, root string) (err error) {
	var files []staged
	defer func() {
		for _, file := range files {
			err = errors.Join(err, os.Remove(file.temporary))
		}
	}()
	for _, name := range slices.Sorted(maps.Keys(c.Files)) {
		file, err := c.stage(root, name)
		if file.temporary != "" {
			files = append(files, file)
		}
		if err != nil {
			return fmt.Errorf("--fix changed nothing: %s: %w", name, err)
		}
	}
	if err := ctx.Err(); err != nil {
		return err
	}
	for ; len(files) > 0; files = files[1:] {
		if err := os.Rename(files[0].temporary, files[0].target); err != nil {
			return fmt.Errorf("--fix stopped at %s: %w", files[0].name, err)
		}
	}
	return nil
}

func (c *Changes) stage(root, name string) (staged, error) {
	target := filepath.Join(root, filepath.FromSlash(name))
	// The tree hides symbolic links, so a file that it can read lies inside the root.
	checked, err := c.original.Read(name)
	if err != nil {
		return staged{}, err
	}
	present, err := os.ReadFile(target)
	if err != nil {
		return staged{}, err
	}
	if !bytes.Equal(checked, present) {
		return staged{}, errors.New("it changed while it was being checked")
	}
	info, err := os.Stat(target)
	if err != nil {
		return staged{}, err
	}
	temporary, err := os.CreateTemp(filepath.Dir(target), ".gitlint-fix-*")
	if err != nil {
		return staged{}, err
	}
	_, err = temporary.Write(c.Files[name])
	return staged{name, target, temporary.Name()}, errors.Join(err, temporary.Chmod(info.Mode().Perm()), temporary.Sync(), temporary.Close())
}
