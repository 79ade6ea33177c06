package input

import (
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/apimachinery/pkg/util/validation"
	podresources "k8s.io/component-helpers/resource"

	"github.com/gitlint/gitlint/internal/model"
)

// ResourceFault is a request or a limit that the API server's validation refuses.
type ResourceFault struct {
	Holder
	// Fault is "unknown-name", "not-for-pods", "negative", "fraction", "part-of-a-page", "no-limit",
	// "below-limit", "pages-alone", "below-containers" or "above-pod".
	Fault string `json:"fault"`
	// Side is "requests" or "limits".
	Side     string `json:"side"`
	Resource string `json:"resource"`
	Amount   Amount `json:"amount"`
	// Other is the amount that this one is measured against.
	Other *Amount `json:"other"`
}

// requirements are the requests and limits of a container or a pod, under validation.
type requirements struct {
	holder           func() Holder
	requests, limits map[string]Amount
	ofPod            bool
	// whole is false where a placeholder may stand for what seems to be missing.
	whole  bool
	faults *[]ResourceFault
}

func (f *Facts) resourceFaults() []ResourceFault {
	var faults []ResourceFault
	for _, pod := range f.Pods {
		own := requirements{pod.holder, pod.Requests, pod.Limits, true, pod.ResourcesKnown, &faults}
		own.validate()
		if pod.Spec.Resources != nil {
			own.coverContainers(pod)
		}
		for _, c := range pod.Containers {
			inner := requirements{c.holder, c.Requests, c.Limits, false, len(c.UnknownLimits)+len(c.UnknownRequests) == 0, &faults}
			inner.validate()
			for _, name := range sortedKeys(pod.Limits) {
				if limit := pod.Limits[name]; c.Role == RoleApp && c.Limits[name].Value > limit.Value {
					inner.report("above-pod", "limits", name, &limit)
				}
			}
		}
	}
	return faults
}

func (r requirements) side(name string) map[string]Amount {
	if name == "limits" {
		return r.limits
	}
	return r.requests
}

func (r requirements) report(fault, side, name string, other *Amount) {
	*r.faults = append(*r.faults, ResourceFault{Holder: r.holder(), Fault: fault, Side: side, Resource: name, Amount: r.side(side)[name], Other: other})
}

func (r requirements) validate() {
	for _, side := range []string{"limits", "requests"} {
		for _, name := range sortedKeys(r.side(side)) {
			amount := r.side(side)[name]
			if amount.From == FromLimit { // Its limit has the same faults.
				continue
			}
			if fault := r.faultOf(name, amount); fault != "" {
				r.report(fault, side, name, nil)
			} else if side == "requests" && (isHugePages(name) || isExtended(name)) {
				r.matchLimit(name)
			}
		}
	}
}

func (r requirements) faultOf(name string, amount Amount) string {
	switch {
	case model.IsUnknown(name):
		return ""
	case r.ofPod && !podresources.IsSupportedPodLevelResource(corev1.ResourceName(name)):
		return "not-for-pods"
	case !isContainerResource(name):
		return "unknown-name"
	case amount.Value < 0:
		return "negative"
	case isExtended(name) && amount.Quantity.MilliValue()%1000 != 0:
		return "fraction"
	case isHugePages(name) && !isWholePages(name, amount):
		return "part-of-a-page"
	case isHugePages(name) && r.whole && !r.has("cpu") && !r.has("memory"):
		return "pages-alone"
	}
	return ""
}

func (r requirements) has(name string) bool {
	return amountNamed(r.requests, name) != nil || amountNamed(r.limits, name) != nil
}

// matchLimit is for resources that cannot be overcommitted. A request above its limit has a rule of its own.
func (r requirements) matchLimit(name string) {
	switch limit := amountNamed(r.limits, name); {
	case limit == nil && r.whole:
		r.report("no-limit", "requests", name, nil)
	case limit != nil && r.requests[name].Value < limit.Value:
		r.report("below-limit", "requests", name, limit)
	}
}

// coverContainers checks that a pod's own requests, and its limits on huge pages, hold its containers'.
func (r requirements) coverContainers(pod *Pod) {
	whole, options := &corev1.Pod{Spec: pod.Spec}, podresources.PodResourcesOptions{}
	check := func(side string, sums map[string]Amount) {
		for _, name := range sortedKeys(r.side(side)) {
			if sum := sums[name]; sum.Value > max(r.side(side)[name].Value, 0) && (side == "requests" || isHugePages(name)) {
				r.report("below-containers", side, name, &sum)
			}
		}
	}
	check("requests", amountsOf(podresources.AggregateContainerRequests(whole, options), FromContainers))
	check("limits", amountsOf(podresources.AggregateContainerLimits(whole, options), FromContainers))
}

func isContainerResource(name string) bool {
	switch {
	case name == "cpu" || name == "memory" || name == "ephemeral-storage":
		return true
	case isExtended(name):
		return !strings.HasPrefix(name, "requests.") && len(validation.IsQualifiedName("requests."+name)) == 0
	}
	return (isHugePages(name) || strings.Contains(name, "/")) && len(validation.IsQualifiedName(name)) == 0
}

// isExtended is true for a resource of another domain than Kubernetes' own, such as a GPU.
func isExtended(name string) bool {
	return strings.Contains(name, "/") && !strings.Contains(name, corev1.ResourceDefaultNamespacePrefix)
}

func isWholePages(name string, amount Amount) bool {
	page, err := resource.ParseQuantity(strings.TrimPrefix(name, corev1.ResourceHugePagesPrefix))
	return err == nil && page.Sign() > 0 && page.MilliValue()%1000 == 0 && amount.Quantity.Value()%page.Value() == 0
}
