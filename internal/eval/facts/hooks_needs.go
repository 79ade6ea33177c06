package facts

import (
	"slices"

	"github.com/gitlint/gitlint/internal/cluster"
	"github.com/gitlint/gitlint/internal/model"
)

// PodNeed is an object without which a pod cannot start.
type PodNeed struct {
	// Pod is the place in input.pods, and Owner the key of its HelmRelease.
	Pod   int    `json:"pod"`
	Owner string `json:"owner"`
	// Kind is "ServiceAccount", "Secret", "ConfigMap", "PersistentVolumeClaim", or "Job" where an init
	// container waits for one.
	Kind string `json:"kind"`
	Name string `json:"name"`
	// Path leads to the first field that names the object.
	Path model.Path `json:"path"`
	// Providers are the rendered objects that are it, or from which an operator makes it.
	Providers []NeedProvider `json:"providers"`
}

// NeedProvider is an object that meets a pod's need.
type NeedProvider struct {
	Object string `json:"object"`
	// SameRelease is true where the pod's own release applies it.
	SameRelease bool `json:"same_release"`
	// Runs are its events if it is a hook, under any of its names.
	Runs []string `json:"runs"`
	// Earlier is true where Helm's order of hooks, by weight and then by name, puts it before the pod.
	Earlier bool `json:"earlier"`
	// Lasts is true for a hook that is still there, under the same name, at the next Helm action.
	Lasts bool `json:"lasts"`
}

func podNeeds(facts *Revision) []PodNeed {
	var needs []PodNeed
	for _, owner := range facts.Cluster.Owners {
		hasPostHooks := slices.ContainsFunc(owner.Objects, func(object *model.Object) bool { return object.Hook.RunsOn("post-install", "post-upgrade") })
		for _, object := range owner.Objects {
			if !blocksInstall(object) && (!hasPostHooks || !awaitedByFlux(object)) {
				continue
			}
			for _, pod := range facts.PodsOf(object) {
				needs = append(needs, facts.providedNeeds(pod)...)
			}
		}
	}
	return needs
}

// blocksInstall reports whether Helm creates nothing more until the hook's pod has finished.
func blocksInstall(object *model.Object) bool {
	return object.Hook.RunsOn("pre-install") && runsToCompletion(object)
}

// runsToCompletion is true for the kinds of hook that Helm waits for.
func runsToCompletion(object *model.Object) bool {
	return object.Is("batch", "Job") || object.Is("", "Pod")
}

// awaitedByFlux reports whether a release is not ready until the object's pods are.
func awaitedByFlux(object *model.Object) bool {
	spec := model.Map(object.Manifest, "spec")
	return object.Hook == nil && slices.Contains([]string{"", "apps", "batch"}, object.Group()) && object.Kind != "CronJob" &&
		!scaledToZero(object) && spec["paused"] != true && spec["suspend"] != true && model.Text(spec, "updateStrategy", "type") != "OnDelete"
}

func (f *Revision) providedNeeds(pod *Pod) []PodNeed {
	var needs []PodNeed
	for _, reference := range f.startNeeds(pod) {
		to := reference.To
		if slices.ContainsFunc(needs, func(need PodNeed) bool { return need.Kind == to.Kind && need.Name == to.Name }) {
			continue
		}
		need := PodNeed{Pod: pod.Index, Owner: f.keyOfOwner(pod.Workload), Kind: to.Kind, Name: to.Name, Path: reference.Path}
		for _, provider := range f.Lookup(to).Providers {
			if provider.Object == pod.Workload {
				need.Providers = nil // It makes the object itself.
				break
			}
			timing := provider.TimingFor(pod.Workload)
			need.Providers = append(need.Providers, NeedProvider{
				Object: f.Key(provider.Object), SameRelease: timing.SameRelease, Runs: timing.Runs, Earlier: timing.Earlier, Lasts: timing.Lasts,
			})
		}
		if len(need.Providers) > 0 && (to.Kind != "ServiceAccount" || to.Name != "default") {
			needs = append(needs, need)
		}
	}
	return needs
}

// startNeeds lists the references without which a pod does not start, and the Jobs that it waits for.
func (f *Revision) startNeeds(pod *Pod) []cluster.Reference {
	needs := slices.DeleteFunc(f.PodReferences(pod.Workload, pod.Path), func(r cluster.Reference) bool { return r.Need != "" || r.To.Group != "" })
	for _, container := range pod.Containers {
		if container.Role == RoleInit && pod.Workload.Hook == nil {
			for _, job := range f.ProcessOf(container).AwaitedJobs() {
				needs = append(needs, cluster.Reference{Path: container.Path, To: cluster.ID{Group: "batch", Kind: "Job", Namespace: pod.Namespace, Name: job}})
			}
		}
	}
	return needs
}

func scaledToZero(object *model.Object) bool {
	return model.Field(object.Manifest, "spec", "replicas") == int64(0)
}

func (f *Revision) keyOfOwner(object *model.Object) string {
	if object.Owner == nil {
		return ""
	}
	return f.Key(object.Owner.Object)
}
