// Package listeners relates the ports that containers open to the probes and Services that use them.
package listeners

import (
	"context"
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/gitlint/gitlint/internal/eval/facts"
	"github.com/gitlint/gitlint/internal/eval/facts/listeners/listen"
	"github.com/gitlint/gitlint/internal/model"
	"github.com/gitlint/gitlint/internal/syntax/shell"
)

// Facts is input.internal.listeners.
type Facts struct {
	// OnNodes lists the ports that are held on nodes: by the node itself, by pods on the host
	// network, and as a hostPort.
	OnNodes []*HostListener `json:"on_nodes"`
	// Routes lists each webhook and APIService whose Service is rendered.
	Routes []WebhookRoute `json:"routes"`
	// StrayProbes lists the probes that are known to reach no listener.
	StrayProbes []Probe `json:"stray_probes"`
}

// Probe is a probe that connects to a port.
type Probe struct {
	// Container is the place in input.containers.
	Container int `json:"container"`
	// Field is "livenessProbe", "readinessProbe" or "startupProbe".
	Field string `json:"field"`
	// Path leads to the name that nothing has, or else to the port's number.
	Path model.Path `json:"path"`
	// Name is a name that none of the container's ports has. Names are theirs, and Nearest is one much like it.
	Name    string   `json:"name,omitempty"`
	Names   []string `json:"names"`
	Nearest string   `json:"nearest,omitempty"`
	// Move is present where the server has left the port.
	Move *Move `json:"move"`
}

// Move is a built-in port that a setting has made a server leave.
type Move struct {
	From int `json:"from"`
	// To is absent where the setting switches the listener off.
	To      int        `json:"to,omitempty"`
	Role    string     `json:"role"`
	Setting string     `json:"setting"`
	Path    model.Path `json:"path"`
}

// The types of option that extend the tables of package listen.
const (
	ServersOption   facts.OptionType = "servers"
	NodePortsOption facts.OptionType = "node-ports"
)

// reader reads each container's listeners at most once.
type reader struct {
	*facts.Revision
	servers []listen.Server
	// called holds the pods behind a webhook's Service.
	called  map[*facts.Pod]bool
	results map[*facts.Container]listen.Result
	// services is built when it is first needed.
	services map[*facts.Pod][]service
}

// Build prepares the family.
func Build(_ context.Context, source *facts.Source) (Facts, error) {
	servers, err := listen.Servers(source.Settings[ServersOption])
	if err != nil {
		return Facts{}, fmt.Errorf("option servers: %w", err)
	}
	nodePorts, err := listen.NodePorts(source.Settings[NodePortsOption])
	if err != nil {
		return Facts{}, fmt.Errorf("option nodePorts: %w", err)
	}
	r := &reader{
		Revision: source.Head, servers: servers, called: map[*facts.Pod]bool{}, results: map[*facts.Container]listen.Result{},
	}
	// The routes come first, since a pod that the API server calls is read as a webhook's server.
	out := Facts{Routes: r.webhookRoutes()}
	out.OnNodes = r.hostListeners(nodePorts)
	for _, container := range r.Containers {
		if container.Role != facts.RoleInit {
			out.StrayProbes = append(out.StrayProbes, r.strayProbes(container, r.knownServer(container))...)
		}
	}
	return out, nil
}

func (r *reader) listeners(container *facts.Container) listen.Result {
	result, done := r.results[container]
	if !done {
		program := listen.Container{Container: r.ProcessOf(container), Typed: container.Spec, BehindWebhook: r.called[container.Pod]}
		result = listen.Read(program, r.servers)
		r.results[container] = result
	}
	return result
}

// knownServer spares every other container the reading of its scripts.
func (r *reader) knownServer(container *facts.Container) listen.Result {
	image := shell.ParseImage(container.Image)
	if !slices.ContainsFunc(r.servers, func(server listen.Server) bool { return server.Serves(image) }) {
		return listen.Result{}
	}
	return r.listeners(container)
}

func (r *reader) strayProbes(container *facts.Container, known listen.Result) []Probe {
	pod := container.Pod
	if !pod.BuiltIn() || !pod.Readable(container.Path.With("ports")) || model.IsUnknown(container.Raw["ports"]) {
		return nil
	}
	var stray []Probe
	for _, probe := range listen.Probes(container.Spec) {
		found := Probe{Container: container.Index, Field: probe.Field, Path: container.Path.With(probe.NumberPath...)}
		moved := slices.IndexFunc(known.Moves, func(move listen.Move) bool { return move.From == probe.Port })
		switch {
		case probe.Port == 0 && len(validation.IsValidPortName(probe.Name)) == 0:
			for _, port := range container.Spec.Ports {
				if port.Name != "" {
					found.Names = append(found.Names, port.Name)
				}
			}
			found.Name, found.Nearest = probe.Name, model.Nearest(probe.Name, found.Names)
		case moved >= 0 && !known.Partial && !r.answered(container, probe):
			move := known.Moves[moved]
			found.Move = &Move{From: move.From, To: move.To, Role: move.Role, Setting: move.Setting, Path: container.Path.With(move.Path...)}
		default:
			continue
		}
		stray = append(stray, found)
	}
	return stray
}

// answered reports whether another listener of the server, or a sidecar, may have the probe's port.
func (r *reader) answered(prober *facts.Container, probe listen.Probe) bool {
	if address := listen.NormalAddress(probe.Host); address != "" && address != "127.0.0.1" {
		return true
	}
	return slices.ContainsFunc(prober.Pod.Containers, func(container *facts.Container) bool {
		return container.Role != facts.RoleInit && slices.ContainsFunc(r.listeners(container).Listeners, func(l listen.Listener) bool {
			return l.Port == probe.Port && (l.Bound() || container != prober)
		})
	})
}
