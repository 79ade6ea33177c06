package owners

import (
	"fmt"
	"path"
	"slices"

	"github.com/gitlint/gitlint/internal/eval/facts"
	"github.com/gitlint/gitlint/internal/model"
)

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
