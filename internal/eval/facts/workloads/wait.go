package workloads

import (
	"cmp"
	"slices"

	"github.com/gitlint/gitlint/internal/cluster"
	"github.com/gitlint/gitlint/internal/eval/facts"
	"github.com/gitlint/gitlint/internal/model"
)

// Job is a Job that Flux waits for.
type Job struct {
	Object string `json:"object"`
	Owner  string `json:"owner"`
	// TTL is ttlSecondsAfterFinished.
	TTL *int `json:"ttl"`
	// Vanishing is what the wait makes of such a Job once it is gone: "fails", "passes", or
	// "fails-before-2.8" where the Flux version is not known.
	Vanishing string `json:"vanishing,omitempty"`
}

// awaitedIn lists the actions in which an object's owner waits for it: "install", "upgrade" or "apply".
func awaitedIn(f *facts.Revision, object *model.Object, exists func(model.Phase) bool) []string {
	owner := object.Owner
	if owner == nil || cluster.Writes(object) == cluster.WritesNever {
		return nil
	}
	if owner.Release != nil {
		return slices.DeleteFunc([]string{"install", "upgrade"}, func(name string) bool {
			action := f.Action(owner, name)
			return !exists(model.Phase(name)) || !action.Waits || object.Kind == "Job" && !action.WaitsForJobs
		})
	}
	spec := model.Map(owner.Object.Manifest, "spec")
	checked := slices.ContainsFunc(model.List(spec, "healthChecks"), func(check any) bool {
		return model.Text(check, "kind") == object.Kind && model.Text(check, "name") == object.Name &&
			cmp.Or(model.Text(check, "namespace"), owner.Namespace) == object.Namespace
	})
	if checked || spec["wait"] == true {
		return []string{"apply"}
	}
	return nil
}

func (out *Facts) addJob(f *facts.Revision, pod *facts.Pod, actions []string) {
	object := pod.Workload
	if len(actions) == 0 || model.Field(object.Manifest, "spec", "suspend") == true {
		return
	}
	job := Job{Object: pod.Object, Owner: f.Key(object.Owner.Object)}
	if job.TTL, _ = facts.Decode[*int](model.Field(object.Manifest, "spec", "ttlSecondsAfterFinished")); job.TTL != nil {
		job.Vanishing = vanishing(f, object.Owner)
	}
	out.Jobs = append(out.Jobs, job)
	for _, container := range pod.Containers {
		if found, limited := f.LimitedProgram(container); limited {
			found.Runs = actions
			out.JobContainers = append(out.JobContainers, found)
		}
	}
}

// vanishing follows WaitOptions.JobsWithTTL of fluxcd/pkg/ssa, which both controllers use from Flux 2.8.
// Helm's legacy waiter does not know it.
func vanishing(f *facts.Revision, owner *model.Owner) string {
	flux, strategy := f.Cluster.Flux, model.Text(owner.Object.Manifest, "spec", "waitStrategy", "name")
	switch {
	case !flux.AtLeast(2, 8, 0), owner.Release != nil && (strategy == "legacy" || strategy == "" && flux.Gates["UseHelm3Defaults"]):
		return "fails"
	// An instance that pins no version follows the newest, and waitStrategy came with 2.8.
	case flux.Origin == model.Assumed && strategy == "" && !hasOperator(f.Cluster):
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
