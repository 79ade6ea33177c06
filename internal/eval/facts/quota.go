package facts

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/gitlint/gitlint/internal/model"
)

// Quota is a ResourceQuota.
type Quota struct {
	// Object is the quota's key.
	Object string `json:"object"`
	Name   string `json:"name"`
	// External is true for a stand-in for a quota outside Git.
	External bool `json:"external"`
	// Keys are all keys of spec.hard.
	Keys []string `json:"keys"`
	// Containers are the places in input.containers of those whose pod the quota's scopes select.
	Containers []int `json:"containers"`
	// Usage has an entry for each key whose value is known.
	Usage []QuotaUsage `json:"usage"`
}

// QuotaUsage is what the rendered objects take of one key of a quota. Objects outside Git may take more.
type QuotaUsage struct {
	Key  string `json:"key"`
	Hard Amount `json:"hard"`
	// Steady is the sum over all that stays: no hooks, no Jobs and no rollouts.
	Steady Amount `json:"steady"`
	// Users has the largest steady user first. It is empty where everything fits at all times.
	Users []QuotaUser `json:"users"`
}

// QuotaUser is a workload, a claim or another object that a quota counts.
type QuotaUser struct {
	Object string `json:"object"`
	// Path leads to the field that weighs most in Each.
	Path model.Path `json:"path"`
	// Unit is "pod", "claim" or "object". Each is what one takes, and Total what Count of them take.
	Unit  string `json:"unit"`
	Each  Amount `json:"each"`
	Count int64  `json:"count"`
	Total Amount `json:"total"`
	// Extra is "rollout", "hook" or "job" where one more pod must start beside the steady ones.
	// Peak is what the namespace then needs.
	Extra string  `json:"extra,omitempty"`
	Peak  *Amount `json:"peak"`
	// Hooks are the events on which Flux runs the object.
	Hooks []string `json:"hooks"`
}

func (f *Revision) readQuotas(claims map[string][]volumeClaim) []*Quota {
	objects := f.OfKind("", "ResourceQuota")
	if len(objects) == 0 {
		return nil
	}
	charges := f.readCharges(claims)
	var quotas []*Quota
	for _, object := range objects {
		spec, _ := Decode[corev1.ResourceQuotaSpec](object.Manifest["spec"])
		quota := &Quota{
			Object: f.Key(object), Name: object.Name, External: f.IsExternal(object),
			Keys: sortedKeys(model.Map(object.Manifest, "spec", "hard")),
		}
		counted := slices.DeleteFunc(slices.Clone(charges[object.Namespace]), func(c *charge) bool { return !f.counts(spec, c) })
		for _, c := range counted {
			if c.pod != nil {
				for _, container := range c.pod.Containers {
					quota.Containers = append(quota.Containers, container.Index)
				}
			}
		}
		hard := amountsOf(spec.Hard, FromManifest)
		for _, key := range sortedKeys(hard) {
			quota.Usage = append(quota.Usage, f.usageOf(key, hard[key], counted))
		}
		quotas = append(quotas, quota)
	}
	return quotas
}

func (f *Revision) counts(quota corev1.ResourceQuotaSpec, c *charge) bool {
	if c.pod != nil {
		return f.inScopes(c.pod, quota)
	}
	return len(quota.Scopes) == 0 && (quota.ScopeSelector == nil || len(quota.ScopeSelector.MatchExpressions) == 0)
}

func (f *Revision) usageOf(key string, hard Amount, charges []*charge) QuotaUsage {
	charges = slices.DeleteFunc(slices.Clone(charges), func(c *charge) bool {
		each := c.each[key]
		return each.Sign() <= 0 || c.count == 0 && c.extra == ""
	})
	var steady resource.Quantity
	byOwner := map[*model.Owner]resource.Quantity{}
	for _, c := range charges {
		total := c.total(key)
		steady.Add(total)
		total.Add(byOwner[c.object.Owner])
		byOwner[c.object.Owner] = total
	}
	usage := QuotaUsage{Key: key, Hard: hard, Steady: AmountOf(steady, "")}
	peakOf := func(c *charge) resource.Quantity {
		peak := steady.DeepCopy()
		if c.extra != "" {
			peak.Add(c.each[key])
		}
		if c.alone {
			peak.Sub(byOwner[c.object.Owner])
		}
		return peak
	}
	if !slices.ContainsFunc(charges, func(c *charge) bool { return hard.Quantity.Cmp(peakOf(c)) < 0 }) {
		return usage
	}
	for _, c := range charges {
		user := QuotaUser{
			Object: f.Key(c.object), Path: c.heaviestField(key), Unit: c.unit, Each: AmountOf(c.each[key], ""),
			Count: c.count, Total: AmountOf(c.total(key), ""), Extra: c.extra,
		}
		if c.extra != "" {
			user.Peak = new(AmountOf(peakOf(c), ""))
		}
		if c.object.Hook != nil {
			user.Hooks = c.object.Hook.Runs
		}
		usage.Users = append(usage.Users, user)
	}
	slices.SortStableFunc(usage.Users, func(a, b QuotaUser) int { return b.Total.Quantity.Cmp(a.Total.Quantity) })
	return usage
}

// PodLimits is what the quotas and LimitRanges make of the pods, without the claims.
func (f *Revision) PodLimits() ([]*Quota, []BoundedResource) {
	return f.readQuotas(nil), f.boundedResources(nil)
}
