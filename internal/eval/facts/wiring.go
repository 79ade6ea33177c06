package facts

import (
	"context"

	"github.com/gitlint/gitlint/internal/cluster"
)

// Wiring holds the facts about Flux objects and values.
type Wiring struct {
	// MissingDependencies lists the dependsOn entries that name nothing rendered or declared.
	MissingDependencies []MissingDependency `json:"missing_dependencies"`
	// DependencyCycles has one cycle for each group of owners that wait for each other.
	DependencyCycles []DependencyCycle `json:"dependency_cycles"`
	// EarlyResources lists the custom resources whose CRD comes only from what their own
	// Kustomization has yet to create.
	EarlyResources []EarlyResource `json:"early_resources"`
}

func buildWiring(_ context.Context, source *Source) (Wiring, error) {
	wiring := Wiring{
		MissingDependencies: missingDependencies(source.Head),
		DependencyCycles:    dependencyCycles(source.Head),
		EarlyResources:      earlyResources(source.Head),
	}
	return wiring, nil
}

const writesNever = cluster.WritesNever

var (
	howWritten = cluster.Writes
	hasMarker  = cluster.HasMarker
)
