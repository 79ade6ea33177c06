// Package limits sets pods, claims and objects against the quotas and LimitRanges of their namespaces.
package limits

import (
	"context"
	"fmt"
	"maps"
	"slices"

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
	out, made := Facts{Made: map[string]*operators.Pod{}}, map[string][]*facts.Pod{}
	for i, pod := range pods {
		key := fmt.Sprint("made/", i)
		out.Made[key] = pod
		made[pod.Namespace] = append(made[pod.Namespace], rev.UnlistedPod(key, pod.Namespace, pod.Spec))
	}
	out.Assumes = map[string][]model.Assumption{}
	for _, charge := range source.Answers.Charges {
		if charge.Assumes != nil {
			out.Assumes[rev.Key(charge.Object)] = charge.Assumes
		}
	}
	out.Quotas = readQuotas(source, made)
	claims := readClaims(rev)
	for _, namespace := range sortedKeys(limited) {
		holders := sizedByType(slices.Concat(rev.PodsIn(namespace), made[namespace]), claims[namespace])
		for _, r := range rev.LimitRanges(namespace) {
			out.Bounded = append(out.Bounded, boundedBy(r, holders)...)
		}
	}
	return out, err
}

func sortedKeys[V any](fields map[string]V) []string { return slices.Sorted(maps.Keys(fields)) }
