package admit

import (
	"cmp"
	"context"
	"fmt"
	"path"
	"slices"
	"strings"
	"sync"

	"k8s.io/apimachinery/pkg/version"

	"github.com/gitlint/gitlint/internal/admit/fluxapi"
	"github.com/gitlint/gitlint/internal/admit/kube"
	"github.com/gitlint/gitlint/internal/cluster"
	"github.com/gitlint/gitlint/internal/model"
)

// checkServed is the link that asks whether the server has the object's apiVersion, without which it reads no further.
func (c *check) checkServed(_ context.Context, r *request) error {
	object := r.object
	switch {
	case r.parent != nil || r.unsent:
	case object.APIVersion == "":
		r.unsent = true
		r.refuse(model.Fault{Problem: model.Problem{
			Path: model.PathOf("apiVersion"), Kind: model.Missing, Detail: "it is required", Dropped: r.ByFlux,
		}})
	case r.Pending.In(object.APIVersion + object.Kind):
		r.unsent, r.answers.Unvalidated = true, []*model.Object{object}
	case c.fluxDecides(r):
		c.checkFluxVersion(r)
	case c.Definitions(r.GVK.GroupKind()) != nil:
		c.checkCustomVersion(r)
	default:
		c.checkBuiltInVersion(r)
	}
	return nil
}

// refuse adds a fault to the object's answers.
func (r *request) refuse(fault model.Fault) {
	fault.Object, fault.Method = r.object, r.method
	r.answers.Faults = append(r.answers.Faults, fault)
}

func unserved(field, reason, detail, meant string) model.Fault {
	return model.Fault{Problem: model.Problem{
		Path: model.PathOf(field), Kind: model.Unsupported, Class: model.OfAPI, Reason: reason, Detail: detail, Meant: meant,
	}}
}

// checkCustomVersion takes a version that any of the kind's CRDs serves.
func (c *check) checkCustomVersion(r *request) {
	fault := unserved("apiVersion", "crd", "the CRD that this cluster renders does not serve that version", "")
	var served []string
	for _, crd := range c.Definitions(r.GVK.GroupKind()) {
		for _, entry := range model.List(crd.Manifest, "spec", "versions") {
			fault.Definition = crd
			if model.Field(entry, "served") != false {
				served = append(served, model.Text(entry, "name"))
			}
		}
	}
	if fault.Definition == nil || slices.Contains(served, r.GVK.Version) || model.IsUnknown(strings.Join(served, " ")) {
		return
	}
	if len(served) > 0 {
		fault.Meant = r.GVK.Group + "/" + slices.MaxFunc(served, version.CompareKubeAwareVersionStrings)
	}
	r.refuse(fault)
}

func (c *check) checkBuiltInVersion(r *request) {
	minor := c.Head.Kube.Minor
	status := kube.Lookup(r.object.APIVersion, r.object.Kind, minor)
	reason, detail := "no-such-version", "Kubernetes has no such version of that kind"
	switch {
	case !status.BuiltIn || status.Served:
		return
	case status.RemovedIn > 0:
		reason, detail, r.unsent = "removed", fmt.Sprintf("Kubernetes 1.%d removed it", status.RemovedIn), true
	case status.IntroducedIn > 0:
		reason, detail = "not-yet", fmt.Sprintf("it comes with Kubernetes 1.%d", status.IntroducedIn)
	case status.Optional:
		reason, detail = "optional", "it is off unless the API server's --runtime-config turns it on"
	case strings.Contains(r.object.APIVersion, "alpha") || minor > kube.NewestMinor:
		reason, detail = "unlisted", "gitlint knows of no Kubernetes that serves it by default"
	}
	fault := unserved("apiVersion", reason, detail, status.Replacement)
	switch reason {
	case "removed", "not-yet":
		fault.Assumes = c.assumesVersion()
	case "optional", "unlisted":
		fault.Assumes = append(c.assumesVersion(), assume(model.AssumesOutside, "the API server serves only what is on by default")...)
	}
	r.refuse(fault)
}

// checkUnknownKind refuses an object without a schema if its group is known whole, or if its kind is
// one slip away from a CRD's.
func (c *check) checkUnknownKind(r *request, known func() []model.Ref) {
	ref := r.object.Ref
	api := ref.APIVersion + "/" + ref.Kind
	_, isBuiltIn := kube.Scope(r.GVK.Group, ref.Kind)
	isRefused := slices.ContainsFunc(c.refused[r.object], func(at model.Path) bool {
		return len(at) == 1 && (at[0] == "kind" || at[0] == "apiVersion")
	})
	if isBuiltIn || isRefused || c.Definitions(r.GVK.GroupKind()) != nil || (model.Pending{Variables: true}).In(api) ||
		c.Head.Live != nil && slices.Contains(c.Head.Live.APIs, api) {
		return
	}
	field, meant := misspeltAPI(ref, known(), c.KindsDefinedIn(r.GVK.Group))
	if field == "" {
		return
	}
	detail := map[string]string{"kind": "its group has no such kind", "apiVersion": "that apiVersion has no such kind"}
	fault := unserved(field, "unknown", detail[field], meant)
	if c.mayBeNewer(ref) {
		fault.Assumes = assume(model.AssumesSchema, "the cluster has no APIs that are newer than gitlint")
	}
	r.refuse(fault)
}

// knownAPIs lists the kinds of Kubernetes and Flux. The most stable and newest version of a kind comes last.
func knownAPIs(minor int) func() []model.Ref {
	return sync.OnceValue(func() (known []model.Ref) {
		for _, api := range slices.Concat(kube.APIs(minor), fluxapi.APIs()) {
			if ref := (model.Ref{APIVersion: path.Dir(api), Kind: path.Base(api)}); ref.Kind != strings.ToLower(ref.Kind) {
				known = append(known, ref)
			}
		}
		slices.SortStableFunc(known, func(a, b model.Ref) int {
			return version.CompareKubeAwareVersionStrings(path.Base(b.APIVersion), path.Base(a.APIVersion))
		})
		slices.Reverse(known)
		return known
	})
}

// misspeltAPI names the field that is wrong, if one is, and what it should probably hold.
func misspeltAPI(ref model.Ref, known []model.Ref, defined []string) (field, meant string) {
	var kinds []string
	var elsewhere string
	for _, api := range known {
		if api.APIVersion == ref.APIVersion && api.Kind == ref.Kind {
			return "", ""
		}
		if api.Group() == ref.Group() {
			kinds = append(kinds, api.Kind)
		}
		if api.Kind == ref.Kind {
			elsewhere = api.APIVersion
		}
	}
	switch {
	case kinds == nil && strings.Contains(ref.Group(), "."): // A CRD's group always has a dot.
		if meant := model.Mistyped(ref.Kind, defined); meant != "" {
			return "kind", meant
		}
		return "", ""
	case elsewhere != "" || kinds == nil:
		return "apiVersion", elsewhere
	}
	return "kind", model.Nearest(ref.Kind, slices.Concat(kinds, defined))
}

func (c *check) mayBeNewer(ref model.Ref) bool {
	if strings.HasSuffix(ref.Group(), ".fluxcd.io") {
		return c.Head.Flux.AtLeast(2, fluxapi.NewestMinor+1, 0)
	}
	isKubernetes := strings.HasSuffix(ref.Group(), ".k8s.io") || !strings.Contains(ref.Group(), ".")
	return isKubernetes && (c.Head.Kube.Minor > kube.NewestMinor || strings.Contains(ref.APIVersion, "alpha"))
}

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
