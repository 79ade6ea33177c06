// Package gate finds the changed line behind a finding.
package gate

import (
	"context"
	"slices"

	"github.com/gitlint/gitlint/internal/model"
	"github.com/gitlint/gitlint/internal/repo/git"
	"github.com/gitlint/gitlint/internal/repo/tree"
)

// Locator gives verdicts their lines in one tree.
type Locator interface {
	Locate(context.Context, *model.Cluster, model.Rerenderer, []model.Verdict) ([]model.Finding, error)
}

// Revision is one cluster as one tree renders it.
type Revision struct {
	Repo       tree.Tree
	Cluster    *model.Cluster
	Rerenderer model.Rerenderer
	Locator    Locator
}

// Change is what becomes of one cluster between the base and the work tree. It is a model.History.
type Change struct {
	Files      *git.Changes
	Base, Head Revision
}

func (r Revision) locate(ctx context.Context, verdict model.Verdict) (model.Finding, error) {
	findings, err := r.Locator.Locate(ctx, r.Cluster, r.Rerenderer, []model.Verdict{verdict})
	if err != nil {
		return model.Finding{}, err
	}
	return findings[0], nil
}

// position probes a chart's values where the field needs that.
func (r Revision) position(ctx context.Context, at model.Place) (model.Position, error) {
	at.InBase = false
	finding, err := r.locate(ctx, model.Verdict{Subject: at.Object, At: at})
	return finding.Location, err
}

func (r Revision) owner(id string) *model.Owner {
	for cluster := r.Cluster; cluster != nil; cluster = cluster.Hub {
		if at := slices.IndexFunc(cluster.Owners, func(owner *model.Owner) bool { return owner.ID() == id }); at >= 0 {
			return cluster.Owners[at]
		}
	}
	return nil
}

// Counterpart finds this revision's version of an object of the other, or nil.
func (r Revision) Counterpart(object *model.Object) *model.Object {
	for cluster := r.Cluster; cluster != nil && object != nil; cluster = cluster.Hub {
		if at := slices.IndexFunc(cluster.Objects, func(other *model.Object) bool { return sameObject(object, other) }); at >= 0 {
			return cluster.Objects[at]
		}
	}
	return nil
}

func sameObject(a, b *model.Object) bool {
	return a.Kind == b.Kind && a.Namespace == b.Namespace && (a.Name == b.Name || a.StableName != "" && a.StableName == b.StableName)
}
