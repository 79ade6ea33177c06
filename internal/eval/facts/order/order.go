// Package order finds what Flux cannot apply in the order that a cluster sets: owners that wait for each
// other, and custom resources that come before their CRD.
package order

import (
	"bytes"
	"context"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/gitlint/gitlint/internal/admit/kube"
	"github.com/gitlint/gitlint/internal/cluster"
	"github.com/gitlint/gitlint/internal/eval/facts"
	"github.com/gitlint/gitlint/internal/model"
)

// Facts is input.internal.order.
type Facts struct {
	// Cycles has one ring for each group of owners that wait for each other. Each begins with a
	// dependsOn entry.
	Cycles [][]Wait `json:"cycles"`
	// EarlyResources lists the custom resources that can be applied before their CRD.
	EarlyResources []EarlyResource `json:"early_resources"`
}

// Owner is a Kustomization, HelmRelease or ResourceSet.
type Owner struct {
	Key string `json:"key"`
	// Name is how messages spell it, with its kind.
	Name string `json:"name"`
}

// Wait is one reason for which an owner waits for another.
type Wait struct {
	From Owner `json:"from"`
	To   Owner `json:"to"`
	// Why is "dependsOn", "health" or "creation", as in package cluster.
	Why string `json:"why"`
	// Path leads to the field of From that says so.
	Path model.Path `json:"path"`
}

// Build prepares the family.
func Build(ctx context.Context, source *facts.Source) (Facts, error) {
	r := newReader(source)
	var out Facts
	for _, cycle := range source.Head.Cycles() {
		var waits []Wait
		for _, wait := range cycle {
			waits = append(waits, Wait{r.named(wait.From), r.named(wait.To), wait.Why, wait.Path})
		}
		out.Cycles = append(out.Cycles, waits)
	}
	for _, owner := range source.Cluster.Owners {
		early, err := r.earlyResources(ctx, owner)
		if err != nil {
			return out, fmt.Errorf("%s: %w", owner.Ref, err)
		}
		out.EarlyResources = append(out.EarlyResources, early...)
	}
	return out, nil
}

func (r reader) named(owner *model.Owner) Owner {
	return Owner{Key: r.Head.Key(owner.Object), Name: owner.String()}
}

// The causes for which a custom resource comes before its CRD.
const (
	// ownRelease is a CRD from a HelmRelease that the resource's own Kustomization applies.
	ownRelease = "own-release"
	// ownDescendant is a CRD from any other owner that this Kustomization has yet to create.
	ownDescendant = "own-descendant"
	// ownTemplate is a CRD among the templates of the resource's own chart.
	ownTemplate = "own-template"
	// switchedOff is a CRD that the resource's own chart has, and leaves out.
	switchedOff = "switched-off"
	// looseDependency is a CRD from something that a dependency applies and does not wait for.
	looseDependency = "loose-dependency"
)

// EarlyResource is a custom resource that does not wait for its CRD.
type EarlyResource struct {
	Object string `json:"object"`
	Owner  Owner  `json:"owner"`
	// Cause is one of the constants above.
	Cause string `json:"cause"`
	// Provider has the CRD. For "switched-off" it is a part of the chart, and has no key.
	Provider Owner `json:"provider"`
	// Dependency is the owner that is ready before the Provider that it applies.
	Dependency Owner `json:"dependency,omitzero"`
	// Running is true where the base revision has the CRD or uses its kind, so that only a new cluster lacks it.
	Running bool `json:"running"`
	// MayBeUnrendered is true where something that was not rendered could bring the CRD in time.
	MayBeUnrendered bool `json:"may_be_unrendered"`
	// MayBeBootstrapped is true where a HelmRelease holds Flux itself. Something outside Flux then
	// installs charts first, and usually their CRDs too.
	MayBeBootstrapped bool `json:"may_be_bootstrapped"`
}

type reader struct {
	*facts.Source
	// hiders are the unrendered owners, any of which may have a CRD.
	hiders     []*model.Owner
	fluxByHelm bool
}

func newReader(source *facts.Source) reader {
	isFlux := func(owner *model.Owner) bool {
		return owner.Release != nil &&
			slices.Contains([]string{"flux-operator", "flux-instance", "flux2"}, owner.Release.Chart.Name)
	}
	hiders := source.Head.Hiders(cluster.ID{Group: cluster.CRDGroup, Kind: cluster.CRDKind})
	return reader{source, hiders, slices.ContainsFunc(source.Cluster.Owners, isFlux)}
}

// earlyResources has one entry for each object that must move, or else one for each remedy.
func (r reader) earlyResources(ctx context.Context, owner *model.Owner) ([]EarlyResource, error) {
	var all []EarlyResource
	byKind, providers := map[schema.GroupKind]EarlyResource{}, map[Owner]bool{}
	for _, object := range owner.Objects {
		if !needsCRDAtOnce(object) {
			continue
		}
		kind := cluster.IDOf(object.Ref).GroupKind()
		early, repeatsKind := byKind[kind]
		if !repeatsKind {
			var err error
			if early, err = r.explain(ctx, object); err != nil {
				return nil, err
			}
			byKind[kind] = early
		}
		isBelow := early.Cause == ownRelease || early.Cause == ownDescendant
		oneForProvider := early.Cause == looseDependency || isBelow && r.fluxByHelm
		if early.Cause == "" || repeatsKind && !isBelow || oneForProvider && providers[early.Provider] {
			continue
		}
		providers[early.Provider] = true
		early.Object, early.Owner, early.MayBeBootstrapped = r.Head.Key(object), r.named(owner), r.fluxByHelm
		early.Running = r.Base != nil && len(r.Base.Definitions(kind))+len(r.Base.OfKind(kind.Group, kind.Kind)) > 0
		// Whatever a Kustomization has yet to create cannot help it.
		helps := func(hider *model.Owner) bool { return !isBelow || !hider.IsBelow(owner) }
		early.MayBeUnrendered = r.Cluster.Fragment || slices.ContainsFunc(r.hiders, helps)
		all = append(all, early)
	}
	return all, nil
}

// needsCRDAtOnce is true for a custom resource that is applied before its owner's first success.
func needsCRDAtOnce(object *model.Object) bool {
	group := object.Group()
	_, builtIn := kube.Scope(group, object.Kind)
	if builtIn || !strings.Contains(group, ".") || cluster.IsFluxGroup(group) {
		return false
	}
	return object.Phase != model.Upgrade && cluster.Writes(object) != cluster.WritesNever &&
		(object.Hook == nil || object.Hook.RunsOn("pre-install", "post-install"))
}

// explain gives no cause where one of the object's CRDs comes in time, or where nothing is known of any.
func (r reader) explain(ctx context.Context, object *model.Object) (EarlyResource, error) {
	owner, kind := object.Owner, cluster.IDOf(object.Ref).GroupKind()
	crds := r.Head.Definitions(kind)
	switch {
	case r.Head.IsServed(object) || slices.ContainsFunc(crds, r.precedesFlux):
		return EarlyResource{}, nil
	case len(crds) == 0:
		if owner.Release == nil || r.isBootstrapped(owner) {
			return EarlyResource{}, nil
		}
		part, err := partWithCRD(ctx, r.Rerenderer, owner, kind)
		if part == "" {
			return EarlyResource{}, err
		}
		return EarlyResource{Cause: switchedOff, Provider: Owner{Name: part}}, nil
	case !slices.ContainsFunc(crds, func(crd *model.Object) bool { return !isLateTemplate(crd, object) }):
		return EarlyResource{Cause: ownTemplate, Provider: r.named(owner)}, nil
	}
	switch provider := providerBelow(owner, crds); {
	case provider == nil:
		return r.looseDependency(owner, crds), nil
	case provider.Release != nil && provider.Object.Owner == owner:
		return EarlyResource{Cause: ownRelease, Provider: r.named(provider)}, nil
	default:
		return EarlyResource{Cause: ownDescendant, Provider: r.named(provider)}, nil
	}
}

func (r reader) precedesFlux(crd *model.Object) bool {
	return crd.Owner == nil || r.Head.IsExternal(crd) || r.isBootstrapped(crd.Owner)
}

// isBootstrapped reports whether the repository's bootstrap installs a release before Flux.
func (r reader) isBootstrapped(owner *model.Owner) bool {
	release := owner.Release
	return release != nil && slices.ContainsFunc(r.Cluster.Bootstrapped, func(name string) bool {
		return name == release.Name || name == owner.Name || name == release.Chart.Name
	})
}

// isLateTemplate follows Helm, which maps the kinds of a release's whole manifest before it runs any
// hook, and those of a hook just before that hook.
func isLateTemplate(crd, user *model.Object) bool {
	if crd.Owner != user.Owner || user.Owner.Release == nil || crd.FromCRDFolder {
		return false
	}
	return user.Hook == nil || user.Hook.RunsOn("pre-install") && !crd.Hook.RunsOn("pre-install")
}

// providerBelow is nil unless each copy of a CRD comes from something that a Kustomization must create first.
func providerBelow(user *model.Owner, crds []*model.Object) *model.Owner {
	var provider *model.Owner
	for _, crd := range crds {
		if user.Kind != "Kustomization" || !crd.Owner.IsBelow(user) || user.IsBelow(crd.Owner) {
			return nil
		}
		if provider == nil || crd.Owner.Object.Owner == user {
			provider = crd.Owner
		}
	}
	return provider
}

// looseDependency finds an owner that user waits for, and that applies a CRD's provider without waiting for it.
func (r reader) looseDependency(user *model.Owner, crds []*model.Object) (found EarlyResource) {
	awaited := r.Head.Awaited(user)
	for _, crd := range crds {
		provider := crd.Owner
		if _, comesFirst := awaited[provider]; comesFirst || provider == user {
			return EarlyResource{}
		}
		for _, parent := range provider.Object.Lineage() {
			// An owner above the user cannot wait for all that it applies.
			if !awaited[parent] || slices.Contains(user.Object.Lineage(), parent) {
				continue
			}
			isChecked := func(object *model.Object) bool { return cluster.ChecksHealth(parent, object) }
			if isChecked(provider.Object) || slices.ContainsFunc(provider.Objects, isChecked) {
				return EarlyResource{}
			}
			found = EarlyResource{Cause: looseDependency, Provider: r.named(provider), Dependency: r.named(parent)}
			break
		}
	}
	return found
}

// partWithCRD names the part of a release's chart whose files define a kind, whether or not they are
// rendered: "the chart", "the subchart NAME", or "" for none.
func partWithCRD(ctx context.Context, rerenderer model.Rerenderer, owner *model.Owner, kind schema.GroupKind) (string, error) {
	if rerenderer == nil {
		return "", nil
	}
	search := func() ([]byte, error) {
		content, err := rerenderer.Chart(ctx, owner)
		if err != nil {
			return nil, err
		}
		isDefinition := defines(kind)
		at := slices.IndexFunc(content.Parts, func(part model.ChartPart) bool {
			return slices.ContainsFunc(slices.AppendSeq(slices.Clone(part.CRDs), maps.Values(part.Templates)), isDefinition)
		})
		switch {
		case at < 0:
			return nil, nil
		case at == 0:
			return []byte("the chart"), nil
		}
		return []byte("the subchart " + strings.Join(content.Parts[at].ValuesKey, ".")), nil
	}
	part, err := rerenderer.Remember([]string{"part with a CRD", owner.Release.Chart.Digest, kind.String()}, search)
	return string(part), err
}

// defines goes by the text, since a template that is not rendered is no YAML.
func defines(kind schema.GroupKind) func([]byte) bool {
	field := func(key, value string) *regexp.Regexp {
		return regexp.MustCompile(key + `"?:\s*["']?` + regexp.QuoteMeta(value) + `["']?\s*[,}\n]`)
	}
	group, name := field("group", kind.Group), field("kind", kind.Kind)
	return func(text []byte) bool {
		return bytes.Contains(text, []byte(cluster.CRDKind)) && group.Match(text) && name.Match(text)
	}
}
