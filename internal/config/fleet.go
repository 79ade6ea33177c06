package config

import (
	"cmp"
	"maps"
	"regexp"
	"slices"

	"go.yaml.in/yaml/v3"
)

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
		r.fail(node.Line, "fleet: write a folder, or an https://, http://, ssh:// or user@host:path URL of a Git repository")
	default:
		return r.path(node, "fleet")
	}
	return location
}

// InFleet returns the config with what the fleet's config says about its clusters and their sources. Where both
// speak, this one wins. Rules, policies, waivers and the baseline are never the fleet's.
func (c *Config) InFleet(fleet *Config) *Config {
	merged := *c
	merged.Sources, merged.Mirrors = over(fleet.Sources, c.Sources), over(fleet.Mirrors, c.Mirrors)
	merged.Schemas = slices.Concat(c.Schemas, fleet.Schemas)
	merged.Tables.Makers = slices.Concat(fleet.Tables.Makers, c.Tables.Makers)
	merged.Tables.References = slices.Concat(fleet.Tables.References, c.Tables.References)
	merged.Clusters = slices.Clone(fleet.Clusters)
	for i := range merged.Clusters {
		cluster := &merged.Clusters[i]
		if at := slices.IndexFunc(c.Clusters, func(own Cluster) bool { return own.Name == cluster.Name }); at >= 0 {
			own := c.Clusters[at]
			cluster.KubeVersion, cluster.FluxVersion = cmp.Or(own.KubeVersion, cluster.KubeVersion), cmp.Or(own.FluxVersion, cluster.FluxVersion)
			cluster.CRDs, cluster.Live = cmp.Or(own.CRDs, cluster.CRDs), cmp.Or(own.Live, cluster.Live)
			cluster.Variables, cluster.Externals = over(cluster.Variables, own.Variables), slices.Concat(cluster.Externals, own.Externals)
		}
	}
	return &merged
}

func over(lower, upper map[string]string) map[string]string {
	merged := map[string]string{}
	maps.Copy(merged, lower)
	maps.Copy(merged, upper)
	return merged
}
