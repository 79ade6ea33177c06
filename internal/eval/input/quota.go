package input

import (
	corev1 "k8s.io/api/core/v1"

	"github.com/gitlint/gitlint/internal/model"
)

// Quota is a ResourceQuota.
type Quota struct {
	// Object is the quota's key.
	Object string `json:"object"`
	Name   string `json:"name"`
	// Keys are all keys of spec.hard.
	Keys []string `json:"keys"`
	// Containers are the places in input.containers of those whose pod the quota's scopes select.
	Containers []int `json:"containers"`
}

func (f *Facts) readQuotas() []*Quota {
	var quotas []*Quota
	for _, object := range f.OfKind("", "ResourceQuota") {
		spec, _ := Decode[corev1.ResourceQuotaSpec](object.Manifest["spec"])
		quota := &Quota{Object: f.Key(object), Name: object.Name, Keys: sortedKeys(model.Map(object.Manifest, "spec", "hard"))}
		for _, pod := range f.PodsIn(object.Namespace) {
			if f.inScopes(pod, spec) {
				for _, container := range pod.Containers {
					quota.Containers = append(quota.Containers, container.Index)
				}
			}
		}
		quotas = append(quotas, quota)
	}
	return quotas
}
