package config

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"path"
	"regexp"
	"strconv"
	"strings"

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

func (r *reader) clusters(node *yaml.Node) []Cluster {
	var clusters []Cluster
	lines := map[string]int{}
	for _, item := range r.items(node, "clusters") {
		c := r.cluster(item)
		if first, taken := lines[c.Name]; taken && c.Name != "" {
			r.fail(c.Line, "the cluster on line %d is also called %q; give each its own name", first, c.Name)
		}
		lines[c.Name] = c.Line
		clusters = append(clusters, c)
	}
	return clusters
}

func (r *reader) cluster(node *yaml.Node) Cluster {
	c := Cluster{Line: node.Line}
	before := len(r.problems)
	r.read(r.entries(node, "a cluster", 0), fields{
		"name":        func(n *yaml.Node) { c.Name = r.text(n, "name") },
		"path":        func(n *yaml.Node) { c.Path = r.clusterPath(n) },
		"kubeVersion": func(n *yaml.Node) { c.KubeVersion = r.version(n, "kubeVersion", "1.34.0") },
		"fluxVersion": func(n *yaml.Node) { c.FluxVersion = r.version(n, "fluxVersion", "2.6.4") },
		"crds":        func(n *yaml.Node) { c.CRDs = r.count(n, "crds") },
		"variables":   func(n *yaml.Node) { c.Variables = r.variables(n) },
		"externals":   func(n *yaml.Node) { c.Externals = r.pathList(n, "externals") },
		"live":        func(n *yaml.Node) { c.Live = r.filePath(n, "live") },
	})
	switch {
	case len(r.problems) > before:
	case c.Path == "":
		r.fail(c.Line, "the cluster needs a path: the folder that Flux was bootstrapped with")
	case c.Name == "" && c.Path == ".":
		r.fail(c.Line, "a cluster at the root needs a name")
	case c.Name == "":
		c.Name = path.Base(c.Path)
	}
	return c
}

func (r *reader) version(node *yaml.Node, key, example string) string {
	return strings.TrimPrefix(r.valid(node, key, IsVersion, key+" %q is not a version such as "+example), "v")
}

// IsVersion reports whether text can be a version of Kubernetes or Flux: 1.30, v1.30.2+k3s1.
func IsVersion(text string) bool {
	return regexp.MustCompile(`^v?\d{1,4}\.\d{1,4}(\.\d{1,6}([-+][0-9A-Za-z.+-]+)?)?$`).MatchString(text)
}

func (r *reader) count(node *yaml.Node, key string) int {
	n, err := strconv.Atoi(r.text(node, key))
	if err != nil || n < 0 {
		r.fail(node.Line, "%s must be a whole number, 0 or more", key)
	}
	return n
}

func (r *reader) variables(node *yaml.Node) map[string]string {
	validName := regexp.MustCompile(`^[_a-zA-Z][_a-zA-Z0-9]*$`)
	variables := map[string]string{}
	for _, e := range r.entries(node, "variables", 0) {
		if !validName.MatchString(e.key) {
			r.fail(e.line, "%q is not a variable name that Flux accepts: use letters, digits and _", e.key)
		}
		variables[e.key] = r.text(e.value, "a variable")
	}
	return variables
}
