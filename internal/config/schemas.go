package config

import (
	"strings"

	"go.yaml.in/yaml/v3"
)

// IsURL tells the two forms of an entry of `schemas` apart.
func IsURL(location string) bool {
	return strings.HasPrefix(location, "https://") || strings.HasPrefix(location, "http://")
}

// schemas never quotes a URL in an error, since it may hold a token.
func (r *reader) schemas(node *yaml.Node) []string {
	var locations []string
	for _, item := range r.items(node, "schemas") {
		location := r.text(item, "schemas")
		switch {
		case IsURL(location):
		case strings.Contains(location, "://"):
			r.fail(item.Line, "schemas: a URL must start with https:// or http://")
		default:
			location = r.path(item, "schemas")
		}
		locations = append(locations, location)
	}
	return locations
}
