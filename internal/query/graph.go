package query

import (
	"cmp"
	"slices"

	"github.com/gitlint/gitlint/internal/cluster"
	"github.com/gitlint/gitlint/internal/model"
)

// Graph is a cluster's owners, in the order in which Flux can start them on an empty cluster.
type Graph struct {
	Answer
	Owners []Node `json:"owners"`
	// Cycles has the IDs of each ring of owners that wait for each other, and so never start.
	Cycles [][]string `json:"cycles,omitempty"`
}

// Node is an owner. Others are named by ID, as Kind/namespace/name.
type Node struct {
	ID string `json:"id"`
	// Step counts from 1. An owner starts after its maker and what it depends on, so it has a later step.
	Step     int    `json:"step"`
	MadeBy   string `json:"madeBy,omitempty"`
	WaitsFor []Wait `json:"waitsFor,omitempty"`
	// Assumed marks a root that Git does not hold.
	Assumed   bool `json:"assumed,omitempty"`
	Suspended bool `json:"suspended,omitempty"`
	Rendered  bool `json:"rendered"`
}

// Wait is something that must be ready before an owner starts (dependsOn), or before it is ready itself (health).
type Wait struct {
	ID  string `json:"id"`
	Why string `json:"why"`
	// Missing is true where no such owner was rendered.
	Missing bool `json:"missing,omitempty"`
}

// Graph gives each cluster's graph.
func (c Clusters) Graph() ([]*Graph, error) {
	return ask(c, func(in asked) ([]*Graph, error) {
		graph, index := &Graph{Owners: []Node{}}, cluster.Of(in.Cluster)
		steps := index.Steps()
		for _, owner := range in.Cluster.Owners {
			node := Node{
				ID: in.ref(owner.Object).ID(), Step: steps[owner], WaitsFor: in.waits(index, owner),
				Assumed: owner.Synthetic, Suspended: owner.Suspended, Rendered: owner.Rendered,
			}
			if maker := owner.Object.Owner; maker != nil && !maker.IsBelow(owner) {
				node.MadeBy = in.ref(maker.Object).ID()
			}
			graph.Owners = append(graph.Owners, node)
		}
		slices.SortStableFunc(graph.Owners, func(a, b Node) int { return cmp.Or(a.Step-b.Step, cmp.Compare(a.ID, b.ID)) })
		for _, cycle := range index.Cycles() {
			var ring []string
			for _, wait := range cycle {
				ring = append(ring, in.ref(wait.From.Object).ID())
			}
			graph.Cycles = append(graph.Cycles, ring)
		}
		return []*Graph{graph}, nil
	})
}

func (in asked) waits(index *cluster.Index, owner *model.Owner) []Wait {
	var waits []Wait
	mask := in.masks.In(owner.Object)
	for _, needed := range owner.DependsOn {
		if needed.Found == nil {
			waits = append(waits, Wait{mask.Ref(needed.Ref).ID(), cluster.ByDependsOn, true})
		} else {
			waits = append(waits, Wait{ID: in.ref(needed.Found.Object).ID(), Why: cluster.ByDependsOn})
		}
	}
	if owner.Kind == "ResourceSet" { // It can depend on objects of any kind.
		for _, entry := range model.List(owner.Object.Manifest, "spec", "dependsOn") {
			ref := model.Ref{Kind: model.Text(entry, "kind"), Namespace: model.Text(entry, "namespace"), Name: model.Text(entry, "name")}
			waits = append(waits, Wait{ID: mask.Ref(ref).ID(), Why: cluster.ByDependsOn})
		}
	}
	for _, checked := range index.Checked(owner) {
		waits = append(waits, Wait{ID: in.ref(checked.Object).ID(), Why: cluster.ByHealth})
	}
	return waits
}
