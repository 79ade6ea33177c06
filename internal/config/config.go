// Package config reads .gitlint.yaml. It is strict: what it does not understand is an error that
// names the line, because a setting that silently does nothing looks like a check that passed.
package config

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"github.com/gitlint/gitlint/internal/model"
)

// The config's name at the repository's root, in its two spellings.
const (
	FileName      = ".gitlint.yaml"
	ShortFileName = ".gitlint.yml"
)

// Version is the newest format. A file without a version is read as version 1.
const Version = 1

// Config is a parsed config. The zero value stands for no config.
//
// Its paths are clean, slash-separated and relative to the root. All but a cluster's Path may
// start with one "../", which leads into a sibling folder of the root.
type Config struct {
	File     string
	Clusters []Cluster
	// Fleet is the folder or the Git URL of the repository whose clusters apply this one.
	Fleet string
	// Sources maps "Kind/namespace/name" of a Flux source to a folder.
	Sources map[string]string
	// Mirrors maps a URL prefix to its replacement.
	Mirrors  map[string]string
	Rules    map[string]Rule
	Ignore   []Waiver
	Policies []string
	// Schemas are catalogues of JSON schemas: folders, URLs, or templates of either.
	Schemas []string
	// Baseline is the file that --baseline would name.
	Baseline string
	// Tables are the keys makers and references.
	Tables model.Tables
	// PathLines has the line of each path above, for errors about what it names.
	PathLines map[string]int
}

// Cluster is an entry point and what Git cannot tell about it.
type Cluster struct {
	// Name is the last part of Path unless the config gives one.
	Name, Path string
	// KubeVersion and FluxVersion are as written, without a leading "v": "1.30" or "1.30.2".
	KubeVersion, FluxVersion string
	CRDs                     int
	Variables                map[string]string
	Externals                []string
	Live                     string
	Line                     int
}

// Rule overrides a rule's defaults.
type Rule struct {
	// Severity is empty where only options are set.
	Severity model.Severity
	// Options holds JSON values, with numbers as int64 or float64.
	Options map[string]any

	line        int
	optionLines map[string]int
}

// Waiver sets findings aside. An empty Object, File or Cluster matches all.
type Waiver struct {
	Rule string
	// Object is a pattern for "Kind/namespace/name" of a finding's object or of its owner.
	Object string
	// File is a pattern for the file that a finding points at.
	File    string
	Cluster string
	Reason  string
	// Until is the start of the last day on which the waiver holds, in UTC. Zero means for ever.
	Until        time.Time
	Line, Column int

	ruleLine int
}

// Expired reports whether the waiver's last day is over.
func (w Waiver) Expired(now time.Time) bool {
	return !w.Until.IsZero() && !now.Before(w.Until.AddDate(0, 0, 1))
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
			cluster.KubeVersion = cmp.Or(own.KubeVersion, cluster.KubeVersion)
			cluster.FluxVersion = cmp.Or(own.FluxVersion, cluster.FluxVersion)
			cluster.CRDs, cluster.Live = cmp.Or(own.CRDs, cluster.CRDs), cmp.Or(own.Live, cluster.Live)
			cluster.Variables = over(cluster.Variables, own.Variables)
			cluster.Externals = slices.Concat(cluster.Externals, own.Externals)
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
