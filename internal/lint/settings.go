package lint

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"github.com/gitlint/gitlint/internal/config"
	"github.com/gitlint/gitlint/internal/eval"
	"github.com/gitlint/gitlint/internal/repo/tree"
)

func (e *Engine) readSettings() (err error) {
	if e.config, err = e.readConfig(); err != nil {
		return err
	}
	if err := e.checkSchemas(); err != nil {
		return err
	}
	for _, dir := range e.config.Policies {
		files, inside, _ := e.locate(dir)
		policies, err := policiesIn(files, inside, dir)
		if err != nil {
			return e.configError(dir, err)
		}
		e.policies = append(e.policies, policies...)
	}
	for _, dir := range e.options.Policies {
		policies, err := readPolicies(dir, e.displayName(dir))
		if err != nil {
			return fmt.Errorf("--policy: %w", err)
		}
		e.policies = append(e.policies, slices.DeleteFunc(policies, func(p eval.Policy) bool {
			return slices.ContainsFunc(e.policies, func(known eval.Policy) bool { return known.Name == p.Name })
		})...)
	}
	if e.rules, err = eval.New(e.policies, e.cache); err != nil {
		return err
	}
	if err := e.config.CheckRules(e.rules.Rules()); err != nil {
		return err
	}
	return e.config.CheckOptions(e.rules.CheckOption)
}

// readConfig takes the named file, or the one at the root. Without those it takes the nearest above
// the first PATH, for a Flux repository that lies in a subfolder of another.
func (e *Engine) readConfig() (*config.Config, error) {
	if e.options.ConfigFile != "" {
		data, err := readNamed(e.options.ConfigFile)
		if err != nil {
			return nil, fmt.Errorf("--config: %w", err)
		}
		return config.Parse(e.displayName(e.options.ConfigFile), data)
	}
	dirs := []string{"."}
	for dir := e.paths[0]; dir != "."; dir = path.Dir(dir) {
		dirs = append(dirs, dir)
	}
	for _, dir := range dirs {
		names := slices.DeleteFunc([]string{path.Join(dir, config.FileName), path.Join(dir, config.ShortFileName)}, func(name string) bool {
			_, err := os.Lstat(filepath.Join(e.root, name))
			if e.options.Head != "" {
				_, err = e.disk.Read(name)
			}
			return errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR)
		})
		if len(names) == 0 {
			continue
		}
		if len(names) > 1 {
			return nil, fmt.Errorf("there are two configs, %s and %s; keep one", names[0], names[1])
		}
		name := names[0]
		data, err := e.disk.Read(name)
		if errors.Is(err, fs.ErrNotExist) {
			return nil, fmt.Errorf("%s is not a regular file; name the real one with --config", name)
		}
		if err != nil {
			return nil, err
		}
		parsed, err := config.Parse(name, data)
		if err != nil {
			return nil, err
		}
		return movedTo(parsed, dir), nil
	}
	return &config.Config{}, nil
}

// movedTo makes the paths of a config in a subfolder start at the root.
func movedTo(c *config.Config, dir string) *config.Config {
	lines := map[string]int{}
	move := func(name *string) {
		if *name != "" && dir != "." {
			line := c.PathLines[*name]
			*name = path.Join(dir, *name)
			lines[*name] = line
		}
	}
	for i := range c.Clusters {
		move(&c.Clusters[i].Path)
		move(&c.Clusters[i].Live)
		for k := range c.Clusters[i].Externals {
			move(&c.Clusters[i].Externals[k])
		}
	}
	for id, folder := range c.Sources {
		move(&folder)
		c.Sources[id] = folder
	}
	move(&c.Baseline)
	for i := range c.Policies {
		move(&c.Policies[i])
	}
	for i, location := range c.Schemas {
		if !config.IsURL(location) {
			move(&c.Schemas[i])
		}
	}
	for i := range c.Ignore {
		move(&c.Ignore[i].File)
	}
	if dir != "." {
		c.PathLines = lines
	}
	return c
}

// configError blames the line of the config that names a path.
func (e *Engine) configError(name string, err error) error {
	if errors.Is(err, fs.ErrNotExist) {
		err = fmt.Errorf("%s does not exist, or is a link", name)
	}
	return fmt.Errorf("%s:%d: %w", e.config.File, e.config.PathLines[name], err)
}

// displayName is a file's name in the repository, or else the name that was given.
func (e *Engine) displayName(file string) string {
	if resolved, err := filepath.EvalSymlinks(file); err == nil {
		if name, isBelow := nameIn(e.root, resolved); isBelow {
			return name
		}
	}
	return filepath.ToSlash(file)
}

// Snapshots of large clusters are far larger than manifests.
const maxNamedBytes = 512 << 20

// readNamed reads a file that the command line names, which may be a link or a pipe.
func readNamed(file string) ([]byte, error) {
	if info, err := os.Stat(file); err == nil && info.Size() > maxNamedBytes {
		return nil, fmt.Errorf("%s is above gitlint's limit of %d MiB", file, maxNamedBytes>>20)
	}
	return os.ReadFile(file)
}

// ReadPolicies reads the Rego and data files below a folder.
func ReadPolicies(dir string) ([]eval.Policy, error) {
	name := filepath.ToSlash(dir)
	if here, err := os.Getwd(); err == nil {
		if inside, isBelow := nameIn(here, dir); isBelow {
			name = inside
		}
	}
	return readPolicies(dir, name)
}

func readPolicies(dir, name string) ([]eval.Policy, error) {
	resolved, err := filepath.EvalSymlinks(dir)
	if err != nil {
		return nil, fmt.Errorf("%s does not exist", name)
	}
	return policiesIn(tree.Dir(filepath.Dir(resolved)), filepath.Base(resolved), name)
}

// policiesIn reads a folder or a single file, which is shown as name.
func policiesIn(files tree.Tree, dir, name string) ([]eval.Policy, error) {
	if data, err := files.Read(dir); err == nil {
		return []eval.Policy{{Name: name, Data: data, Dir: path.Dir(name)}}, nil
	}
	var policies []eval.Policy
	hasRego := false
	err := tree.Walk(files, dir, func(file string, isDir bool) error {
		if strings.HasPrefix(path.Base(file), ".") && isDir {
			return fs.SkipDir
		}
		if isDir || !slices.Contains([]string{".rego", ".json", ".yaml", ".yml"}, path.Ext(file)) {
			return nil
		}
		data, err := files.Read(file)
		policies, hasRego = append(policies, eval.Policy{Name: path.Join(name, strings.TrimPrefix(file, dir+"/")), Data: data, Dir: name}), hasRego || path.Ext(file) == ".rego"
		return err
	})
	if err == nil && !hasRego {
		err = fmt.Errorf("%s holds no .rego file", name)
	}
	return policies, err
}
