package kube

import (
	_ "embed"
	"fmt"
	"math"
	"strconv"
	"strings"
	"sync"
)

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

func groupOf(apiVersion string) string {
	group, _, found := strings.Cut(apiVersion, "/")
	if !found {
		return ""
	}
	return group
}
