package render

import (
	"cmp"
	"fmt"
	"maps"
	"regexp"
	"strings"

	"github.com/Masterminds/semver/v3"
	helmv2 "github.com/fluxcd/helm-controller/api/v2"

	"github.com/gitlint/gitlint/internal/admit/kube"
	"github.com/gitlint/gitlint/internal/model"
	"github.com/gitlint/gitlint/internal/render/helm"
)

// lastPatches has the newest known patch release of each Flux 2.x.
var lastPatches = []int{1, 2, 3, 0, 0, 1, 4, 5, 8, 4, 0}

// assumedMinor is the Flux whose API types are built in.
const assumedMinor = 9

// ParseVersion reads "1.30" or "v1.30.2+k3s1". It gives the zero version for anything else.
func ParseVersion(text string, origin model.VersionOrigin) model.Version {
	parsed, err := semver.NewVersion(text)
	if err != nil {
		return model.Version{}
	}
	found := version(int(parsed.Major()), int(parsed.Minor()), int(parsed.Patch()), origin)
	if at := strings.IndexAny(text, "-+"); at >= 0 {
		found.Suffix = text[at:]
	}
	return found
}

// ParseFluxVersion takes "2.8" as the newest known 2.8.x, since patch releases differ.
func ParseFluxVersion(text string, origin model.VersionOrigin) model.Version {
	parsed := ParseVersion(text, origin)
	if parsed.Major == 2 && parsed.Minor < len(lastPatches) && strings.Count(text, ".") == 1 {
		return version(2, parsed.Minor, lastPatches[parsed.Minor], origin)
	}
	return parsed
}

func version(major, minor, patch int, origin model.VersionOrigin) model.Version {
	return model.Version{Major: major, Minor: minor, Patch: patch, Text: fmt.Sprintf("%d.%d.%d", major, minor, patch), Origin: origin}
}

func kubeVersion(entry Entry) model.Version {
	var fromSnapshot model.Version
	if entry.Live != nil {
		fromSnapshot = ParseVersion(entry.Live.KubeVersion, model.FromSnapshot)
	}
	return cmp.Or(entry.Kube, fromSnapshot, version(1, kube.NewestMinor, 0, model.Assumed))
}

// readFlux reads the version and the controllers' settings from what has been rendered.
func (s *state) readFlux() model.Flux {
	flux := model.Flux{Gates: map[string]bool{}, OverrideManagers: map[string][]string{}}
	var fromImage, fromLabel model.Version
	for _, deployment := range s.hub().OfKind("apps", "Deployment") {
		if deployment.Name != helmController && deployment.Name != kustomizeController {
			continue
		}
		containers := model.List(deployment.Manifest, "spec", "template", "spec", "containers")
		if model.Text(deployment.Manifest, "metadata", "labels", "app.kubernetes.io/part-of") == "flux" {
			fromLabel = ParseVersion(model.Text(deployment.Manifest, "metadata", "labels", "app.kubernetes.io/version"), model.FromRepository)
		}
		if deployment.Name == helmController && len(containers) > 0 {
			fromImage = fluxOfHelmController(model.Text(containers[0], "image"))
		}
	}
	// The label is exact, unless the image has been replaced by that of another Flux.
	if fromLabel.Major != 2 || fromImage.Major != 0 && (fromLabel.Minor != fromImage.Minor || fromLabel.AtLeast(2, 8, 6) != fromImage.AtLeast(2, 8, 6)) {
		fromLabel = model.Version{}
	}
	instance := model.Map(manifestOf(s.instance()), "spec")
	for _, controller := range []string{helmController, kustomizeController} {
		flags := s.argumentsOf(controller, s.hub())
		maps.Copy(flux.Gates, flags.gates())
		if managers := flags["override-manager"]; managers != nil {
			flux.OverrideManagers[controller] = managers
		}
	}
	flux.Version = cmp.Or(s.entry.Flux, fromLabel, fromImage, fluxInRange(model.Text(instance, "distribution", "version")), version(2, assumedMinor, lastPatches[assumedMinor], model.Assumed))
	strict, isSet := flux.Gates["StrictPostBuildSubstitutions"]
	flux.StrictSubstitution = strict || !isSet && flux.AtLeast(2, 9, 0)
	return flux
}

var imageTag = regexp.MustCompile(`:v?(\d+\.\d+\.\d+)[^/]*$`)

// fluxOfHelmController gives the Flux that ships an image. The patch level matters for 2.8 only.
func fluxOfHelmController(image string) model.Version {
	match := imageTag.FindStringSubmatch(image)
	if match == nil {
		return model.Version{}
	}
	switch controller := ParseVersion(match[1], model.FromRepository); {
	case !controller.AtLeast(1, 0, 0):
		return version(2, min(max(controller.Minor-35, 0), 2), 0, model.FromRepository)
	case controller.Minor == 5 && controller.Patch >= 4:
		return version(2, 8, 6, model.FromRepository)
	default:
		return version(2, controller.Minor+3, 0, model.FromRepository)
	}
}

// fluxInRange gives the newest known Flux in a FluxInstance's range. One that admits every release
// to come pins nothing.
func fluxInRange(text string) model.Version {
	if isExactVersion(text) {
		return ParseVersion(text, model.FromRepository)
	}
	constraint, err := semver.NewConstraint(text)
	if err != nil || constraint.Check(semver.New(2, 999, 0, "", "")) {
		return model.Version{}
	}
	admits := func(minor, patch int) bool {
		return constraint.Check(semver.New(2, uint64(minor), uint64(patch), "", ""))
	}
	for minor := len(lastPatches) - 1; minor >= 0; minor-- {
		for patch := lastPatches[minor]; patch >= 0; patch-- {
			if admits(minor, patch) {
				return version(2, minor, patch, model.FromRepository)
			}
		}
	}
	// The range has only releases that are newer than the table, so its oldest is taken.
	const horizon = 40
	for minor := range horizon {
		for patch := range horizon {
			if admits(minor, patch) {
				return version(2, minor, patch, model.FromRepository)
			}
		}
	}
	return model.Version{}
}

// sameFlux reports whether two installations render a release alike.
func sameFlux(a, b model.Flux) bool {
	const gate = "DisableChartDigestTracking"
	return helmVersion(a) == helmVersion(b) && postRenderStrategy(a, "") == postRenderStrategy(b, "") && a.Gates[gate] == b.Gates[gate]
}

func postRenderStrategy(flux model.Flux, chosen helmv2.PostRenderStrategy) helm.Strategy {
	switch {
	case flux.AtLeast(2, 9, 0) && chosen != "":
		return helm.Strategy(chosen)
	case flux.AtLeast(2, 9, 0) && !flux.Gates["UseHelm3Defaults"], flux.AtLeast(2, 8, 0) && !flux.AtLeast(2, 8, 6):
		return helm.Combined
	default:
		return helm.NoHooks
	}
}

// helmVersion is what templates see as .Capabilities.HelmVersion.
func helmVersion(flux model.Flux) string {
	versions := []string{"v3.12.0", "v3.12.0", "v3.13.0", "v3.14.0", "v3.16.0", "v3.17.0", "v3.17.0", "v3.19.0", "v4.1.0", "v4.2.0", "v4.3.0"}
	if flux.Major < 2 {
		return versions[0]
	}
	return versions[min(flux.Minor, len(versions)-1)]
}
