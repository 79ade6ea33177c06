package facts

import (
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/apimachinery/pkg/util/validation/field"
	podresources "k8s.io/component-helpers/resource"
	"k8s.io/kubernetes/pkg/apis/core"
	"k8s.io/kubernetes/pkg/apis/core/validation"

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

func (f *Revision) resourceFaults() []ResourceFault {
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
			// A request that defaults to its limit has the limit's faults.
			amount, isCommon := r.side(side)[name], name == "cpu" || name == "memory"
			if amount.From == FromLimit || model.IsUnknown(name) || isCommon && amount.Value >= 0 {
				continue
			}
			switch fault := r.faultOf(side, name); {
			case fault == "below-limit":
				r.report(fault, side, name, amountNamed(r.limits, name))
			case fault != "":
				r.report(fault, side, name, nil)
			}
		}
	}
}

// serverWords gives the published name of each of the server's refusals. The first that applies counts.
var serverWords = [][2]string{
	{"unknown-name", "standard"}, {"unknown-name", "part "}, {"unknown-name", "consist of"},
	{"negative", "greater than or equal to 0"}, {"fraction", "must be an integer"}, {"part-of-a-page", "integer multiple"},
	{"pages-alone", "require cpu or memory"}, {"no-limit", "Limit must be set"}, {"below-limit", "must be equal to"},
}

// faultOf asks the server about one amount at a time, since some of its refusals name no resource.
func (r requirements) faultOf(side, name string) string {
	if r.ofPod && !podresources.IsSupportedPodLevelResource(corev1.ResourceName(name)) {
		return "not-for-pods"
	}
	amount, limit := r.side(side)[name], amountNamed(r.limits, name)
	alone := core.ResourceRequirements{Limits: core.ResourceList{}}
	if !r.whole || r.has("cpu") || r.has("memory") {
		alone.Limits[core.ResourceCPU] = resource.Quantity{}
	}
	if side == "requests" {
		alone.Requests = core.ResourceList{core.ResourceName(name): amount.Quantity}
	}
	// A request above its limit has a rule of its own, and a placeholder may stand for a missing limit.
	if limit != nil && limit.Value > amount.Value {
		alone.Limits[core.ResourceName(name)] = limit.Quantity
	} else if limit != nil || !r.whole {
		alone.Limits[core.ResourceName(name)] = amount.Quantity
	}
	errs := validation.ValidateContainerResourceRequirements(&alone, nil, nil, validation.PodValidationOptions{})
	for _, words := range serverWords {
		if slices.ContainsFunc(errs, func(err *field.Error) bool {
			return strings.Contains(err.Detail, words[1]) && (side == "limits" || !strings.HasPrefix(err.Field, "limits["))
		}) {
			return words[0]
		}
	}
	return ""
}

func (r requirements) has(name string) bool {
	return amountNamed(r.requests, name) != nil || amountNamed(r.limits, name) != nil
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
