package query

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/gitlint/gitlint/internal/cluster/secret"
	"github.com/gitlint/gitlint/internal/model"
)

// Among says which objects a name is looked for among. Its text is what messages call one.
type Among string

// The sets of objects.
const (
	Objects  Among = "object"
	Owners   Among = "owner"
	Releases Among = "release"
	// Kinds and Namespaces are only for Names.
	Kinds      Among = "kind"
	Namespaces Among = "namespace"
)

// AField is the What of an UnknownError about a field.
const AField = "field"

func (a Among) in(cluster *model.Cluster) []*model.Object {
	if a != Owners && a != Releases {
		return cluster.Objects
	}
	var objects []*model.Object
	for _, owner := range cluster.Owners {
		if a == Owners || owner.Release != nil {
			objects = append(objects, owner.Object)
		}
	}
	return objects
}

func (a Among) spell(ref model.Ref) string {
	switch a {
	case Releases:
		return ref.NamespacedName()
	case Kinds:
		return ref.Kind
	case Namespaces:
		return ref.Home()
	default:
		return ref.ID()
	}
}

// UnknownError says that nothing has a name.
type UnknownError struct {
	What, Name string
	// Nearest are the names that come closest, the closest first.
	Nearest []string
}

func (e *UnknownError) Error() string {
	text := fmt.Sprintf("there is no %s %q", e.What, e.Name)
	if len(e.Nearest) > 0 {
		text += "; did you mean " + strings.Join(e.Nearest, " or ") + "?"
	}
	return text
}

// named finds what a person means by [KIND/][NAMESPACE/]NAME. The name may lack a generator's hash, and may be
// masked as gitlint prints it. It must mean one thing in each cluster.
func (a Among) named(clusters []*model.Cluster, name string) (map[*model.Object]bool, error) {
	picked := map[*model.Object]bool{}
	for _, cluster := range clusters {
		objects, err := a.find(cluster, name)
		if err != nil {
			return nil, err
		}
		for _, object := range objects {
			picked[object] = true
		}
	}
	if len(picked) == 0 {
		return nil, &UnknownError{string(a), name, nearest(name, a.names(clusters))}
	}
	return picked, nil
}

// find gives the objects of a cluster that have a name. They are several where one object is rendered more than once.
func (a Among) find(cluster *model.Cluster, name string) ([]*model.Object, error) {
	masks, byID := secret.Of(cluster), map[string][]*model.Object{}
	search := func(nameOf func(*model.Object) string) {
		for _, object := range a.in(cluster) {
			ref := model.Ref{Kind: object.Kind, Namespace: object.Namespace, Name: nameOf(object)}
			if strings.Contains(name, secret.Masked) {
				ref = masks.In(object).Ref(ref)
			}
			if spells(name, ref) {
				byID[ref.ID()] = append(byID[ref.ID()], object)
			}
		}
	}
	search(func(o *model.Object) string { return o.Name })
	if len(byID) == 0 {
		search(func(o *model.Object) string { return o.StableName })
	}
	var found []*model.Object
	var names []string
	for _, same := range byID {
		found, names = same, append(names, a.spell(masks.In(same[0]).Ref(same[0].Ref)))
	}
	if len(names) > 1 {
		slices.Sort(names)
		return nil, fmt.Errorf("%q fits %d %ss in %s; name one of them:\n  %s",
			name, len(names), a, cluster.Name, strings.Join(names, "\n  "))
	}
	return found, nil
}

// spells reports whether text is an object's name, after its kind, its namespace or both. The kind may have any case.
func spells(text string, ref model.Ref) bool {
	if text == ref.Name || text == ref.NamespacedName() {
		return text != ""
	}
	kind, rest, _ := strings.Cut(text, "/")
	return strings.EqualFold(kind, ref.Kind) && rest != "" && (rest == ref.Name || rest == ref.NamespacedName())
}

// Names lists the names that a question can be about, in order.
func (c Clusters) Names(among Among) []string { return among.names(c.rendered()) }

func (a Among) names(clusters []*model.Cluster) []string {
	names := map[string]bool{}
	for _, cluster := range clusters {
		masks := secret.Of(cluster)
		for _, object := range a.in(cluster) {
			names[a.spell(masks.In(object).Ref(object.Ref))] = true
		}
	}
	delete(names, "")
	return model.SortedKeys(names)
}

func (c Clusters) rendered() []*model.Cluster {
	clusters := make([]*model.Cluster, len(c.revisions))
	for i, revision := range c.revisions {
		clusters[i] = revision.Cluster
	}
	return clusters
}

// nearest ranks names by their last part, and then by how many of the parts before it they lack.
func nearest(wanted string, names []string) []string {
	const most = 5
	type ranked struct {
		name           string
		distance, lack int
	}
	parts := strings.Split(strings.ToLower(wanted), "/")
	last := parts[len(parts)-1]
	var found []ranked
	for _, name := range names {
		own := strings.Split(strings.ToLower(name), "/")
		ownLast := own[len(own)-1:]
		r := ranked{name: name, distance: slices.Index([]bool{
			last == ownLast[0], model.Mistyped(last, ownLast) != "", model.Nearest(last, ownLast) != "",
			strings.Contains(ownLast[0], last), len(ownLast[0]) > 2 && strings.Contains(last, ownLast[0]),
		}, true)}
		if r.distance < 0 {
			continue
		}
		for _, part := range parts[:len(parts)-1] {
			if model.Nearest(part, own[:len(own)-1]) == "" {
				r.lack++
			}
		}
		found = append(found, r)
	}
	slices.SortFunc(found, func(a, b ranked) int {
		return cmp.Or(a.distance+a.lack-b.distance-b.lack, a.lack-b.lack, len(a.name)-len(b.name), cmp.Compare(a.name, b.name))
	})
	var closest []string
	for _, r := range found[:min(len(found), most)] {
		if r.distance+r.lack == found[0].distance+found[0].lack {
			closest = append(closest, r.name)
		}
	}
	return closest
}
