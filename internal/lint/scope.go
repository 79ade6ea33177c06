package lint

import (
	"context"
	"slices"

	"github.com/gitlint/gitlint/internal/model"
	"github.com/gitlint/gitlint/internal/render"
	"github.com/gitlint/gitlint/internal/repo/tree"
)

// scope is the part of a cluster that comes from some files and folders. A nil scope is all of it.
type scope struct {
	parts   []string
	objects map[*model.Object]bool
	// readers are the objects of the owners that read a part.
	readers map[*model.Object]bool
}

func (v *view) newScope(ctx context.Context, result *render.Result) (*scope, error) {
	s := &scope{parts: v.parts, objects: map[*model.Object]bool{}, readers: map[*model.Object]bool{}}
	// An owner comes after the one that applies it.
	for _, cluster := range result.Clusters {
		for _, owner := range cluster.Owners {
			reading := slices.ContainsFunc(s.parts, func(part string) bool { return ownerReads(owner, part) }) || v.failsOnTenant(owner)
			s.readers[owner.Object] = reading
			if reading && owner.Release != nil && !model.InFleet(owner.Object.File) {
				s.objects[owner.Object] = true
			}
			whole := s.objects[owner.Object] || owner.Release != nil && (reading || s.objects[owner.Source])
			for _, object := range owner.Objects {
				if s.objects[object] = whole || s.hasFile(object.File); s.objects[object] || !reading {
					continue
				}
				writers, err := result.Rerenderer.Writers(ctx, object)
				if err != nil {
					return nil, err
				}
				s.objects[object] = slices.ContainsFunc(writers, func(w model.Writer) bool { return s.hasFile(w.File) })
			}
		}
	}
	return s, nil
}

func anyReads(clusters []*model.Cluster, part string) bool {
	return slices.ContainsFunc(clusters, func(cluster *model.Cluster) bool {
		return slices.ContainsFunc(cluster.Owners, func(owner *model.Owner) bool { return ownerReads(owner, part) })
	})
}

// ownerReads counts all of a failed owner's folder as read, since it stopped before the end.
func ownerReads(owner *model.Owner, part string) bool {
	return slices.ContainsFunc(owner.Files, func(file string) bool {
		return within(file, part) || !owner.Rendered && tree.Within(part, file)
	})
}

func (s *scope) hasFile(file string) bool {
	return file != "" && slices.ContainsFunc(s.parts, func(part string) bool { return within(file, part) })
}

func (s *scope) has(object *model.Object) bool { return s == nil || s.objects[object] }

// covers also takes in the gaps of the owners that read a part, which may hide some of it.
func (s *scope) covers(verdict model.Verdict) bool {
	if s.has(verdict.Subject) || s.has(verdict.At.Object) || s.hasFile(verdict.At.File) {
		return true
	}
	// A part may be the other end of a reference: what lacks the key, or does not admit the route.
	if slices.ContainsFunc(verdict.Related, func(at model.Place) bool { return s.has(at.Object) }) {
		return true
	}
	isGap := verdict.Rule == model.RenderFailed || verdict.Rule == model.NotRendered || verdict.Rule == model.InputUnknown
	return isGap && s.readers[verdict.Subject]
}

// coverage counts a cluster's part.
func (s *scope) coverage(cluster *model.Cluster) model.Coverage {
	var coverage model.Coverage
	switch {
	case cluster.Remote:
		coverage.RemoteClusters++
	case cluster.Fragment:
		coverage.Folders++
	default:
		coverage.Clusters++
	}
	tallies := map[string]*model.Tally{
		"Kustomization": &coverage.Kustomizations, "HelmRelease": &coverage.HelmReleases, "ResourceSet": &coverage.ResourceSets,
	}
	for _, owner := range cluster.Owners {
		if !s.has(owner.Object) && !s.readers[owner.Object] || !owner.Rendered && isDormant(cluster, owner) {
			continue
		}
		tally := tallies[owner.Kind]
		if tally.Total++; owner.Rendered {
			tally.Rendered++
		}
	}
	// An install's and an upgrade's form of one object count once.
	counted := map[model.Ref]bool{}
	for _, object := range cluster.Objects {
		identity := model.Ref{Kind: object.Kind, Namespace: object.Namespace, Name: object.StableName}
		if !s.has(object) || object.Phase != "" && counted[identity] {
			continue
		}
		counted[identity] = true
		if coverage.Objects++; object.Hook != nil && len(object.Hook.Runs)+len(object.Hook.Skipped) > 0 {
			coverage.Hooks++
		}
	}
	return coverage
}

// isDormant recognises a suspended owner that cannot be built. Flux applies nothing of it either.
func isDormant(cluster *model.Cluster, owner *model.Owner) bool {
	return slices.ContainsFunc(cluster.Gaps, func(gap model.Verdict) bool {
		return gap.Subject == owner.Object && gap.Rule == model.NotRendered && gap.Severity == model.Warning
	})
}

func addCoverage(sum *model.Coverage, part model.Coverage) {
	add := func(sum *model.Tally, part model.Tally) {
		sum.Rendered, sum.Total = sum.Rendered+part.Rendered, sum.Total+part.Total
	}
	sum.Clusters, sum.Objects, sum.Hooks = sum.Clusters+part.Clusters, sum.Objects+part.Objects, sum.Hooks+part.Hooks
	sum.RemoteClusters, sum.Folders = sum.RemoteClusters+part.RemoteClusters, sum.Folders+part.Folders
	sum.Unjudged, sum.Unvalidated = sum.Unjudged+part.Unjudged, sum.Unvalidated+part.Unvalidated
	add(&sum.Kustomizations, part.Kustomizations)
	add(&sum.HelmReleases, part.HelmReleases)
	add(&sum.ResourceSets, part.ResourceSets)
}
