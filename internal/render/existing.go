package render

import (
	"context"
	"fmt"
	"slices"

	"github.com/gitlint/gitlint/internal/cluster"
	"github.com/gitlint/gitlint/internal/cluster/secret"
	"github.com/gitlint/gitlint/internal/model"
	"github.com/gitlint/gitlint/internal/render/helm"
)

const maxLookupRounds = 8

// renderWithLookups renders a release, and again with what its templates looked up and the cluster has.
// Each round answers more, since a template stops at the first lookup that it cannot do without.
func (r *Renderer) renderWithLookups(ctx context.Context, in *lookup, out *result, request *helm.Request) (*helm.Result, error) {
	rendered, err := r.helm.Render(ctx, *request)
	if in.target() != in.home {
		return rendered, err
	}
	existing := existingObjects{in: in, out: out, asked: map[model.Ref]bool{}, given: map[cluster.ID]bool{}}
	for _, fields := range request.Existing {
		existing.given[cluster.IDOf(model.RefOf(fields))] = true
	}
	for round := 0; err == nil && round < maxLookupRounds; round++ {
		found := existing.answer(rendered.Missed)
		if len(found) == 0 {
			break
		}
		fuller := *request
		fuller.Existing, fuller.ValuesUnknown = slices.Concat(request.Existing, found), request.ValuesUnknown || existing.unknown
		var again *helm.Result
		again, err = r.helm.Render(ctx, fuller)
		// A list lacks what is made outside Git, so it proves no failure of a chart that renders without it.
		if err == nil && again.Failure != nil && rendered.Failure == nil {
			break
		}
		*request, rendered = fuller, again
	}
	out.owner.Release.ValuesUnknown = out.owner.Release.ValuesUnknown || existing.unknown
	return rendered, err
}

// existingObjects answers a release's lookups from what other owners apply or have made.
type existingObjects struct {
	in    *lookup
	out   *result
	asked map[model.Ref]bool
	given map[cluster.ID]bool
	// unknown is true once an object that was asked for by name holds a placeholder.
	unknown bool
}

// answer gives the manifests that it has not given yet. A query without a name asks for a list.
func (e *existingObjects) answer(queries []model.Ref) (manifests []map[string]any) {
	for _, query := range queries {
		if e.asked[query] {
			continue
		}
		e.asked[query] = true
		key := cluster.IDOf(query)
		found := e.in.assume(e.in.home, func(d *draft) []*model.Object { return e.candidates(d, key) })
		switch {
		case query.Name == "":
			manifests = append(manifests, e.give(found)...)
		case len(found) == 0:
		case query.Name == cluster.Any: // A stand-in, so that the render depends on no member.
			manifests = append(manifests, helm.StandIn(query))
		case cluster.IDOf(found[0].Ref) == key:
			manifests = append(manifests, e.give(found[:1])...)
			e.unknown = e.unknown || model.IsUnknown(found[0].Manifest)
		default:
			e.out.unknown(model.Warning, e.out.owner.Release.Chart.PickedAt, query.ID(),
				fmt.Sprintf("%s is made by %s, so %s looks up placeholders in it", query, found[0], e.in.object), standInHelp)
			manifests, e.unknown = append(manifests, helm.WithUnknownData(query)), true
		}
	}
	return manifests
}

// candidates lists the object of a key and its makers, or the members of a list.
func (e *existingObjects) candidates(d *draft, key cluster.ID) []*model.Object {
	own := e.out.identity.owner
	if key.Name != "" && key.Name != cluster.Any {
		return slices.DeleteFunc(slices.Concat(d.find(key), d.makersOf(key)), func(o *model.Object) bool { return o.Owner == own })
	}
	members := slices.DeleteFunc(slices.Clone(d.OfKind(key.Group, key.Kind)), func(o *model.Object) bool {
		elsewhere := key.Namespace != "" && o.Namespace != "" && o.Namespace != key.Namespace
		return elsewhere || o.Hook != nil || slices.Contains(o.Lineage(), own)
	})
	if key.Name == cluster.Any {
		return members[:min(len(members), 1)]
	}
	return members
}

func (e *existingObjects) give(objects []*model.Object) (manifests []map[string]any) {
	for _, object := range objects {
		if e.given[cluster.IDOf(object.Ref)] {
			continue
		}
		e.given[cluster.IDOf(object.Ref)] = true
		e.out.inherit(object)
		if object.Is("", "Secret") {
			e.out.owner.Secrets = append(e.out.owner.Secrets, secret.Data(object.Manifest)...)
		}
		manifests = append(manifests, object.Manifest)
	}
	return manifests
}
