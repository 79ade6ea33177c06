package workloads

import (
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/gitlint/gitlint/internal/eval/facts"
	"github.com/gitlint/gitlint/internal/model"
)

// BadImage is an image reference that does not parse.
type BadImage struct {
	// Container is the place in input.containers.
	Container int `json:"container"`
	// Reason is the parser's, without the reference.
	Reason string `json:"reason"`
}

// RootUser is a container whose effective runAsUser is 0.
type RootUser struct {
	// Container is the place in input.containers, and Path leads to the runAsUser that counts.
	Container int        `json:"container"`
	Path      model.Path `json:"path"`
	// NonRoot leads to the runAsNonRoot that counts, if that is true.
	NonRoot model.Path `json:"non_root,omitempty"`
}

func (out *Facts) addStart(pod *facts.Pod, variablesPending bool) {
	onWindows := pod.Spec.OS != nil && pod.Spec.OS.Name == corev1.Windows
	for _, container := range pod.Containers {
		if _, err := container.ParseImage(variablesPending); err != nil {
			_, reason, _ := strings.Cut(err.Error(), `": `)
			out.BadImages = append(out.BadImages, BadImage{Container: container.Index, Reason: reason})
		}
		if user, at := effective(container, "runAsUser"); user == int64(0) && !onWindows {
			found := RootUser{Container: container.Index, Path: at}
			if nonRoot, at := effective(container, "runAsNonRoot"); nonRoot == true {
				found.NonRoot = at
			}
			out.RootUsers = append(out.RootUsers, found)
		}
	}
}

// effective reads a field of the container's security context, or else of the pod's.
func effective(container *facts.Container, field string) (any, model.Path) {
	if value := model.Field(container.Raw, "securityContext", field); value != nil {
		return value, container.Path.With("securityContext", field)
	}
	return model.Field(container.Pod.Raw, "securityContext", field), container.Pod.Path.With("securityContext", field)
}
