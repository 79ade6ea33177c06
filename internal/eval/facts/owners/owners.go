// Package owners describes what Kustomizations, HelmReleases and ResourceSets read, patch and write.
package owners

import (
	"context"
	"slices"

	"github.com/gitlint/gitlint/internal/cluster"
	"github.com/gitlint/gitlint/internal/eval/facts"
	"github.com/gitlint/gitlint/internal/model"
)

// Facts is input.internal.owners.
type Facts struct {
	// Sources holds what each owner is read from, by the owner's key. It lacks a source that Git does not declare.
	Sources map[string]Source `json:"sources"`
	// Charts says how each HelmRelease, by its key, picks its chart.
	Charts map[string]Chart `json:"charts"`
	// IdlePatches lists the patches whose target selects nothing.
	IdlePatches []IdlePatch `json:"idle_patches"`
	// Shared lists the objects that several owners render.
	Shared []SharedObject `json:"shared"`
	// Corrected has the key of each object with a spec.replicas whose drift its owner corrects, and the
	// JSON pointers that the owner ignores in it.
	Corrected map[string][]string `json:"corrected"`
	// Expiring lists the Jobs with a TTL that their owner creates again once they are gone.
	Expiring []string `json:"expiring"`
	// HelmControllers describes helm-controller wherever the cluster configures it.
	HelmControllers []HelmController `json:"helm_controllers"`
}

// Source is a Flux source. For a remote cluster it lies in the hub, and so not in input.objects.
type Source struct {
	Object string `json:"object"`
	Kind   string `json:"kind"`
	// Ref is its spec.ref.
	Ref map[string]any `json:"ref"`
}

// Chart is a release's choice of chart.
type Chart struct {
	// Wanted is the version, range or tag as written at WantedAt. Floating is true where it can move.
	Wanted   string      `json:"wanted"`
	WantedAt facts.Place `json:"wanted_at"`
	Floating bool        `json:"floating"`
	// RevisionAt is present under reconcileStrategy: Revision.
	RevisionAt *facts.Place `json:"revision_at"`
	// Local is true for a chart in the repository that is checked.
	Local bool `json:"local"`
}

// Build prepares the family.
func Build(_ context.Context, source *facts.Source) (Facts, error) {
	head := source.Head
	out := Facts{
		Sources: map[string]Source{}, Charts: map[string]Chart{}, Corrected: map[string][]string{},
		IdlePatches: idlePatches(source), Shared: sharedObjects(head), HelmControllers: helmControllers(head),
	}
	for _, owner := range source.Cluster.Owners {
		key := head.Key(owner.Object)
		if from := owner.Source; from != nil {
			out.Sources[key] = Source{Object: head.Key(from), Kind: from.Kind, Ref: model.Map(from.Manifest, "spec", "ref")}
		}
		if owner.Release != nil {
			out.Charts[key] = chartOf(source, owner.Release.Chart)
		}
		for _, object := range owner.Objects {
			if object.Is("batch", "Job") && model.Field(object.Manifest, "spec", "ttlSecondsAfterFinished") != nil && comesBack(object) {
				out.Expiring = append(out.Expiring, head.Key(object))
			}
			if model.Field(object.Manifest, "spec", "replicas") == nil {
				continue
			}
			if ignored, corrected := driftPolicy(object); corrected {
				out.Corrected[head.Key(object)] = ignored
			}
		}
	}
	return out, nil
}

func chartOf(source *facts.Source, chart model.Chart) Chart {
	found := Chart{Wanted: chart.Wanted, WantedAt: source.Place(chart.PickedAt), Floating: chart.Floating, Local: chart.Dir != ""}
	if chart.Revisioned {
		found.RevisionAt = new(source.Place(chart.StrategyAt))
	}
	return found
}

// comesBack reports whether an object that is deleted from the cluster is created again.
func comesBack(object *model.Object) bool {
	ignored, corrected := driftPolicy(object)
	return corrected && (object.Owner.Release == nil || !slices.Contains(ignored, "")) || cluster.Writes(object) == cluster.WritesOnce
}

func driftPolicy(object *model.Object) (ignored []string, corrected bool) {
	if writes := cluster.Writes(object); writes != cluster.WritesAlways && writes != cluster.WritesMerged {
		return nil, false
	}
	settings := model.Map(object.Owner.Object.Manifest, "spec")
	if object.Owner.Release != nil {
		settings = model.Map(settings, "driftDetection")
		if settings["mode"] != "enabled" || cluster.HasMarker(object, model.HelmGroup+"/driftDetection", "disabled") {
			return nil, false
		}
	}
	return cluster.IgnoredBy(model.List(settings, "ignore"), object), true
}
