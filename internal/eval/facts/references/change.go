package references

import (
	"fmt"
	"slices"
	"strings"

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
	isHidden := func(p cluster.Provider) bool { return r.isOutOfSight(p.Object) }
	if len(before) == 0 || r.bringsMaker(u, id) || slices.ContainsFunc(before, isHidden) {
		return nil
	}
	return before
}

// isOutOfSight reports whether a gap in the head explains why it lacks an object of the base.
func (r *resolver) isOutOfSight(object *model.Object) bool {
	return r.source.Change.HiddenInHead(object) || r.lostValues(object)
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
	old := r.base.Find(object.Group(), object.Kind, object.Namespace, object.Name)
	if old == nil || model.Equal(old.Manifest["spec"], object.Manifest["spec"]) {
		return false
	}
	count := func(o *model.Object) int { return strings.Count(fmt.Sprint(o.Manifest["spec"]), id.Name) }
	return derivesFrom(id.Name, object.Name) || count(object) > count(old)
}

// hadUnseen reports whether this revision had an object too, and could not see into it either.
func (g *graph) hadUnseen(object *model.Object) bool {
	if owner := g.ownerOf(object); owner != nil {
		return !owner.Rendered || owner.Release != nil && owner.Release.ValuesUnknown
	}
	return g.Find(object.Group(), object.Kind, object.Namespace, object.Name) != nil
}

// lostValues reports whether an object of the base came from a release that is now rendered without some values.
func (r *resolver) lostValues(object *model.Object) bool {
	if object.Owner == nil {
		return false
	}
	now := r.ownerOf(object.Owner.Object)
	return now != nil && now.Release != nil && now.Release.ValuesUnknown
}
