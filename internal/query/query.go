// Package query answers questions about rendered clusters: a release's values, the line behind a field, the
// order of the owners, and the images. No answer holds a Secret's value.
package query

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/gitlint/gitlint/internal/cluster/secret"
	"github.com/gitlint/gitlint/internal/locate"
	"github.com/gitlint/gitlint/internal/model"
)

// Clusters are rendered clusters that can be asked. They are safe for concurrent use.
type Clusters struct{ revisions []locate.Revision }

// New takes the clusters in the order in which answers name them.
func New(revisions []locate.Revision) Clusters { return Clusters{revisions} }

// Answer is the part that all answers have.
type Answer struct {
	// Clusters are those that give this answer.
	Clusters []string `json:"clusters"`
	// RestsOn names the owners whose gaps would leave the answer incomplete.
	RestsOn []model.Ref `json:"-"`
}

// Answering is any answer.
type Answering interface{ Common() *Answer }

// Common implements Answering.
func (a *Answer) Common() *Answer { return a }

// Where names the answer's clusters for people.
func (a *Answer) Where(labels model.Labels) string {
	names := make([]string, len(a.Clusters))
	for i, name := range a.Clusters {
		names[i] = labels.Of(name)
	}
	return strings.Join(names, ", ")
}

// asked is one cluster, for one question.
type asked struct {
	locate.Revision
	masks *secret.Masks
	// all has the other clusters too.
	all []locate.Revision
}

// ask puts a question to each cluster, and gives equal answers once.
func ask[A Answering](c Clusters, question func(asked) ([]A, error)) ([]A, error) {
	merged, byContent := []A{}, map[string]*Answer{}
	for _, revision := range c.revisions {
		in, name := asked{revision, secret.Of(revision.Cluster), c.revisions}, revision.Cluster.Name
		answers, err := question(in)
		if err != nil {
			return nil, in.masks.Error(err)
		}
		for _, answer := range answers {
			content, err := json.Marshal(answer)
			if err != nil {
				return nil, fmt.Errorf("the answer of %s: %w", name, err)
			}
			first, seen := byContent[string(content)]
			if seen {
				first.RestsOn = append(first.RestsOn, answer.Common().RestsOn...)
			} else {
				first, merged = answer.Common(), append(merged, answer)
				byContent[string(content)] = first
			}
			first.Clusters = slices.Compact(append(first.Clusters, name))
		}
	}
	return merged, nil
}

// picked lists the chosen objects. Of one that an install and an upgrade render differently, it has the upgrade's.
func (in asked) picked(pick func(*model.Object) bool) []*model.Object {
	var objects []*model.Object
	upgraded := map[model.Ref]bool{}
	for _, object := range in.Cluster.Objects {
		if pick(object) {
			objects = append(objects, object)
			upgraded[object.Ref] = upgraded[object.Ref] || object.Phase == model.Upgrade
		}
	}
	return slices.DeleteFunc(objects, func(o *model.Object) bool { return o.Phase == model.Install && upgraded[o.Ref] })
}

// ref is an object's masked identity.
func (in asked) ref(object *model.Object) model.Ref { return in.masks.In(object).Ref(object.Ref) }

// lineage names the owners that lead to an object.
func (in asked) lineage(object *model.Object) []model.Ref {
	var refs []model.Ref
	for _, owner := range object.Lineage() {
		refs = append(refs, in.ref(owner.Object))
	}
	return refs
}

// ChartOf names a release's chart, with the version that was rendered, or else the one that was asked for.
func ChartOf(owner *model.Owner) (name, version string) {
	chart := owner.Release.Chart
	name = cmp.Or(chart.Name, model.Text(owner.Object.Manifest, "spec", "chart", "spec", "chart"))
	return name, cmp.Or(chart.Version, chart.Wanted)
}
