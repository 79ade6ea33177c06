// Package images asks registries about the images that pods pull.
package images

import (
	"context"
	"strings"

	"golang.org/x/sync/errgroup"
	corev1 "k8s.io/api/core/v1"

	"github.com/gitlint/gitlint/internal/eval/facts"
)

const parallelRequests = 16

// Facts is input.internal.images.
type Facts struct {
	// Missing has the places in input.containers of those whose image the registry does not have.
	Missing []int `json:"missing"`
	// Unanswered has those about whose image the registry said nothing.
	Unanswered []int `json:"unanswered"`
}

// Build asks for each image that the base does not pull already.
func Build(ctx context.Context, source *facts.Source) (Facts, error) {
	old := map[string]bool{}
	for _, container := range pulling(source.Base) {
		old[container.Image] = true
	}
	type answer struct{ found, judged bool }
	containers, answers := pulling(source.Head), map[string]*answer{}
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(parallelRequests)
	for _, container := range containers {
		if image := container.Image; !old[image] && answers[image] == nil {
			a := &answer{}
			answers[image] = a
			group.Go(func() (err error) {
				a.found, a.judged, err = source.Registry(ctx, image)
				return err
			})
		}
	}
	if err := group.Wait(); err != nil {
		return Facts{}, err
	}
	var out Facts
	for _, container := range containers {
		switch a := answers[container.Image]; {
		case a == nil || a.found:
		case a.judged:
			out.Missing = append(out.Missing, container.Index)
		default:
			out.Unanswered = append(out.Unanswered, container.Index)
		}
	}
	return out, nil
}

// pulling lists the containers whose image a node will pull as it is written.
func pulling(f *facts.Revision) []*facts.Container {
	if f == nil {
		return nil
	}
	var containers []*facts.Container
	for _, container := range f.Containers {
		name := container.Image[strings.LastIndexByte(container.Image, '/')+1:]
		// An operator may add a tag to a bare name, and Istio's injector replaces "auto".
		completed := !strings.Contains(name, ":") && (!container.Pod.BuiltIn() || container.Image == "auto")
		settled, err := container.ParseImage(f.VariablesPending())
		if settled && err == nil && !completed && container.Spec.ImagePullPolicy != corev1.PullNever {
			containers = append(containers, container)
		}
	}
	return containers
}
