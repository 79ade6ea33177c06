package model

import (
	"cmp"
	"fmt"
	"slices"
)

// Assumption is something that a finding rests on, and that Git does not show.
type Assumption struct {
	Kind AssumptionKind `json:"kind"`
	// Text says what was assumed, and the one setting that settles it. Reports print it after "assumes: ".
	Text string `json:"text"`
}

// AssumptionKind says what sort of thing is assumed.
type AssumptionKind string

// The kinds of assumption.
const (
	// AssumesCluster: a folder that is only guessed to be a cluster is one.
	AssumesCluster AssumptionKind = "cluster"
	// AssumesSchema: a catalogue's schema, or a built-in one that is older than the cluster, is right.
	AssumesSchema AssumptionKind = "schema"
	// AssumesMutation: no mutator that gitlint did not run writes the field.
	AssumesMutation AssumptionKind = "mutation"
	// AssumesApplyMethod: Helm applies a running release in a certain way.
	AssumesApplyMethod AssumptionKind = "apply-method"
	// AssumesNewCluster: the cluster keeps nothing from earlier commits.
	AssumesNewCluster AssumptionKind = "new-cluster"
	// AssumesOutside: nothing is made or set outside Git.
	AssumesOutside AssumptionKind = "outside"
	// AssumesUninstall: the release is uninstalled some day.
	AssumesUninstall AssumptionKind = "uninstall"
	// AssumesVersion: the cluster runs the assumed Kubernetes or Flux.
	AssumesVersion AssumptionKind = "version"
)

var assumptionKinds = []AssumptionKind{
	AssumesApplyMethod, AssumesCluster, AssumesMutation, AssumesNewCluster,
	AssumesOutside, AssumesSchema, AssumesUninstall, AssumesVersion,
}

// Check refuses an assumption of an unknown kind, or without a text.
func (a Assumption) Check() error {
	if !slices.Contains(assumptionKinds, a.Kind) {
		return fmt.Errorf("a finding assumes the kind %q, which is none of %v", a.Kind, assumptionKinds)
	}
	if a.Text == "" {
		return fmt.Errorf(`a finding's assumption %q needs a "text"`, a.Kind)
	}
	return nil
}

// Weighed gives a verdict its cluster's assumption, and makes one that assumes anything a warning at most.
// A configured severity, if there is one, counts instead. The cluster may be nil.
func (v Verdict) Weighed(cluster *Cluster, configured Severity) Verdict {
	all := slices.Concat(v.Assumes)
	for ; cluster != nil; cluster = cluster.Hub {
		if cluster.Guessed != "" {
			all = append(all, Assumption{AssumesCluster, cluster.Guessed})
		}
	}
	v.Assumes = Distinct(all)
	if len(v.Assumes) > 0 && v.Severity == Error {
		v.Severity = Warning
	}
	v.Severity = cmp.Or(configured, v.Severity)
	return v
}
