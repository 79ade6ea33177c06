// Package crds relates custom resources to whatever brings their CRDs.
package crds

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/gitlint/gitlint/internal/admit/kube"
	"github.com/gitlint/gitlint/internal/cluster"
	"github.com/gitlint/gitlint/internal/eval/facts"
	"github.com/gitlint/gitlint/internal/model"
)

const (
	crdGroup = "apiextensions.k8s.io"
	crdKind  = "CustomResourceDefinition"
)

// Facts is input.internal.crds.
type Facts struct {
	// Unordered lists the custom resources that can be applied before their CRD, one for each owner and
	// kind or provider. Those of input.early_resources are not among them.
	Unordered []Unordered `json:"unordered"`
	// Bootstrapped holds the keys of the releases that are installed before Flux.
	Bootstrapped map[string]bool `json:"bootstrapped"`
	// FolderChanges lists the releases whose crds/ differ from the base revision's.
	FolderChanges []FolderChange `json:"folder_changes"`
}

// Unordered is a custom resource that does not wait for its CRD.
type Unordered struct {
	Object string `json:"object"`
	// Cause is "own-template" (its own release has the CRD as a template), "switched-off" (its chart has
	// the CRD and leaves it out) or "loose-dependency".
	Cause string `json:"cause"`
	// Provider names the owner, or the part of the chart, that has the CRD.
	Provider string `json:"provider"`
	// Dependency is the key of an owner that is ready before the Provider that it applies, and
	// DependencyName its name in messages.
	Dependency     string `json:"dependency,omitempty"`
	DependencyName string `json:"dependency_name,omitempty"`
	// Running is true where the base revision has the CRD, so that only a new cluster lacks it.
	Running bool `json:"running"`
	// MayBeUnrendered is true where something that was not rendered could bring the CRD.
	MayBeUnrendered bool `json:"may_be_unrendered"`
}

type reader struct {
	*facts.Source
	definitions, baseDefinitions map[schema.GroupKind][]*model.Object
	bootstrapped                 map[string]bool
	awaited                      func(*model.Owner) map[*model.Owner]bool
}

// Build prepares the family.
func Build(ctx context.Context, source *facts.Source) (Facts, error) {
	r := reader{Source: source, definitions: source.Head.Definitions(), bootstrapped: map[string]bool{}, awaited: source.Head.Awaited()}
	if source.Base != nil {
		r.baseDefinitions = source.Base.Definitions()
	}
	for _, owner := range source.Cluster.Owners {
		if release := owner.Release; release != nil && slices.ContainsFunc(source.Cluster.Bootstrapped, func(name string) bool {
			return name == release.Name || name == owner.Name || name == release.Chart.Name
		}) {
			r.bootstrapped[source.Head.Key(owner.Object)] = true
		}
	}
	out := Facts{Bootstrapped: r.bootstrapped, FolderChanges: folderChanges(source)}
	for _, owner := range source.Cluster.Owners {
		unordered, err := r.unordered(ctx, owner)
		if err != nil {
			return out, fmt.Errorf("%s: %w", owner.Ref, err)
		}
		out.Unordered = append(out.Unordered, unordered...)
	}
	return out, nil
}

func (r reader) unordered(ctx context.Context, owner *model.Owner) ([]Unordered, error) {
	var all []Unordered
	seen := map[schema.GroupKind]bool{}
	for _, object := range owner.Objects {
		kind := cluster.IDOf(object.Ref).GroupKind()
		if seen[kind] || !needsCRDAtOnce(object) {
			continue
		}
		seen[kind] = true
		found, err := r.order(ctx, object, r.definitions[kind])
		if err != nil {
			return nil, err
		}
		if found.Cause == "" || found.Dependency != "" && slices.ContainsFunc(all, func(other Unordered) bool { return other.Provider == found.Provider }) {
			continue
		}
		found.Object, found.Running = r.Head.Key(object), len(r.baseDefinitions[kind]) > 0
		found.MayBeUnrendered = r.Cluster.Fragment || len(r.Head.Hiders(cluster.ID{Group: crdGroup, Kind: crdKind})) > 0
		all = append(all, found)
	}
	return all, nil
}

// order gives no cause where one of the CRDs comes in time, or where nothing is known of any.
func (r reader) order(ctx context.Context, object *model.Object, crds []*model.Object) (Unordered, error) {
	owner := object.Owner
	switch {
	case slices.ContainsFunc(crds, r.comesFirst) || r.served(object):
		return Unordered{}, nil
	case len(crds) == 0:
		if owner.Release == nil || r.bootstrapped[r.Head.Key(owner.Object)] {
			return Unordered{}, nil
		}
		part, err := partWithCRD(ctx, r.Rerenderer, owner, cluster.IDOf(object.Ref).GroupKind())
		if part == "" {
			return Unordered{}, err
		}
		return Unordered{Cause: "switched-off", Provider: part}, nil
	case !slices.ContainsFunc(crds, func(crd *model.Object) bool { return !isLateTemplate(crd, object) }):
		return Unordered{Cause: "own-template", Provider: owner.String()}, nil
	}
	return r.looseDependency(owner, crds), nil
}

// looseDependency finds an owner that user waits for, and that applies a CRD's provider without waiting for it.
func (r reader) looseDependency(user *model.Owner, crds []*model.Object) (found Unordered) {
	awaited, above := r.awaited(user), user.Object.Lineage()
	for _, crd := range crds {
		provider := crd.Owner
		if _, comesFirst := awaited[provider]; comesFirst || provider == user {
			return Unordered{}
		}
		for _, parent := range provider.Object.Lineage() {
			// An owner above the user cannot wait for all that it applies.
			if !awaited[parent] || slices.Contains(above, parent) {
				continue
			}
			if checksHealthOf(parent, provider) {
				return Unordered{}
			}
			found = Unordered{Cause: "loose-dependency", Provider: provider.String(), Dependency: r.Head.Key(parent.Object), DependencyName: parent.String()}
			break
		}
	}
	return found
}

// checksHealthOf covers a test of the author's own, and a check on something that provider applies.
func checksHealthOf(parent, provider *model.Owner) bool {
	spec := model.Map(parent.Object.Manifest, "spec")
	if spec["wait"] == true {
		return provider.Object.Owner == parent
	}
	return slices.ContainsFunc(model.List(spec, "healthChecks"), func(check any) bool {
		named := func(object *model.Object) bool {
			return model.Text(check, "kind") == object.Kind && model.Text(check, "name") == object.Name
		}
		return named(provider.Object) || slices.ContainsFunc(provider.Objects, named)
	})
}

// needsCRDAtOnce is true for a custom resource that is applied before its owner's first success.
func needsCRDAtOnce(object *model.Object) bool {
	group := object.Group()
	if _, builtIn := kube.Scope(group, object.Kind); builtIn || !strings.Contains(group, ".") || cluster.IsFluxGroup(group) {
		return false
	}
	return object.Phase != model.Upgrade && cluster.Writes(object) != cluster.WritesNever &&
		(object.Hook == nil || object.Hook.RunsOn("pre-install", "post-install"))
}

// comesFirst is true for a CRD that exists before Flux starts.
func (r reader) comesFirst(crd *model.Object) bool {
	return crd.Owner == nil || r.Head.IsExternal(crd) || r.bootstrapped[r.Head.Key(crd.Owner.Object)]
}

func (r reader) served(object *model.Object) bool {
	return r.Cluster.Live != nil && slices.Contains(r.Cluster.Live.APIs, object.APIVersion+"/"+object.Kind)
}

// isLateTemplate follows Helm, which maps the kinds of a release's whole manifest before it runs any
// hook, and those of a hook just before that hook.
func isLateTemplate(crd, user *model.Object) bool {
	if crd.Owner != user.Owner || user.Owner.Release == nil || crd.FromCRDFolder {
		return false
	}
	return user.Hook == nil || user.Hook.RunsOn("pre-install") && !crd.Hook.RunsOn("pre-install")
}
