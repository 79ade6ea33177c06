package admit

import (
	"context"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/gitlint/gitlint/internal/admit/decode"
	"github.com/gitlint/gitlint/internal/admit/quota"
	"github.com/gitlint/gitlint/internal/model"
)

// quotaLink finds what each request takes of its namespace's quotas. Whether all fit depends on
// replicas and rollouts, which the rules add up.
func (c *check) quotaLink() link {
	byNamespace, specs := map[string][]*model.Object{}, map[*model.Object]corev1.ResourceQuotaSpec{}
	for _, object := range c.OfKind("", "ResourceQuota") {
		byNamespace[object.Namespace] = append(byNamespace[object.Namespace], object)
		specs[object], _ = decode.As[corev1.ResourceQuotaSpec](object.Manifest["spec"])
	}
	if len(specs) == 0 {
		return nil
	}
	return func(ctx context.Context, r *request) error {
		// Quotas and LimitRanges are made together, so none is held against another.
		if byNamespace[r.Namespace] == nil || r.object.Is("", "ResourceQuota") || r.object.Is("", "LimitRange") {
			return nil
		}
		charge := func(object runtime.Object, sized bool, unsure ...corev1.ResourceQuotaScope) error {
			kind := r.Resource.GroupResource()
			usage, err := quota.Usage(kind, object)
			charge := model.Charge{Object: r.object, Path: r.at, Resource: kind.String(), Usage: map[string]resource.Quantity{}}
			if r.GVK == podKind {
				charge.Assumes = c.assumesUnwritten(r, []string{"resources"}, false)
			}
			for key, amount := range usage {
				charge.Usage[string(key)] = amount
			}
			if !sized {
				maps.DeleteFunc(charge.Usage, func(key string, _ resource.Quantity) bool { return !strings.HasSuffix(key, "pods") })
			}
			for _, candidate := range byNamespace[r.Namespace] {
				if quota.Selects(specs[candidate], kind, object, unsure...) {
					charge.Quotas = append(charge.Quotas, candidate)
				}
			}
			r.answers.Charges = append(r.answers.Charges, charge)
			return err
		}
		if r.GVK != podKind && r.GVK != claimKind && r.GVK != serviceKind {
			return charge(nil, true)
		}
		return c.typed(ctx, r, func(_ *builtIn, in *inspection, object runtime.Object) error {
			if r.GVK != podKind {
				return charge(object, true)
			}
			unsure := unsureScopes(in)
			return charge(object, !slices.Contains(unsure, corev1.ResourceQuotaScopeBestEffort), unsure...)
		})
	}
}

// unsureScopes lists the scopes that rest on a field of a pod that could not be read.
func unsureScopes(pod *inspection) (unsure []corev1.ResourceQuotaScope) {
	if pod.Defaults.unreadable {
		unsure = append(unsure, corev1.ResourceQuotaScopeBestEffort)
	}
	for _, field := range pod.blind {
		switch {
		case slices.Contains(field.path, "resources") && !slices.Contains(field.path, "volumes"):
			unsure = append(unsure, corev1.ResourceQuotaScopeBestEffort)
		case slices.Contains(field.path, "priorityClassName"):
			unsure = append(unsure, corev1.ResourceQuotaScopePriorityClass)
		case slices.Contains(field.path, "activeDeadlineSeconds"):
			unsure = append(unsure, corev1.ResourceQuotaScopeTerminating, corev1.ResourceQuotaScopeNotTerminating)
		}
	}
	return slices.Compact(unsure)
}
