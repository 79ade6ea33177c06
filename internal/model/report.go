package model

import (
	"fmt"
	"slices"
	"strings"
)

// Labels has a name for people for each cluster whose own name says nothing. Text shows the label.
// What programs read and what is stored has the name.
type Labels map[string]string

// Of gives a cluster's label, or else its name. A remote cluster's begins with its hub's.
func (l Labels) Of(cluster string) string {
	for name, label := range l {
		if rest, found := strings.CutPrefix(cluster, name); found && (rest == "" || rest[0] == '/') {
			return label + rest
		}
	}
	return cluster
}

// Name is the reverse of Of.
func (l Labels) Name(label string) string {
	reverse := Labels{}
	for name, known := range l {
		reverse[known] = name
	}
	return reverse.Of(label)
}

// Labelled is the report as people read it.
func (r *Report) Labelled() *Report {
	labelled := *r
	for _, findings := range []*[]Finding{&labelled.Findings, &labelled.Suppressed, &labelled.Fixed} {
		*findings = slices.Clone(*findings)
		for i, f := range *findings {
			(*findings)[i].Clusters = slices.Clone(f.Clusters)
			for k, name := range f.Clusters {
				(*findings)[i].Clusters[k] = r.Labels.Of(name)
			}
		}
	}
	return &labelled
}

// What a rule may need of a run, besides facts.
const (
	NeedsBase    = "base"
	NeedsLive    = "live"
	NeedsNetwork = "network"
)

// Given says what a run has: a base revision, a snapshot, and leave to ask registries about images.
type Given struct{ Base, Live, Network bool }

// Lacks returns the first of a rule's needs that is not given, or "".
func (g Given) Lacks(rule Rule) string {
	for _, need := range rule.Needs {
		if need == NeedsBase && !g.Base || need == NeedsLive && !g.Live || need == NeedsNetwork && !g.Network {
			return need
		}
	}
	return ""
}

// SkippedRule is a rule that did not run, and the need that was not met.
type SkippedRule struct {
	Rule  string `json:"rule"`
	Needs string `json:"needs"`
}

// Listed spells names for a message, and cuts a long list short.
func Listed(names []string) string {
	const shown = 4
	names = Sorted(names)
	if len(names) > shown+1 {
		return fmt.Sprintf("%s and %d more", strings.Join(names[:shown], ", "), len(names)-shown)
	}
	return strings.Join(names, ", ")
}

// Enumerate is "a, b and c".
func Enumerate(words []string) string {
	last := len(words) - 1
	if last < 1 {
		return strings.Join(words, "")
	}
	return strings.Join(words[:last], ", ") + " and " + words[last]
}

// LimitError says that an input passed one of gitlint's own limits. Flux may well accept it.
type LimitError struct {
	// What is measured, such as "file size"; Limit is the bound with its unit.
	What, Limit string
}

func (e *LimitError) Error() string {
	return fmt.Sprintf("%s is above gitlint's limit of %s", e.What, e.Limit)
}
