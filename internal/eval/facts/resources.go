package facts

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	podresources "k8s.io/component-helpers/resource"

	"github.com/gitlint/gitlint/internal/admit/decode"
	"github.com/gitlint/gitlint/internal/model"
	"github.com/gitlint/gitlint/internal/syntax/quantity"
)

// anyResource stands for all resources in a container's UnknownRequests and UnknownLimits.
const anyResource = "*"

// Hides reports whether a container's UnknownRequests or UnknownLimits cover a resource.
func Hides(unknown []string, resource string) bool {
	return slices.Contains(unknown, resource) || slices.Contains(unknown, anyResource)
}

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
				container.UnknownLimits = append(container.UnknownLimits, anyResource)
				container.UnknownRequests = append(container.UnknownRequests, anyResource)
			}
		}
		container.storeResources()
		if len(container.UnknownLimits)+len(container.UnknownRequests) > 0 {
			p.ResourcesKnown = false
		}
	}
}

// MemoryLimit is the effective limit. limited is false without one, and for 0, which the kubelet takes for none.
func (c *Container) MemoryLimit() (limit Amount, limited bool) {
	return c.Limits["memory"], c.Limits["memory"].Value > 0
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
			return []string{anyResource}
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
	for name, amount := range defaults {
		if _, set := amounts[name]; !set && !Hides(unknown, name) {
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
			_, limited := p.Limits[name]
			if strings.HasPrefix(name, corev1.ResourceHugePagesPrefix) && !requested && !limited {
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

// Where an amount came from.
const (
	FromManifest   = "manifest"
	FromLimit      = "limit"
	FromLimitRange = "limitrange"
	FromContainers = "containers"
)

// Amount is a parsed quantity.
type Amount struct {
	// Value is in cores, bytes or pieces.
	Value float64 `json:"value"`
	// Text is Kubernetes' spelling, such as "256Mi".
	Text string `json:"text"`
	// From is "manifest", "limit" (a request that defaults to its limit), "limitrange", or
	// "containers" (a sum over a pod's containers).
	From string `json:"from,omitempty"`
	// LimitRange names the LimitRange that supplied the amount.
	LimitRange string `json:"limit_range,omitempty"`
	// DefaultAt is the field of that LimitRange.
	DefaultAt *Place `json:"default_at"`

	Quantity resource.Quantity `json:"-"`
}

// AmountOf rounds a quantity up to thousandths, as the API server does.
func AmountOf(quantity resource.Quantity, from string) Amount {
	quantity = quantity.DeepCopy()
	quantity.RoundUp(resource.Milli)
	// Above this, thousandths no longer fit a float64.
	const exactBelow = 1 << 42
	value := quantity.AsApproximateFloat64()
	if -exactBelow < value && value < exactBelow {
		value = float64(quantity.MilliValue()) / 1000
	}
	return Amount{Value: value, Text: quantity.String(), From: from, Quantity: quantity}
}

// ParseAmount reads a quantity from a manifest, where it is a string or a number.
func ParseAmount(value any) (Amount, bool) {
	parsed, err := quantity.Parse(value)
	return AmountOf(parsed, FromManifest), err == nil
}

// AmountsOf is AmountOf for each of a list.
func AmountsOf(list corev1.ResourceList, from string) map[string]Amount {
	amounts := make(map[string]Amount, len(list))
	for name, quantity := range list {
		amounts[string(name)] = AmountOf(quantity, from)
	}
	return amounts
}

func resourceListOf(amounts map[string]Amount) corev1.ResourceList {
	list := make(corev1.ResourceList, len(amounts))
	for name, amount := range amounts {
		list[corev1.ResourceName(name)] = amount.Quantity
	}
	return list
}

// LimitRange is a LimitRange with the defaults that the API server derives for it.
type LimitRange struct {
	Key, Name string
	Items     []corev1.LimitRangeItem
	// requests and limits are the defaults for a container.
	requests, limits map[string]Amount
	// unknown is true where a placeholder hides part of it.
	unknown bool
}

// readLimitRanges returns the LimitRanges of each namespace, by name.
func (f *Revision) readLimitRanges() map[string][]LimitRange {
	byNamespace := map[string][]LimitRange{}
	for _, object := range f.OfKind("", "LimitRange") {
		if !f.IsRepeat(object) {
			byNamespace[object.Namespace] = append(byNamespace[object.Namespace], readLimitRange(f.Key(object), object))
		}
	}
	for _, ranges := range byNamespace {
		slices.SortFunc(ranges, func(a, b LimitRange) int { return cmp.Compare(a.Name, b.Name) })
	}
	return byNamespace
}

func readLimitRange(key string, object *model.Object) LimitRange {
	spec, unreadable := decode.As[corev1.LimitRangeSpec](object.Stored()["spec"])
	r := LimitRange{
		Key: key, Name: object.Name, Items: spec.Limits, unknown: len(unreadable) > 0,
		requests: map[string]Amount{}, limits: map[string]Amount{},
	}
	for i, item := range spec.Limits {
		if item.Type != corev1.LimitTypeContainer {
			continue
		}
		// Later calls win: a default limit falls back on max, a default request on that, then on min.
		limits := r.defaults(i, "max", item.Max)
		maps.Copy(limits, r.defaults(i, "default", item.Default))
		requests := r.defaults(i, "min", item.Min)
		maps.Copy(requests, limits)
		maps.Copy(requests, r.defaults(i, "defaultRequest", item.DefaultRequest))
		maps.Copy(r.limits, limits)
		maps.Copy(r.requests, requests)
	}
	return r
}

func (r *LimitRange) defaults(item int, field string, list corev1.ResourceList) map[string]Amount {
	amounts := AmountsOf(list, FromLimitRange)
	for name, amount := range amounts {
		amount.LimitRange = r.Name
		amount.DefaultAt = &Place{Object: r.Key, Path: model.Path{"spec", "limits", item, field, name}}
		amounts[name] = amount
	}
	return amounts
}
