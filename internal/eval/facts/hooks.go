package facts

import "context"

// Hooks holds the facts about Helm hooks.
type Hooks struct {
	// PodNeeds lists what pre-install hooks need, and what the workloads of a release with post-install
	// or post-upgrade hooks need, where something rendered provides it.
	PodNeeds []PodNeed `json:"pod_needs"`
}

func buildHooks(_ context.Context, source *Source) (Hooks, error) {
	return Hooks{PodNeeds: podNeeds(source.Head)}, nil
}
