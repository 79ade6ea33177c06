package manifest

import (
	"maps"

	ssautils "github.com/fluxcd/pkg/ssa/utils"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/gitlint/gitlint/internal/model"
)

// WithMetadata returns the manifest with more top-level labels and annotations, as Flux adds them.
func WithMetadata(fields map[string]any, labels, annotations map[string]string) map[string]any {
	object := &unstructured.Unstructured{Object: maps.Clone(fields)}
	if metadata := model.Map(fields, "metadata"); metadata != nil {
		object.Object["metadata"] = maps.Clone(metadata)
	}
	ssautils.SetCommonMetadata([]*unstructured.Unstructured{object}, labels, annotations)
	return object.Object
}

// TakeAnnotation removes an annotation from a manifest that the caller owns, and returns its value.
func TakeAnnotation(fields map[string]any, name string) string {
	annotations := model.Map(fields, "metadata", "annotations")
	value, found := annotations[name].(string)
	if !found {
		return ""
	}
	if delete(annotations, name); len(annotations) == 0 {
		delete(model.Map(fields, "metadata"), "annotations")
	}
	return value
}
