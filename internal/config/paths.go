package config

import (
	"path"
	"strings"

	"go.yaml.in/yaml/v3"
)

// path reads a path that stays in the root or in one of its sibling folders. A pull request can
// edit the config, so it must not be able to name the runner's own files.
func (r *reader) path(node *yaml.Node, what string) string {
	written := r.text(node, what)
	name := path.Clean(written)
	switch {
	case written == "":
		r.fail(node.Line, "%s needs a path", what)
	case strings.ContainsAny(written, "\\\x00"):
		r.fail(node.Line, "%s: write the path %q with forward slashes", what, written)
	case path.IsAbs(name) || strings.HasPrefix(name, "~/") || strings.Contains(strings.SplitN(name, "/", 2)[0], ":"):
		r.fail(node.Line, "%s: the path %q must be relative to the repository's root", what, written)
	case name == ".." || name == "../.." || strings.HasPrefix(name, "../../"):
		r.fail(node.Line, "%s: the path %q leads outside the repository's root and its sibling folders", what, written)
	case strings.HasPrefix(name, "../."):
		r.fail(node.Line, "%s: the path %q leads into a hidden folder outside the repository", what, written)
	default:
		if _, seen := r.paths[name]; !seen {
			r.paths[name] = node.Line
		}
		return name
	}
	return ""
}

func (r *reader) filePath(node *yaml.Node, what string) string {
	name := r.path(node, what)
	if path.Dir(name) == ".." {
		r.fail(node.Line, "%s: the file %q is outside the repository's root and its sibling folders", what, name)
	}
	return name
}

func (r *reader) clusterPath(node *yaml.Node) string {
	name := r.path(node, "path")
	if strings.HasPrefix(name, "../") {
		r.fail(node.Line, "path: a cluster's folder %q must be inside the repository", name)
	}
	return name
}

func (r *reader) pathList(node *yaml.Node, what string) []string {
	var names []string
	for _, item := range r.items(node, what) {
		names = append(names, r.path(item, what))
	}
	return names
}
