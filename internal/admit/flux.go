package admit

import (
	"cmp"
	"fmt"
	"path"
	"slices"

	"k8s.io/apimachinery/pkg/version"

	"github.com/gitlint/gitlint/internal/admit/fluxapi"
	"github.com/gitlint/gitlint/internal/cluster"
	"github.com/gitlint/gitlint/internal/model"
)

// fluxOf gives the Flux that serves an API group. That of a remote cluster is not known.
func (c *check) fluxOf(group string) (flux model.Version, known bool) {
	flux = cmp.Or(c.Head.Flux.Groups[group], c.Head.Flux.Version)
	return flux, flux.Major == 2 && flux.Origin != model.Assumed && !c.Head.Remote
}

// fluxSchemasFor gives the Flux 2.x whose schemas judge an object. Where the version is assumed, a
// HelmRelease with spec.chart.kind shows that it is the newest.
func (c *check) fluxSchemasFor(r *request) int {
	flux, known := c.fluxOf(r.GVK.Group)
	if !known && r.GVK.Group == model.HelmGroup && model.Field(r.Manifest, "spec", "chart", "kind") != nil {
		return fluxapi.NewestMinor
	}
	return flux.Minor
}

// isOutdated reports whether a CRD is that of an older Flux than the cluster's, whose upgrade replaces it.
func (c *check) isOutdated(crd *model.Object) bool {
	flux, known := c.fluxOf(cluster.DefinedKind(crd.Manifest).Group)
	labelled := fluxapi.Labelled(crd)
	return known && labelled.Major == 2 && labelled.Minor < flux.Minor
}

// fluxDecides reports whether Flux's version says if an API is served, rather than a CRD in Git.
func (c *check) fluxDecides(r *request) bool {
	lifetime, isFlux := fluxapi.Lifetimes()[r.object.APIVersion+"/"+r.object.Kind]
	if !isFlux {
		return false
	}
	crds := c.Definitions(r.GVK.GroupKind())
	flux, known := c.fluxOf(r.GVK.Group)
	if !known {
		// An instance that pins no version follows the newest.
		return crds == nil && lifetime.Removed > 0 && len(c.OfKind(model.OperatorGroup, "FluxInstance")) > 0
	}
	return !lifetime.Includes(flux) || slices.ContainsFunc(crds, c.isOutdated)
}

func (c *check) checkFluxVersion(r *request) {
	flux, known := c.fluxOf(r.GVK.Group)
	lifetime := fluxapi.Lifetimes()[r.object.APIVersion+"/"+r.object.Kind]
	if lifetime.Includes(flux) {
		return
	}
	detail := fmt.Sprintf("Flux 2.%d removed it", lifetime.Removed)
	if !flux.AtLeast(2, lifetime.Added, 0) {
		detail = fmt.Sprintf("it comes with Flux 2.%d", lifetime.Added)
	}
	var served []string
	for _, api := range fluxapi.Served(flux) {
		if path.Dir(path.Dir(api)) == r.GVK.Group && path.Base(api) == r.GVK.Kind {
			served = append(served, path.Base(path.Dir(api)))
		}
	}
	fault := unserved("apiVersion", "flux", detail+", and the cluster runs "+flux.Text, "")
	if !known {
		fault.Detail = detail
		fault.Assumes = assume(model.AssumesVersion, "the FluxInstance runs Flux %s (set fluxVersion)", flux.Text)
	}
	if len(served) > 0 {
		fault.Meant = r.GVK.Group + "/" + slices.MaxFunc(served, version.CompareKubeAwareVersionStrings)
	}
	r.refuse(fault)
}
