package config

import (
	"path"
	"regexp"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"
)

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
	text := r.text(node, key)
	if !IsVersion(text) {
		r.fail(node.Line, "%s %q is not a version such as %s", key, text, example)
	}
	return strings.TrimPrefix(text, "v")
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
