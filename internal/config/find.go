package config

import (
	"errors"
	"fmt"
	"io/fs"
	"path"
)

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
