package facts

import (
	"context"
	"slices"
	"strings"

	"k8s.io/kubernetes/pkg/util/parsers"

	"github.com/gitlint/gitlint/internal/model"
	"github.com/gitlint/gitlint/internal/syntax/shell"
)

// Registry asks about images. judged is false where an image's registry did not say.
type Registry interface {
	HasImage(ctx context.Context, image string) (found, judged bool, err error)
	// ImageUser reads the USER of an image's config.
	ImageUser(ctx context.Context, image string) (user string, judged bool, err error)
}

// Security reads a field of the container's security context, or else of the pod's.
func (c *Container) Security(field string) (any, model.Path) {
	if value := model.Field(c.Raw, "securityContext", field); value != nil {
		return value, c.Path.With("securityContext", field)
	}
	return model.Field(c.Pod.Raw, "securityContext", field), c.Pod.Path.With("securityContext", field)
}

// ParseImage reads the image reference as the kubelet does. settled is false where something else
// will still write it.
func (c *Container) ParseImage(variablesPending bool) (settled bool, err error) {
	return c.Pod.ParseImage(c.Image, c.Path.With("image"), variablesPending)
}

// ParseImage is a Container's, for any image reference of the pod.
func (p *Pod) ParseImage(image string, path model.Path, variablesPending bool) (settled bool, err error) {
	undefined := slices.ContainsFunc(p.Workload.Variables, func(use model.VariableUse) bool { return use.Undefined && slices.Equal(use.Path, path) })
	// The API server refuses an empty image, and OpenShift's triggers fill a blank one.
	if undefined || strings.TrimSpace(image) == "" || (model.Pending{Variables: variablesPending}).In(image) {
		return false, nil
	}
	_, _, _, err = parsers.ParseImageName(image)
	return true, err
}

// ProcessOf gives a container the ConfigMaps and Secrets of its namespace, so that what it runs can be read.
func (f *Revision) ProcessOf(container *Container) shell.Container {
	return shell.Container{Pod: container.Pod.Raw, Spec: container.Raw, Find: func(kind, name string) map[string]any {
		if object := f.Find("", kind, container.Pod.Namespace, name); object != nil {
			return object.Manifest
		}
		return nil
	}}
}

// BuiltIn reports whether Kubernetes itself makes the pod. An operator may complete its template.
func (p *Pod) BuiltIn() bool { return !strings.Contains(p.Workload.Group(), ".") }
