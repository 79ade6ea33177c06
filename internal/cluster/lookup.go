package cluster

import (
	"cmp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/gitlint/gitlint/internal/model"
)

// Presence is the answer to "does this object exist?".
type Presence string

// The three answers.
const (
	Present Presence = "present"
	Absent  Presence = "absent"
	// Unknown means that something which gitlint cannot see into could make the object.
	Unknown Presence = "unknown"
)

// Provider is a reason for an object to exist.
type Provider struct {
	// ID is what it provides. Any may stand in its name and namespace.
	ID ID
	// Object is the object itself or, with Made, the one from which a controller or a Job makes it.
	Object *model.Object
	Made   bool
	// Incidental marks one of the things that a controller makes unasked, whether or not anything needs it.
	Incidental bool
	// Stays marks what is made and outlives its maker.
	Stays bool
	// OnlyFills marks a maker that writes into an object which something else must create, and Copy a replicator's work.
	OnlyFills, Copy bool
	// Keys are the data keys of what is made. They are nil where Git does not give them all.
	Keys []string
}

// Existence is what a lookup found.
type Existence struct {
	Presence Presence
	// Providers is empty for what Kubernetes makes by itself.
	Providers []Provider
	// Possible could provide the object: Git does not settle their names.
	Possible []Provider
	// Hiders are the owners whose unseen objects could include it.
	Hiders []*model.Owner
	// Unsettled is true where Git does not give the whole name, and Outside where the object may lie in a
	// part of the cluster that is not at hand.
	Unsettled, Outside bool
}

// Lookup says whether an object exists. The namespace Any asks for it in whichever namespace.
func (x *Index) Lookup(id ID) Existence {
	id = x.Canonical(id)
	found := x.Provided(id)
	if len(found.Providers) > 0 || slices.Contains(x.always(id.GroupKind(), id.Namespace), id.Name) {
		return found
	}
	return x.Absence(id, found.Possible)
}

// Provided is the part of Lookup that finds the providers, which works while the cluster still grows.
func (x *Index) Provided(id ID) Existence {
	id = x.Canonical(id)
	found := Existence{Presence: Present}
	for _, provider := range x.Namesakes(id.GroupKind(), id.Name) {
		if provider.reaches(id) {
			found.Providers = append(found.Providers, provider)
		}
	}
	for _, provider := range x.provided().named[idIn(id.GroupKind(), "", Any)] {
		switch {
		case !provider.reaches(id) || !matches(provider.ID.Name, id.Name):
		case provider.ID.Name == Any || !provider.Made:
			found.Possible = append(found.Possible, provider)
		default:
			found.Providers = append(found.Providers, provider)
		}
	}
	return found
}

// Absence is the answer for an object that nothing is known to provide.
func (x *Index) Absence(id ID, possible []Provider) Existence {
	found := Existence{Presence: Absent, Possible: possible, Hiders: x.Hiders(id)}
	found.Unsettled = !Settled(id.Name) || id.Namespace != Any && !Settled(id.Namespace)
	found.Outside = x.Cluster.Fragment || x.FromBootstrap(id)
	if len(found.Hiders)+len(found.Possible) > 0 || found.Unsettled || found.Outside {
		found.Presence = Unknown
	}
	return found
}

// FromBootstrap reports whether an object is one that `flux bootstrap` makes, in a cluster whose root Git does not hold.
func (x *Index) FromBootstrap(id ID) bool {
	owners := x.Cluster.Owners
	return len(owners) > 0 && owners[0].Synthetic && IsFluxGroup(id.Group) && id.Name == "flux-system" &&
		slices.Contains([]string{"flux-system", owners[0].Namespace, Any}, id.Namespace)
}

func (p Provider) reaches(id ID) bool {
	return id.Namespace == "" || id.Namespace == Any || matches(p.ID.Namespace, id.Namespace)
}

// Namesakes lists the providers of a kind and name in all namespaces.
func (x *Index) Namesakes(kind schema.GroupKind, name string) []Provider {
	return x.provided().named[idIn(kind, "", name)]
}

// Neighbours lists one provider for each name that a kind has in a namespace, or for "" in the cluster.
// What Kubernetes makes by itself has no Object. The list must not be changed.
func (x *Index) Neighbours(kind schema.GroupKind, namespace string) []Provider {
	found, _ := x.neighbours.Get(idIn(kind, namespace, ""), func() ([]Provider, error) {
		return x.findNeighbours(kind, namespace), nil
	})
	return found
}

func (x *Index) findNeighbours(kind schema.GroupKind, namespace string) []Provider {
	var found []Provider
	for _, name := range x.provided().names[kind] {
		namesakes := x.Namesakes(kind, name)
		if at := slices.IndexFunc(namesakes, func(p Provider) bool { return p.reaches(ID{Namespace: namespace}) }); at >= 0 {
			found = append(found, namesakes[at])
		}
	}
	for _, name := range x.always(kind, namespace) {
		if !slices.ContainsFunc(found, func(p Provider) bool { return p.ID.Name == name }) {
			found = append(found, Provider{ID: idIn(kind, namespace, name), Incidental: true})
		}
	}
	return found
}

// always lists what Kubernetes makes of a kind in a namespace, and the namespace in which Flux already runs.
func (x *Index) always(kind schema.GroupKind, namespace string) []string {
	var names []string
	for _, entry := range x.tables().kinds[kind].Always {
		if name := strings.TrimPrefix(entry, namespace+"/"); !strings.Contains(name, "/") {
			names = append(names, name)
		}
	}
	if kind == (schema.GroupKind{Kind: "Namespace"}) && !x.Cluster.Remote && len(x.Cluster.Owners) > 0 {
		names = append(names, x.Cluster.Owners[0].Namespace)
	}
	return names
}

// Hiders lists the owners whose unseen objects could include one with this identity. The name plays
// no part, so it may be empty. The list must not be changed.
func (x *Index) Hiders(id ID) []*model.Owner {
	id.Name = ""
	hiders, _ := x.hiders.Get(id, func() (hiders []*model.Owner, _ error) {
		for _, owner := range x.Cluster.Owners {
			if MayHide(owner, id) {
				hiders = append(hiders, owner)
			}
		}
		return slices.Clip(hiders), nil
	})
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
