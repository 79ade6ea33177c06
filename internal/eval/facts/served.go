package facts

import (
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/version"

	"github.com/gitlint/gitlint/internal/admit/kube"
	"github.com/gitlint/gitlint/internal/model"
)

// UnservedAPI is an object whose apiVersion the cluster does not serve by default.
type UnservedAPI struct {
	Object     string `json:"object"`
	APIVersion string `json:"api_version"`
	Kind       string `json:"kind"`
	// Reason is "crd", "removed", "not-yet", "optional", "unlisted" for a version that gitlint's table
	// of built-in APIs may lack, or "no-such-version".
	Reason string `json:"reason"`
	// Minor is the Kubernetes 1.x that removed the API, or that brings it.
	Minor int `json:"minor,omitempty"`
	// Replacement is an apiVersion that is served.
	Replacement string `json:"replacement,omitempty"`
	// DefinitionAt is the CRD's list of versions.
	DefinitionAt *Place `json:"definition_at"`
}

// customKind is what all CRDs of one kind serve between them.
type customKind struct {
	definition *model.Object
	served     []string
}

func (f *Revision) unservedAPIs() []UnservedAPI {
	custom := f.customKinds()
	var found []UnservedAPI
	for _, object := range f.Cluster.Objects {
		if !Applied(object) || f.unsettled(object, object.APIVersion) {
			continue
		}
		api := UnservedAPI{APIVersion: object.APIVersion, Kind: object.Kind}
		if kind, defined := custom[objectName{group: object.Group(), kind: object.Kind}]; defined {
			f.lookUpCustom(&api, kind, object.Group())
		} else {
			lookUpBuiltIn(&api, f.Cluster.Kube.Minor)
		}
		if api.Reason != "" {
			api.Object = f.Key(object)
			found = append(found, api)
		}
	}
	return found
}

func (f *Revision) customKinds() map[objectName]customKind {
	kinds := map[objectName]customKind{}
	for _, crd := range f.OfKind("apiextensions.k8s.io", "CustomResourceDefinition") {
		spec := crd.Manifest["spec"]
		name := objectName{group: model.Text(spec, "group"), kind: model.Text(spec, "names", "kind")}
		served := kinds[name].served
		for _, entry := range model.List(spec, "versions") {
			if model.Field(entry, "served") != false {
				served = append(served, model.Text(entry, "name"))
			}
		}
		if len(model.List(spec, "versions")) > 0 {
			kinds[name] = customKind{crd, served}
		}
	}
	return kinds
}

func (f *Revision) lookUpCustom(api *UnservedAPI, kind customKind, group string) {
	wanted := strings.TrimPrefix(api.APIVersion, group+"/")
	if slices.ContainsFunc(kind.served, func(name string) bool { return name == wanted || model.IsUnknown(name) }) {
		return
	}
	api.Reason = "crd"
	api.DefinitionAt = &Place{Object: f.Key(kind.definition), Path: model.PathOf("spec", "versions"), Label: "the CRD"}
	if len(kind.served) > 0 {
		api.Replacement = group + "/" + slices.MaxFunc(kind.served, version.CompareKubeAwareVersionStrings)
	}
}

func lookUpBuiltIn(api *UnservedAPI, minor int) {
	status := kube.Lookup(api.APIVersion, api.Kind, minor)
	api.Replacement = status.Replacement
	switch {
	case !status.BuiltIn || status.Served:
	case status.RemovedIn > 0:
		api.Reason, api.Minor = "removed", status.RemovedIn
	case status.IntroducedIn > 0:
		api.Reason, api.Minor = "not-yet", status.IntroducedIn
	case status.Optional:
		api.Reason = "optional"
	case strings.Contains(api.APIVersion, "alpha") || minor > kube.NewestMinor:
		api.Reason = "unlisted"
	default:
		api.Reason = "no-such-version"
	}
}
