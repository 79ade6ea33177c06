package facts

import (
	"context"
	"fmt"
	"slices"

	"github.com/gitlint/gitlint/internal/model"
)

// Hooks holds the facts about Helm hooks and patches.
type Hooks struct {
	// HookContainers lists the containers with a memory limit in the hooks that Flux runs.
	HookContainers []HookContainer `json:"hook_containers"`
	// HookMinimum is the option minimum of hook-undersized, parsed.
	HookMinimum Amount `json:"hook_minimum"`
	// HookJobs lists the Jobs among the hooks that Flux runs.
	HookJobs []HookJob `json:"hook_jobs"`
	// ReleaseActions says how each rendered HelmRelease, by its key, handles "install", "upgrade",
	// "rollback" and "uninstall".
	ReleaseActions map[string]map[string]ReleaseAction `json:"release_actions"`
	// PodNeeds lists what pre-install hooks need, and what the workloads of a release with post-install
	// or post-upgrade hooks need, where something rendered provides it.
	PodNeeds []PodNeed `json:"pod_needs"`
	// IdlePatches lists the patches whose target selects nothing.
	IdlePatches []IdlePatch `json:"idle_patches"`
}

// HookContainer is a hook's container and what it runs.
type HookContainer struct {
	// Container is the place in input.containers.
	Container int `json:"container"`
	// Runs are the events on which Flux runs the hook, under any of its names.
	Runs []string `json:"runs"`
	// Limit is the lower of the container's and the pod's memory limit, and LimitPath leads to it.
	Limit     Amount     `json:"limit"`
	LimitPath model.Path `json:"limit_path"`
	// Calls names one command, such as "kubectl apply", for each kind of work: "client-side-apply",
	// "schemaless-apply" (server-side, or with --openapi-patch=false), "list-crds", "helm",
	// "unreadable-kubectl", "unreadable-script" and "other-kubectl".
	Calls map[string]string `json:"calls"`
	// KubectlMinor is the 1.x version of kubectl, where an image's tag tells.
	KubectlMinor int `json:"kubectl_minor,omitempty"`
}

// HookJob is a Job that is a hook.
type HookJob struct {
	// Object is the Job's key, and Owner its HelmRelease's.
	Object string `json:"object"`
	Owner  string `json:"owner"`
	// Runs are the events on which Flux runs the hook, under any of its names.
	Runs []string `json:"runs"`
	// BackoffLimit is absent where it is unset or no number.
	BackoffLimit  *int   `json:"backoff_limit"`
	RestartPolicy string `json:"restart_policy"`
	// DeletePolicies is empty where the chart gives none.
	DeletePolicies []string `json:"delete_policies"`
	// FixedName is true where each run of the hook has the same name.
	FixedName bool `json:"fixed_name"`
}

func buildHooks(_ context.Context, source *Source) (Hooks, error) {
	hooks := Hooks{ReleaseActions: releaseActions(source.Head), PodNeeds: podNeeds(source.Head), IdlePatches: idlePatches(source)}
	if option, isSet := source.Settings[HookMemoryOption]; isSet {
		var err error
		if hooks.HookMinimum, err = HookMinimum(option); err != nil {
			return hooks, fmt.Errorf("option minimum: %w", err)
		}
	}
	var containers twins[HookContainer]
	var jobs twins[HookJob]
	for _, pod := range source.Head.Pods {
		if len(pod.Hooks) == 0 {
			continue
		}
		for _, container := range pod.Containers {
			if found, limited := source.Head.LimitedProgram(container); limited {
				containers.add(pod.Workload, fmt.Sprint(container.Name, found.Limit.Value, found.Calls, found.KubectlMinor), found)
			}
		}
		if pod.Workload.Is("batch", "Job") {
			job := source.Head.hookJob(pod)
			jobs.add(pod.Workload, fmt.Sprint(model.Field(pod.Workload.Manifest, "spec", "backoffLimit"), job.RestartPolicy, job.DeletePolicies), job)
		}
	}
	hooks.HookContainers = containers.list(func(container *HookContainer, runs []string) { container.Runs = runs })
	hooks.HookJobs = jobs.list(func(job *HookJob, runs []string) { job.Runs = runs })
	return hooks, nil
}

// LimitedProgram says what a container runs, if it has a memory limit.
func (f *Revision) LimitedProgram(container *Container) (HookContainer, bool) {
	limit, limited := container.Limits["memory"]
	holder := container.Path
	if shared, isSet := container.Pod.Limits["memory"]; isSet && (!limited || shared.Value < limit.Value) {
		limit, limited, holder = shared, true, container.Pod.Path
	}
	if !limited || limit.Value <= 0 { // The kubelet takes 0 for no limit.
		return HookContainer{}, false
	}
	program := f.processOf(container)
	found := HookContainer{
		Container: container.Index, Limit: limit, LimitPath: holder.With("resources", "limits", "memory"),
		Calls: map[string]string{}, KubectlMinor: program.KubectlMinor(),
	}
	for _, call := range program.Calls() {
		found.Calls[string(call.Work)] = call.Command
	}
	return found, true
}

func (f *Revision) hookJob(pod *Pod) HookJob {
	object := pod.Workload
	job := HookJob{
		Object: pod.Object, Owner: f.keyOfOwner(object), RestartPolicy: string(pod.Spec.RestartPolicy),
		DeletePolicies: object.Hook.DeletePolicies,
		FixedName:      !object.Hook.NameVaries && model.Text(object.Manifest, "metadata", "name") != "",
	}
	job.BackoffLimit, _ = Decode[*int](model.Field(object.Manifest, "spec", "backoffLimit"))
	return job
}

func (f *Revision) keyOfOwner(object *model.Object) string {
	if object.Owner == nil {
		return ""
	}
	return f.Key(object.Owner.Object)
}

// twins folds a hook that an install and an upgrade each render for themselves into one item, if
// the facts about both are equal.
type twins[T any] struct {
	items []T
	runs  [][]string
	// unpaired holds the place of each item whose twin has not come.
	unpaired map[twinKey]int
}

type twinKey struct {
	owner                  *model.Owner
	phase                  model.Phase
	kind, namespace, facts string
	stableName             string
}

func (t *twins[T]) add(hook *model.Object, facts string, item T) {
	own := twinKey{hook.Owner, hook.Phase, hook.Kind, hook.Namespace, facts, hook.StableName}
	twin := own
	twin.phase = map[model.Phase]model.Phase{model.Install: model.Upgrade, model.Upgrade: model.Install}[hook.Phase]
	if at, found := t.unpaired[twin]; found && hook.Phase != "" {
		delete(t.unpaired, twin)
		t.runs[at] = slices.Compact(slices.Sorted(slices.Values(slices.Concat(t.runs[at], hook.Hook.Runs))))
		if hook.Phase == model.Upgrade { // That is the one which `gitlint render` shows first.
			t.items[at] = item
		}
		return
	}
	if t.unpaired == nil {
		t.unpaired = map[twinKey]int{}
	}
	t.unpaired[own] = len(t.items)
	t.items, t.runs = append(t.items, item), append(t.runs, hook.Hook.Runs)
}

func (t *twins[T]) list(setRuns func(*T, []string)) []T {
	for i := range t.items {
		setRuns(&t.items[i], t.runs[i])
	}
	return t.items
}
