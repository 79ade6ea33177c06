package fluxapi

import (
	"path"
	"slices"
	"strings"
	"sync"

	"github.com/Masterminds/semver/v3"

	"github.com/gitlint/gitlint/internal/model"
)

// Trait is something that only some releases of Flux do.
type Trait string

// The traits.
const (
	// HooksPostRendered passes hooks to the post-renderers by default.
	HooksPostRendered Trait = "hooks are post-rendered"
	// PostRenderStrategy lets spec.postRenderStrategy and UseHelm3Defaults change that default.
	PostRenderStrategy Trait = "postRenderStrategy"
	// Helm4 applies new releases server-side and waits with kstatus, unless UseHelm3Defaults is on.
	Helm4 Trait = "Helm 4"
	// CreateUpdatesCRDs updates a chart's crds/ under the policy Create, where it applies server-side.
	CreateUpdatesCRDs Trait = "Create updates CRDs"
	// StrictSubstitution fails a Kustomization on an undefined variable by default.
	StrictSubstitution Trait = "strict substitution"
	// OCIChartTemplate takes spec.chart.kind: OCIRepository.
	OCIChartTemplate Trait = "OCI chart templates"
	// RemoteSchemasRefused fails a release whose values schema refers to another document.
	RemoteSchemasRefused Trait = "remote schemas are refused"
)

// Release stands for the releases of Flux from 2.Minor.Patch to 2.Minor.LastPatch, which behave alike.
type Release struct {
	Minor, Patch, LastPatch int
	// HelmController is the first one that they ship, and Helm what templates see as Helm's version.
	HelmController, Helm string
	gains, loses         []Trait
	// adds and removes are patterns of "GROUP/VERSION/Kind", without ".toolkit.fluxcd.io".
	adds, removes []string
}

// Releases is all that depends on Flux's version, oldest first. It must not be changed. The sources are
// flux2's go.mod, and each controller's CHANGELOG.md and CRDs. The patch releases of Flux that
// ship helm-controller 1.6.5 and later are inferred from the controllers' release dates.
var Releases = []Release{
	{Minor: 0, LastPatch: 1, HelmController: "0.35.0", Helm: "v3.12.0"},
	{Minor: 1, LastPatch: 2, HelmController: "0.36.0", Helm: "v3.12.0"},
	{
		Minor: 2, LastPatch: 3, HelmController: "0.37.0", Helm: "v3.13.0",
		adds: []string{"helm/v2beta2/*", "notification/v1beta3/*"},
	},
	{
		Minor: 3, HelmController: "1.0.0", Helm: "v3.14.0",
		adds: []string{"helm/v2/*", "source/v1/Helm*", "image/v1beta2/ImageUpdateAutomation"},
	},
	{Minor: 4, HelmController: "1.1.0", Helm: "v3.16.0", adds: []string{"source/v1/Bucket"}},
	{Minor: 5, LastPatch: 1, HelmController: "1.2.0", Helm: "v3.17.0"},
	{Minor: 6, LastPatch: 4, HelmController: "1.3.0", Helm: "v3.17.0", adds: []string{"source/v1/OCIRepository"}},
	{
		Minor: 7, LastPatch: 5, HelmController: "1.4.0", Helm: "v3.19.0",
		adds:    []string{"image/v1/*", "source/v1/ExternalArtifact", "source.extensions.fluxcd.io/v1beta1/*"},
		removes: []string{"helm/v2beta1/*", "image/v1beta1/*", "kustomize/v1beta1/*", "notification/v1beta1/*", "source/v1beta1/*"},
	},
	{
		Minor: 8, LastPatch: 5, HelmController: "1.5.0", Helm: "v4.1.0", gains: []Trait{Helm4, CreateUpdatesCRDs, HooksPostRendered},
		removes: []string{"helm/v2beta2/*", "kustomize/v1beta2/*", "source/v1beta2/*"},
	},
	{Minor: 8, Patch: 6, LastPatch: 8, HelmController: "1.5.4", Helm: "v4.1.0", loses: []Trait{HooksPostRendered}},
	{
		Minor: 9, LastPatch: 5, HelmController: "1.6.0", Helm: "v4.2.0",
		gains:   []Trait{HooksPostRendered, PostRenderStrategy, StrictSubstitution},
		removes: []string{"image/v1beta2/*", "notification/v1beta2/*"},
	},
	{Minor: 9, Patch: 6, LastPatch: 6, HelmController: "1.6.5", Helm: "v4.2.0", loses: []Trait{CreateUpdatesCRDs}},
	{
		Minor: 10, LastPatch: 1, HelmController: "1.7.0", Helm: "v4.3.0", gains: []Trait{OCIChartTemplate},
		adds: []string{"notification/v1/Alert", "notification/v1/Provider"},
	},
	{Minor: 10, Patch: 2, LastPatch: 2, HelmController: "1.7.3", Helm: "v4.3.0", gains: []Trait{RemoteSchemasRefused}},
}

// Controllers has, for each API group, the Deployment that reconciles it, and the Flux 2.x that ships
// its version 1.0. Each later minor release of Flux ships its next one.
var Controllers = map[string]struct {
	Name  string
	Since int
}{
	model.HelmGroup:                  {"helm-controller", 3},
	model.KustomizeGroup:             {"kustomize-controller", 0},
	model.SourceGroup:                {"source-controller", 0},
	"notification.toolkit.fluxcd.io": {"notification-controller", 0},
	"image.toolkit.fluxcd.io":        {"image-reflector-controller", 7},
}

// upTo lists the rows as far as the one for a version. A version before them all counts as the first.
func upTo(flux model.Version) []Release {
	later := slices.IndexFunc(Releases, func(r Release) bool { return !flux.AtLeast(2, r.Minor, r.Patch) })
	if later < 0 {
		return Releases
	}
	return Releases[:max(later, 1)]
}

// ReleaseOf gives the row of Releases for a version.
func ReleaseOf(flux model.Version) *Release {
	rows := upTo(flux)
	return &rows[len(rows)-1]
}

// Has reports whether a version of Flux has a trait.
func Has(flux model.Version, trait Trait) (has bool) {
	for _, release := range upTo(flux) {
		has = slices.Contains(release.gains, trait) || has && !slices.Contains(release.loses, trait)
	}
	return has
}

// Lifetime is the Flux 2.x that first serves an API, and the one that removes it, or 0.
type Lifetime struct{ Added, Removed int }

// Includes reports whether a version of Flux serves the API.
func (l Lifetime) Includes(flux model.Version) bool {
	return (l.Added == 0 || flux.AtLeast(2, l.Added, 0)) && (l.Removed == 0 || !flux.AtLeast(2, l.Removed, 0))
}

// Lifetimes has an entry for each of APIs. It must not be changed.
var Lifetimes = sync.OnceValue(func() map[string]Lifetime {
	lifetimes := map[string]Lifetime{}
	for _, api := range APIs() {
		matches := func(pattern string) bool {
			matched, err := path.Match(pattern, strings.Replace(api, ".toolkit.fluxcd.io", "", 1))
			return matched && err == nil
		}
		var lifetime Lifetime
		for _, release := range Releases {
			if slices.ContainsFunc(release.adds, matches) {
				lifetime.Added = release.Minor
			}
			if slices.ContainsFunc(release.removes, matches) {
				lifetime.Removed = release.Minor
			}
		}
		lifetimes[api] = lifetime
	}
	return lifetimes
})

// Served lists those of APIs that a version of Flux serves.
func Served(flux model.Version) []string {
	return slices.DeleteFunc(slices.Clone(APIs()), func(api string) bool { return !Lifetimes()[api].Includes(flux) })
}

// Labelled gives the version of Flux that a controller or a CRD says it is part of, or the zero version.
func Labelled(object *model.Object) model.Version {
	labels := model.Map(object.Manifest, "metadata", "labels")
	parsed, err := semver.NewVersion(model.Text(labels, "app.kubernetes.io/version"))
	if err != nil || parsed.Major() != 2 || model.Text(labels, "app.kubernetes.io/part-of") != "flux" {
		return model.Version{}
	}
	minor, patch := int(parsed.Minor()), int(parsed.Patch())
	return model.Version{Major: 2, Minor: minor, Patch: patch, Text: parsed.String(), Origin: model.FromRepository}
}
