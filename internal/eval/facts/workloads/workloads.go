// Package workloads describes how workloads start, roll out and end, and how long Flux waits for them.
package workloads

import (
	"context"

	"github.com/gitlint/gitlint/internal/eval/facts"
	"github.com/gitlint/gitlint/internal/model"
)

// Facts is input.internal.workloads.
type Facts struct {
	// Rollouts holds each Deployment, DaemonSet and StatefulSet that has pods, by its key.
	Rollouts map[string]Rollout `json:"rollouts"`
	// Jobs lists the Jobs that are no hooks, and that Flux waits for.
	Jobs []Job `json:"jobs"`
	// JobContainers lists their containers that have a memory limit.
	JobContainers []facts.HookContainer `json:"job_containers"`
	// BadImages lists the image references that the kubelet cannot parse.
	BadImages []BadImage `json:"bad_images"`
	// RootUsers lists the containers that are told to run as user 0.
	RootUsers []RootUser `json:"root_users"`
}

// variant is one Helm action's copy of an object that has the revision in its name.
type variant struct {
	owner      *model.Owner
	kind, name string
	phase      model.Phase
}

// Build prepares the family.
func Build(_ context.Context, source *facts.Source) (Facts, error) {
	f := source.Head
	rev, replicasOf := Facts{Rollouts: map[string]Rollout{}}, f.Replicas()
	variants := map[variant]bool{}
	for _, pod := range f.Pods {
		if object := pod.Workload; object.Phase != "" {
			variants[variant{object.Owner, object.Kind, object.StableName, object.Phase}] = true
		}
	}
	for _, pod := range f.Pods {
		object := pod.Workload
		exists := func(phase model.Phase) bool {
			return object.Phase == "" || variants[variant{object.Owner, object.Kind, object.StableName, phase}]
		}
		// The install's copy stands for both.
		if !pod.BuiltIn() || f.IsRepeat(object) || object.Phase == model.Upgrade && exists(model.Install) {
			continue
		}
		rev.addStart(pod, f.VariablesPending())
		switch replicas := replicasOf(object); {
		case object.Hook != nil:
		case object.Is("batch", "Job"):
			rev.addJob(f, pod, awaitedIn(f, object, exists))
		case object.Group() == "apps" && replicas > 0:
			rev.Rollouts[pod.Object] = rolloutOf(f, pod, replicas, awaitedIn(f, object, exists))
		}
	}
	return rev, nil
}
