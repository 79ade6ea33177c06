package query

import (
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/gitlint/gitlint/internal/cluster"
	"github.com/gitlint/gitlint/internal/cluster/secret"
	"github.com/gitlint/gitlint/internal/model"
)

// Subject is what a question is about. Downloading and rendering charts is most of a first run,
// and a question about what Git spells seldom needs more than one of them.
type Subject struct {
	Among Among
	Name  string
}

// NeedsChart reports whether a first render is to include a release's chart. Flux's own may set its version.
func (s Subject) NeedsChart(release string) bool {
	return release == path.Base(s.Name) || strings.Contains(release, "flux")
}

// SettledIn reports whether an entry point's clusters, rendered with only those charts, answer as all charts would.
func (s Subject) SettledIn(clusters []*model.Cluster) bool {
	if len(clusters) > 1 { // A remote cluster's owners have their inputs in the hub.
		return false
	}
	c := clusters[0]
	objects, err := s.Among.find(c, s.Name)
	if err != nil || len(objects) == 0 {
		return false
	}
	index, seen := cluster.Of(c), map[*model.Object]bool{}
	for _, object := range objects {
		// A chart may bring the CRD that says whether the object has a namespace.
		if _, isKnown := index.Scope(cluster.IDOf(object.Ref).GroupKind()); !isKnown || !isFromGit(index, object, seen) {
			return false
		}
		shown := []any{object.Manifest}
		if owner := index.Owner(cluster.IDOf(object.Ref)); owner != nil && owner.Release != nil {
			fails := func(gap model.Verdict) bool { return gap.Subject == object && gap.Rule == model.RenderFailed }
			if !owner.Rendered && (owner.Source == nil || slices.ContainsFunc(c.Gaps, fails)) {
				return false
			}
			shown = append(shown, owner.Release.Values)
		}
		if s.sharesCredential(c, shown) {
			return false
		}
	}
	return true
}

// isFromGit reports whether only Kustomizations lead to an object, and to all the inputs on its way.
func isFromGit(index *cluster.Index, object *model.Object, seen map[*model.Object]bool) bool {
	if seen[object] {
		return true
	}
	seen[object] = true
	if owner := object.Owner; owner != nil && (owner.Kind != "Kustomization" || !isFromGit(index, owner.Object, seen)) {
		return false
	}
	spec := model.Map(object.Manifest, "spec")
	for _, input := range slices.Concat(model.List(spec, "valuesFrom"), model.List(spec, "postBuild", "substituteFrom")) {
		found := index.Lookup(cluster.ID{Kind: model.Text(input, "kind"), Namespace: object.Namespace, Name: model.Text(input, "name")})
		isFromChart := func(provider cluster.Provider) bool { return !isFromGit(index, provider.Object, seen) }
		if found.Presence != cluster.Present || slices.ContainsFunc(found.Providers, isFromChart) {
			return false
		}
	}
	return true
}

// sharesCredential reports whether a chart that was left out may put a text of the answer into a Secret, which would
// have it masked.
func (s Subject) sharesCredential(c *model.Cluster, shown []any) bool {
	return slices.ContainsFunc(c.Owners, func(owner *model.Owner) bool {
		return owner.Release != nil && !owner.Rendered && !s.NeedsChart(owner.Name) &&
			model.Mentions(shown, slices.DeleteFunc(secret.Credentials(owner.Release.Values), labelKey.MatchString)...)
	})
}

// labelKey is what stands under topologyKey, and under the key of a toleration or a selector.
var labelKey = regexp.MustCompile(`^[a-z\d.-]+\.[a-z]+/[\w.-]+$`)
