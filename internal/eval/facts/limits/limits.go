// Package limits sets pods, claims and objects against the quotas and LimitRanges of their namespaces.
package limits

import (
	"context"
	"fmt"
	"math"
	"slices"

	corev1 "k8s.io/api/core/v1"
	podresources "k8s.io/component-helpers/resource"

	"github.com/gitlint/gitlint/internal/eval/facts"
	"github.com/gitlint/gitlint/internal/eval/facts/operators"
	"github.com/gitlint/gitlint/internal/model"
)

// Facts is input.internal.limits.
type Facts struct {
	// Quotas lists the ResourceQuotas.
	Quotas []*Quota `json:"quotas"`
	// Bounded pairs each resource that a LimitRange bounds with each container, pod or claim under it.
	Bounded []BoundedResource `json:"bounded"`
	// Made has the pods that Git does not spell out, by the `object` of their containers.
	Made map[string]*operators.Pod `json:"made"`
	// Assumes names, by an object's key, a mutator that may give its pods resources.
	Assumes map[string][]model.Assumption `json:"assumes"`
}

// Holder is what has resources: a container, a pod or a claim.
type Holder struct {
	Object string `json:"object"`
	// Path leads to the mapping that has the key "resources".
	Path model.Path `json:"path"`
	// Name is that of a container. Called is how a message names the holder, such as `container "app"`.
	Name   string `json:"name"`
	Called string `json:"called"`
}

// Build prepares the family.
func Build(_ context.Context, source *facts.Source) (Facts, error) {
	rev, limited := source.Head, map[string]bool{}
	for _, object := range slices.Concat(rev.OfKind("", "ResourceQuota"), rev.OfKind("", "LimitRange")) {
		limited[object.Namespace] = true
	}
	if len(limited) == 0 {
		return Facts{}, nil
	}
	pods, err := operators.Pods(source, limited)
	out := Facts{Made: map[string]*operators.Pod{}, Assumes: map[string][]model.Assumption{}}
	made := map[string][]*facts.Pod{}
	for i, pod := range pods {
		key := fmt.Sprint("made/", i)
		out.Made[key] = pod
		made[pod.Namespace] = append(made[pod.Namespace], rev.UnlistedPod(key, pod.Namespace, pod.Spec))
	}
	for _, charge := range source.Answers.Charges {
		if charge.Assumes != nil {
			out.Assumes[rev.Key(charge.Object)] = charge.Assumes
		}
	}
	out.Quotas = readQuotas(source, made)
	claims := readClaims(rev)
	for _, namespace := range model.SortedKeys(limited) {
		holders := sizedByType(slices.Concat(rev.PodsIn(namespace), made[namespace]), claims[namespace])
		for _, r := range rev.LimitRanges(namespace) {
			for i, item := range r.Items {
				out.bind(r, i, "min", item.Min, holders[item.Type])
				out.bind(r, i, "max", item.Max, holders[item.Type])
				out.bind(r, i, "maxLimitRequestRatio", item.MaxLimitRequestRatio, holders[item.Type])
			}
		}
	}
	return out, err
}

// BoundedResource is one resource of a container, pod or claim, with one bound of a LimitRange.
type BoundedResource struct {
	Holder
	// Type is "Container", "Pod" or "PersistentVolumeClaim".
	Type     string `json:"type"`
	Resource string `json:"resource"`
	// Request and Limit are effective; a pod's are its totals.
	Request facts.Amount `json:"request,omitzero"`
	Limit   facts.Amount `json:"limit,omitzero"`
	// MilliRatio is 1000 times limit over request, with the API server's rounding. It is absent
	// where either is missing or zero.
	MilliRatio float64 `json:"milli_ratio,omitempty"`
	// Bound is "min", "max" or "maxLimitRequestRatio", and Allowed is its value.
	Bound      string       `json:"bound"`
	Allowed    facts.Amount `json:"allowed"`
	LimitRange string       `json:"limit_range"`
	BoundAt    facts.Place  `json:"bound_at"`
}

// sized is a holder with the amounts that a LimitRange sees.
type sized struct {
	Holder
	requests, limits map[string]facts.Amount
	// unknown names the resources that cannot be judged.
	unknown []string
}

// readClaims has the claims of each namespace, and the templates of claims, whose size is known.
func readClaims(rev *facts.Revision) map[string][]sized {
	claims := map[string][]sized{}
	add := func(object *model.Object, path model.Path) {
		claim, _ := path.Get(object.Stored())
		if size, parsed := facts.ParseAmount(model.Field(claim, "spec", "resources", "requests", "storage")); parsed {
			called := fmt.Sprintf("claim %q", model.Text(claim, "metadata", "name"))
			claims[object.Namespace] = append(claims[object.Namespace], sized{
				Holder:   Holder{Object: rev.Key(object), Path: path.With("spec"), Called: called},
				requests: map[string]facts.Amount{"storage": size},
			})
		}
	}
	for _, object := range rev.OfKind("", "PersistentVolumeClaim") {
		add(object, nil)
	}
	for _, object := range rev.OfKind("apps", "StatefulSet") {
		for i := range model.List(object.Stored(), "spec", "volumeClaimTemplates") {
			add(object, model.Path{"spec", "volumeClaimTemplates", i})
		}
	}
	return claims
}

func sizedByType(pods []*facts.Pod, claims []sized) map[corev1.LimitType][]sized {
	holders := map[corev1.LimitType][]sized{corev1.LimitTypePersistentVolumeClaim: claims}
	add := func(kind corev1.LimitType, holder sized) { holders[kind] = append(holders[kind], holder) }
	for _, pod := range pods {
		for _, c := range pod.Containers {
			holder := Holder{Object: c.Object, Path: c.Path, Name: c.Name, Called: fmt.Sprintf("container %q", c.Name)}
			add(corev1.LimitTypeContainer, sized{holder, c.Requests, c.Limits, slices.Concat(c.UnknownRequests, c.UnknownLimits)})
		}
		// The table of operators may not list all containers of a pod, so its totals are not known.
		if pod.ResourcesKnown && pod.Workload != nil {
			add(corev1.LimitTypePod, podTotals(pod))
		}
	}
	return holders
}

// podTotals follows the LimitRanger, which takes only CPU and memory from the pod's own resources.
func podTotals(pod *facts.Pod) sized {
	whole, options := &corev1.Pod{Spec: pod.Spec}, podresources.PodResourcesOptions{}
	total := func(sums corev1.ResourceList, own map[string]facts.Amount) map[string]facts.Amount {
		amounts := facts.AmountsOf(sums, facts.FromContainers)
		for _, name := range []string{"cpu", "memory"} {
			if amount, set := own[name]; set {
				amounts[name] = amount
			}
		}
		return amounts
	}
	return sized{
		Holder:   Holder{Object: pod.Object, Path: pod.Path, Called: "the pod"},
		requests: total(podresources.AggregateContainerRequests(whole, options), pod.Requests),
		limits:   total(podresources.AggregateContainerLimits(whole, options), pod.Limits),
	}
}

// bind pairs each resource of one bound with each holder.
func (out *Facts) bind(r facts.LimitRange, item int, bound string, list corev1.ResourceList, holders []sized) {
	allowed := facts.AmountsOf(list, facts.FromManifest)
	for _, name := range model.SortedKeys(allowed) {
		at := facts.Place{Object: r.Key, Path: model.Path{"spec", "limits", item, bound, name}, Label: "the bound"}
		for _, holder := range holders {
			one := BoundedResource{
				Holder: holder.Holder, Type: string(r.Items[item].Type), Resource: name,
				Request: holder.requests[name], Limit: holder.limits[name],
				Bound: bound, Allowed: allowed[name], LimitRange: r.Name, BoundAt: at,
			}
			if one.Request.Value > 0 && one.Limit.Value > 0 {
				one.MilliRatio = math.Round(one.Limit.Value*1000) / math.Round(one.Request.Value*1000) * 1000
			}
			if !facts.Hides(holder.unknown, name) {
				out.Bounded = append(out.Bounded, one)
			}
		}
	}
}
