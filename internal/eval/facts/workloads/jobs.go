package workloads

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/gitlint/gitlint/internal/admit/fluxapi"
	"github.com/gitlint/gitlint/internal/eval/facts"
	"github.com/gitlint/gitlint/internal/model"
)

// Job is a Job that Flux waits for: a hook, or one that holds up its owner.
type Job struct {
	Object string `json:"object"`
	Owner  string `json:"owner"`
	Hook   bool   `json:"hook"`
	// Runs are a hook's events under any of its names, or else the actions that wait for the Job.
	Runs []string `json:"runs"`
	// Vanishing is what the wait makes of a Job that has deleted itself: "fails", "passes", or
	// "fails-before-2.8" where the Flux version is not known.
	Vanishing string `json:"vanishing"`
}

// Program is a container with a memory limit, in a hook or a Job that Flux waits for.
type Program struct {
	// Container is the place in input.containers.
	Container int `json:"container"`
	// Runs are as in a Job.
	Runs []string `json:"runs"`
	// Limit is the lower of the container's and the pod's memory limit, and LimitPath leads to it.
	Limit     facts.Amount `json:"limit"`
	LimitPath model.Path   `json:"limit_path"`
	// Calls names one command, such as "kubectl apply", for each kind of work: "client-side-apply",
	// "schemaless-apply" (server-side, or with --openapi-patch=false), "list-crds", "helm",
	// "unreadable-kubectl", "unreadable-script" and "other-kubectl".
	Calls map[string]string `json:"calls"`
	// KubectlMinor is the 1.x version of kubectl, where an image's tag tells.
	KubectlMinor int `json:"kubectl_minor,omitempty"`
}

// LeastMemory is the option that says what any program is taken to need.
var LeastMemory = facts.Option[facts.Amount]{Type: "hook-memory", Parse: func(value any) (facts.Amount, error) {
	least, valid := facts.ParseAmount(value)
	if !valid {
		return least, fmt.Errorf("%q is not a quantity such as 32Mi", fmt.Sprint(value))
	}
	return least, nil
}}

// addRun adds a pod that Flux waits to end.
func (b *builder) addRun(pod *facts.Pod, runs []string) {
	object := pod.Workload
	for _, container := range pod.Containers {
		if program, limited := b.program(container); limited {
			b.programs.add(object, runs, program, container.Name, program.Limit.Value, program.Calls, program.KubectlMinor)
		}
	}
	if !object.Is("batch", "Job") || object.Owner == nil {
		return
	}
	job := Job{Object: pod.Object, Owner: b.Key(object.Owner.Object), Hook: object.Hook != nil, Vanishing: b.vanishing(object.Owner)}
	var deletePolicies []string
	if job.Hook {
		deletePolicies = object.Hook.DeletePolicies
	}
	b.jobs.add(object, runs, job, model.Field(object.Stored(), "spec", "backoffLimit"), pod.Spec.RestartPolicy, deletePolicies)
}

func (b *builder) program(container *facts.Container) (Program, bool) {
	limit, limited := container.MemoryLimit()
	holder := container.Path
	if shared := container.Pod.Limits["memory"]; shared.Value > 0 && (!limited || shared.Value < limit.Value) {
		limit, limited, holder = shared, true, container.Pod.Path
	}
	if !limited {
		return Program{}, false
	}
	process := container.Process()
	found := Program{
		Container: container.Index, Limit: limit, LimitPath: holder.With("resources", "limits", "memory"),
		Calls: map[string]string{}, KubectlMinor: process.KubectlMinor(),
	}
	for _, call := range process.Calls() {
		found.Calls[string(call.Work)] = call.Command
	}
	return found, true
}

// vanishing follows WaitOptions.JobsWithTTL of fluxcd/pkg/ssa, which both controllers use from Flux 2.8.
// Helm's legacy waiter does not know it.
func (b *builder) vanishing(owner *model.Owner) string {
	flux, strategy := b.Cluster.Flux, model.Text(owner.Object.Manifest, "spec", "waitStrategy", "name")
	switch {
	case !fluxapi.Has(flux.Version, fluxapi.Helm4), owner.Release != nil && (strategy == "legacy" || strategy == "" && flux.Gates["UseHelm3Defaults"]):
		return "fails"
	// An instance that pins no version follows the newest, and waitStrategy came with 2.8.
	case flux.Origin == model.Assumed && strategy == "" && !b.hasOperator:
		return "fails-before-2.8"
	}
	return "passes"
}

func hasOperator(rendered *model.Cluster) bool {
	return slices.ContainsFunc(rendered.Objects, func(object *model.Object) bool { return object.Is(model.OperatorGroup, "FluxInstance") }) ||
		slices.ContainsFunc(rendered.Owners, func(owner *model.Owner) bool {
			return owner.Release != nil && cmp.Or(owner.Release.Chart.Name, owner.Name) == "flux-instance"
		})
}

// byHook lists items, and keeps one where an install and an upgrade each render their own copy of a
// hook and the copies agree.
type byHook[T any] struct {
	items []T
	runs  [][]string
	// unpaired holds the place of each item whose other copy has not come.
	unpaired map[hookCopy]int
}

type hookCopy struct {
	variant
	namespace, traits string
}

// add takes the traits in which two copies must agree.
func (h *byHook[T]) add(object *model.Object, runs []string, item T, traits ...any) {
	own := hookCopy{variantOf(object, object.Phase), object.Namespace, fmt.Sprintf("%v", traits)}
	other := own
	other.phase = map[model.Phase]model.Phase{model.Install: model.Upgrade, model.Upgrade: model.Install}[object.Phase]
	if at, found := h.unpaired[other]; found && object.Phase != "" {
		delete(h.unpaired, other)
		h.runs[at] = model.Sorted(slices.Concat(h.runs[at], runs))
		if object.Phase == model.Upgrade { // That is the one which `gitlint render` shows first.
			h.items[at] = item
		}
		return
	}
	if h.unpaired == nil {
		h.unpaired = map[hookCopy]int{}
	}
	h.unpaired[own] = len(h.items)
	h.items, h.runs = append(h.items, item), append(h.runs, runs)
}

func (h *byHook[T]) list(setRuns func(*T, []string)) []T {
	for i := range h.items {
		setRuns(&h.items[i], h.runs[i])
	}
	return h.items
}
