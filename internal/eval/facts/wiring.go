package facts

import (
	"context"

	"github.com/gitlint/gitlint/internal/cluster"
)

// Wiring holds the facts about Flux objects and values.
type Wiring struct {
	// SharedObjects lists the objects that several owners render.
	SharedObjects []SharedObject `json:"shared_objects"`
	// SharedReleases lists the HelmReleases, by key, that have one release name and storage namespace.
	SharedReleases [][]string `json:"shared_releases"`
	// Upgrades says, for each HelmRelease that is not suspended, what can start or repeat an upgrade.
	Upgrades []UpgradeCauses `json:"upgrades"`
	// Autoscaled lists the autoscalers' targets that state spec.replicas.
	Autoscaled []AutoscaledObject `json:"autoscaled"`
	// HelmControllers describes helm-controller wherever the cluster configures it.
	HelmControllers []HelmController `json:"helm_controllers"`
	// UndefinedVariables lists each ${NAME} that has neither a value nor a default.
	UndefinedVariables []UndefinedVariable `json:"undefined_variables"`
	// MissingDependencies lists the dependsOn entries that name nothing rendered or declared.
	MissingDependencies []MissingDependency `json:"missing_dependencies"`
	// DependencyCycles has one cycle for each group of owners that wait for each other.
	DependencyCycles []DependencyCycle `json:"dependency_cycles"`
	// EarlyResources lists the custom resources whose CRD comes only from what their own
	// Kustomization has yet to create.
	EarlyResources []EarlyResource `json:"early_resources"`
	// UnusedValues lists the supplied keys that a chart does not know and that change nothing.
	UnusedValues []UnusedValue `json:"unused_values"`
	// RepeatedValues lists the keys that a values file, ConfigMap or Secret has twice.
	RepeatedValues []RepeatedValue `json:"repeated_values"`
	// QuotedFalseValues lists the values that are the text "false", which their chart takes for true.
	QuotedFalseValues []ValuesKey `json:"quoted_false_values"`
}

func buildWiring(ctx context.Context, source *Source) (Wiring, error) {
	wiring := Wiring{
		SharedObjects:       sharedObjects(source.Head),
		SharedReleases:      sharedReleases(source.Head),
		Upgrades:            upgradeCauses(source),
		Autoscaled:          autoscaledObjects(source.Head),
		HelmControllers:     helmControllers(source.Head),
		UndefinedVariables:  undefinedVariables(source.Head),
		MissingDependencies: missingDependencies(source.Head),
		DependencyCycles:    dependencyCycles(source.Head),
		EarlyResources:      earlyResources(source.Head),
	}
	err := wiring.inspectValues(ctx, source)
	return wiring, err
}

const (
	writesAlways  = cluster.WritesAlways
	writesMerged  = cluster.WritesMerged
	writesAtTimes = cluster.WritesAtTimes
	writesOnce    = cluster.WritesOnce
	writesNever   = cluster.WritesNever
)

var (
	howWritten    = cluster.Writes
	hasFluxMarker = cluster.HasMarker
	hasMarker     = cluster.HasMarker
	isFluxGroup   = cluster.IsFluxGroup
)
