package config

import (
	"net/url"
	"path"
	"regexp"
	"slices"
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
	return listOf(r, node, what, func(item *yaml.Node) string { return r.path(item, what) })
}

func (r *reader) sources(node *yaml.Node) map[string]string {
	kinds := []string{"Bucket", "ExternalArtifact", "GitRepository", "HelmRepository", "OCIRepository"}
	sources := map[string]string{}
	for _, e := range r.entries(node, "sources", 0) {
		switch parts := strings.Split(e.key, "/"); {
		case len(parts) != 3 || slices.Contains(parts, ""):
			r.fail(e.line, "write the source %q as Kind/namespace/name, such as GitRepository/flux-system/tenants", e.key)
		case !slices.Contains(kinds, parts[0]):
			r.fail(e.line, "%q is not a kind of Flux source; %s", parts[0], suggest(parts[0], kinds))
		}
		sources[e.key] = r.path(e.value, "sources")
	}
	return sources
}

// mirrors never quotes a URL in an error, since it may hold a password.
func (r *reader) mirrors(node *yaml.Node) map[string]string {
	mirrors := map[string]string{}
	for _, e := range r.entries(node, "mirrors", 0) {
		if !strings.Contains(e.key, "://") {
			r.fail(e.line, "a mirror's key must be the start of a URL, such as https://charts.example.com")
		}
		target := r.text(e.value, "a mirror")
		parsed, err := url.Parse(target)
		if err != nil || !slices.Contains([]string{"http", "https", "oci", "ssh"}, parsed.Scheme) ||
			parsed.Host == "" || strings.HasPrefix(parsed.Host, "-") {
			r.fail(e.value.Line, "a mirror must be an http://, https://, oci:// or ssh:// URL; a local folder goes under sources")
		}
		mirrors[e.key] = target
	}
	return mirrors
}

// IsURL tells the two forms of an entry of `schemas` apart.
func IsURL(location string) bool {
	return strings.HasPrefix(location, "https://") || strings.HasPrefix(location, "http://")
}

// catalogue never quotes a URL in an error, since it may hold a token.
func (r *reader) catalogue(node *yaml.Node) string {
	location := r.text(node, "schemas")
	switch {
	case IsURL(location):
	case strings.Contains(location, "://"):
		r.fail(node.Line, "schemas: a URL must start with https:// or http://")
	default:
		return r.path(node, "schemas")
	}
	return location
}

var gitURL = regexp.MustCompile(`^((https?|ssh)://|\w[\w.-]*@\w[\w.-]*:)`)

// IsGitURL tells the two forms of `fleet` apart.
func IsGitURL(location string) bool { return gitURL.MatchString(location) }

var hasScheme = regexp.MustCompile(`^[\w+.-]+:(:|//)`)

// fleet never quotes a URL in an error, since it may hold a token.
func (r *reader) fleet(node *yaml.Node) string {
	location := r.text(node, "fleet")
	switch {
	case IsGitURL(location):
	case hasScheme.MatchString(location):
		r.fail(node.Line,
			"fleet: write a folder, or an https://, http://, ssh:// or user@host:path URL of a Git repository")
	default:
		return r.path(node, "fleet")
	}
	return location
}
