package facts

import (
	"fmt"
	"strings"

	"github.com/gitlint/gitlint/internal/model"
)

// Admission holds what the API server looks at before it stores an object.
type Admission struct {
	// Quotas lists the ResourceQuotas.
	Quotas []*Quota `json:"quotas"`
	// Bounded pairs each resource that a LimitRange bounds with each container, pod or claim under it.
	Bounded []BoundedResource `json:"bounded"`
	// ResourceFaults lists the resources that the API server's validation refuses.
	ResourceFaults []ResourceFault `json:"resource_faults"`
	// OddQuantities lists the quantities that do not parse, and the sizes written in thousandths.
	OddQuantities []OddQuantity `json:"odd_quantities"`
	// InsecurePods lists the pods that Pod Security admission refuses.
	InsecurePods []InsecurePod `json:"insecure_pods"`
	// BadLabels lists the labels that the API server refuses, each once for an object.
	BadLabels []BadLabel `json:"bad_labels"`
	// UnservedAPIs lists the objects whose apiVersion is not served by default.
	UnservedAPIs []UnservedAPI `json:"unserved_apis"`
}

func buildAdmission(source *Source) (Admission, error) {
	f := source.Head
	claims := f.readClaims()
	insecure, err := f.insecurePods()
	return Admission{
		Quotas: f.readQuotas(claims), Bounded: f.boundedResources(claims), ResourceFaults: f.resourceFaults(),
		OddQuantities: f.oddQuantities(claims), InsecurePods: insecure, BadLabels: f.badLabels(), UnservedAPIs: f.unservedAPIs(),
	}, err
}

// Holder is what has resources: a container, a pod or a claim.
type Holder struct {
	Object string `json:"object"`
	// Path leads to the mapping that has the key "resources".
	Path model.Path `json:"path"`
	// Called is how a message names it, such as `container "app"`.
	Called string `json:"called"`
}

func (c *Container) holder() Holder {
	return Holder{Object: c.Object, Path: c.Path, Called: fmt.Sprintf("container %q", c.Name)}
}

func (p *Pod) holder() Holder { return Holder{Object: p.Object, Path: p.Path, Called: "the pod"} }

// unsettled reports whether something may yet replace a value before the API server judges it: a
// Kustomization that gitlint did not see, or the controller of a custom resource.
func (f *Revision) unsettled(object *model.Object, value any) bool {
	text, _ := value.(string)
	isCustom := strings.Contains(object.Group(), ".")
	return model.IsUnknown(value) || f.Cluster.Fragment && strings.Contains(text, "${") ||
		isCustom && (strings.Contains(text, "{{") || strings.Contains(text, "$("))
}
