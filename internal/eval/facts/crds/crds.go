// Package crds says what a change does to the crds/ folders of charts.
package crds

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/gitlint/gitlint/internal/admit/fluxapi"
	"github.com/gitlint/gitlint/internal/cluster"
	"github.com/gitlint/gitlint/internal/eval/facts"
	"github.com/gitlint/gitlint/internal/model"
)

// Facts is input.internal.crds.
type Facts struct {
	// FolderChanges lists the releases whose crds/ differ from the base revision's.
	FolderChanges []FolderChange `json:"folder_changes"`
}

// FolderChange is what a change does to the crds/ of a release that the base revision has too.
type FolderChange struct {
	Owner string `json:"owner"`
	// At is the field that picks the chart.
	At      facts.Place `json:"at"`
	Version string      `json:"version"`
	// Policy is upgrade.crds, with Flux's default.
	Policy string `json:"policy"`
	// Changed and Added name the CRDs that nothing else applies.
	Changed []string `json:"changed"`
	Added   []string `json:"added"`
	// ByJob is true where an upgrade runs a Job or Pod that is named for CRDs, and so will apply them.
	ByJob bool `json:"by_job"`
	// Assumes is what it takes for Flux to keep the Changed ones.
	Assumes []model.Assumption `json:"assumes"`
}

// Build prepares the family.
func Build(_ context.Context, source *facts.Source) (Facts, error) {
	if source.Base == nil {
		return Facts{}, nil
	}
	upToDate := map[string]bool{}
	for _, crd := range source.Head.CRDs() {
		upToDate[crd.Name] = upToDate[crd.Name] || source.Head.IsExternal(crd) || isReapplied(crd)
	}
	var changes []FolderChange
	for _, owner := range source.Cluster.Owners {
		old := source.Change.BaseOwner(owner.ID())
		if owner.Release == nil || old == nil || !old.Rendered ||
			old.Release.Name != owner.Release.Name || old.Release.Namespace != owner.Release.Namespace {
			continue
		}
		change := FolderChange{
			Owner: source.Head.Key(owner.Object), Version: owner.Release.Chart.Version, Policy: policyOf(owner),
		}
		for _, object := range owner.Objects {
			if !object.FromCRDFolder || !cluster.IsCRD(object.Ref) || upToDate[object.Name] {
				continue
			}
			was := source.Base.Get(cluster.IDOf(object.Ref))
			own := slices.IndexFunc(old.Objects, func(other *model.Object) bool { return other.Ref == object.Ref })
			if own >= 0 {
				was = old.Objects[own]
			}
			if was == nil {
				change.Added = append(change.Added, object.Name)
			} else if old.Release.Chart.Digest != owner.Release.Chart.Digest && differs(was, object) {
				change.Changed = append(change.Changed, object.Name)
			}
		}
		if change.Policy == "Create" && fluxapi.Has(source.Cluster.Flux.Version, fluxapi.CreateUpdatesCRDs) {
			switch _, method := source.Change.UpgradeMethods(owner); method {
			case model.HelmServerSide:
				change.Changed = nil
			case model.HelmEither:
				change.Assumes = []model.Assumption{{
					Kind: model.AssumesApplyMethod,
					Text: "Helm applies the release on the client's side, as it does one installed before Flux 2.8, " +
						"or Flux is newer than 2.9.5",
				}}
			default:
			}
		}
		if len(change.Added)+len(change.Changed) > 0 {
			change.At = source.Place(owner.Release.Chart.PickedAt)
			change.ByJob = slices.ContainsFunc(owner.Objects, appliesCRDs)
			changes = append(changes, change)
		}
	}
	return Facts{FolderChanges: changes}, nil
}

// policyOf follows helm-controller's code, whose default from Flux 2.2 is not the Skip of its manual.
func policyOf(owner *model.Owner) string {
	return cmp.Or(model.Text(owner.Object.Manifest, "spec", "upgrade", "crds"), "Create")
}

func isReapplied(crd *model.Object) bool {
	if crd.Owner == nil {
		return false
	}
	if crd.FromCRDFolder {
		return policyOf(crd.Owner) == "CreateReplace"
	}
	writes := cluster.Writes(crd)
	return writes != cluster.WritesOnce && writes != cluster.WritesNever
}

func differs(a, b *model.Object) bool {
	return a.SchemaDigest != b.SchemaDigest || !model.Equal(a.Manifest["spec"], b.Manifest["spec"])
}

// appliesCRDs recognises a Job or Pod that an upgrade runs, and that is named for CRDs.
func appliesCRDs(object *model.Object) bool {
	return (object.Kind == "Job" || object.Kind == "Pod") &&
		(object.Hook == nil || object.Hook.RunsOn("pre-upgrade", "post-upgrade")) &&
		strings.Contains(strings.ToLower(fmt.Sprint(object.Name, object.Template, object.Manifest["spec"])), "crd")
}
