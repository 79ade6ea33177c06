package lint

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/gitlint/gitlint/internal/config"
	"github.com/gitlint/gitlint/internal/eval"
	"github.com/gitlint/gitlint/internal/repo/tree"
)

func (s *Session) readSettings(context.Context) (err error) {
	if s.config, err = s.readConfig(); err != nil {
		return err
	}
	if err := s.checkSchemas(); err != nil {
		return err
	}
	for _, dir := range s.config.Policies {
		files, inside, _ := s.locate(dir)
		policies, err := policiesIn(files, inside, dir)
		if err != nil {
			return s.configError(dir, err)
		}
		s.policies = append(s.policies, policies...)
	}
	for _, dir := range s.options.Policies {
		policies, err := s.readNamedPolicies(dir)
		if err != nil {
			return fmt.Errorf("--policy: %w", err)
		}
		s.policies = append(s.policies, slices.DeleteFunc(policies, func(p eval.Policy) bool {
			return slices.ContainsFunc(s.policies, func(known eval.Policy) bool { return known.Name == p.Name })
		})...)
	}
	if s.rules, err = eval.New(s.policies, s.cache); err != nil {
		return err
	}
	if err := s.config.CheckRules(s.rules.Rules()); err != nil {
		return err
	}
	return s.config.CheckOptions(s.rules.CheckOption)
}

func (s *Session) readConfig() (*config.Config, error) {
	if file := s.options.ConfigFile; file != "" {
		data, err := s.readSetting(file)
		if err != nil {
			return nil, fmt.Errorf("--config: %w", err)
		}
		return config.Parse(s.displayName(file), data)
	}
	return config.Find(s.paths[0], func(name string) ([]byte, error) {
		if info, err := os.Lstat(filepath.Join(s.root, name)); err == nil && !info.Mode().IsRegular() {
			return nil, fmt.Errorf("%s is not a regular file; name the real one with --config", name)
		}
		files, _, _ := s.locate(name)
		return files.Read(name)
	})
}

// configIn is the config as another revision has it. One that --config names outside that revision is today's.
func (s *Session) configIn(revision tree.Tree) (*config.Config, error) {
	if s.options.ConfigFile == "" {
		return config.Find(s.paths[0], revision.Read)
	}
	data, err := revision.Read(s.config.File)
	if errors.Is(err, fs.ErrNotExist) {
		return s.config, nil
	} else if err != nil {
		return nil, err
	}
	return config.Parse(s.config.File, data)
}

// inRevision gives the name of a file or folder of the command line in the revision that is checked, if it is there.
func (s *Session) inRevision(file string) (name string, found bool) {
	name = s.displayName(file)
	kind, err := tree.Stat(s.work, name)
	return name, s.isRevision() && (kind != tree.Missing || err != nil)
}

// readSetting reads a config or a baseline that the command line names.
func (s *Session) readSetting(file string) ([]byte, error) {
	if name, found := s.inRevision(file); found {
		return s.work.Read(name)
	}
	return readNamed(file)
}

func (s *Session) readNamedPolicies(dir string) ([]eval.Policy, error) {
	name, found := s.inRevision(dir)
	if found {
		return policiesIn(s.work, name, name)
	}
	return readPolicies(dir, name)
}

// configError blames the line of the config that names a path.
func (s *Session) configError(name string, err error) error {
	if errors.Is(err, fs.ErrNotExist) {
		err = fmt.Errorf("%s does not exist, or is a link", name)
	}
	if f := s.fleet; f != nil && f.config != nil && s.config.PathLines[name] == 0 {
		return fmt.Errorf("the fleet %s: %w", f.name, f.configError(name, err))
	}
	return fmt.Errorf("%s:%d: %w", s.config.File, s.config.PathLines[name], err)
}

// displayName is a file's name in the repository, or else the name that was given.
func (s *Session) displayName(file string) string {
	if resolved, err := filepath.EvalSymlinks(file); err == nil {
		if name, isBelow := nameIn(s.root, resolved); isBelow {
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
		policies = append(policies, eval.Policy{Name: path.Join(name, strings.TrimPrefix(file, dir+"/")), Data: data, Dir: name})
		hasRego = hasRego || path.Ext(file) == ".rego"
		return err
	})
	if err == nil && !hasRego {
		err = fmt.Errorf("%s holds no .rego file", name)
	}
	return policies, err
}
