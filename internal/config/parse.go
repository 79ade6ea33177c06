package config

import (
	"bytes"
	"errors"
	"io"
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
