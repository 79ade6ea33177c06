package config

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"path"
	"strconv"

	"go.yaml.in/yaml/v3"

	"github.com/gitlint/gitlint/internal/syntax/yamlpos"
)

const maxBytes = 1 << 20

// Parse reads a config. Each line of its error is "name:line: cause".
func Parse(name string, data []byte) (*Config, error) {
	r := &reader{file: name, paths: map[string]int{}}
	c := &Config{File: name, PathLines: r.paths}
	if top := r.document(data); top != nil {
		r.config(top, c)
	}
	if err := r.err(); err != nil {
		return nil, err
	}
	return c, nil
}

// document returns the one document that is not empty, if any.
func (r *reader) document(data []byte) *yaml.Node {
	if len(data) > maxBytes {
		r.fail(1, "the file is above gitlint's limit of 1 MiB")
		return nil
	}
	if problem := yamlpos.Check(data); problem != nil {
		r.fail(problem.Line, "%s", problem.Message)
		return nil
	}
	var top *yaml.Node
	decoder := yaml.NewDecoder(bytes.NewReader(data))
	for {
		var document yaml.Node
		err := decoder.Decode(&document)
		switch {
		case errors.Is(err, io.EOF):
			return top
		case err != nil:
			r.fail(1, "%v", err)
			return nil
		case len(document.Content) == 0 || document.Content[0].ShortTag() == "!!null":
		case top != nil:
			r.fail(document.Content[0].Line, "a second document; the config is one mapping")
			return nil
		default:
			top = document.Content[0]
		}
	}
}

func (r *reader) config(top *yaml.Node, c *Config) {
	entries := r.entries(top, "the config", 0)
	if !r.knownVersion(entries) {
		return
	}
	r.read(entries, fields{
		"version":    func(*yaml.Node) {},
		"clusters":   func(n *yaml.Node) { c.Clusters = r.clusters(n) },
		"fleet":      func(n *yaml.Node) { c.Fleet = r.fleet(n) },
		"sources":    func(n *yaml.Node) { c.Sources = r.sources(n) },
		"mirrors":    func(n *yaml.Node) { c.Mirrors = r.mirrors(n) },
		"rules":      func(n *yaml.Node) { c.Rules = r.rules(n) },
		"ignore":     func(n *yaml.Node) { c.Ignore = listOf(r, n, "ignore", r.waiver) },
		"schemas":    func(n *yaml.Node) { c.Schemas = listOf(r, n, "schemas", r.catalogue) },
		"makers":     func(n *yaml.Node) { c.Tables.Makers = listOf(r, n, "makers", r.maker) },
		"references": func(n *yaml.Node) { c.Tables.References = listOf(r, n, "references", r.referrer) },
		"baseline":   func(n *yaml.Node) { c.Baseline = r.filePath(n, "baseline") },
		"policies":   func(n *yaml.Node) { c.Policies = r.pathList(n, "policies") },
	})
}

// knownVersion comes first, since a newer format's keys are not misspellings.
func (r *reader) knownVersion(entries []entry) bool {
	for _, e := range entries {
		if e.key != "version" {
			continue
		}
		switch n, err := strconv.Atoi(r.text(e.value, "version")); {
		case err != nil || n < 1:
			r.fail(e.line, "version must be %d", Version)
			return false
		case n > Version:
			r.fail(e.line, "version %d needs a newer gitlint; this one reads version %d", n, Version)
			return false
		}
	}
	return true
}

// Find reads the config at the root. Without one it takes the nearest above start, for a Flux
// repository that lies in a subfolder of another. read gives fs.ErrNotExist for a file that is absent.
func Find(start string, read func(name string) ([]byte, error)) (*Config, error) {
	dirs := []string{"."}
	for dir := start; dir != "."; dir = path.Dir(dir) {
		dirs = append(dirs, dir)
	}
	for _, dir := range dirs {
		var found string
		var text []byte
		for _, name := range []string{path.Join(dir, FileName), path.Join(dir, ShortFileName)} {
			switch data, err := read(name); {
			case errors.Is(err, fs.ErrNotExist):
			case err != nil:
				return nil, err
			case found != "":
				return nil, fmt.Errorf("there are two configs, %s and %s; keep one", found, name)
			default:
				found, text = name, data
			}
		}
		if found != "" {
			c, err := Parse(found, text)
			if err == nil && dir != "." {
				c.Rename(func(name string) string { return path.Join(dir, name) })
			}
			return c, err
		}
	}
	return &Config{}, nil
}

// Rename changes each path, for a config that does not lie at the root.
func (c *Config) Rename(renamed func(string) string) {
	lines := map[string]int{}
	move := func(name *string) {
		if *name != "" {
			line := c.PathLines[*name]
			*name = renamed(*name)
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
	if !IsGitURL(c.Fleet) {
		move(&c.Fleet)
	}
	move(&c.Baseline)
	for i := range c.Policies {
		move(&c.Policies[i])
	}
	for i, location := range c.Schemas {
		if !IsURL(location) {
			move(&c.Schemas[i])
		}
	}
	for i := range c.Ignore {
		move(&c.Ignore[i].File)
	}
	c.PathLines = lines
}
