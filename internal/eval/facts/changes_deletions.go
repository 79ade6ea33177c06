package facts

import (
	"slices"

	"github.com/gitlint/gitlint/internal/cluster"
	"github.com/gitlint/gitlint/internal/model"
)

// Deletion is an object of the base that no guard of the base keeps.
type Deletion struct {
	// Object is the object's key in the base; a finding about it needs "base": true.
	Object    string `json:"object"`
	Kind      string `json:"kind"`
	Namespace string `json:"namespace"`
	Name      string `json:"name"`
	// Owner applied the object in the base.
	Owner OwnerName `json:"owner"`
	// Cause is "left" where Trigger no longer applies the object, "owner" where Trigger, which leads
	// to the object, itself leaves its owner, and "identity" where Trigger is uninstalled first.
	Cause   string    `json:"cause"`
	Trigger OwnerName `json:"trigger"`
	// Identity is what changes in that release, such as "release name".
	Identity string `json:"identity,omitempty"`
	// At is what the change removed or altered.
	At Place `json:"at"`
	// NewOwner applies the object after the change.
	NewOwner *OwnerName `json:"new_owner"`
	// Shared is true where NewOwner applied it in the base as well.
	Shared bool `json:"shared"`
	// Postponed is true where the deletion waits for a suspended owner.
	Postponed bool `json:"postponed"`
	// Assumed is true in a folder that no cluster reads, whose real owner may not prune.
	Assumed bool `json:"assumed"`
	// DeletesClaims is true for a StatefulSet whose claims go with it.
	DeletesClaims bool `json:"deletes_claims"`
}

func (c *comparison) deletions() []Deletion {
	var deletions []Deletion
	for _, object := range c.Base.Cluster.Objects {
		deletion := c.deletionOf(object)
		if deletion == nil {
			continue
		}
		deletion.Object, deletion.Owner = c.Base.Key(object), c.Base.OwnerName(object.Owner)
		deletion.Kind, deletion.Namespace, deletion.Name = object.Kind, object.Namespace, object.Name
		deletion.Assumed = c.Cluster.Fragment && deletion.Cause != "identity"
		deletion.DeletesClaims = hasClaimTemplates(object) &&
			model.Text(object.Manifest, "spec", "persistentVolumeClaimRetentionPolicy", "whenDeleted") == "Delete"
		if now := c.Head.Find(object.Group(), object.Kind, object.Namespace, object.Name); now != nil && inInventory(now) {
			deletion.NewOwner = new(c.Head.OwnerName(now.Owner))
			deletion.Shared = now.Owner.ID() != object.Owner.ID() && c.before.tracks(now.Owner, object)
		}
		deletions = append(deletions, *deletion)
	}
	return deletions
}

// deletionOf says why Flux deletes an object of the base, or returns nil.
func (c *comparison) deletionOf(object *model.Object) *Deletion {
	if !inInventory(object) || cluster.GuardedFromPruning(object) || model.IsUnknown(object.ID()) {
		return nil
	}
	before := object.Owner
	if deletion := c.deletionWith(before); deletion != nil {
		return deletion
	}
	after := c.after.owners[before.ID()]
	if after == nil && before.Object.Owner == before && !c.Cluster.Remote {
		after = c.Cluster.Owners[0] // A renamed root: the running one builds the same folder once more.
	}
	if after == nil {
		return nil
	}
	deletion := &Deletion{Trigger: c.Base.OwnerName(before), Postponed: after.Suspended}
	if reinstall := c.reinstalledBy(before, after); reinstall != nil {
		deletion.Cause, deletion.Identity, deletion.At = "identity", reinstall.what, reinstall.at
		return deletion
	}
	obscured := !after.Rendered || valuesObscured(before, after) || c.after.unnamed[[2]string{after.ID(), object.Kind}]
	// The new revision can reach an owner before its own new spec does, so either spec may prune.
	if obscured || c.after.tracks(after, object) || !cluster.Prunes(before) && !cluster.Prunes(after) {
		return nil
	}
	deletion.Cause = "left"
	deletion.At = c.Place(model.Place{Object: object, Path: model.PathOf("metadata", "name"), InBase: true})
	return deletion
}

// deletionWith says why an owner is deleted together with its objects, or returns nil.
func (c *comparison) deletionWith(owner *model.Owner) *Deletion {
	// A root, which applies itself or has no owner, is only ever deleted by hand.
	if slices.Contains(owner.Object.Lineage(), owner) || !finalizes(owner) {
		return nil
	}
	deletion := c.deletionOf(owner.Object)
	if deletion != nil && deletion.Cause == "left" {
		deletion.Cause, deletion.Trigger = "owner", c.Base.OwnerName(owner)
	}
	return deletion
}

func (r revisionIndex) tracks(owner *model.Owner, object *model.Object) bool {
	return slices.ContainsFunc(r.applies[nameOf(object)], func(other *model.Owner) bool { return other.ID() == owner.ID() })
}

// finalizes reports whether an owner deletes its objects when it is deleted.
func finalizes(owner *model.Owner) bool {
	policy := model.Text(owner.Object.Manifest, "spec", "deletionPolicy")
	return !owner.Suspended && policy != "Orphan" && (cluster.Prunes(owner) || policy == "Delete" || policy == "WaitForTermination")
}

func hasClaimTemplates(object *model.Object) bool {
	return object.Is("apps", "StatefulSet") && len(model.List(object.Manifest, "spec", "volumeClaimTemplates")) > 0
}
