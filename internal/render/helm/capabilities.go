package helm

import (
	"fmt"
	"slices"

	"helm.sh/helm/v4/pkg/chart/common"
)

// capabilities is Helm's own, with a list of APIs that notes what it is asked. A render then
// depends on those answers alone, and is shared by clusters with different CRDs.
type capabilities struct {
	*common.Capabilities
	APIVersions apiVersions
}

// apiVersions must be a list of strings for templates, so it cannot refer to its job.
type apiVersions []string

// running is the one job that this worker is busy with.
var running *job

// Has is what templates call.
func (apiVersions) Has(api string) bool { return running.serves(api) }

func (j *job) capabilities() (*capabilities, error) {
	kube, err := common.ParseKubeVersion(j.KubeVersion)
	if err != nil {
		return nil, fmt.Errorf("the Kubernetes version: %w", err)
	}
	caps := &capabilities{Capabilities: common.DefaultCapabilities.Copy(), APIVersions: apiVersions{"v1"}}
	// Against a cluster, unlike in `helm template`, a suffix such as -eks-1 takes part in range checks.
	caps.KubeVersion, caps.HelmVersion.Version = common.KubeVersion{Version: kube.Version, Major: kube.Major, Minor: kube.Minor}, j.HelmVersion
	if j.readsAllAPIs {
		caps.APIVersions = slices.Concat(j.ask(askAllAPIs).APIs, j.ownAPIs)
	}
	caps.Capabilities.APIVersions = common.VersionSet(caps.APIVersions)
	return caps, nil
}

func (j *job) serves(api string) bool {
	if slices.Contains(j.ownAPIs, api) {
		return true
	}
	served, asked := j.served[api]
	if !asked {
		served = j.ask(askAPI + api).Found
		if j.served[api] = served; !served {
			j.result.Unserved = append(j.result.Unserved, api)
		}
	}
	return served
}
