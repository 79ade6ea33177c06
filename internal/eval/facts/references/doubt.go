package references

import (
	"slices"
	"strings"

	"github.com/gitlint/gitlint/internal/cluster"
	"github.com/gitlint/gitlint/internal/model"
)

// doubtLevel says how likely it is that an object which was not found exists all the same.
type doubtLevel int

const (
	noDoubt doubtLevel = iota
	// couldExist is where something unseen could make it.
	couldExist
	// mayWellExist is where that thing has a like name, or the right to create it.
	mayWellExist
	// likelyExists is where that thing has the very name.
	likelyExists
)

type doubt struct {
	level doubtLevel
	// causes are the objects that could make it.
	causes []*model.Object
}

func (d *doubt) add(level doubtLevel, cause *model.Object) {
	if level > noDoubt {
		d.level, d.causes = max(d.level, level), append(d.causes, cause)
	}
}

func (r *resolver) doubtAbout(reference cluster.Reference, answer cluster.Existence) doubt {
	var d doubt
	to := reference.To
	if answer.Outside {
		d.level = couldExist
	}
	for _, provider := range answer.Possible {
		d.add(mayWellExist, provider.Object)
	}
	for _, owner := range answer.Hiders {
		// An owner applies nothing while it waits, and charts and operators do not make the namespace that they run in.
		waits := owner.Object == reference.From && reference.Role != cluster.RoleHealth && reference.Role != cluster.RoleValues
		if !waits && !cluster.SeldomMakes(owner, to) && (to.Kind != "Namespace" || !runsIn(owner, to.Name)) {
			d.add(max(couldExist, resemblance(to.Name, namesOf(owner)...)), owner.Object)
			if owner.Release != nil && cluster.IsFluxGroup(to.Group) { // The chart sets Flux up, and knows this name.
				d.level = max(d.level, mayWellExist)
			}
		}
	}
	if r.FromBootstrap(to) {
		d.level = likelyExists
	}
	if cluster.IsFluxGroup(to.Group) {
		return d
	}
	for _, object := range r.inNamespace[to.Namespace] {
		// Operators name what they make after the resource that asks for it.
		if object != reference.From && object.Kind != to.Kind && r.HasUnknownOperator(object) {
			d.add(resemblance(to.Name, object.Name), object)
			if mentions(object.Manifest["spec"], to) { // It spells out the name of what its operator is to make.
				d.add(likelyExists, object)
			}
		}
	}
	if owner := reference.From.Owner; owner != nil && owner.Release != nil && mayWrite(owner, "create", resourceOf(to.Kind)) {
		d.level = max(d.level, mayWellExist)
	}
	return d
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

// resemblance says how much a name looks as if it came from one of some others.
func resemblance(name string, others ...string) doubtLevel {
	level := noDoubt
	for _, other := range others {
		if other == name {
			return likelyExists
		}
		if other != "" && strings.Contains(name, other) {
			level = mayWellExist
		}
	}
	return level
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
	for _, role := range owner.Objects {
		if role.Group() != "rbac.authorization.k8s.io" {
			continue
		}
		for _, rule := range model.List(role.Manifest, "rules") {
			if lists(model.List(rule, "verbs"), verb) && lists(model.List(rule, "resources"), resources...) {
				return true
			}
		}
	}
	return false
}

func lists(items []any, wanted ...string) bool {
	return slices.ContainsFunc(items, func(item any) bool {
		text, _ := item.(string)
		return text == "*" || slices.Contains(wanted, text)
	})
}
