package facts

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/gitlint/gitlint/internal/model"
)

// Live holds the facts about the running cluster.
type Live struct {
	// LiveResources lists each resource of a container whose limit or request in the snapshot is
	// not the one in Git. It leaves out hooks, and objects that Flux does not apply again.
	LiveResources []LiveResource `json:"live_resources"`
}

// LiveResource is one resource of a container, as the cluster has it.
type LiveResource struct {
	// Container is the container's place in input.containers, which has Git's amounts.
	Container int `json:"container"`
	// Name is "memory", "cpu"…
	Name     string    `json:"name"`
	Limits   LiveField `json:"limits"`
	Requests LiveField `json:"requests"`
	// RequestMeetsApply is true where the live request is still there when Flux's apply is validated.
	RequestMeetsApply bool `json:"request_meets_apply"`
	// Interval is that of the object's owner, if it states one.
	Interval string `json:"interval"`
}

// LiveField is a limit or a request in the cluster, and what Flux will do with it.
type LiveField struct {
	// Amount is absent where the cluster has none.
	Amount *Amount `json:"amount"`
	// Managers own the field. It is empty where the snapshot does not say.
	Managers []string `json:"managers"`
	// OwnedByFlux is true where one of them is Flux or Helm.
	OwnedByFlux bool `json:"owned_by_flux"`
	// Fate is "replaced" by Git's value, "removed" or "kept".
	Fate string `json:"fate"`
	// When is "interval" or "upgrade", and empty for a field that is kept.
	When string `json:"when"`
}

func buildLive(_ context.Context, source *Source) (Live, error) {
	var live Live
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
				live.LiveResources = append(live.LiveResources, resources...)
			}
		}
	}
	return live, nil
}

func (a *nextApply) compare(container *Container) ([]LiveResource, error) {
	list := container.Path[:len(container.Path)-1].String()
	at := slices.IndexFunc(a.live.Containers, func(c model.LiveContainer) bool { return c.Name == container.Name && c.List == list })
	if at < 0 {
		return nil, nil
	}
	running := a.live.Containers[at]
	names := slices.AppendSeq(slices.Collect(maps.Keys(running.Limits)), maps.Keys(running.Requests))
	slices.Sort(names)
	unknown := slices.Concat(container.UnknownLimits, container.UnknownRequests)

	var resources []LiveResource
	for _, name := range slices.Compact(names) {
		if slices.Contains(unknown, name) || slices.Contains(unknown, AnyResource) {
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
			awaitsTakeOver := request.When == atInterval && container.Requests[name].From != FromManifest && !running.Atomic
			resources = append(resources, LiveResource{
				Container: container.Index, Name: name, Limits: limit, Requests: request, Interval: a.interval,
				RequestMeetsApply: len(request.Managers) > 0 && !request.OwnedByFlux && (request.Fate == fieldKept || awaitsTakeOver),
			})
		}
	}
	return resources, nil
}

func (a *nextApply) field(container *Container, side, name string, quantity model.LiveQuantity, atomic bool) (LiveField, error) {
	var field LiveField
	if amount, readable := ParseAmount(quantity.Value); readable && quantity.Value != "" {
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

func (f LiveField) differsFrom(inGit Amount) bool {
	return f.Amount != nil && (f.Amount.Value != inGit.Value || inGit.From == "")
}
