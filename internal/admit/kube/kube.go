// Package kube knows which APIs each version of Kubernetes has built in.
package kube

import "slices"

// NewestMinor is the newest Kubernetes 1.x that the table describes.
const NewestMinor = 37

// APIs lists what Kubernetes 1.minor serves by default, as Helm's .Capabilities does: both
// "group/version" and "group/version/Kind", sorted.
func APIs(minor int) []string {
	var names []string
	for _, versions := range table() {
		for _, row := range versions {
			if row.servedIn(minor) {
				names = append(names, row.apiVersion, row.apiVersion+"/"+row.kind)
			}
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// Scope reports whether a built-in kind is cluster-scoped. The core group is "".
func Scope(group, kind string) (clusterScoped, known bool) {
	versions := table()[groupKind{group, kind}]
	if len(versions) == 0 {
		return false, false
	}
	return versions[0].clusterScoped, true
}

// Status is how one version of Kubernetes treats an apiVersion and kind.
type Status struct {
	// BuiltIn is true where some Kubernetes has this kind in this group, in whatever version.
	BuiltIn bool
	// Served is true where the API is served by default.
	Served bool
	// Optional is true where the API is off by default and --runtime-config can turn it on.
	Optional bool
	// IntroducedIn is the first minor with the API, set only if that is a later one.
	IntroducedIn int
	// RemovedIn is the first minor without the API, set only if it is gone.
	RemovedIn int
	// Replacement is an apiVersion in which this minor serves the kind, if the API is not served.
	Replacement string
}

// Lookup says how Kubernetes 1.minor treats an apiVersion and kind.
func Lookup(apiVersion, kind string, minor int) Status {
	versions := table()[groupKind{groupOf(apiVersion), kind}]
	status := Status{BuiltIn: len(versions) > 0}
	if i := slices.IndexFunc(versions, func(row api) bool { return row.apiVersion == apiVersion }); i >= 0 {
		row := versions[i]
		status.Served = row.servedIn(minor)
		status.Optional = row.existsIn(minor) && !row.onByDefault
		if minor < row.first {
			status.IntroducedIn = row.first
		}
		if minor > row.last {
			status.RemovedIn = row.last + 1
		}
		if row.replacement != "" {
			versions = table()[groupKind{groupOf(row.replacement), kind}]
		}
	}
	if !status.Served {
		status.Replacement = bestServed(versions, minor)
	}
	return status
}

// bestServed picks the served version that will last longest, and of those the newest.
func bestServed(versions []api, minor int) string {
	var best api
	for _, row := range versions {
		if row.servedIn(minor) && (row.last > best.last || row.last == best.last && row.first > best.first) {
			best = row
		}
	}
	return best.apiVersion
}
