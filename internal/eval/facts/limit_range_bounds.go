package facts

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
	podresources "k8s.io/component-helpers/resource"

	"github.com/gitlint/gitlint/internal/model"
)

// BoundedResource is one resource of a container, pod or claim, with one bound of a LimitRange.
type BoundedResource struct {
	Holder
	// Type is "Container", "Pod" or "PersistentVolumeClaim".
	Type     string `json:"type"`
	Resource string `json:"resource"`
	// Request and Limit are effective; a pod's are its totals.
	Request *Amount `json:"request"`
	Limit   *Amount `json:"limit"`
	// MilliRatio is 1000 times limit over request, with the API server's rounding. It is absent
	// where either is missing or zero.
	MilliRatio float64 `json:"milli_ratio,omitempty"`
	// Bound is "min", "max" or "maxLimitRequestRatio", and Allowed is its value.
	Bound      string `json:"bound"`
	Allowed    Amount `json:"allowed"`
	LimitRange string `json:"limit_range"`
	BoundAt    Place  `json:"bound_at"`
}

// sized is a holder with the amounts that a LimitRange sees.
type sized struct {
	Holder
	requests, limits map[string]Amount
	// unknown names the resources that cannot be judged.
	unknown []string
}

func (f *Revision) boundedResources(claims map[string][]volumeClaim) []BoundedResource {
	var bounded []BoundedResource
	for _, namespace := range sortedKeys(f.limitRanges) {
		holders := sizedByType(f.PodsIn(namespace), claims[namespace])
		for _, r := range f.limitRanges[namespace] {
			for i, item := range r.items {
				bounded = slices.Concat(bounded,
					r.bind(i, "min", item.Min, holders[item.Type]),
					r.bind(i, "max", item.Max, holders[item.Type]),
					r.bind(i, "maxLimitRequestRatio", item.MaxLimitRequestRatio, holders[item.Type]))
			}
		}
	}
	return bounded
}

func sizedByType(pods []*Pod, claims []volumeClaim) map[corev1.LimitType][]sized {
	holders := map[corev1.LimitType][]sized{}
	add := func(kind corev1.LimitType, holder sized) { holders[kind] = append(holders[kind], holder) }
	for _, pod := range pods {
		for _, c := range pod.Containers {
			add(corev1.LimitTypeContainer, sized{c.holder(), c.Requests, c.Limits, slices.Concat(c.UnknownRequests, c.UnknownLimits)})
		}
		if pod.ResourcesKnown {
			add(corev1.LimitTypePod, podTotals(pod))
		}
	}
	for _, claim := range claims {
		if claim.size != nil {
			add(corev1.LimitTypePersistentVolumeClaim, sized{Holder: claim.Holder, requests: map[string]Amount{"storage": *claim.size}})
		}
	}
	return holders
}

// podTotals follows the LimitRanger, which takes only CPU and memory from the pod's own resources.
func podTotals(pod *Pod) sized {
	whole, options := &corev1.Pod{Spec: pod.Spec}, podresources.PodResourcesOptions{}
	total := func(sums corev1.ResourceList, own map[string]Amount) map[string]Amount {
		amounts := amountsOf(sums, FromContainers)
		for _, name := range []string{"cpu", "memory"} {
			if amount, set := own[name]; set {
				amounts[name] = amount
			}
		}
		return amounts
	}
	return sized{
		Holder:   pod.holder(),
		requests: total(podresources.AggregateContainerRequests(whole, options), pod.Requests),
		limits:   total(podresources.AggregateContainerLimits(whole, options), pod.Limits),
	}
}

func (r *limitRange) bind(item int, bound string, list corev1.ResourceList, holders []sized) []BoundedResource {
	var bounded []BoundedResource
	allowed := amountsOf(list, FromManifest)
	for _, name := range sortedKeys(allowed) {
		for _, holder := range holders {
			if slices.Contains(holder.unknown, name) || slices.Contains(holder.unknown, AnyResource) {
				continue
			}
			one := BoundedResource{
				Holder: holder.Holder, Type: string(r.items[item].Type), Resource: name,
				Request: amountNamed(holder.requests, name), Limit: amountNamed(holder.limits, name),
				Bound: bound, Allowed: allowed[name], LimitRange: r.name,
				BoundAt: Place{Object: r.key, Path: model.Path{"spec", "limits", item, bound, name}, Label: "the bound"},
			}
			if request, limit := holder.requests[name], holder.limits[name]; request.Value > 0 && limit.Value > 0 {
				one.MilliRatio = limit.thousandths() / request.thousandths() * 1000
			}
			bounded = append(bounded, one)
		}
	}
	return bounded
}
