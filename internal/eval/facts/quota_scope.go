package facts

import (
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/gitlint/gitlint/internal/model"
)

// inScopes reports whether a quota surely counts the pod.
func (f *Revision) inScopes(pod *Pod, quota corev1.ResourceQuotaSpec) bool {
	for _, scope := range quota.Scopes {
		if !f.inScope(pod, corev1.ScopedResourceSelectorRequirement{ScopeName: scope, Operator: corev1.ScopeSelectorOpExists}) {
			return false
		}
	}
	return quota.ScopeSelector == nil || !slices.ContainsFunc(quota.ScopeSelector.MatchExpressions,
		func(scope corev1.ScopedResourceSelectorRequirement) bool { return !f.inScope(pod, scope) })
}

func (f *Revision) inScope(pod *Pod, scope corev1.ScopedResourceSelectorRequirement) bool {
	switch scope.ScopeName {
	case corev1.ResourceQuotaScopeTerminating:
		return pod.Raw["activeDeadlineSeconds"] != nil
	case corev1.ResourceQuotaScopeNotTerminating:
		return pod.Raw["activeDeadlineSeconds"] == nil
	case corev1.ResourceQuotaScopeBestEffort:
		return pod.ResourcesKnown && pod.isBestEffort()
	case corev1.ResourceQuotaScopeNotBestEffort:
		return !pod.isBestEffort()
	case corev1.ResourceQuotaScopePriorityClass:
		return selectsClass(scope, f.priorityClass(pod))
	case corev1.ResourceQuotaScopeCrossNamespacePodAffinity:
		return crossesNamespaces(model.Map(pod.Raw, "affinity"))
	default:
		return false
	}
}

func (p *Pod) isBestEffort() bool {
	asks := func(amounts map[string]Amount) bool { return amounts["cpu"].Value > 0 || amounts["memory"].Value > 0 }
	if p.Spec.Resources != nil { // The containers' resources then play no part in the class.
		return !asks(p.Requests) && !asks(p.Limits)
	}
	return !slices.ContainsFunc(p.Containers, func(c *Container) bool { return asks(c.Requests) || asks(c.Limits) })
}

func (f *Revision) priorityClass(pod *Pod) string {
	if pod.Spec.PriorityClassName != "" {
		return pod.Spec.PriorityClassName
	}
	for _, class := range f.OfKind("scheduling.k8s.io", "PriorityClass") {
		if class.Manifest["globalDefault"] == true {
			return class.Name
		}
	}
	return ""
}

func selectsClass(scope corev1.ScopedResourceSelectorRequirement, class string) bool {
	if model.IsUnknown(class) || slices.ContainsFunc(scope.Values, func(name string) bool { return model.IsUnknown(name) }) {
		return false
	}
	listed := class != "" && slices.Contains(scope.Values, class)
	switch scope.Operator {
	case corev1.ScopeSelectorOpIn:
		return listed
	case corev1.ScopeSelectorOpNotIn:
		return !listed
	case corev1.ScopeSelectorOpExists:
		return class != ""
	case corev1.ScopeSelectorOpDoesNotExist:
		return class == ""
	default:
		return false
	}
}

func crossesNamespaces(affinity map[string]any) bool {
	var terms []any
	for _, kind := range []string{"podAffinity", "podAntiAffinity"} {
		terms = append(terms, model.List(affinity, kind, "requiredDuringSchedulingIgnoredDuringExecution")...)
		for _, weighted := range model.List(affinity, kind, "preferredDuringSchedulingIgnoredDuringExecution") {
			terms = append(terms, model.Field(weighted, "podAffinityTerm"))
		}
	}
	return slices.ContainsFunc(terms, func(term any) bool {
		return len(model.List(term, "namespaces")) > 0 || model.Field(term, "namespaceSelector") != nil
	})
}

func sortedKeys[V any](fields map[string]V) []string { return slices.Sorted(maps.Keys(fields)) }
