package cluster

import (
	"slices"

	"github.com/gitlint/gitlint/internal/model"
)

// Kept says why a running cluster keeps what a provider of the base gave it, once the head stops providing
// that. The text names no object. It is empty where the thing goes, and where Git does not tell.
func (c *Change) Kept(provider Provider) string {
	object := provider.Object
	if object == nil || object.Owner == nil || c.losesHolder(provider.ID) {
		return ""
	}
	switch {
	case provider.Stays:
		return "it outlives the " + object.Kind + " that made it"
	case !provider.Made:
		return c.keeps(object)
	case c.After(object) == nil && c.keeps(object) != "":
		return "the " + object.Kind + " that makes it stays"
	}
	return ""
}

// Stays reports whether a running cluster has an object of the head already, and Flux does not create it
// anew. Such a claim is bound, whatever becomes of its class.
func (c *Change) Stays(after *model.Object) bool {
	before := c.Before(after)
	return before != nil && before.Hook == nil && IDOf(before.Ref) == IDOf(after.Ref) &&
		c.Deletion(before) == nil && !c.losesHolder(IDOf(before.Ref))
}

// losesHolder reports whether Flux deletes the Namespace or the CRD of an object, which no guard survives.
func (c *Change) losesHolder(id ID) bool {
	base := c.baseIndex()
	holders := append([]*model.Object{base.Find("", "Namespace", "", id.Namespace)}, base.Definitions(id.GroupKind())...)
	return slices.ContainsFunc(holders, func(holder *model.Object) bool {
		return holder != nil && c.After(holder) == nil && c.Deletion(holder) != nil
	})
}

func (c *Change) keeps(object *model.Object) string {
	switch {
	case object.Owner == nil || c.Deletion(object) != nil:
		return ""
	case object.Hook != nil:
		ran := object.Hook.RunsOn("pre-install", "post-install", "pre-upgrade", "post-upgrade")
		if !ran || slices.Contains(object.Hook.DeletePolicies, "hook-succeeded") {
			return ""
		}
		return "Helm leaves a hook behind"
	case object.FromCRDFolder:
		return "Helm never deletes a CRD from a chart's crds folder"
	case GuardedFromPruning(object) && object.Owner.Release != nil:
		return "it has helm.sh/resource-policy: keep"
	case GuardedFromPruning(object):
		return "it is marked so that Flux does not prune it"
	}
	return c.ownerKeeps(object.Owner)
}

func (c *Change) ownerKeeps(owner *model.Owner) string {
	after := c.HeadOwner(owner.ID())
	switch {
	case after != nil && (Prunes(owner) || Prunes(after)):
		return ""
	case after != nil:
		return "its Kustomization does not prune"
	case !finalizes(owner):
		return "its " + owner.Kind + " deletes nothing when it goes"
	case len(c.Head.Owners) == 0 && !c.Base.Remote && !c.Base.Fragment:
		return "Flux deletes nothing when a cluster's folder goes"
	case !slices.Contains(owner.Object.Lineage(), owner) && c.keeps(owner.Object) != "":
		return "its " + owner.Kind + " stays"
	}
	return ""
}
