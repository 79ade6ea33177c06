package references

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/gitlint/gitlint/internal/admit/kube"
	"github.com/gitlint/gitlint/internal/cluster"
	"github.com/gitlint/gitlint/internal/eval/facts"
	"github.com/gitlint/gitlint/internal/model"
)

// definitions lists the custom resources that a change leaves without their CRD or their operator, one of each
// kind. Without a base the lack says nothing, since many are installed outside Git.
func (r *resolver) definitions(ctx context.Context) ([]Broken, error) {
	if r.base == nil || r.Cluster.Fragment {
		return nil, nil
	}
	var broken []Broken
	seen, operators := map[schema.GroupKind]bool{}, r.lostOperators()
	// A group that the base uses without any of its CRDs comes from outside Git.
	supplied := map[string]bool{}
	for _, object := range r.base.Cluster.Objects {
		kind := cluster.IDOf(object.Ref).GroupKind()
		supplied[kind.Group] = supplied[kind.Group] || len(r.base.Definitions(kind)) == 0
	}
	for _, object := range r.Cluster.Objects {
		kind := cluster.IDOf(object.Ref).GroupKind()
		if _, builtIn := kube.Scope(kind.Group, kind.Kind); builtIn || seen[kind] || cluster.IsFluxGroup(kind.Group) || !r.active(object) {
			continue
		}
		seen[kind] = true
		reference := cluster.Reference{From: object, Path: model.PathOf("kind"), Role: roleDefinition}
		switch before, role := r.base.Definitions(kind), operators[kind.Group]; {
		case len(r.Definitions(kind)) == 0 && len(before) > 0:
			reference.To = r.Canonical(cluster.IDOf(before[0].Ref))
			b := r.broken(reference, lacksObject)
			r.noteRemoval(&b, reference, r.unseenMakers(reference, r.Lookup(reference.To)))
			if role != nil {
				b.Sign = "its operator goes too"
			}
			if b.Removed {
				broken = append(broken, b)
			}
		case role != nil:
			reference.To, reference.Need = cluster.IDOf(role.Owner.Ref), model.Wanted
			b := r.broken(reference, lacksController)
			b.Part = kind.Group
			b.Assumes = []model.Assumption{{Kind: model.AssumesOutside, Text: "no operator for " + kind.Group + " is installed outside Git"}}
			b.Related = []facts.Place{{Object: r.source.Base.Key(role), Path: model.PathOf("metadata", "name"), Base: true, Label: "the operator's role"}}
			broken = append(broken, b)
		case len(r.Definitions(kind)) == 0 && !supplied[kind.Group] && !r.isServed(object):
			found, err := r.definedBySibling(ctx, reference, kind)
			if err != nil {
				return nil, err
			}
			broken = append(broken, found...)
		}
	}
	return broken, nil
}

func (r *resolver) isServed(object *model.Object) bool {
	return r.Cluster.Live != nil && slices.Contains(r.Cluster.Live.APIs, object.APIVersion+"/"+object.Kind)
}

// definedBySibling finds a kind whose CRD Git installs in another cluster only.
func (r *resolver) definedBySibling(ctx context.Context, reference cluster.Reference, kind schema.GroupKind) ([]Broken, error) {
	hiders := r.Hiders(cluster.ID{Group: cluster.CRDGroup, Kind: cluster.CRDKind})
	for sibling, err := range r.source.Siblings(ctx) {
		if err != nil {
			return nil, err
		}
		other := cluster.Of(sibling)
		crds := other.Definitions(kind)
		if len(crds) == 0 || crds[0].Owner == nil {
			continue
		}
		// What is unrendered here may bring it, unless the sibling has that too and gets the CRD elsewhere.
		mayBring := func(hider *model.Owner) bool {
			twin := other.Owner(cluster.IDOf(hider.Ref))
			return twin == nil || crds[0].Owner.IsBelow(twin)
		}
		reference.To = r.Canonical(cluster.IDOf(crds[0].Ref))
		b := r.broken(reference, lacksObject)
		b.Unknown, b.Assumes = slices.ContainsFunc(hiders, mayBring), madeInGit(reference.To)
		if !b.Unknown {
			b.Sign = fmt.Sprintf("only the cluster %s gets it, from %s", sibling.Name, crds[0].Owner)
		}
		return []Broken{b}, nil
	}
	return nil, nil
}

// lostOperators finds the API groups whose operator the change deletes, each with that operator's role.
func (r *resolver) lostOperators() map[string]*model.Object {
	lost := r.base.operators()
	for group := range r.operators() {
		delete(lost, group)
	}
	for group, role := range lost {
		id := r.base.Canonical(cluster.IDOf(role.Ref))
		goes := role.Owner != nil && r.source.Change.After(role) == nil && r.source.Change.Deletion(role) != nil
		if !goes || r.removed(id, r.unseenMakers(cluster.Reference{From: role, To: id}, r.Absence(id, nil))) == nil {
			delete(lost, group)
		}
	}
	return lost
}

// operators maps each API group to a role that may write the status of its kinds, as only their operator does.
func (g *graph) operators() map[string]*model.Object {
	roles := map[string]*model.Object{}
	isStatus := func(resource any) bool { return resource == "*" || strings.HasSuffix(fmt.Sprint(resource), "/status") }
	for _, role := range slices.Concat(g.OfKind(rbacGroup, "Role"), g.OfKind(rbacGroup, "ClusterRole")) {
		for _, rule := range model.List(role.Stored(), "rules") {
			if lists(model.List(rule, "verbs"), "update", "patch") && slices.ContainsFunc(model.List(rule, "resources"), isStatus) {
				for _, group := range model.List(rule, "apiGroups") {
					roles[fmt.Sprint(group)] = role
				}
			}
		}
	}
	return roles
}
