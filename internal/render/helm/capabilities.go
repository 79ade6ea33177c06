package helm

import (
	"fmt"
	"slices"
	"strings"
	"sync"
	"unsafe"

	"helm.sh/helm/v4/pkg/chart/common"
)

// capabilities is Helm's own, with a list of APIs that notes what it is asked. A render then
// depends on those answers alone, and is shared by clusters with different CRDs.
type capabilities struct {
	*common.Capabilities
	APIVersions apiVersions
}

// apiVersions must be a list of strings for templates, so its job is found by the address of the
// first string's bytes, which outlives a deepCopy.
type apiVersions []string

var askers sync.Map // *byte to func(string) bool

// Has is what templates call.
func (v apiVersions) Has(api string) bool {
	if len(v) > 0 {
		if asker, found := askers.Load(unsafe.StringData(v[0])); found {
			has, _ := asker.(func(string) bool)
			return has(api)
		}
	}
	return slices.Contains(v, api)
}

func (j *job) capabilities() (caps *capabilities, release func(), err error) {
	kube, err := common.ParseKubeVersion(j.KubeVersion)
	if err != nil {
		return nil, nil, fmt.Errorf("the Kubernetes version: %w", err)
	}
	caps = &capabilities{Capabilities: common.DefaultCapabilities.Copy(), APIVersions: apiVersions{"v1"}}
	caps.KubeVersion, caps.HelmVersion.Version = *kube, j.HelmVersion
	if j.readsAllAPIs {
		j.recorder.Ask(askAllAPIs)
		caps.APIVersions = slices.Concat(j.APIs.All(), j.ownAPIs)
	}
	caps.Capabilities.APIVersions = common.VersionSet(caps.APIVersions)
	caps.APIVersions[0] = strings.Clone(caps.APIVersions[0])
	address := unsafe.StringData(caps.APIVersions[0])
	askers.Store(address, j.serves)
	return caps, func() { askers.Delete(address) }, nil
}

func (j *job) serves(api string) bool {
	if slices.Contains(j.ownAPIs, api) || j.recorder.Ask(askAPI+api) == "true" {
		return true
	}
	if !slices.Contains(j.result.Unserved, api) {
		j.result.Unserved = append(j.result.Unserved, api)
	}
	return false
}
