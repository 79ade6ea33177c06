package render

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"k8s.io/apimachinery/pkg/labels"

	"github.com/gitlint/gitlint/internal/model"
	"github.com/gitlint/gitlint/internal/render/manifest"
)

const (
	kustomizeController = "kustomize-controller"
	helmController      = "helm-controller"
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

func (a arguments) isOn(flag string) bool {
	if len(a[flag]) == 0 {
		return false
	}
	last := a[flag][len(a[flag])-1]
	return last == "" || isTrue(last)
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

// argumentsOf reads a controller's flags from its Deployment, and from a FluxInstance.
func (s *state) argumentsOf(controller string, in *draft) arguments {
	found, known := arguments{}, false
	for _, deployment := range in.OfKind("apps", "Deployment") {
		if deployment.Name == controller {
			found.read(model.List(deployment.Manifest, "spec", "template", "spec", "containers"))
			known = true
		}
	}
	instance := model.Map(manifestOf(s.instance()), "spec")
	if instance == nil || in != s.hub() {
		if !known {
			return nil
		}
		return found
	}
	// Flux Operator adds these before the instance's own patches.
	if model.Field(instance, "cluster", "multitenant") == true {
		found.read("--no-cross-namespace-refs --no-remote-bases")
	}
	if slices.Contains(model.List(instance, "components"), any("source-watcher")) {
		found.read("--feature-gates=ExternalArtifact=true")
	}
	for _, patch := range model.List(instance, "kustomize", "patches") {
		if patchesController(patch, controller) {
			found.read(model.Text(patch, "patch"))
		}
	}
	return found
}

func patchesController(patch any, controller string) bool {
	target := model.Map(patch, "target")
	if target == nil {
		return strings.Contains(model.Text(patch, "patch"), controller)
	}
	if name := model.Text(target, "name"); name != "" {
		if matched, err := regexp.MatchString("^(?:"+name+")$", controller); err != nil || !matched {
			return false
		}
	}
	selector, err := labels.Parse(model.Text(target, "labelSelector"))
	return err == nil && selector.Matches(labels.Set{
		"app.kubernetes.io/part-of": "flux", "app.kubernetes.io/component": controller, "app.kubernetes.io/instance": fluxNamespace, "control-plane": "controller",
	})
}

// denied lists what an owner does that its controller's flags forbid. The owner is rendered all the
// same, so that its objects are checked.
func denied(owner *model.Object, gitBases []*manifest.Failure, controllers map[string]arguments) []ownerFailure {
	controller, at := kustomizeController, model.PathOf("spec", "sourceRef")
	switch {
	case owner.Kind == "ResourceSet":
		return nil
	case owner.Kind == "HelmRelease" && model.Field(owner.Manifest, "spec", "chartRef") != nil:
		controller, at = helmController, model.PathOf("spec", "chartRef")
	case owner.Kind == "HelmRelease":
		controller, at = helmController, model.PathOf("spec", "chart", "spec", "sourceRef")
	}
	flags, source := controllers[controller], sourceKey(owner, at)
	var failures []ownerFailure
	if flags.isOn("no-cross-namespace-refs") && source.Namespace != owner.Namespace && !model.IsUnknown(source.Namespace+owner.Namespace) {
		failures = append(failures, ownerFailure{key: "cross-namespace", err: &manifest.Failure{
			Path:    at.With("namespace"),
			Message: fmt.Sprintf("%s is in another namespace, and %s runs with --no-cross-namespace-refs", source.Ref(), controller),
			Help:    "declare the source in " + owner.Namespace,
		}})
	}
	// A shard is a Deployment of another name, with flags of its own.
	sharded := model.Field(owner.Manifest, "metadata", "labels", "sharding.fluxcd.io/key") != nil
	if on, set := flags.gates()["ExternalArtifact"]; source.Kind == "ExternalArtifact" && flags != nil && !on && !sharded &&
		(set || !model.IsUnknown(strings.Join(flags["feature-gates"], ","))) {
		failures = append(failures, ownerFailure{key: "gate", err: &manifest.Failure{
			Path:    at.With("kind"),
			Message: controller + " reads no ExternalArtifact, because its feature gate ExternalArtifact is off",
			Help:    "give " + controller + " --feature-gates=ExternalArtifact=true, or add source-watcher to the FluxInstance's components",
		}})
	}
	if flags.isOn("no-remote-bases") {
		for _, base := range gitBases {
			failure := *base
			failure.Message = fmt.Sprintf("the remote base %s is refused, because %s runs with --no-remote-bases", base.Message, controller)
			failure.Help = "declare that repository as a GitRepository with a Kustomization of its own"
			failures = append(failures, ownerFailure{key: "remote base " + base.Message, err: &failure})
		}
	}
	return failures
}
