// Package owners describes what Kustomizations, HelmReleases and ResourceSets read, patch and write.
package owners

import (
	"context"
	"fmt"
	"path"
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
	// Forced lists the objects that Flux recreates when the API server refuses their update.
	Forced []Forced `json:"forced"`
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
		IdlePatches: idlePatches(source), Shared: sharedObjects(head), Forced: forcedObjects(source),
		HelmControllers: helmControllers(head),
	}
	for _, owner := range source.Cluster.Owners {
		key := head.Key(owner.Object)
		if from := owner.Source; from != nil {
			out.Sources[key] = Source{head.Key(from), from.Kind, model.Map(from.Manifest, "spec", "ref")}
		}
		if owner.Release != nil {
			out.Charts[key] = chartOf(source, owner.Release.Chart)
		}
		for _, object := range owner.Objects {
			if object.Is("batch", "Job") && model.Field(object.Manifest, "spec", "ttlSecondsAfterFinished") != nil &&
				comesBack(object) {
				out.Expiring = append(out.Expiring, head.Key(object))
			}
			if model.Field(object.Manifest, "spec", "replicas") == nil {
				continue
			}
			if ignored, corrected := DriftPolicy(object); corrected {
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
	ignored, corrected := DriftPolicy(object)
	return corrected && (object.Owner.Release == nil || !slices.Contains(ignored, "")) ||
		cluster.Writes(object) == cluster.WritesOnce
}

// DriftPolicy says whether an object's owner corrects its drift at each interval, and in which fields it does not.
func DriftPolicy(object *model.Object) (ignored []string, corrected bool) {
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

// Forced is an object under force.
type Forced struct {
	Object string `json:"object"`
	// Kind is "Kind.group", or the kind alone in the core group.
	Kind string `json:"kind"`
	// At is the field that sets force.
	At facts.Place `json:"at"`
	// Shrinks lead to the sizes that are below the base revision's.
	Shrinks []model.Path `json:"shrinks"`
}

func forcedObjects(source *facts.Source) (all []Forced) {
	for _, object := range source.Cluster.Objects {
		holder, path := cluster.Force(object)
		if holder == nil || source.Head.IsRepeat(object) || cluster.NeverReapplied(object) {
			continue
		}
		forced := Forced{
			Object: source.Head.Key(object), Kind: cluster.IDOf(object.Ref).GroupKind().String(),
			At: facts.Place{Object: source.Head.Key(holder), Path: path},
		}
		if source.Change != nil {
			if before := source.Change.Before(object); before != nil {
				forced.Shrinks = shrinks(before.Manifest, object.Manifest)
			}
		}
		all = append(all, forced)
	}
	return all
}

func shrinks(before, after map[string]any) []model.Path {
	var paths []model.Path
	for _, path := range model.Differences(before, after) {
		if path.Last() != "size" && path.Last() != "storage" {
			continue
		}
		// Items of a list may have moved, so the old size is looked up by their names.
		earlier, found := path.Align(after, before)
		old, _ := earlier.Get(before)
		now, _ := path.Get(after)
		from, wasSize := facts.ParseAmount(model.Text(old))
		to, isSize := facts.ParseAmount(model.Text(now))
		if found && wasSize && isSize && to.Value < from.Value {
			paths = append(paths, path)
		}
	}
	return paths
}

// IdlePatch is a patch whose target selects nothing in one owner's objects.
type IdlePatch struct {
	// Owner is the key of the Kustomization or HelmRelease; for a file that several read, the first.
	Owner string `json:"owner"`
	// At is the patch's target.
	At facts.Place `json:"at"`
	// Target spells the selector, such as "kind=Job name=sync".
	Target string `json:"target"`
	// Hook is the key of a hook that the target would select if post-renderers reached hooks.
	Hook string `json:"hook,omitempty"`
	// MatchesElsewhere is true where the same patch selects something in another place, or may do so
	// in an owner that was not rendered.
	MatchesElsewhere bool `json:"matches_elsewhere"`
	// AwaitsBootstrap is true where a gotk-*.yaml beside the patch is still empty, so that
	// `flux bootstrap` may yet write what the patch is for.
	AwaitsBootstrap bool `json:"awaits_bootstrap"`
}

func idlePatches(source *facts.Source) []IdlePatch {
	var patches []IdlePatch
	var matching map[string]bool
	listed := map[string]bool{}
	for _, owner := range source.Cluster.Owners {
		for _, patch := range owner.IdlePatches {
			identity := patchIdentity(patch.At)
			if model.IsUnknown(patch.Target) || listed[identity] {
				continue
			}
			listed[identity] = patch.At.File != ""
			if matching == nil {
				matching = matchingPatches(source.Cluster.Owners)
			}
			patches = append(patches, IdlePatch{
				Owner: source.Head.Key(owner.Object), At: source.Place(patch.At), Target: patch.Target,
				Hook: source.Head.Key(patch.Hook), MatchesElsewhere: matching[identity], AwaitsBootstrap: awaitsBootstrap(owner, patch.At.File),
			})
		}
	}
	return patches
}

func awaitsBootstrap(owner *model.Owner, kustomization string) bool {
	return kustomization != "" && slices.ContainsFunc([]string{"gotk-components.yaml", "gotk-sync.yaml"}, func(name string) bool {
		file := path.Join(path.Dir(kustomization), name)
		return slices.Contains(owner.Files, file) && !slices.ContainsFunc(owner.Objects, func(object *model.Object) bool { return object.File == file })
	})
}

// matchingPatches returns the identities of the patches that some owner has and does not find idle.
func matchingPatches(owners []*model.Owner) map[string]bool {
	matching := map[string]bool{}
	for _, owner := range owners {
		for _, target := range owner.MatchedPatches {
			matching[patchIdentity(target)] = true
		}
		entries := slices.Clone(model.List(owner.Object.Manifest, "spec", "patches"))
		for _, renderer := range model.List(owner.Object.Manifest, "spec", "postRenderers") {
			entries = append(entries, model.List(renderer, "kustomize", "patches")...)
		}
		idle := map[string]bool{}
		for _, patch := range owner.IdlePatches {
			idle[patchIdentity(patch.At)] = true
		}
		for _, entry := range entries {
			if identity := fmt.Sprint(entry); !idle[identity] {
				matching[identity] = true
			}
		}
	}
	return matching
}

// patchIdentity is the place of a patch in a file. A patch in a Flux object goes by its content,
// since a parent's patch copies it into each child.
func patchIdentity(target model.Place) string {
	field := target.Path
	if at := slices.Index(field, any("target")); at >= 0 {
		field = field[:at]
	}
	if target.File == "" && target.Object != nil {
		entry, _ := field.Get(target.Object.Manifest)
		return fmt.Sprint(entry)
	}
	return target.File + ":" + field.String()
}
