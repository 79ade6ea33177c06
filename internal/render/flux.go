package render

import (
	"cmp"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/Masterminds/semver/v3"
	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/gitlint/gitlint/internal/admit/fluxapi"
	"github.com/gitlint/gitlint/internal/admit/kube"
	"github.com/gitlint/gitlint/internal/cluster"
	"github.com/gitlint/gitlint/internal/model"
	"github.com/gitlint/gitlint/internal/render/helm"
	"github.com/gitlint/gitlint/internal/render/manifest"
)

// assumedFlux is taken where nothing shows the version. It is the one whose libraries are built in.
var assumedFlux = version(2, 9, 4, model.Assumed)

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
	for _, release := range slices.Backward(fluxapi.Releases) {
		if parsed.Major == 2 && parsed.Minor == release.Minor && strings.Count(text, ".") == 1 {
			return version(2, parsed.Minor, release.LastPatch, origin)
		}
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
func (p *pass) readFlux() model.Flux {
	flux := model.Flux{
		Gates: map[string]bool{}, Groups: map[string]model.Version{},
		OverrideManagers: map[string][]string{}, DefaultAccounts: map[string]string{},
	}
	for _, deployment := range p.hub().OfKind("apps", "Deployment") {
		for group, controller := range fluxapi.Controllers {
			if deployment.Name != controller.Name || p.entry.Flux.Major != 0 {
				continue
			}
			if found := fluxOfController(deployment, group); found.Major != 0 {
				flux.Groups[group] = found
			}
		}
	}
	controllers := p.controllersIn(p.hub())
	for _, name := range []string{helmController, kustomizeController} {
		maps.Copy(flux.Gates, controllers[name].gates())
		if managers := controllers[name]["override-manager"]; managers != nil {
			flux.OverrideManagers[name] = managers
		}
	}
	for name, flags := range controllers {
		if account, isSet := flags.last(defaultAccountFlag); isSet {
			flux.DefaultAccounts[name] = cmp.Or(account, model.UnknownMarker)
		}
	}
	flux.Version = cmp.Or(p.entry.Flux, flux.Groups[model.HelmGroup], flux.Groups[model.KustomizeGroup],
		fluxInRange(model.Text(manifestOf(p.instance()), "spec", "distribution", "version")), assumedFlux)
	strict, isSet := flux.Gates["StrictPostBuildSubstitutions"]
	flux.StrictSubstitution = strict || !isSet && fluxapi.Has(flux.Version, fluxapi.StrictSubstitution)
	return flux
}

// fluxOfController gives the Flux that a group's controller comes from, or the zero version.
func fluxOfController(deployment *model.Object, group string) model.Version {
	image, _ := model.Path{"spec", "template", "spec", "containers", 0, "image"}.Get(deployment.Manifest)
	fromImage, own := fluxOfImage(model.Text(image), group), cluster.Labels(deployment)
	if own.Get("app.kubernetes.io/part-of") != "flux" && group != model.HelmGroup && !strings.Contains(model.Text(image), "flux") {
		return model.Version{} // Other projects have controllers of these names.
	}
	// The label is exact, unless the image has been replaced by that of another Flux.
	fromLabel := fluxapi.Labelled(deployment)
	if fromLabel.Major != 2 || fromImage.Major != 0 && (fromLabel.Minor != fromImage.Minor ||
		group == model.HelmGroup && fluxapi.ReleaseOf(fromLabel) != fluxapi.ReleaseOf(fromImage)) {
		return fromImage
	}
	return fromLabel
}

var imageTag = regexp.MustCompile(`:v?(\d+\.\d+\.\d+)[^/]*$`)

// fluxOfImage gives the first Flux that ships the image of a group's controller.
func fluxOfImage(image, group string) model.Version {
	match := imageTag.FindStringSubmatch(image)
	if match == nil {
		return model.Version{}
	}
	var found model.Version
	tag := ParseVersion(match[1], model.FromRepository)
	for _, release := range fluxapi.Releases {
		first := ParseVersion(release.HelmController, model.FromRepository)
		// One from before Flux 2.0 counts as 2.0, unless it is Rancher's helm-controller.
		if group == model.HelmGroup && (tag.AtLeast(first.Major, first.Minor, first.Patch) || release.Minor == 0 && strings.Contains(image, "flux")) {
			found = version(2, release.Minor, release.Patch, model.FromRepository)
		}
	}
	if minor := fluxapi.Controllers[group].Since + tag.Minor; tag.Major == 1 && !found.AtLeast(2, minor, 0) {
		return version(2, minor, 0, model.FromRepository)
	}
	return found
}

// fluxInRange gives the newest known Flux in a FluxInstance's range. One that admits every release
// to come pins nothing.
func fluxInRange(text string) model.Version {
	if isExactVersion(text) {
		return ParseVersion(strings.TrimPrefix(text, "="), model.FromRepository)
	}
	constraint, err := semver.NewConstraint(text)
	if err != nil || constraint.Check(semver.New(2, 999, 0, "", "")) {
		return model.Version{}
	}
	admits := func(minor, patch int) bool {
		return constraint.Check(semver.New(2, uint64(minor), uint64(patch), "", ""))
	}
	for _, release := range slices.Backward(fluxapi.Releases) {
		for patch := release.LastPatch; patch >= release.Patch; patch-- {
			if admits(release.Minor, patch) {
				return version(2, release.Minor, patch, model.FromRepository)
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
	return fluxapi.ReleaseOf(a.Version) == fluxapi.ReleaseOf(b.Version) && (a.Origin == model.Assumed) == (b.Origin == model.Assumed) &&
		postRenderStrategy(a, "") == postRenderStrategy(b, "") && a.Gates[gate] == b.Gates[gate]
}

func postRenderStrategy(flux model.Flux, chosen helmv2.PostRenderStrategy) helm.Strategy {
	switch canChoose := fluxapi.Has(flux.Version, fluxapi.PostRenderStrategy); {
	case canChoose && chosen != "":
		return helm.Strategy(chosen)
	case canChoose && flux.Gates["UseHelm3Defaults"], !fluxapi.Has(flux.Version, fluxapi.HooksPostRendered):
		return helm.NoHooks
	default:
		return helm.Combined
	}
}

const (
	kustomizeController = "kustomize-controller"
	helmController      = "helm-controller"
	fluxOperator        = "flux-operator"
	defaultAccountFlag  = "default-service-account"
)

// arguments are a controller's flags by name, each with its values in order. They are nil where Git
// does not show how the controller is run.
type arguments map[string][]string

var flagPattern = regexp.MustCompile(`--([a-z][a-z-]*)(?:=["']?([\w.=,-]+))?`)

// read scans any value for flags.
func (a arguments) read(value any) {
	model.WalkLeaves(value, func(_ model.Path, leaf any) {
		for _, match := range flagPattern.FindAllStringSubmatch(model.Text(leaf), -1) {
			a[match[1]] = append(a[match[1]], match[2])
		}
	})
}

// last gives the value that counts.
func (a arguments) last(flag string) (value string, isSet bool) {
	if values := a[flag]; len(values) > 0 {
		return values[len(values)-1], true
	}
	return "", false
}

func (a arguments) isOn(flag string) bool {
	value, isSet := a.last(flag)
	return isSet && (value == "" || isTrue(value))
}

func isTrue(text string) bool {
	on, err := strconv.ParseBool(text)
	return on && err == nil
}

func (a arguments) gates() map[string]bool {
	gates := map[string]bool{}
	for gate := range strings.SplitSeq(strings.Join(a["feature-gates"], ","), ",") {
		if name, state, found := strings.Cut(gate, "="); found {
			gates[name] = isTrue(state)
		}
	}
	return gates
}

// controllersIn reads the flags of a cluster's controllers from their Deployments, and from a FluxInstance.
func (p *pass) controllersIn(d *draft) map[string]arguments {
	controllers := map[string]arguments{}
	of := func(name string) arguments {
		if controllers[name] == nil {
			controllers[name] = arguments{}
		}
		return controllers[name]
	}
	for _, deployment := range d.OfKind("apps", "Deployment") {
		if name := deployment.Name; name == helmController || name == kustomizeController || name == fluxOperator {
			of(name).read(model.List(deployment.Manifest, "spec", "template", "spec", "containers"))
		}
	}
	if instance := model.Map(manifestOf(p.instance()), "spec"); instance != nil && d == p.hub() {
		of(helmController).readInstance(instance, helmController)
		of(kustomizeController).readInstance(instance, kustomizeController)
	}
	return controllers
}

// readInstance adds the flags that Flux Operator gives a controller: its own, then those of the instance's patches.
func (a arguments) readInstance(instance map[string]any, controller string) {
	if model.Field(instance, "cluster", "multitenant") == true {
		a.read("--no-cross-namespace-refs --no-remote-bases")
		a[defaultAccountFlag] = []string{cmp.Or(model.Text(instance, "cluster", "tenantDefaultServiceAccount"), "default")}
	}
	if slices.Contains(model.List(instance, "components"), any("source-watcher")) {
		a.read("--feature-gates=ExternalArtifact=true")
	}
	for _, patch := range model.List(instance, "kustomize", "patches") {
		// Its text is parsed, since a flag in a comment is not set.
		content := manifest.Documents([]byte(model.Text(patch, "patch")))
		if target := model.Map(patch, "target"); target == nil && model.Mentions(content, controller) ||
			target != nil && selectsController(target, controller) {
			a.read(content)
		}
	}
}

func selectsController(target map[string]any, controller string) bool {
	if name := model.Text(target, "name"); name != "" {
		if matched, err := regexp.MatchString("^(?:"+name+")$", controller); err != nil || !matched {
			return false
		}
	}
	selector, err := labels.Parse(model.Text(target, "labelSelector"))
	return err == nil && selector.Matches(labels.Set{
		"app.kubernetes.io/part-of": "flux", "app.kubernetes.io/component": controller,
		"app.kubernetes.io/instance": fluxNamespace, "control-plane": "controller",
	})
}

// checkFlags notes what an owner does that its controller's flags forbid. The owner has been rendered all the
// same, so that its objects are checked.
func (r *result) checkFlags(controllers map[string]arguments) {
	owner, controller, at := r.object, kustomizeController, model.PathOf("spec", "sourceRef")
	switch {
	case owner.Kind == "ResourceSet":
		return
	case owner.Kind == "HelmRelease" && model.Field(owner.Manifest, "spec", "chartRef") != nil:
		controller, at = helmController, model.PathOf("spec", "chartRef")
	case owner.Kind == "HelmRelease":
		controller, at = helmController, model.PathOf("spec", "chart", "spec", "sourceRef")
	}
	flags, source := controllers[controller], referenceAt(owner, at).key
	crosses := source.Namespace != owner.Namespace && !model.IsUnknown(source.Namespace+owner.Namespace)
	if crosses && flags.isOn("no-cross-namespace-refs") {
		r.fail("cross-namespace", failAt(at.With("namespace"),
			fmt.Sprintf("%s is in another namespace, and %s runs with --no-cross-namespace-refs", source, controller),
			"declare the source in "+owner.Namespace))
	}
	// A shard is a Deployment of another name, with flags of its own.
	sharded := model.Field(owner.Manifest, "metadata", "labels", "sharding.fluxcd.io/key") != nil
	on, set := flags.gates()["ExternalArtifact"]
	if source.Kind == "ExternalArtifact" && flags != nil && !on && !sharded &&
		(set || !model.IsUnknown(strings.Join(flags["feature-gates"], ","))) {
		r.fail("gate", failAt(at.With("kind"),
			controller+" reads no ExternalArtifact, because its feature gate ExternalArtifact is off",
			"give "+controller+" --feature-gates=ExternalArtifact=true, "+
				"or add source-watcher to the FluxInstance's components"))
	}
	if flags.isOn("no-remote-bases") {
		for _, base := range r.gitBases {
			failure := *base
			failure.Message = fmt.Sprintf("the remote base %s is refused, because %s runs with --no-remote-bases",
				base.Message, controller)
			failure.Help = "declare that repository as a GitRepository with a Kustomization of its own"
			r.fail("remote base "+base.Message, &failure)
		}
	}
}
