package facts

import (
	"slices"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/gitlint/gitlint/internal/cluster"
	"github.com/gitlint/gitlint/internal/model"
)

// EarlyResource is a custom resource that its Kustomization applies before its CRD can exist.
type EarlyResource struct {
	Object string `json:"object"`
	// Owner is the Kustomization. Provider brings the CRD.
	Owner    OwnerName `json:"owner"`
	Provider OwnerName `json:"provider"`
	// Beside is true where Owner applies Provider itself, and not through another Kustomization.
	Beside bool `json:"beside"`
	// Repeat is true where an earlier resource has the same Owner and Provider.
	Repeat bool `json:"repeat"`
	// BootstrappedByHelm is true where a HelmRelease holds Flux itself. Something outside Flux then
	// installs charts first, and usually their CRDs too.
	BootstrappedByHelm bool `json:"bootstrapped_by_helm"`
	// MayBeUnrendered is true where something else, which was not rendered, could bring the CRD.
	MayBeUnrendered bool `json:"may_be_unrendered"`
}

// Definitions holds the CRDs by the kind that they define, but for Flux's own.
func (f *Revision) Definitions() map[schema.GroupKind][]*model.Object {
	definitions := map[schema.GroupKind][]*model.Object{}
	for _, crd := range f.OfKind("apiextensions.k8s.io", "CustomResourceDefinition") {
		defines := schema.GroupKind{Group: model.Text(crd.Manifest, "spec", "group"), Kind: model.Text(crd.Manifest, "spec", "names", "kind")}
		if !cluster.IsFluxGroup(defines.Group) {
			definitions[defines] = append(definitions[defines], crd)
		}
	}
	return definitions
}

func earlyResources(facts *Revision) []EarlyResource {
	definitions := facts.Definitions()
	unrendered := indexOwners(facts.Cluster.Owners).unrendered
	byHelm := slices.ContainsFunc(facts.Cluster.Owners, func(owner *model.Owner) bool {
		return owner.Release != nil && slices.Contains([]string{"flux-operator", "flux-instance", "flux2"}, owner.Release.Chart.Name)
	})
	var early []EarlyResource
	for _, owner := range facts.Cluster.Owners {
		if owner.Kind != "Kustomization" {
			continue
		}
		// Whatever the Kustomization has yet to create cannot help it.
		hidden := facts.Cluster.Fragment || slices.ContainsFunc(unrendered, func(other *model.Owner) bool { return !isBelow(other, owner) })
		seen := map[*model.Owner]bool{}
		for _, object := range owner.Objects {
			provider := laterProvider(definitions[cluster.IDOf(object.Ref).GroupKind()], owner)
			if provider != nil && howWritten(object) != writesNever {
				early = append(early, EarlyResource{
					Object: facts.Key(object), Owner: facts.OwnerName(owner), Provider: facts.OwnerName(provider),
					Beside: provider.Object.Owner == owner, Repeat: seen[provider], BootstrappedByHelm: byHelm, MayBeUnrendered: hidden,
				})
				seen[provider] = true
			}
		}
	}
	return early
}

// laterProvider is nil unless each copy of a CRD comes from something that owner must create first.
func laterProvider(crds []*model.Object, owner *model.Owner) *model.Owner {
	var provider *model.Owner
	for _, crd := range crds {
		if !isBelow(crd.Owner, owner) || isBelow(owner, crd.Owner) {
			return nil
		}
		if provider == nil || crd.Owner.Object.Owner == owner {
			provider = crd.Owner
		}
	}
	return provider
}
