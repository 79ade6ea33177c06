package cluster

import (
	"github.com/gitlint/gitlint/internal/admit/fluxapi"
	"github.com/gitlint/gitlint/internal/model"
)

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
