package cluster

import (
	"strings"

	"github.com/gitlint/gitlint/internal/admit/fluxapi"
	"github.com/gitlint/gitlint/internal/model"
)

// How an owner writes an object.
const (
	// WritesAlways is at each reconciliation or upgrade.
	WritesAlways = "always"
	// WritesMerged leaves the fields of other managers alone.
	WritesMerged = "merged"
	// WritesAtTimes is a hook, or a file of crds/ that upgrades replace.
	WritesAtTimes = "at-times"
	WritesOnce    = "once"
	WritesNever   = "never"
)

// Applied reports whether an object reaches the cluster: all but the hooks that Flux never runs.
func Applied(object *model.Object) bool { return object.Hook == nil || len(object.Hook.Runs) > 0 }

// Writes is the apply policy of an object that has an owner.
func Writes(object *model.Object) string {
	if object.Owner.Suspended || !Applied(object) {
		return WritesNever
	}
	return WritesWhenResumed(object)
}

// WritesWhenResumed is the apply policy that Git gives an object, whether or not its owner is suspended.
func WritesWhenResumed(object *model.Object) string {
	spec, group := model.Map(object.Owner.Object.Manifest, "spec"), object.Owner.Group()
	switch {
	case object.Hook != nil:
		return WritesAtTimes
	case object.FromCRDFolder:
		if model.Text(spec, "install", "crds") == "CreateReplace" || model.Text(spec, "upgrade", "crds") == "CreateReplace" {
			return WritesAtTimes
		}
		return WritesOnce
	case object.Owner.Kind == "HelmRelease":
		return WritesAlways
	case HasMarker(object, group+"/ssa", "Ignore") || HasMarker(object, group+"/reconcile", "disabled"):
		return WritesNever
	case HasMarker(object, group+"/ssa", "IfNotPresent"):
		return WritesOnce
	case HasMarker(object, group+"/ssa", "Merge"):
		return WritesMerged
	}
	return WritesAlways
}

// HasMarker looks for a label or annotation as Flux does, whatever the case of its value.
func HasMarker(object *model.Object, key, value string) bool {
	return strings.EqualFold(model.Text(object.Manifest, "metadata", "annotations", key), value) ||
		strings.EqualFold(model.Text(object.Manifest, "metadata", "labels", key), value)
}

// Force finds the field that lets Flux delete an object whose update is refused, and create it again.
// The holder is nil without one. A marker can switch force on, but not off; Helm's force replaces in place.
func Force(object *model.Object) (holder *model.Object, path model.Path) {
	owner := object.Owner
	if owner == nil || owner.Release != nil {
		return nil, nil
	}
	if model.Field(owner.Object.Manifest, "spec", "force") == true {
		return owner.Object, model.PathOf("spec", "force")
	}
	for _, place := range []string{"annotations", "labels"} {
		keys := []string{"metadata", place, owner.Group() + "/force"}
		if strings.EqualFold(model.Text(object.Manifest, keys...), "enabled") {
			return object, model.PathOf(keys...)
		}
	}
	return nil, nil
}

// GuardedFromPruning reports whether an object that has an owner tells it never to delete it.
func GuardedFromPruning(object *model.Object) bool {
	if object.Owner.Release != nil {
		policy := model.Text(object.Manifest, "metadata", "annotations", "helm.sh/resource-policy")
		return strings.EqualFold(strings.TrimSpace(policy), "keep")
	}
	return HasMarker(object, object.Owner.Group()+"/prune", "disabled") || WritesWhenResumed(object) == WritesNever
}

// Prunes reports whether an owner deletes what it no longer applies.
func Prunes(owner *model.Owner) bool {
	return owner.Kind != "Kustomization" || model.Field(owner.Object.Manifest, "spec", "prune") == true
}

// InstallMethod is how Flux applies a release that it installs.
func InstallMethod(flux model.Flux, release *model.Owner) model.ApplyMethod {
	stated := model.Field(release.Object.Manifest, "spec", "install", "serverSideApply")
	if !fluxapi.Has(flux.Version, fluxapi.Helm4) || stated == false || stated != true && flux.Gates["UseHelm3Defaults"] {
		return model.HelmClientSide
	}
	return model.HelmServerSide
}

// UpgradeMethods says how a running release was last applied, and how its next upgrade is. An upgrade keeps
// the last method unless it names one, and Git seldom shows the last. The owner is the head's.
func (c *Change) UpgradeMethods(release *model.Owner) (last, next model.ApplyMethod) {
	flux, before := c.Head.Flux, release
	if old := c.BaseOwner(release.ID()); old != nil {
		flux, before = c.Base.Flux, old
	}
	last = InstallMethod(flux, before)
	if last == model.HelmServerSide && model.Field(before.Object.Manifest, "spec", "install", "serverSideApply") != true {
		last = model.HelmEither
	}
	last = upgradeMethod(flux, before, last)
	return last, upgradeMethod(c.Head.Flux, release, last)
}

func upgradeMethod(flux model.Flux, release *model.Owner, last model.ApplyMethod) model.ApplyMethod {
	switch stated := model.Text(release.Object.Manifest, "spec", "upgrade", "serverSideApply"); {
	case !fluxapi.Has(flux.Version, fluxapi.Helm4) || stated == "disabled":
		return model.HelmClientSide
	case stated == "enabled":
		return model.HelmServerSide
	}
	return last
}
