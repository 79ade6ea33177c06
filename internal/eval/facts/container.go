package facts

import (
	"context"
	"slices"
	"strings"

	"k8s.io/kubernetes/pkg/util/parsers"

	"github.com/gitlint/gitlint/internal/model"
	"github.com/gitlint/gitlint/internal/syntax/shell"
)

// Registry asks whether an image exists. judged is false where its registry did not say.
type Registry func(ctx context.Context, image string) (found, judged bool, err error)

// ParseImage reads the image reference as the kubelet does. settled is false where something else
// will still write it.
func (c *Container) ParseImage(variablesPending bool) (settled bool, err error) {
	path := c.Path.With("image")
	undefined := slices.ContainsFunc(c.Pod.Workload.Variables, func(use model.VariableUse) bool { return use.Undefined && slices.Equal(use.Path, path) })
	// The API server refuses an empty image, and OpenShift's triggers fill a blank one.
	if undefined || strings.TrimSpace(c.Image) == "" || (model.Pending{Variables: variablesPending}).In(c.Image) {
		return false, nil
	}
	_, _, _, err = parsers.ParseImageName(c.Image)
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
