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

// isAdded reports whether the change brings the first reference to an object.
func (r *resolver) isAdded(id cluster.ID) bool { return r.base != nil && !r.base.asked[id] }

// noteRemoval records that the change takes a target out of Git, and whether a running cluster can do without that.
func (r *resolver) noteRemoval(b *Broken, reference cluster.Reference, u *unseen) {
	to := reference.To
	gone := r.removed(to, u)
	if len(gone) == 0 {
		return
	}
	b.Removed = true
	b.Related = []facts.Place{{Object: r.source.Base.Key(gone[0].Object), Path: namePath(gone[0]), Base: true, Label: "it came from here"}}
	// A release whose pod needs what its own hook no longer makes cannot be installed again.
	job := gone[0].Object
	if reference.Role == cluster.RolePod && job.Hook != nil && gone[0].Made && reference.From.Owner == r.ownerOf(job.Owner.Object) {
		b.Removed, b.Lacks, b.Part = false, lacksPhase, "install"
		b.Unknown, b.Sign = false, "the change drops the hook "+job.Name+", which made it"
		return
	}
	for _, provider := range gone {
		provider.ID = to
		if why := r.source.Change.Kept(provider); why != "" {
			b.Assumes = onNewCluster("keeps the " + to.Kind + ", since " + why + "; to rely on that, " + listAsExternal)
			return
		}
	}
	if reference.Role == cluster.RoleClaim && r.base.asked[to] && r.source.Change.Stays(reference.From) {
		b.Assumes = onNewCluster("keeps its bound claims, whatever becomes of their class")
	}
}

// onNewCluster is the assumption for a fault from which a running cluster is safe, for a reason that goes on from "a running one".
func onNewCluster(reason string) []model.Assumption {
	return []model.Assumption{{Kind: model.AssumesNewCluster, Text: "the cluster is new; a running one " + reason}}
}

// removed lists what provided an object in the base, if the change took that away. It did not where the
// object may just have moved out of sight.
func (r *resolver) removed(id cluster.ID, u *unseen) []cluster.Provider {
	if r.base == nil {
		return nil
	}
	before := slices.DeleteFunc(r.base.Lookup(id).Providers, func(p cluster.Provider) bool { return p.OnlyFills })
	if len(before) == 0 || r.bringsMaker(u, id) || slices.ContainsFunc(before, r.isOutOfSight) {
		return nil
	}
	return before
}

// isOutOfSight reports whether the head lacks an object of the base because of a gap, or because its release is
// now rendered without some values.
func (r *resolver) isOutOfSight(provider cluster.Provider) bool {
	object := provider.Object
	return r.source.Change.HiddenInHead(object) || object.Owner != nil && valuesUnknown(r.ownerOf(object.Owner.Object))
}

// bringsMaker reports whether the change adds or edits something unseen, so that it may make an object.
func (r *resolver) bringsMaker(u *unseen, id cluster.ID) bool {
	return slices.ContainsFunc(u.makers, func(maker *model.Object) bool {
		return !r.base.hadUnseen(maker) || r.source.TouchedGaps[maker] || r.takesOver(maker, id)
	})
}

// formerTarget names what a field resolved to before the change edited it. It is empty where the edit may
// well point at something unseen.
func (r *resolver) formerTarget(reference cluster.Reference, u *unseen) string {
	to, traits := reference.To, r.Traits(reference.To.GroupKind())
	// A platform has classes of its own.
	if !r.isAdded(to) || u.outside || u.equipped || traits.Supplied && traits.Shared || r.bringsMaker(u, to) {
		return ""
	}
	before := r.source.Change.Before(reference.From)
	if before == nil || slices.Contains(u.names, to.Name) {
		return ""
	}
	for _, old := range r.base.References(before) {
		// In a list that has grown, the place has another item.
		if !slices.Equal(old.Path, reference.Path) || r.names(reference.From, old.To) {
			continue
		}
		turnsToUnseen := slices.ContainsFunc(u.names, func(name string) bool { return derivesFrom(to.Name, name) && !derivesFrom(old.To.Name, name) })
		if !turnsToUnseen && len(r.base.Lookup(old.To).Providers) > 0 {
			return old.To.String()
		}
	}
	return ""
}

// breaksUnmounted reports whether the change edits the source of an unmounted volume into one that does not exist.
// An injected sidecar may mount it. But many such volumes are left over, so only an edit in the repository's own
// manifest shows that the name matters.
func (r *resolver) breaksUnmounted(reference cluster.Reference) bool {
	if reference.Role != cluster.RoleUnmounted || !r.isAdded(reference.To) || reference.From.File == "" {
		return false
	}
	answer := r.Lookup(reference.To)
	return answer.Presence != cluster.Present && r.formerTarget(reference, r.unseenMakers(reference, answer)) != ""
}

// takesOver reports whether the change edits something that gitlint cannot see into so that it may make
// an object: one that is named after it, or whose name the edit brings.
func (r *resolver) takesOver(object *model.Object, id cluster.ID) bool {
	old := r.base.Get(cluster.IDOf(object.Ref))
	if old == nil || model.Equal(old.Manifest["spec"], object.Manifest["spec"]) {
		return false
	}
	count := func(o *model.Object) int { return strings.Count(fmt.Sprint(o.Manifest["spec"]), id.Name) }
	return derivesFrom(id.Name, object.Name) || count(object) > count(old)
}

// hadUnseen reports whether this revision had an object too, and could not see into it either.
func (g *graph) hadUnseen(object *model.Object) bool {
	if owner := g.ownerOf(object); owner != nil {
		return !owner.Rendered || valuesUnknown(owner)
	}
	return g.Get(cluster.IDOf(object.Ref)) != nil
}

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
		_, builtIn := kube.Scope(kind.Group, kind.Kind)
		if builtIn || seen[kind] || cluster.IsFluxGroup(kind.Group) || !r.active(object) {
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
			b.Assumes = []model.Assumption{{
				Kind: model.AssumesOutside, Text: "no operator for " + kind.Group + " is installed outside Git",
			}}
			b.Related = []facts.Place{{
				Object: r.source.Base.Key(role), Path: model.PathOf("metadata", "name"), Base: true,
				Label: "the operator's role",
			}}
			broken = append(broken, b)
		case len(r.Definitions(kind)) == 0 && !supplied[kind.Group] && !r.source.Head.IsServed(object):
			found, err := r.definedBySibling(ctx, reference, kind)
			if err != nil {
				return nil, err
			}
			broken = append(broken, found...)
		}
	}
	return broken, nil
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
