package facts

import (
	"strings"

	"github.com/gitlint/gitlint/internal/syntax/shell"
)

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
