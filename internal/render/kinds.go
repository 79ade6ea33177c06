package render

import (
	"fmt"
	"slices"
	"strings"

	"github.com/gitlint/gitlint/internal/admit/kube"
	"github.com/gitlint/gitlint/internal/model"
	"github.com/gitlint/gitlint/internal/render/manifest"
)

var fluxKinds = map[string][]string{
	model.KustomizeGroup: {"Kustomization"},
	model.HelmGroup:      {"HelmRelease"},
	model.SourceGroup:    {"Bucket", "ExternalArtifact", "GitRepository", "HelmChart", "HelmRepository", "OCIRepository"},
}

// checkKind refuses a misspelt workload or Flux object, which every rule would pass over.
func checkKind(object *model.Object, kubeMinor int) *manifest.Failure {
	group := object.Group()
	kinds := fluxKinds[group]
	if _, builtIn := kube.Scope(group, object.Kind); builtIn || slices.Contains(kinds, object.Kind) {
		return nil
	}
	// A CRD's group always has a dot.
	if !strings.Contains(group, ".") {
		for _, api := range kube.APIs(kubeMinor) {
			if kind, found := strings.CutPrefix(api, object.APIVersion+"/"); found {
				kinds = append(kinds, kind)
			}
		}
	}
	field, meant := "kind", model.Nearest(object.Kind, kinds)
	for fluxGroup, its := range fluxKinds {
		if slices.Contains(its, object.Kind) && model.Nearest(group, model.SortedKeys(fluxKinds)) == fluxGroup {
			field, meant = "apiVersion", fluxGroup
		}
	}
	if meant == "" {
		return nil
	}
	return &manifest.Failure{
		Path:    model.PathOf(field),
		Message: fmt.Sprintf("no cluster has the kind %s in %s", object.Kind, object.APIVersion),
		Help:    "did you mean " + meant + "?",
	}
}
