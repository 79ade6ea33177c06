// Package quota asks Kubernetes' own evaluators what a ResourceQuota counts.
package quota

import (
	"slices"
	"sync"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"
	quota "k8s.io/apiserver/pkg/quota/v1"
	"k8s.io/apiserver/pkg/quota/v1/generic"
	"k8s.io/kubernetes/pkg/quota/v1/evaluator/core"

	"github.com/gitlint/gitlint/internal/model"
)

var registry = sync.OnceValue(func() quota.Registry {
	// Only the evaluator of device claims needs a running cluster, and only it can fail.
	evaluators, err := core.NewEvaluators(nil, nil, func(resource schema.GroupVersionResource) bool { return resource.Group == "" })
	utilruntime.Must(err)
	return generic.NewRegistry(evaluators)
})

func evaluatorOf(resource schema.GroupResource) quota.Evaluator {
	if evaluator := registry().Get(resource); evaluator != nil {
		return evaluator
	}
	return generic.NewObjectCountEvaluator(resource, nil, "")
}

// Usage is what one object takes under each key of a quota. The object may be nil unless it is a pod,
// a claim or a Service.
func Usage(resource schema.GroupResource, object runtime.Object) (corev1.ResourceList, error) {
	return evaluatorOf(resource).Usage(object)
}

// scopesOf lists both forms of a quota's scopes.
func scopesOf(spec corev1.ResourceQuotaSpec) []corev1.ScopedResourceSelectorRequirement {
	var scopes []corev1.ScopedResourceSelectorRequirement
	for _, name := range spec.Scopes {
		scopes = append(scopes, corev1.ScopedResourceSelectorRequirement{ScopeName: name, Operator: corev1.ScopeSelectorOpExists})
	}
	if spec.ScopeSelector != nil {
		scopes = append(scopes, spec.ScopeSelector.MatchExpressions...)
	}
	return scopes
}

// Selects reports whether a quota surely counts an object. Unsure are the scopes for which a placeholder
// hides the object's side. A scope that does not parse selects nothing, since the server refuses its quota.
func Selects(spec corev1.ResourceQuotaSpec, resource schema.GroupResource, object runtime.Object, unsure ...corev1.ResourceQuotaScope) bool {
	scopes := scopesOf(spec)
	if slices.ContainsFunc(scopes, func(scope corev1.ScopedResourceSelectorRequirement) bool {
		return slices.Contains(unsure, scope.ScopeName) ||
			slices.ContainsFunc(scope.Values, func(value string) bool { return model.IsUnknown(value) })
	}) {
		return false
	}
	matching, err := evaluatorOf(resource).MatchingScopes(object, scopes)
	return err == nil && len(matching) == len(scopes)
}
