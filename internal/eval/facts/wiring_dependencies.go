package facts

import (
	"github.com/gitlint/gitlint/internal/cluster"
	"github.com/gitlint/gitlint/internal/model"
)

// MissingDependency is a dependsOn entry that names nothing known.
type MissingDependency struct {
	// Owner has the entry, at Path.
	Owner OwnerName  `json:"owner"`
	Path  model.Path `json:"path"`
	// Kind, Namespace and Name are what it asks for.
	Kind      string `json:"kind"`
	Namespace string `json:"namespace"`
	Name      string `json:"name"`
	// MayBeUnrendered is true where something that was not rendered could hold the target.
	MayBeUnrendered bool `json:"may_be_unrendered"`
	// Namesakes have the name, but another kind or namespace.
	Namesakes []OwnerName `json:"namesakes"`
	// Nearest is a name much like it, of the right kind and namespace.
	Nearest string `json:"nearest,omitempty"`
}

// ownerIndex finds owners by a part of their identity.
type ownerIndex struct {
	byName     map[string][]*model.Owner
	namesOf    map[objectName][]string
	unrendered []*model.Owner
}

func indexOwners(owners []*model.Owner) ownerIndex {
	index := ownerIndex{byName: map[string][]*model.Owner{}, namesOf: map[objectName][]string{}}
	for _, owner := range owners {
		index.byName[owner.Name] = append(index.byName[owner.Name], owner)
		group := objectName{kind: owner.Kind, namespace: owner.Namespace}
		index.namesOf[group] = append(index.namesOf[group], owner.Name)
		if !owner.Rendered || model.IsUnknown(owner.ID()) {
			index.unrendered = append(index.unrendered, owner)
		}
	}
	return index
}

func missingDependencies(facts *Revision) []MissingDependency {
	home := facts.Index
	if hub := facts.Cluster.Hub; hub != nil {
		home = cluster.New(hub)
	}
	index := indexOwners(home.Cluster.Owners)
	var missing []MissingDependency
	for _, owner := range facts.Cluster.Owners {
		for _, dependency := range owner.DependsOn {
			if dependency.Found != nil || owner.Suspended || !isOwnerKind(dependency.Kind) || model.IsUnknown(dependency.ID()) {
				continue
			}
			answer := home.Lookup(cluster.IDOf(dependency.Ref))
			if answer.Presence == cluster.Present {
				continue
			}
			entry := MissingDependency{
				Owner: facts.OwnerName(owner), Path: dependency.Path,
				Kind: dependency.Kind, Namespace: dependency.Namespace, Name: dependency.Name,
				// The dependent applies nothing while it waits.
				MayBeUnrendered: answer.Without(owner).Presence == cluster.Unknown,
			}
			entry.Nearest = model.Nearest(dependency.Name, index.namesOf[objectName{kind: dependency.Kind, namespace: dependency.Namespace}])
			for _, namesake := range index.byName[dependency.Name] {
				entry.Namesakes = append(entry.Namesakes, facts.OwnerName(namesake))
			}
			missing = append(missing, entry)
		}
	}
	return missing
}

// isOwnerKind leaves out what else a ResourceSet can wait for, such as a CRD that an operator makes.
func isOwnerKind(kind string) bool {
	return kind == "Kustomization" || kind == "HelmRelease" || kind == "ResourceSet"
}
