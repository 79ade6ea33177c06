// Package order finds what Flux cannot apply in the order that a cluster sets: owners that wait for each
// other, and custom resources that come before their CRD.
package order

import (
	"context"
	"fmt"

	"github.com/gitlint/gitlint/internal/eval/facts"
	"github.com/gitlint/gitlint/internal/model"
)

// Facts is input.internal.order.
type Facts struct {
	// Cycles has one ring for each group of owners that wait for each other. Each begins with a
	// dependsOn entry.
	Cycles [][]Wait `json:"cycles"`
	// EarlyResources lists the custom resources that can be applied before their CRD.
	EarlyResources []EarlyResource `json:"early_resources"`
}

// Owner is a Kustomization, HelmRelease or ResourceSet.
type Owner struct {
	Key string `json:"key"`
	// Name is how messages spell it, with its kind.
	Name string `json:"name"`
}

// Wait is one reason for which an owner waits for another.
type Wait struct {
	From Owner `json:"from"`
	To   Owner `json:"to"`
	// Why is "dependsOn", "health" or "creation", as in package cluster.
	Why string `json:"why"`
	// Path leads to the field of From that says so.
	Path model.Path `json:"path"`
}

// Build prepares the family.
func Build(ctx context.Context, source *facts.Source) (Facts, error) {
	r := newReader(source)
	var out Facts
	for _, cycle := range source.Head.Cycles() {
		var waits []Wait
		for _, wait := range cycle {
			waits = append(waits, Wait{r.named(wait.From), r.named(wait.To), wait.Why, wait.Path})
		}
		out.Cycles = append(out.Cycles, waits)
	}
	for _, owner := range source.Cluster.Owners {
		early, err := r.earlyResources(ctx, owner)
		if err != nil {
			return out, fmt.Errorf("%s: %w", owner.Ref, err)
		}
		out.EarlyResources = append(out.EarlyResources, early...)
	}
	return out, nil
}

func (r reader) named(owner *model.Owner) Owner {
	return Owner{Key: r.Head.Key(owner.Object), Name: owner.String()}
}
