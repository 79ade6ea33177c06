package input

import (
	"context"
	"strings"

	"github.com/gitlint/gitlint/internal/model"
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
		SharedObjects:       sharedObjects(source.Facts),
		SharedReleases:      sharedReleases(source.Facts),
		Upgrades:            upgradeCauses(source),
		Autoscaled:          autoscaledObjects(source.Facts),
		HelmControllers:     helmControllers(source.Facts),
		UndefinedVariables:  undefinedVariables(source.Facts),
		MissingDependencies: missingDependencies(source.Facts),
		DependencyCycles:    dependencyCycles(source.Facts),
		EarlyResources:      earlyResources(source.Facts),
	}
	err := wiring.inspectValues(ctx, source)
	return wiring, err
}

// How an owner writes an object.
const (
	// writesAlways is at each reconciliation or upgrade.
	writesAlways = "always"
	// writesMerged leaves the fields of other managers alone.
	writesMerged = "merged"
	// writesAtTimes is a hook, or a file of crds/ that upgrades replace.
	writesAtTimes = "at-times"
	writesOnce    = "once"
	writesNever   = "never"
)

// howWritten reads the apply policy of an object that has an owner.
func howWritten(object *model.Object) string {
	const prefix = model.KustomizeGroup + "/"
	spec := model.Map(object.Owner.Object.Manifest, "spec")
	switch {
	case object.Owner.Suspended || !Applied(object):
		return writesNever
	case object.Hook != nil:
		return writesAtTimes
	case object.FromCRDFolder:
		if model.Text(spec, "install", "crds") == "CreateReplace" || model.Text(spec, "upgrade", "crds") == "CreateReplace" {
			return writesAtTimes
		}
		return writesOnce
	case object.Owner.Kind != "Kustomization":
		return writesAlways
	case hasFluxMarker(object, prefix+"ssa", "Ignore") || hasFluxMarker(object, prefix+"reconcile", "disabled"):
		return writesNever
	case hasFluxMarker(object, prefix+"ssa", "IfNotPresent"):
		return writesOnce
	case hasFluxMarker(object, prefix+"ssa", "Merge"):
		return writesMerged
	}
	return writesAlways
}

// hasFluxMarker looks for a label or annotation as Flux does, whatever the case of its value.
func hasFluxMarker(object *model.Object, key, value string) bool {
	return strings.EqualFold(model.Text(object.Manifest, "metadata", "annotations", key), value) ||
		strings.EqualFold(model.Text(object.Manifest, "metadata", "labels", key), value)
}

// isFluxGroup covers the APIs of Flux and Flux Operator, which a bootstrap installs.
func isFluxGroup(group string) bool {
	return strings.HasSuffix(group, ".fluxcd.io") || group == model.OperatorGroup
}
