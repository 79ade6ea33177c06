// Package snapshot compares the running cluster with Git, and says what Flux does with each difference.
package snapshot

import (
	"context"
	"fmt"
	"slices"

	"github.com/gitlint/gitlint/internal/eval/facts"
	"github.com/gitlint/gitlint/internal/model"
)

// Facts is input.internal.snapshot.
type Facts struct {
	// Resources lists each resource of a container whose limit or request in the snapshot is
	// not the one in Git. Only objects that Flux applies again count.
	Resources []Resource `json:"resources"`
}

// Resource is one resource of a container, as the cluster has it.
type Resource struct {
	// Container is the container's place in input.containers, which has Git's amounts.
	Container int `json:"container"`
	// Name is "memory", "cpu"…
	Name     string `json:"name"`
	Limits   Field  `json:"limits"`
	Requests Field  `json:"requests"`
	// RequestMeetsApply is true where the live request is still there when Flux's apply is validated.
	RequestMeetsApply bool `json:"request_meets_apply"`
	// Interval is that of the object's owner, if it states one.
	Interval string `json:"interval"`
}

// Field is a limit or a request in the cluster, and what Flux will do with it.
type Field struct {
	// Amount is absent where the cluster has none.
	Amount *facts.Amount `json:"amount"`
	// Managers own the field. It is empty where the snapshot does not say.
	Managers []string `json:"managers"`
	// OwnedByFlux is true where one of them is Flux or Helm.
	OwnedByFlux bool `json:"owned_by_flux"`
	// Fate is "replaced" by Git's value, "removed" or "kept".
	Fate string `json:"fate"`
	// When is "interval" or "upgrade", and empty for a field that is kept.
	When string `json:"when"`
}

// Build prepares the family.
func Build(_ context.Context, source *facts.Source) (Facts, error) {
	var live Facts
	if source.Cluster.Live == nil {
		return live, nil
	}
	for _, workload := range source.Cluster.Live.Workloads {
		object := source.Head.Find(workload.Ref().Group(), workload.Kind, workload.Namespace, workload.Name)
		if object == nil || object.Hook != nil || object.Owner == nil {
			continue
		}
		apply := nextApplyOf(source.Cluster, object, workload)
		if apply == nil {
			continue
		}
		for _, pod := range source.Head.PodsOf(object) {
			for _, container := range pod.Containers {
				resources, err := apply.compare(container)
				if err != nil {
					return live, fmt.Errorf("%s: %w", object, err)
				}
				live.Resources = append(live.Resources, resources...)
			}
		}
	}
	return live, nil
}

func (a *nextApply) compare(container *facts.Container) ([]Resource, error) {
	list := container.Path[:len(container.Path)-1].String()
	at := slices.IndexFunc(a.live.Containers, func(c model.LiveContainer) bool { return c.Name == container.Name && c.List == list })
	if at < 0 {
		return nil, nil
	}
	running := a.live.Containers[at]
	unknown := slices.Concat(container.UnknownLimits, container.UnknownRequests)

	var resources []Resource
	for _, name := range model.KeysOfBoth(running.Limits, running.Requests) {
		if slices.Contains(unknown, name) || slices.Contains(unknown, facts.AnyResource) {
			continue
		}
		limit, err := a.field(container, "limits", name, running.Limits[name], running.Atomic)
		if err != nil {
			return nil, err
		}
		request, err := a.field(container, "requests", name, running.Requests[name], running.Atomic)
		if err != nil {
			return nil, err
		}
		if limit.differsFrom(container.Limits[name]) || request.differsFrom(container.Requests[name]) {
			// Flux's dry run comes before it takes over kubectl's fields.
			awaitsTakeOver := request.When == atInterval && container.Requests[name].From != facts.FromManifest && !running.Atomic
			resources = append(resources, Resource{
				Container: container.Index, Name: name, Limits: limit, Requests: request, Interval: a.interval,
				RequestMeetsApply: len(request.Managers) > 0 && !request.OwnedByFlux && (request.Fate == fieldKept || awaitsTakeOver),
			})
		}
	}
	return resources, nil
}

func (a *nextApply) field(container *facts.Container, side, name string, quantity model.LiveQuantity, atomic bool) (Field, error) {
	var field Field
	if amount, readable := facts.ParseAmount(quantity.Value); readable && quantity.Value != "" {
		field.Amount = &amount
	}
	for _, manager := range quantity.Managers {
		field.Managers = append(field.Managers, manager.Name)
		field.OwnedByFlux = field.OwnedByFlux || isFluxManager(manager.Name)
	}
	var err error
	field.Fate, field.When, err = a.fate(container.Path.With("resources", side, name), quantity.Managers, atomic)
	return field, err
}

func (f Field) differsFrom(inGit facts.Amount) bool {
	return f.Amount != nil && (f.Amount.Value != inGit.Value || inGit.From == "")
}
