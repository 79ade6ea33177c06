package limits

import (
	"cmp"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/gitlint/gitlint/internal/admit/decode"
	"github.com/gitlint/gitlint/internal/admit/quota"
	"github.com/gitlint/gitlint/internal/eval/facts"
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
	// Containers are those of the pods that the quota's scopes select, unless a pod has resources of its own.
	Containers []*facts.Container `json:"containers"`
	// Usage has an entry for each key whose value is known.
	Usage []QuotaUsage `json:"usage"`
}

// QuotaUsage is what the rendered objects take of one key of a quota. Objects outside Git may take more.
type QuotaUsage struct {
	Key  string       `json:"key"`
	Hard facts.Amount `json:"hard"`
	// Steady is the sum over all that stays: no hooks, no Jobs and no rollouts.
	Steady facts.Amount `json:"steady"`
	// Users has the largest steady user first. It is empty where everything fits at all times.
	Users []QuotaUser `json:"users"`
}

// QuotaUser is a workload, a claim or another object that a quota counts.
type QuotaUser struct {
	Object string `json:"object"`
	// Path leads to the field that weighs most in Each.
	Path model.Path `json:"path"`
	// Unit is "pod", "claim" or "object". Each is what one takes, and Total what Count of them take.
	Unit  string       `json:"unit"`
	Each  facts.Amount `json:"each"`
	Count int64        `json:"count"`
	Total facts.Amount `json:"total"`
	// Extra is "rollout", "hook" or "job" where one more pod must start beside the steady ones.
	// Peak is what the namespace then needs.
	Extra string        `json:"extra,omitempty"`
	Peak  *facts.Amount `json:"peak"`
	// Hooks are the events on which Flux runs the object.
	Hooks []string `json:"hooks"`
}

func readQuotas(source *facts.Source, made map[string][]*facts.Pod) (quotas []*Quota) {
	rev, charges := source.Head, chargesByQuota(source)
	priorityClass := rev.DefaultPriorityClass()
	for _, object := range rev.OfKind("", "ResourceQuota") {
		spec, _ := decode.As[corev1.ResourceQuotaSpec](object.Stored()["spec"])
		q := &Quota{
			Object: rev.Key(object), Name: object.Name, External: rev.IsExternal(object),
			Keys: model.SortedKeys(model.Map(object.Stored(), "spec", "hard")),
		}
		for _, c := range charges[object] {
			if c.pod != nil && len(c.pod.Requests)+len(c.pod.Limits) == 0 {
				q.Containers = append(q.Containers, c.pod.Containers...)
			}
		}
		for _, pod := range made[object.Namespace] {
			whole := &corev1.Pod{Spec: pod.Spec}
			whole.Spec.PriorityClassName = cmp.Or(pod.Spec.PriorityClassName, priorityClass)
			if quota.Selects(spec, corev1.Resource("pods"), whole) {
				q.Containers = append(q.Containers, pod.Containers...)
			}
		}
		hard := facts.AmountsOf(spec.Hard, facts.FromManifest)
		for _, key := range model.SortedKeys(hard) {
			q.Usage = append(q.Usage, usageOf(rev, key, hard[key], charges[object]))
		}
		quotas = append(quotas, q)
	}
	return quotas
}

// charge is the cost of one pod, claim or object, with how many there are.
type charge struct {
	model.Charge
	unit string
	pod  *facts.Pod
	// count is how many exist at all times, as far as Git shows.
	count int64
	// extra is "rollout", "hook" or "job" where one more pod must start at some time.
	extra string
	// alone is true for a hook that runs only while its release has no pods.
	alone bool
}

func chargesByQuota(source *facts.Source) map[*model.Object][]*charge {
	rev, byQuota := source.Head, map[*model.Object][]*charge{}
	for _, one := range source.Answers.Charges {
		c := &charge{Charge: one, unit: "object"}
		if one.Object.Hook == nil && !rev.IsRepeat(one.Object) {
			c.count = 1
		}
		if pod := rev.PodAt(one.Object, one.Path); pod != nil && one.Resource == "pods" {
			c.unit, c.pod = "pod", pod
			c.countPods(rev.Replicas(one.Object))
		}
		if one.Resource == "persistentvolumeclaims" {
			c.unit = "claim"
			if len(one.Path) > 0 {
				c.count *= rev.Replicas(one.Object)
			}
		}
		for _, object := range one.Quotas {
			byQuota[object] = append(byQuota[object], c)
		}
	}
	return byQuota
}

func (c *charge) countPods(replicas int64) {
	// A template deep in a custom resource may never be used.
	comesAndGoes := cmp.Or(c.pod.Spec.RestartPolicy, corev1.RestartPolicyAlways) != corev1.RestartPolicyAlways ||
		c.pod.Kind == "Job" || len(c.Path) > len([]string{"spec", "template"})
	switch {
	case c.Object.Hook != nil:
		c.extra = "hook"
		c.alone = !slices.ContainsFunc(c.pod.Hooks, func(event string) bool { return event != "pre-install" && event != "post-delete" })
	case c.count == 0 || model.Field(c.Object.Stored(), "spec", "suspend") == true:
		c.count = 0
	case comesAndGoes:
		c.count, c.extra = 0, "job"
	default:
		c.count = replicas
		if replicas > 0 && facts.StrategyOf(c.Object, replicas).MustSurge() {
			c.extra = "rollout"
		}
	}
}

func (c *charge) total(key string) resource.Quantity {
	total := c.Usage[key].DeepCopy()
	total.Mul(c.count)
	return total
}

func usageOf(rev *facts.Revision, key string, hard facts.Amount, charges []*charge) QuotaUsage {
	charges = slices.DeleteFunc(slices.Clone(charges), func(c *charge) bool {
		each := c.Usage[key]
		return each.Sign() <= 0 || c.count == 0 && c.extra == ""
	})
	var steady resource.Quantity
	byOwner := map[*model.Owner]resource.Quantity{}
	for _, c := range charges {
		total := c.total(key)
		steady.Add(total)
		total.Add(byOwner[c.Object.Owner])
		byOwner[c.Object.Owner] = total
	}
	usage := QuotaUsage{Key: key, Hard: hard, Steady: facts.AmountOf(steady, "")}
	peakOf := func(c *charge) resource.Quantity {
		peak := steady.DeepCopy()
		if c.extra != "" {
			peak.Add(c.Usage[key])
		}
		if c.alone {
			peak.Sub(byOwner[c.Object.Owner])
		}
		return peak
	}
	if !slices.ContainsFunc(charges, func(c *charge) bool { return hard.Quantity.Cmp(peakOf(c)) < 0 }) {
		return usage
	}
	for _, c := range charges {
		user := QuotaUser{
			Object: rev.Key(c.Object), Path: c.heaviestField(key), Unit: c.unit, Each: facts.AmountOf(c.Usage[key], ""),
			Count: c.count, Total: facts.AmountOf(c.total(key), ""), Extra: c.extra,
		}
		if c.extra != "" {
			user.Peak = new(facts.AmountOf(peakOf(c), ""))
		}
		if c.Object.Hook != nil {
			user.Hooks = c.Object.Hook.Runs
		}
		usage.Users = append(usage.Users, user)
	}
	slices.SortStableFunc(usage.Users, func(a, b QuotaUser) int { return b.Total.Quantity.Cmp(a.Total.Quantity) })
	return usage
}

// heaviestField is the written request or limit that adds most to a key.
func (c *charge) heaviestField(key string) model.Path {
	if c.unit == "claim" {
		return c.Path.With("spec", "resources", "requests", "storage")
	}
	if c.pod == nil {
		return model.PathOf("metadata", "name")
	}
	name, isLimit := strings.CutPrefix(key, "limits.")
	name = strings.TrimPrefix(name, "requests.")
	pick := func(holder model.Path, requests, limits map[string]facts.Amount) (model.Path, facts.Amount) {
		if isLimit || requests[name].From == facts.FromLimit {
			return holder.With("resources", "limits", name), limits[name]
		}
		return holder.With("resources", "requests", name), requests[name]
	}
	if path, own := pick(c.pod.Path, c.pod.Requests, c.pod.Limits); own.From == facts.FromManifest {
		return path
	}
	heaviest, most := c.pod.Path, 0.0
	for _, container := range c.pod.Containers {
		if path, amount := pick(container.Path, container.Requests, container.Limits); amount.Value > most {
			heaviest, most = path, amount.Value
		}
	}
	return heaviest
}
