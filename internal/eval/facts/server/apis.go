package server

import (
	"path"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/version"

	"github.com/gitlint/gitlint/internal/admit/fluxapi"
	"github.com/gitlint/gitlint/internal/admit/kube"
	"github.com/gitlint/gitlint/internal/eval/facts"
	"github.com/gitlint/gitlint/internal/model"
)

// UnknownAPI is an object whose group is known whole, and lacks its kind or version.
type UnknownAPI struct {
	Object string `json:"object"`
	// Field is "kind" or "apiVersion", and Meant is what it should probably hold.
	Field string `json:"field"`
	Meant string `json:"meant,omitempty"`
	// Doubtful is true where the cluster's Kubernetes or Flux may have APIs that gitlint does not know.
	Doubtful bool `json:"doubtful"`
}

// unknownAPIs leaves out the kinds of Kubernetes and of rendered CRDs, which input.unserved_apis has.
func unknownAPIs(rev *facts.Revision, unvalidated []*model.Object) []UnknownAPI {
	if len(unvalidated) == 0 {
		return nil
	}
	var known []model.Ref
	for _, api := range slices.Concat(kube.APIs(rev.Cluster.Kube.Minor), fluxapi.APIs()) {
		if ref := (model.Ref{APIVersion: path.Dir(api), Kind: path.Base(api)}); ref.Kind != strings.ToLower(ref.Kind) {
			known = append(known, ref)
		}
	}
	// The most stable and newest version of a kind comes first.
	slices.SortStableFunc(known, func(a, b model.Ref) int {
		return version.CompareKubeAwareVersionStrings(path.Base(b.APIVersion), path.Base(a.APIVersion))
	})
	defined := map[string][]string{}
	for _, crd := range rev.OfKind("apiextensions.k8s.io", "CustomResourceDefinition") {
		group := model.Text(crd.Manifest, "spec", "group")
		defined[group] = append(defined[group], model.Text(crd.Manifest, "spec", "names", "kind"))
	}
	var found []UnknownAPI
	for _, object := range unvalidated {
		if _, builtIn := kube.Scope(object.Group(), object.Kind); builtIn || slices.Contains(defined[object.Group()], object.Kind) || isSettled(rev.Cluster, object) {
			continue
		}
		if api := lookUp(object.Ref, known, defined[object.Group()]); api.Field != "" {
			api.Object, api.Doubtful = rev.Key(object), mayBeNewer(rev.Cluster, object.Ref)
			found = append(found, api)
		}
	}
	return found
}

// isSettled is true where the snapshot has the API, a placeholder hides it, or the render has refused it.
func isSettled(cluster *model.Cluster, object *model.Object) bool {
	api := object.APIVersion + "/" + object.Kind
	return model.IsUnknown(api) || strings.Contains(api, "${") || cluster.Live != nil && slices.Contains(cluster.Live.APIs, api) ||
		slices.ContainsFunc(cluster.Gaps, func(gap model.Verdict) bool {
			return gap.At.Object == object && (slices.Equal(gap.At.Path, model.PathOf("kind")) || slices.Equal(gap.At.Path, model.PathOf("apiVersion")))
		})
}

func lookUp(ref model.Ref, known []model.Ref, defined []string) UnknownAPI {
	var kinds []string
	var elsewhere UnknownAPI
	for _, api := range slices.Backward(known) {
		if api.APIVersion == ref.APIVersion && api.Kind == ref.Kind {
			return UnknownAPI{}
		}
		if api.Group() == ref.Group() {
			kinds = append(kinds, api.Kind)
		}
		if api.Kind == ref.Kind {
			elsewhere = UnknownAPI{Field: "apiVersion", Meant: api.APIVersion}
		}
	}
	// A CRD's group always has a dot.
	if kinds == nil && strings.Contains(ref.Group(), ".") {
		if meant := model.Mistyped(ref.Kind, defined); meant != "" {
			return UnknownAPI{Field: "kind", Meant: meant}
		}
		return UnknownAPI{}
	}
	if elsewhere.Meant != "" {
		return elsewhere
	}
	if kinds == nil {
		return UnknownAPI{Field: "apiVersion"}
	}
	return UnknownAPI{Field: "kind", Meant: model.Nearest(ref.Kind, slices.Concat(kinds, defined))}
}

func mayBeNewer(cluster *model.Cluster, ref model.Ref) bool {
	if strings.HasSuffix(ref.Group(), ".fluxcd.io") {
		return cluster.Flux.AtLeast(2, fluxapi.NewestMinor+1, 0)
	}
	isKubernetes := strings.HasSuffix(ref.Group(), ".k8s.io") || !strings.Contains(ref.Group(), ".")
	return isKubernetes && (cluster.Kube.Minor > kube.NewestMinor || strings.Contains(ref.APIVersion, "alpha"))
}
