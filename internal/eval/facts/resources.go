package facts

import (
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	podresources "k8s.io/component-helpers/resource"
)

// AnyResource stands for all resources in a container's UnknownRequests and UnknownLimits.
const AnyResource = "*"

// resolveResources follows the API server's order: the pod's own defaults, then the LimitRanges.
func (p *Pod) resolveResources(ranges []LimitRange) {
	p.ResourcesKnown = p.Readable(p.Path.With("resources"))
	for _, container := range p.Containers {
		container.readResources()
		container.storeResources()
	}
	p.defaultPodLevelResources()
	for _, container := range p.Containers {
		for _, r := range ranges {
			fillAmounts(container.Limits, r.limits, container.UnknownLimits)
			fillAmounts(container.Requests, r.requests, container.UnknownRequests)
			if r.unknown {
				container.UnknownLimits = append(container.UnknownLimits, AnyResource)
				container.UnknownRequests = append(container.UnknownRequests, AnyResource)
			}
		}
		container.storeResources()
		if len(container.UnknownLimits)+len(container.UnknownRequests) > 0 {
			p.ResourcesKnown = false
		}
	}
}

func (c *Container) readResources() {
	c.Requests = AmountsOf(c.Spec.Resources.Requests, FromManifest)
	c.Limits = AmountsOf(c.Spec.Resources.Limits, FromManifest)
	c.UnknownRequests, c.UnknownLimits = c.unreadableResources("requests"), c.unreadableResources("limits")
	fillAmounts(c.Requests, AmountsOf(c.Spec.Resources.Limits, FromLimit), c.UnknownRequests)
	for _, name := range c.UnknownLimits {
		if _, requested := c.Requests[name]; !requested && !slices.Contains(c.UnknownRequests, name) {
			c.UnknownRequests = append(c.UnknownRequests, name)
		}
	}
}

func (c *Container) unreadableResources(side string) []string {
	var names []string
	for _, bad := range c.Pod.Unreadable {
		path := c.Path.With("resources", side)
		if path.HasPrefix(bad) {
			return []string{AnyResource}
		}
		if name, isName := bad[len(bad)-1].(string); isName && bad.HasPrefix(path) {
			names = append(names, name)
		}
	}
	slices.Sort(names)
	return names
}

func (c *Container) storeResources() {
	c.Spec.Resources.Requests, c.Spec.Resources.Limits = resourceListOf(c.Requests), resourceListOf(c.Limits)
}

func fillAmounts(amounts, defaults map[string]Amount, unknown []string) {
	if slices.Contains(unknown, AnyResource) {
		return
	}
	for name, amount := range defaults {
		if _, set := amounts[name]; !set && !slices.Contains(unknown, name) {
			amounts[name] = amount
		}
	}
}

// defaultPodLevelResources completes spec.resources. A pod with limits of its own requests what
// its containers do, or else its limit; huge pages are limited to what its containers have.
func (p *Pod) defaultPodLevelResources() {
	own := p.Spec.Resources
	if own == nil {
		return
	}
	p.Requests, p.Limits = AmountsOf(own.Requests, FromManifest), AmountsOf(own.Limits, FromManifest)
	pod, options := &corev1.Pod{Spec: p.Spec}, podresources.PodResourcesOptions{}
	if len(p.Requests)+len(p.Limits) > 0 {
		for name, amount := range AmountsOf(podresources.AggregateContainerLimits(pod, options), FromContainers) {
			_, requested := p.Requests[name]
			if _, limited := p.Limits[name]; isHugePages(name) && !requested && !limited {
				p.Limits[name] = amount
			}
		}
	}
	if len(p.Limits) > 0 {
		for name, amount := range AmountsOf(podresources.AggregateContainerRequests(pod, options), FromContainers) {
			if _, set := p.Requests[name]; !set && (name == "cpu" || name == "memory") {
				p.Requests[name] = amount
			}
		}
	}
	for name, limit := range p.Limits {
		if _, set := p.Requests[name]; !set && podresources.IsSupportedPodLevelResource(corev1.ResourceName(name)) {
			p.Requests[name] = AmountOf(limit.Quantity, FromLimit)
		}
	}
	own.Requests, own.Limits = resourceListOf(p.Requests), resourceListOf(p.Limits)
}

func isHugePages(name string) bool { return strings.HasPrefix(name, corev1.ResourceHugePagesPrefix) }
