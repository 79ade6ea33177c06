package references

import (
	"github.com/gitlint/gitlint/internal/cluster"
	"github.com/gitlint/gitlint/internal/model"
)

// namespaces lists each namespace that is needed and was not found, once, where it is first written.
// Misspelt holds those with evidence of a mistake, which explains whatever else is missing in them.
func (r *resolver) namespaces() (broken []Broken, misspelt map[string]bool) {
	seen, misspelt := map[string]bool{"": true}, map[string]bool{}
	need := func(name string, from *model.Object, path ...string) {
		if seen[name] || !r.active(from) {
			return
		}
		seen[name] = true
		reference := cluster.Reference{From: from, Path: model.PathOf(path...), To: cluster.ID{Kind: "Namespace", Name: name}, Role: roleNamespace}
		for _, b := range r.check(reference) {
			b.Added = r.base != nil && r.base.inNamespace[name] == nil
			broken, misspelt[name] = append(broken, b), b.Removed || b.Near != nil
		}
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
	return broken, misspelt
}
