package facts

import (
	"context"
	"fmt"
	"strings"

	"github.com/gitlint/gitlint/internal/eval/facts/listeners/listen"
	"github.com/gitlint/gitlint/internal/syntax/shell"
)

// Ports holds the facts about ports.
type Ports struct {
	// HostListeners lists the ports that are held on nodes: by the node itself, by pods on the host
	// network, and as a hostPort.
	HostListeners []*HostListener `json:"host_listeners"`
	// WebhookRoutes lists each webhook and APIService whose Service is rendered.
	WebhookRoutes []WebhookRoute `json:"webhook_routes"`
}

// portReader reads each container's listeners at most once.
type portReader struct {
	facts   *Revision
	servers []listen.Server
	// called holds the pods behind a webhook's Service.
	called  map[*Pod]bool
	results map[*Container]listen.Result
	// byLabel indexes the pods that a Service can select.
	byLabel map[podLabel][]*Pod
}

func buildPorts(_ context.Context, source *Source) (Ports, error) {
	servers, err := listen.Servers(source.Settings[ServersOption])
	if err != nil {
		return Ports{}, fmt.Errorf("option servers: %w", err)
	}
	nodePorts, err := listen.NodePorts(source.Settings[NodePortsOption])
	if err != nil {
		return Ports{}, fmt.Errorf("option nodePorts: %w", err)
	}
	reader := &portReader{facts: source.Head, servers: servers, called: map[*Pod]bool{}, results: map[*Container]listen.Result{}}
	routes := reader.webhookRoutes()
	return Ports{WebhookRoutes: routes, HostListeners: reader.hostListeners(nodePorts)}, nil
}

func (r *portReader) listeners(container *Container) listen.Result {
	result, done := r.results[container]
	if !done {
		program := r.facts.Program(container)
		program.BehindWebhook = r.called[container.Pod]
		result = listen.Read(program, r.servers)
		r.results[container] = result
	}
	return result
}

// Program is a container as the packages process and listen read it.
func (f *Revision) Program(container *Container) listen.Container {
	return listen.Container{Container: f.processOf(container), Typed: container.Spec}
}

// processOf gives a container the ConfigMaps and Secrets of its namespace.
func (f *Revision) processOf(container *Container) shell.Container {
	return shell.Container{Pod: container.Pod.Raw, Spec: container.Raw, Find: func(kind, name string) map[string]any {
		if object := f.Find("", kind, container.Pod.Namespace, name); object != nil {
			return object.Manifest
		}
		return nil
	}}
}

// BuiltIn reports whether Kubernetes itself makes the pod. An operator may complete its template.
func (p *Pod) BuiltIn() bool { return !strings.Contains(p.Workload.Group(), ".") }
