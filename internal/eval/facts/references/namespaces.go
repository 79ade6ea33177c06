package references

import (
	"context"
	"slices"

	"github.com/gitlint/gitlint/internal/cluster"
	"github.com/gitlint/gitlint/internal/model"
)

// namespaces lists each namespace that is needed and was not found, once, where it is first written.
// Misspelt holds those with evidence of a mistake, which explains whatever else is missing in them.
func (r *resolver) namespaces(ctx context.Context) (broken []Broken, misspelt map[string]bool, err error) {
	needs, misspelt := r.neededNamespaces(), map[string]bool{}
	isNew := func(name string) bool {
		return r.base != nil && r.base.inNamespace[name] == nil && !r.base.targets(name)
	}
	// Where Git makes each namespace that is in use, a new one is meant to come from Git too.
	makesSome, lacksSome := false, false
	for _, need := range needs {
		answer := r.Lookup(need.To)
		makesSome = makesSome || !r.isFluxNamespace(need.To.Name) && slices.ContainsFunc(answer.Providers, isInGit)
		lacksSome = lacksSome || answer.Presence != cluster.Present && !isNew(need.To.Name)
	}
	for _, need := range needs {
		for _, b := range r.check(need) {
			b.Added = isNew(need.To.Name)
			if b.Added && !b.Removed && b.Assumes != nil && !r.mayComeUnseen(need) {
				if makesSome && !lacksSome {
					b.Sign = "Git makes every other namespace of this cluster"
				} else {
					b.Sign, err = r.onlyInSibling(ctx, need.To)
				}
				if err != nil {
					return nil, nil, err
				}
				if b.Sign != "" {
					b.Assumes = nil
				}
			}
			broken, misspelt[need.To.Name] = append(broken, b), b.Removed && b.Assumes == nil || b.Near != nil
		}
	}
	return broken, misspelt, nil
}

// isInGit is false for a stand-in.
func isInGit(provider cluster.Provider) bool { return provider.Object.Owner != nil }

// targets reports whether an owner puts its objects in a namespace, whether or not they were rendered.
func (g *graph) targets(namespace string) bool {
	return slices.ContainsFunc(g.Cluster.Owners, func(owner *model.Owner) bool {
		return cluster.TargetNamespace(owner) == namespace || owner.Release != nil && owner.Release.StorageNamespace == namespace
	})
}

// mayComeUnseen reports whether there is a reason to think that something unseen makes a new target.
func (r *resolver) mayComeUnseen(need cluster.Reference) bool {
	u := r.unseenMakers(need, r.Lookup(need.To))
	return u.outside || u.accountsFor(need.To.Name) || r.bringsMaker(u, need.To)
}

// onlyInSibling says which other cluster of the repository makes a namespace, if one does.
func (r *resolver) onlyInSibling(ctx context.Context, id cluster.ID) (string, error) {
	for sibling, err := range r.source.Siblings(ctx) {
		if err != nil {
			return "", err
		}
		if slices.ContainsFunc(cluster.Of(sibling).Lookup(id).Providers, isInGit) {
			return "Git makes it for the cluster " + sibling.Name + ", and not for this one", nil
		}
	}
	return "", nil
}

// neededNamespaces has one reference to each namespace.
func (r *resolver) neededNamespaces() (needs []cluster.Reference) {
	seen := map[string]bool{"": true}
	need := func(name string, from *model.Object, path ...string) {
		if seen[name] || !r.active(from) {
			return
		}
		seen[name] = true
		to := cluster.ID{Kind: "Namespace", Name: name}
		needs = append(needs, cluster.Reference{From: from, Path: model.PathOf(path...), To: to, Role: roleNamespace})
	}
	for _, object := range r.Cluster.Objects {
		// A custom resource of unknown scope may only carry the namespace that kustomize stamps on everything.
		clusterScoped, known := r.Scope(cluster.IDOf(object.Ref).GroupKind())
		switch owner := object.Owner; {
		case clusterScoped || !known || seen[object.Namespace] || !r.active(object):
		case owner != nil && model.Text(owner.Object.Manifest, "spec", "targetNamespace") == object.Namespace:
			need(object.Namespace, owner.Object, "spec", "targetNamespace")
		default:
			need(object.Namespace, object, "metadata", "namespace")
		}
	}
	for _, owner := range r.Cluster.Owners {
		if owner.Kind != "HelmRelease" {
			continue
		}
		for _, key := range []string{"targetNamespace", "storageNamespace"} {
			// A chart may bring its own target namespace, or only cluster-scoped objects.
			if !owner.Rendered || key == "storageNamespace" {
				need(model.Text(owner.Object.Manifest, "spec", key), owner.Object, "spec", key)
			}
		}
	}
	return needs
}
