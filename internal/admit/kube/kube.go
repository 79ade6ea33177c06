// Package kube knows which APIs each version of Kubernetes has built in.
package kube

import (
	_ "embed"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/gitlint/gitlint/internal/model"
)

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

//go:embed apis.tsv
var tableText string

// api is one row of apis.tsv.
type api struct {
	apiVersion, kind, replacement string
	clusterScoped, onByDefault    bool
	first, last                   int
}

const noEnd = math.MaxInt

func (a api) existsIn(minor int) bool { return a.first <= minor && minor <= a.last }

func (a api) servedIn(minor int) bool { return a.onByDefault && a.existsIn(minor) }

type groupKind struct{ group, kind string }

// table holds every version of each built-in kind.
var table = sync.OnceValue(func() map[groupKind][]api {
	kinds, err := parseTable(tableText)
	if err != nil {
		panic(err) // The table is part of the program, and the tests read it.
	}
	return kinds
})

func parseTable(text string) (map[groupKind][]api, error) {
	kinds := map[groupKind][]api{}
	for i, line := range strings.Split(text, "\n") {
		fields := strings.Fields(line)
		if len(fields) == 0 || fields[0] == "#" {
			continue
		}
		row, err := parseRow(fields)
		if err != nil {
			return nil, fmt.Errorf("apis.tsv:%d: %w", i+1, err)
		}
		key := groupKind{groupOf(row.apiVersion), row.kind}
		kinds[key] = append(kinds[key], row)
	}
	return kinds, nil
}

func parseRow(fields []string) (api, error) {
	if len(fields) != 7 {
		return api{}, fmt.Errorf("%d columns, want 7", len(fields))
	}
	row := api{
		apiVersion:    fields[0],
		kind:          fields[1],
		clusterScoped: fields[2] == "cluster",
		last:          noEnd,
		onByDefault:   fields[5] == "on",
		replacement:   strings.TrimPrefix(fields[6], "-"),
	}
	var err error
	if row.first, err = strconv.Atoi(fields[3]); err != nil || fields[4] == "-" {
		return row, err
	}
	row.last, err = strconv.Atoi(fields[4])
	return row, err
}

func groupOf(apiVersion string) string { return model.Ref{APIVersion: apiVersion}.Group() }
