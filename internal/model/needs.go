package model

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
