package owners

import (
	"strings"

	"sigs.k8s.io/yaml"

	"github.com/gitlint/gitlint/internal/cluster"
	"github.com/gitlint/gitlint/internal/eval/facts"
	"github.com/gitlint/gitlint/internal/model"
	"github.com/gitlint/gitlint/internal/syntax/shell"
)

const helmControllerName = "helm-controller"

// HelmController is Flux's helm-controller.
type HelmController struct {
	// Object is its Deployment, or the FluxInstance that makes it. Where Git holds neither, it is
	// the first HelmRelease.
	Object string `json:"object"`
	// VersionPath leads to the field that picks its version.
	VersionPath model.Path `json:"version_path"`
	// MemoryLimit is absent where there is none, or Git does not show it. LimitAt sets it.
	MemoryLimit *facts.Amount `json:"memory_limit"`
	LimitAt     facts.Place   `json:"limit_at"`
}

func helmControllers(head *facts.Revision) []HelmController {
	var controllers []HelmController
	for _, container := range head.Containers {
		// k3s has a controller of the same name.
		if shell.ParseImage(container.Image).Name() != helmControllerName ||
			!strings.Contains(container.Image, "flux") && !isFluxComponent(container.Pod.Workload) {
			continue
		}
		controller := HelmController{
			Object: container.Object, VersionPath: container.Path.With("image"),
			LimitAt: facts.Place{Path: container.Path.With("resources", "limits", "memory")},
		}
		if limit, limited := container.MemoryLimit(); limited {
			controller.MemoryLimit = &limit
		}
		controllers = append(controllers, controller)
	}
	for _, instance := range head.OfKind(model.OperatorGroup, "FluxInstance") {
		controllers = append(controllers, instanceController(head, instance))
	}
	if len(controllers) > 0 || head.Cluster.Remote {
		return controllers
	}
	for _, owner := range head.Cluster.Owners {
		if owner.Release != nil {
			return []HelmController{{Object: head.Key(owner.Object), VersionPath: model.PathOf("apiVersion")}}
		}
	}
	return nil
}

// instanceController reads the limit from a FluxInstance's patches, since its Deployments are made
// in the cluster.
func instanceController(head *facts.Revision, instance *model.Object) HelmController {
	controller := HelmController{
		Object: head.Key(instance), VersionPath: model.PathOf("spec", "distribution", "version"),
	}
	deployment := map[string]any{"apiVersion": "apps/v1", "kind": "Deployment", "metadata": map[string]any{
		"name": helmControllerName, "namespace": instance.Namespace,
		"labels": map[string]any{
			"app.kubernetes.io/part-of": "flux", "app.kubernetes.io/component": helmControllerName,
		},
	}}
	for i, entry := range model.List(instance.Manifest, "spec", "kustomize", "patches") {
		var patch any
		if err := yaml.Unmarshal([]byte(model.Text(entry, "patch")), &patch); err != nil {
			continue
		}
		target := model.Map(entry, "target")
		if target == nil && model.Text(patch, "metadata", "name") != helmControllerName ||
			!cluster.TargetSelects(target, deployment) {
			continue
		}
		if memory, touched := patchedMemoryLimit(patch); touched {
			controller.MemoryLimit = nil
			if limit, known := facts.ParseAmount(memory); known && limit.Value > 0 {
				at := model.Path{"spec", "kustomize", "patches", i, "patch"}
				controller.MemoryLimit, controller.LimitAt = &limit, facts.Place{Path: at, Text: model.Text(memory)}
			}
		}
	}
	return controller
}

// patchedMemoryLimit is what a strategic merge or JSON patch leaves of the manager's memory limit.
func patchedMemoryLimit(patch any) (memory any, touched bool) {
	for _, container := range model.List(patch, "spec", "template", "spec", "containers") {
		if value, found := model.PathOf("resources", "limits", "memory").Get(container); found && model.Text(container, "name") == "manager" {
			memory, touched = value, true
		}
	}
	const pointer = "/spec/template/spec/containers/0/resources/limits/memory/"
	for _, operation := range model.List(patch) {
		rest, covers := strings.CutPrefix(pointer, model.Text(operation, "path")+"/")
		if covers && model.Text(operation, "op") != "test" {
			memory, touched = model.Field(model.Field(operation, "value"), strings.FieldsFunc(rest, func(r rune) bool { return r == '/' })...), true
		}
	}
	return memory, touched
}
