package references

import (
	"slices"
	"strings"
	"sync"

	"github.com/gitlint/gitlint/internal/cluster"
	"github.com/gitlint/gitlint/internal/model"
)

// unseen is what could make an object that was not found, and that gitlint cannot see into.
type unseen struct {
	// makers are unrendered owners and the resources of unknown operators.
	makers []*model.Object
	// names are those that the makers are likely to give to what they make.
	names []string
	// outside is true where a part of the cluster is not at hand.
	outside bool
	// equipped is true where something is set up to make such objects, whatever their names.
	equipped bool
}

func (u *unseen) add(maker *model.Object, names ...string) {
	u.makers, u.names = append(u.makers, maker), append(u.names, names...)
}

func (u *unseen) couldMake() bool { return u.outside || u.equipped || len(u.makers) > 0 }

// accountsFor reports whether a name has an explanation other than a mistake.
func (u *unseen) accountsFor(name string) bool { return u.equipped || derivesFrom(name, u.names...) }

func (r *resolver) unseenMakers(reference cluster.Reference, answer cluster.Existence) *unseen {
	to := reference.To
	u := &unseen{outside: answer.Outside, equipped: len(answer.Possible) > 0}
	for _, provider := range answer.Possible {
		u.add(provider.Object)
	}
	home := reference.From.Owner
	for _, owner := range answer.Hiders {
		// A chart does not give an object the very name of another release.
		if home != nil && home != owner && home.Release != nil && owner.Release != nil && to.Name == home.Release.Name &&
			!derivesFrom(to.Name, namesOf(owner)...) {
			continue
		}
		// An owner applies nothing while it waits, and charts and operators do not make the namespace that they run in.
		waits := owner.Object == reference.From && reference.Role != cluster.RoleHealth && reference.Role != cluster.RoleValues
		if !waits && !cluster.SeldomMakes(owner, to) && (to.Kind != "Namespace" || !runsIn(owner, to.Name)) {
			u.add(owner.Object, namesOf(owner)...)
			// Such a chart sets Flux up, and knows this name.
			u.equipped = u.equipped || owner.Release != nil && cluster.IsFluxGroup(to.Group)
		}
	}
	if r.FromBootstrap(to) {
		u.names = append(u.names, to.Name)
	}
	if cluster.IsFluxGroup(to.Group) {
		return u
	}
	for _, object := range r.in(to.Namespace).operated {
		switch {
		case object == reference.From || object.Kind == to.Kind:
		case mentions(object.Stored()["spec"], to): // It spells out the name of what its operator is to make.
			u.add(object, to.Name)
		case derivesFrom(to.Name, object.Name): // Operators name what they make after the resource that asks for it.
			u.add(object, object.Name)
		}
	}
	if home != nil && home.Release != nil {
		u.equipped = u.equipped || mayWrite(home, "create", resourceOf(to.Kind))
	}
	return u
}

func runsIn(owner *model.Owner, namespace string) bool {
	return owner.Namespace == namespace || owner.Release != nil && cluster.TargetNamespace(owner) == namespace
}

// namesOf lists the names from which an owner's objects usually get theirs.
func namesOf(owner *model.Owner) []string {
	spec := model.Map(owner.Object.Manifest, "spec")
	return []string{
		owner.Name, model.Text(spec, "releaseName"), model.Text(spec, "chart", "spec", "chart"), model.Text(spec, "chartRef", "name"),
		model.Text(spec, "values", "fullnameOverride"), model.Text(spec, "values", "nameOverride"),
	}
}

// derivesFrom reports whether a name holds one of some others.
func derivesFrom(name string, others ...string) bool {
	return slices.ContainsFunc(others, func(other string) bool { return other != "" && strings.Contains(name, other) })
}

func resourceOf(kind string) string {
	resource := strings.ToLower(kind)
	if strings.HasSuffix(resource, "s") {
		return resource + "es"
	}
	return resource + "s"
}

// mayWrite reports whether an owner brings a role that allows a verb on one of some resources.
func mayWrite(owner *model.Owner, verb string, resources ...string) bool {
	return slices.ContainsFunc(owner.Objects, func(role *model.Object) bool { return allows(role, verb, resources...) })
}

const rbacGroup = "rbac.authorization.k8s.io"

func allows(role *model.Object, verb string, resources ...string) bool {
	return role.Group() == rbacGroup && slices.ContainsFunc(model.List(role.Stored(), "rules"), func(rule any) bool {
		return lists(model.List(rule, "verbs"), verb) && lists(model.List(rule, "resources"), resources...)
	})
}

func lists(items []any, wanted ...string) bool {
	return slices.ContainsFunc(items, func(item any) bool {
		text, _ := item.(string)
		return text == "*" || slices.Contains(wanted, text)
	})
}

// residents sorts the objects of a namespace once, since each broken reference there asks the same of them.
type residents struct {
	// operated are the custom resources of whose operator nothing is known, and workloadMakers all whose operator may
	// start pods.
	operated, workloadMakers []*model.Object
	// ofChart has the objects of releases by the name of their chart.
	ofChart map[string][]*model.Object
	// createsPods is true where a Role allows that, and hasController where a workload's owner may make or label pods.
	createsPods, hasController bool
	// spelling has, for each text and word, the objects whose spec holds it.
	spelling func() map[string][]*model.Object
}

// in describes a namespace, or with "" the cluster-scoped objects.
func (g *graph) in(namespace string) *residents {
	in, _ := g.residents.Get(namespace, func() (*residents, error) { return g.findResidents(namespace), nil })
	return in
}

func (g *graph) findResidents(namespace string) *residents {
	objects, seen := g.inNamespace[namespace], map[*model.Owner]bool{}
	in := &residents{ofChart: map[string][]*model.Object{}}
	in.spelling = sync.OnceValue(func() map[string][]*model.Object { return byWords(objects) })
	for _, object := range objects {
		owner := object.Owner
		if owner != nil && owner.Release != nil {
			in.ofChart[owner.Release.Chart.Name] = append(in.ofChart[owner.Release.Chart.Name], object)
		}
		if g.HasUnknownOperator(object) {
			in.operated = append(in.operated, object)
		}
		switch {
		case g.MakesWorkloads(object):
			in.workloadMakers = append(in.workloadMakers, object)
		case object.Kind == "Role": // Whoever has it may run in another namespace or cluster.
			in.createsPods = in.createsPods || allows(object, "create", "pods")
		case owner != nil && !seen[owner] && object.Group() == "apps":
			seen[owner], in.hasController = true, in.hasController || mayMakeOrLabelPods(owner)
		}
	}
	return in
}

func byWords(objects []*model.Object) map[string][]*model.Object {
	holders := map[string][]*model.Object{}
	for _, object := range slices.DeleteFunc(slices.Clone(objects), func(o *model.Object) bool { return cluster.IsCRD(o.Ref) }) {
		model.Texts(object.Stored()["spec"], func(text string) bool {
			for _, word := range append(strings.FieldsFunc(text, endsName), text) {
				if known := holders[word]; len(known) == 0 || known[len(known)-1] != object {
					holders[word] = append(known, object)
				}
			}
			return false
		})
	}
	return holders
}
