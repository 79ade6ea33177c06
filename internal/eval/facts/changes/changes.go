// Package changes describes what a change does to a running cluster: what Flux deletes, upgrades or
// cannot update, and which memory limits move.
package changes

import (
	"context"
	"slices"
	"sync"

	"github.com/gitlint/gitlint/internal/cluster"
	"github.com/gitlint/gitlint/internal/eval/facts"
	"github.com/gitlint/gitlint/internal/model"
)

// Facts is input.internal.changes. Each list is empty without a base, and has nothing that a gap on
// either side could explain.
type Facts struct {
	// Deletions lists the objects of the base that Flux deletes, or may delete.
	Deletions []Deletion `json:"deletions"`
	// LeftBehind lists the StatefulSets that are renamed or moved away from their claims.
	LeftBehind []LeftBehind `json:"left_behind"`
	// Immutable lists the changes to fields that the API server does not let change.
	Immutable []ImmutableChange `json:"immutable"`
	// Limits lists the containers that the base had with another memory limit, or with none.
	Limits []LimitChange `json:"limits"`
	// Releases lists the HelmReleases whose chart, values or post-renderers change.
	Releases []ReleaseChange `json:"releases"`
}

// Deletion is an object of the base that no guard of the base keeps.
type Deletion struct {
	Stored
	// Holder is set for a Namespace and a CRD.
	Holder *Holder `json:"holder,omitempty"`
	// Owner applied the object in the base.
	Owner facts.OwnerName `json:"owner"`
	// Trigger is the owner that the Cause is about.
	Cause   cluster.DeletionCause `json:"cause"`
	Trigger facts.OwnerName       `json:"trigger"`
	// Identity is what changes in that release, such as "release name".
	Identity string `json:"identity,omitempty"`
	// At is what the change removed or altered.
	At facts.Place `json:"at"`
	// NewOwner applies the object after the change.
	NewOwner *facts.OwnerName `json:"new_owner"`
	// Shared is true where NewOwner applied it in the base as well.
	Shared bool `json:"shared"`
	// Postponed is true where the deletion waits for a suspended owner.
	Postponed bool `json:"postponed"`
	// Assumed is true in a folder that no cluster reads, whose real owner may not prune.
	Assumed bool `json:"assumed"`
	// DeletesClaims is true for a StatefulSet whose claims go with it.
	DeletesClaims bool `json:"deletes_claims"`
}

// ImmutableChange is a change to a field of an object that stays in the cluster.
type ImmutableChange struct {
	Object string `json:"object"`
	// Field is the immutable field, such as "spec.selector"; Path is the first difference in it.
	Field string     `json:"field"`
	Path  model.Path `json:"path"`
	// Shrinks is true for a claim's size, which may grow.
	Shrinks bool `json:"shrinks"`
	// Doubt is the state of the cluster that the refusal rests on, where Git does not show it.
	Doubt string `json:"doubt,omitempty"`
	// Forced is true where Flux deletes the object and creates it again.
	Forced bool `json:"forced"`
	// Stateful is true for a claim, and for a StatefulSet with claim templates.
	Stateful bool `json:"stateful"`
}

type comparison struct {
	*facts.Source
	// inNamespace has the base's objects. It is built when it is first needed.
	inNamespace func() map[string][]*model.Object
	// predecessorOf has what each object of the head was in the base.
	predecessorOf map[*model.Object]*model.Object
}

// Build prepares the family.
func Build(ctx context.Context, source *facts.Source) (Facts, error) {
	if source.Change == nil {
		return Facts{}, nil
	}
	c := comparison{Source: source}
	c.inNamespace, c.predecessorOf = sync.OnceValue(c.objectsByNamespace), c.predecessors()
	releases, err := c.releases(ctx)
	if err != nil {
		return Facts{}, err
	}
	limits, err := c.limits(ctx)
	return Facts{
		Deletions: c.deletions(), LeftBehind: c.leftBehind(), Immutable: c.immutable(),
		Limits: limits, Releases: releases,
	}, err
}

func (c comparison) deletions() []Deletion {
	var deletions []Deletion
	for _, object := range c.Change.Base.Objects {
		why := c.Change.Deletion(object)
		if why == nil {
			continue
		}
		retention := model.Text(object.Manifest, "spec", "persistentVolumeClaimRetentionPolicy", "whenDeleted")
		deletion := Deletion{
			Stored: c.stored(object), Holder: c.holder(object),
			Owner: c.Base.NameOf(object.Owner.Object), Trigger: c.Base.NameOf(why.Trigger.Object),
			Cause: why.Cause, Identity: why.Identity, At: c.Place(why.At), Postponed: why.Postponed,
			Assumed:       c.Cluster.Fragment && why.Cause != cluster.Reinstalled,
			DeletesClaims: len(claimTemplates(object)) > 0 && retention == "Delete",
		}
		if now := c.Head.Get(cluster.IDOf(object.Ref)); now != nil && cluster.InInventory(now) {
			deletion.NewOwner = new(c.Head.NameOf(now.Owner.Object))
			deletion.Shared = now.Owner.ID() != object.Owner.ID() && c.Change.TrackedInBase(now.Owner.ID(), object)
		}
		deletions = append(deletions, deletion)
	}
	return deletions
}

func (c comparison) immutable() []ImmutableChange {
	var changes []ImmutableChange
	for _, fault := range c.Answers.Faults {
		after := fault.Object
		// A chart's Secret may hold random values, which the cluster keeps through lookup.
		if fault.Kind != model.Immutable || after.Is("", "Secret") && after.Template != "" && slices.Contains(fault.Path, "data") {
			continue
		}
		before, field := c.Base.Get(cluster.IDOf(after.Ref)), fault.Path.String()
		forcer, _ := cluster.Force(after)
		// Flux also reads the marker from the object in the cluster.
		wasMarked := before.Owner.Release == nil && cluster.HasMarker(before, model.KustomizeGroup+"/force", "enabled")
		changes = append(changes, ImmutableChange{
			Object: c.Head.Key(after), Field: field, Path: fault.Changes[0], Doubt: doubtAbout(fault.Path, before, after),
			Shrinks: field == "spec.resources.requests.storage", Forced: forcer != nil || wasMarked,
			Stateful: after.Kind == claimKind || len(claimTemplates(before)) > 0,
		})
	}
	return changes
}

func doubtAbout(field model.Path, before, after *model.Object) string {
	old, _ := field.Get(before.Manifest)
	switch name, unset := field.String(), old == nil || old == ""; {
	case name == "spec.storageClassName" && unset:
		return "the claim was not given this very class by default"
	case name == "spec.clusterIP" && unset && model.Text(after.Manifest, "spec", "clusterIP") != "None":
		return "the Service was not given this very address"
	case name == "spec.healthCheckNodePort" && unset:
		return "the Service was not given this very port"
	case before.Kind == "Job" && model.Field(before.Manifest, "spec", "ttlSecondsAfterFinished") != nil:
		return "the old Job has not yet expired"
	case before.Kind == "Job" && model.Field(before.Manifest, "spec", "suspend") == true:
		return "the suspended Job has been started before"
	}
	return ""
}
