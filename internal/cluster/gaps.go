package cluster

import (
	"cmp"
	"slices"
	"strings"

	"github.com/gitlint/gitlint/internal/model"
)

// Hiders lists the owners whose unseen objects could include one with this identity. The name plays
// no part, so it may be empty.
func (x *Index) Hiders(id ID) []*model.Owner {
	var hiders []*model.Owner
	for _, owner := range x.Cluster.Owners {
		if MayHide(owner, id) {
			hiders = append(hiders, owner)
		}
	}
	return hiders
}

// MayHide reports whether an owner could apply an object that its render does not show. A release
// fills its target namespace, and those to which its values move objects. A Kustomization or ResourceSet
// fills any, unless it has a targetNamespace. All can apply cluster-scoped objects, whose ID has no namespace.
func MayHide(owner *model.Owner, id ID) bool {
	// Values that Git does not hold may switch more of a chart on.
	partial := owner.Release != nil && owner.Release.ValuesUnknown && !IsFluxGroup(id.Group) && id.Kind != CRDKind
	if owner.Rendered && !partial {
		return false
	}
	namespace := TargetNamespace(owner)
	if installer := installerOf(owner); installer != nil {
		if IsFluxGroup(id.Group) {
			return false
		}
		namespace = cmp.Or(namespace, installer.Namespace)
	}
	if namespace == "" || id.Namespace == "" || id.Namespace == Any || matches(pattern(namespace), id.Namespace) {
		return true
	}
	return owner.Release != nil && overridesNamespace(valuesOf(owner), id.Namespace)
}

// valuesOf gives a release's values, which a render that failed early has not composed.
func valuesOf(release *model.Owner) map[string]any {
	if len(release.Release.Values) > 0 {
		return release.Release.Values
	}
	return model.Map(release.Object.Manifest, "spec", "values")
}

// overridesNamespace looks for the key by which charts and their subcharts commonly move their objects.
func overridesNamespace(values map[string]any, namespace string) bool {
	isOverride := func(values any) bool {
		override := model.Text(values, "namespaceOverride")
		return override != "" && matches(pattern(override), namespace)
	}
	for _, subchart := range values {
		if isOverride(subchart) {
			return true
		}
	}
	return isOverride(values)
}

// installerOf recognises a Kustomization that applies the published manifests of Flux's own controllers.
func installerOf(owner *model.Owner) *installer {
	if owner.Source == nil || owner.Release != nil {
		return nil
	}
	installers, url := builtInFile().Installers, model.Text(owner.Source.Manifest, "spec", "url")
	if at := slices.IndexFunc(installers, func(row installer) bool { return matches(row.URL, url) }); at >= 0 {
		return &installers[at]
	}
	return nil
}

// SeldomMakes reports whether an owner is a release and the object one of Flux's own, which few charts
// hold. Those that set Flux up name theirs after the release, its namespace or a value.
func SeldomMakes(owner *model.Owner, id ID) bool {
	release := owner.Release
	if release == nil || !IsFluxGroup(id.Group) {
		return false
	}
	if !strings.Contains(owner.Name+release.Chart.Name, "flux") {
		return true
	}
	named := slices.Contains([]string{"", release.Name, TargetNamespace(owner)}, id.Name) ||
		release.ValuesUnknown || strings.Contains(id.Name, owner.Name)
	model.WalkLeaves(valuesOf(owner), func(path model.Path, leaf any) {
		// The keys below instance are a FluxInstance's fields, and no names.
		named = named || leaf == id.Name || slices.Contains(path, any(id.Name)) && path[0] != "instance"
	})
	return !named
}

// TargetNamespace is where an owner puts its objects, or "" where each object says so itself.
func TargetNamespace(owner *model.Owner) string {
	namespace := model.Text(owner.Object.Manifest, "spec", "targetNamespace")
	if owner.Kind == "HelmRelease" {
		return cmp.Or(namespace, owner.Namespace)
	}
	return namespace
}
