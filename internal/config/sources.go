package config

import (
	"net/url"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
)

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
