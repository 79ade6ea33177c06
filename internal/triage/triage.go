// Package triage decides which findings are shown: it applies waivers, the baseline and the base
// revision, joins what several clusters share, and puts the result in a stable order.
package triage

import (
	"time"

	"github.com/gitlint/gitlint/internal/config"
	"github.com/gitlint/gitlint/internal/model"
	"github.com/gitlint/gitlint/internal/repo/tree"
)

// The reasons of suppressed findings. A waiver's own reason follows ReasonWaived.
const (
	ReasonWaived   = "waived: "
	ReasonBaseline = "in the baseline"
	ReasonBase     = "already in the base revision"
)

// Known names a finding in one cluster.
type Known struct{ Cluster, Fingerprint string }

// Input is what a run found, and what may set it aside.
type Input struct {
	// Findings have one cluster each.
	Findings []model.Finding
	// InBase has the base revision's findings. It is nil exactly when there is no base.
	InBase map[Known]model.Severity
	// BaseRepo, if set, lets an idle waiver that the base already had be set aside.
	BaseRepo tree.Tree
	// Accepted are the findings that this change alone may have.
	Accepted []Acceptance
	// Committing is true in the hook of a commit, whose message does not exist yet.
	Committing bool
	Baseline   *Baseline
	Config     *config.Config
	Rules      []model.Rule
	// Labels let a waiver name a cluster as the text does.
	Labels model.Labels
	Repo   tree.Tree
	// Files are those that the run read, where waiver comments are looked for.
	Files []string
	// Partial marks a run that left out clusters or objects, whose findings a waiver may be for.
	Partial bool
	// Live is true where the rules about the running cluster had a snapshot.
	Live bool
	// Network is true where registries were asked about images.
	Network bool
	Now     time.Time
}

// Apply splits findings into those to show and those set aside. In the result, a fingerprint is
// unique within each cluster.
func Apply(in Input) (kept, suppressed []model.Finding, err error) {
	if in.Config == nil {
		in.Config = &config.Config{}
	}
	waivers, err := in.waivers()
	if err != nil {
		return nil, nil, err
	}
	judged := make([]model.Finding, 0, len(in.Findings))
	for _, f := range in.Findings {
		f.Reason = in.reason(f, waivers)
		judged = append(judged, f)
	}
	judged = append(judged, in.unused(waivers)...)

	kept, suppressed = []model.Finding{}, []model.Finding{}
	for _, f := range merge(judged) {
		if f.Reason == "" {
			kept = append(kept, f)
		} else {
			suppressed = append(suppressed, f)
		}
	}
	in.offerAcceptance(kept)
	return kept, suppressed, nil
}

// reason says why a finding is set aside. Waivers come first, so that they count as used.
func (in Input) reason(f model.Finding, waivers *waiverSet) string {
	if reason := waivers.waive(f, in.Labels); reason != "" {
		return ReasonWaived + reason
	}
	if Baseline(in.InBase).has(f) {
		return ReasonBase
	}
	if reason := in.accepted(f); reason != "" {
		return reason
	}
	if in.InBase != nil && f.Rule == model.NotRendered {
		return "" // The change touches something unchecked, which no baseline can have accepted.
	}
	if in.Baseline != nil && in.Baseline.has(f) {
		return ReasonBaseline
	}
	return ""
}

func knownOf(f model.Finding) Known { return Known{clusterOf(f), f.Fingerprint} }

func clusterOf(f model.Finding) string {
	if len(f.Clusters) == 0 {
		return ""
	}
	return f.Clusters[0]
}
