package cluster

import (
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
	if len(found.Providers) > 0 || slices.Contains(x.always(id.GroupKind(), id.Namespace), id.Name) {
		return found
	}
	return x.Absence(id, found.Possible)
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
// What Kubernetes makes by itself has no Object.
func (x *Index) Neighbours(kind schema.GroupKind, namespace string) []Provider {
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
