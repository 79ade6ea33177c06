package facts

import (
	"context"

	"github.com/gitlint/gitlint/internal/model"
)

// Changes holds the facts about the change since the base revision. Each list is empty without a
// base, and leaves out what a gap on either side could explain.
type Changes struct {
	// ReleaseChanges lists the HelmReleases whose chart, values or post-renderers change.
	ReleaseChanges []ReleaseChange `json:"release_changes"`
	// LimitChanges lists the containers that the base had with another memory limit, or with none.
	LimitChanges []LimitChange `json:"limit_changes"`
	// ImmutableChanges lists the changes to fields that the API server does not let change.
	ImmutableChanges []ImmutableChange `json:"immutable_changes"`
	// Deletions lists the objects of the base that Flux deletes, or may delete, after the change.
	Deletions []Deletion `json:"deletions"`
}

func buildChanges(ctx context.Context, source *Source) (Changes, error) {
	if source.Base == nil {
		return Changes{}, nil
	}
	c := newComparison(source)
	releases, err := c.releaseChanges(ctx)
	if err != nil {
		return Changes{}, err
	}
	immutable, err := c.immutableChanges(ctx)
	if err != nil {
		return Changes{}, err
	}
	limits, err := c.limitChanges(ctx)
	return Changes{ReleaseChanges: releases, LimitChanges: limits, ImmutableChanges: immutable, Deletions: c.deletions()}, err
}

// comparison relates a cluster to its base revision.
type comparison struct {
	*Source
	before, after revisionIndex
}

type revisionIndex struct {
	// owners also has those of a remote cluster's hub.
	owners     map[string]*model.Owner
	unrendered model.Unrendered
	// applies holds, for each object's identity, the owners that keep it in their inventory.
	applies map[objectName][]*model.Owner
	// unnamed holds each owner's kinds for which a placeholder hides an object's name.
	unnamed map[[2]string]bool
}

func newComparison(source *Source) *comparison {
	return &comparison{Source: source, before: indexRevision(source.Base.Cluster), after: indexRevision(source.Cluster)}
}

func indexRevision(cluster *model.Cluster) revisionIndex {
	index := revisionIndex{
		owners: map[string]*model.Owner{}, unrendered: cluster.Unrendered(),
		applies: map[objectName][]*model.Owner{}, unnamed: map[[2]string]bool{},
	}
	for _, owner := range cluster.Owners {
		for _, known := range append(owner.Object.Lineage(), owner) {
			if index.owners[known.ID()] != known {
				index.add(known)
			}
		}
	}
	// A remote cluster's last owner may be gone, and only the hub can tell what removed it.
	for hub := cluster.Hub; hub != nil; hub = hub.Hub {
		for _, owner := range hub.Owners {
			if index.owners[owner.ID()] == nil {
				index.add(owner)
			}
		}
	}
	return index
}

func (r revisionIndex) add(owner *model.Owner) {
	r.owners[owner.ID()] = owner
	for _, object := range owner.Objects {
		if inInventory(object) {
			r.applies[nameOf(object)] = append(r.applies[nameOf(object)], owner)
		}
		if model.IsUnknown(object.ID()) {
			r.unnamed[[2]string{owner.ID(), object.Kind}] = true
		}
	}
}

// inInventory reports whether the owner tracks the object, so that it updates and deletes it.
func inInventory(object *model.Object) bool {
	return object.Owner != nil && object.Hook == nil && !object.FromCRDFolder && object.Phase != model.Install
}

// valuesObscured reports whether a release's values that cannot be read came or went, which could
// explain any difference in what it renders.
func valuesObscured(before, after *model.Owner) bool {
	if before == nil || after == nil || before.Release == nil || after.Release == nil {
		return false
	}
	old, now := before.Release, after.Release
	return old.ValuesUnknown != now.ValuesUnknown || now.ValuesUnknown &&
		len(model.List(before.Object.Manifest, "spec", "valuesFrom")) != len(model.List(after.Object.Manifest, "spec", "valuesFrom"))
}

// knownDifferences leaves out the fields that hold a placeholder on either side.
func knownDifferences(before, after any) []model.Path {
	var paths []model.Path
	for _, path := range model.Differences(before, after) {
		old, _ := path.Get(before)
		now, _ := path.Get(after)
		if !model.IsUnknown(old) && !model.IsUnknown(now) {
			paths = append(paths, path)
		}
	}
	return paths
}
