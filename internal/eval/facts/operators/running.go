package operators

import (
	"reflect"
	"slices"
	"strings"

	"github.com/gitlint/gitlint/internal/cluster"
	"github.com/gitlint/gitlint/internal/eval/facts"
	"github.com/gitlint/gitlint/internal/model"
)

// running lists the pods of the snapshot's workloads that neither Git nor Flux holds.
func running(source *facts.Source, namespaces map[string]bool) []*Pod {
	if source.Cluster.Live == nil {
		return nil
	}
	changed := changedMakers(source)
	var pods []*Pod
	for _, workload := range source.Cluster.Live.Workloads {
		ref := workload.Ref()
		// ReplicaSets, Jobs and Pods in kubectl's output repeat the template of their controller.
		isController := ref.Is("batch", "CronJob") || ref.Group() == "apps" && ref.Kind != "ReplicaSet"
		held := func(rev *facts.Revision) bool {
			return rev != nil && rev.Find(ref.Group(), ref.Kind, ref.Namespace, ref.Name) != nil
		}
		if !namespaces[ref.Namespace] || !isController || workload.PodResources || held(source.Head) || held(source.Base) ||
			slices.ContainsFunc(workload.Managers, func(manager model.FieldManager) bool { return isFlux(manager.Name) }) {
			continue
		}
		pod := &Pod{Maker: ref.String(), Sizes: map[string]Size{}, Namespace: ref.Namespace, Spec: map[string]any{}}
		if changed[ref.Namespace] {
			pod.Assumes = []model.Assumption{{Kind: model.AssumesOutside, Text: "the custom resources that the change edits do not size this pod"}}
		}
		for _, container := range workload.Containers {
			resources := map[string]any{"requests": amounts(container.Requests), "limits": amounts(container.Limits)}
			pod.add(container.Name, strings.HasSuffix(container.List, "initContainers"), resources, Size{Advice: "set them in whatever makes that " + ref.Kind})
		}
		pods = append(pods, pod)
	}
	return pods
}

// isFlux is true for the managers whose next apply may differ from what is running.
func isFlux(manager string) bool {
	return slices.Contains([]string{"kustomize-controller", "helm-controller", "flux-operator"}, manager)
}

func amounts(live map[string]model.LiveQuantity) map[string]any {
	list := map[string]any{}
	for name, quantity := range live {
		list[name] = quantity.Value
	}
	return list
}

// changedMakers holds the namespaces in which the change edits or removes a custom resource, which
// may mend what the snapshot shows.
func changedMakers(source *facts.Source) map[string]bool {
	changed := map[string]bool{}
	if source.Base == nil {
		return changed
	}
	for _, before := range source.Base.Cluster.Objects {
		if group := before.Group(); strings.Contains(group, ".") && !strings.HasSuffix(group, ".k8s.io") && !cluster.IsFluxGroup(group) {
			after := source.Head.Find(group, before.Kind, before.Namespace, before.Name)
			changed[before.Namespace] = changed[before.Namespace] || after == nil || !reflect.DeepEqual(before.Manifest["spec"], after.Manifest["spec"])
		}
	}
	return changed
}
