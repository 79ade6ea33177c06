package manifest

import (
	"maps"
	"slices"
	"strings"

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

// LostMetadata lists the labels and annotations for which WithMetadata has dropped the others.
func LostMetadata(before, after map[string]any) (lost []model.Path) {
	for _, section := range []string{"labels", "annotations"} {
		for key, value := range model.Map(before, "metadata", section) {
			if _, isText := value.(string); !isText && value != nil && model.Field(after, "metadata", section, key) == nil {
				lost = append(lost, model.PathOf("metadata", section, key))
			}
		}
	}
	slices.SortFunc(lost, func(a, b model.Path) int { return strings.Compare(a.String(), b.String()) })
	return lost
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
