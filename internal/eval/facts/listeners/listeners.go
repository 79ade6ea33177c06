// Package listeners relates the ports that containers open to the probes and Services that use them.
package listeners

import (
	"context"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/gitlint/gitlint/internal/eval/facts"
	"github.com/gitlint/gitlint/internal/eval/facts/listeners/listen"
	"github.com/gitlint/gitlint/internal/model"
	"github.com/gitlint/gitlint/internal/syntax/shell"
)

// Facts is input.internal.listeners.
type Facts struct {
	// StrayProbes lists the probes that are known to reach no listener.
	StrayProbes []Probe `json:"stray_probes"`
	// BuiltIn holds the built-in ports that known servers keep on the host network, by "CONTAINER/PORT".
	BuiltIn map[string]BuiltIn `json:"built_in"`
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

// BuiltIn is a listener that no setting has moved.
type BuiltIn struct {
	// Uncommon is true for a port that few other programs take.
	Uncommon bool `json:"uncommon"`
	// Users name what has the port's number. Fields lead to those in the same container, and
	// Targeted is true where a Service is among them.
	Users    []string     `json:"users"`
	Fields   []model.Path `json:"fields"`
	Targeted bool         `json:"targeted"`
	// NextArgument leads to where one more argument would go.
	NextArgument model.Path `json:"next_argument"`
}

type reader struct {
	*facts.Revision
	servers []listen.Server
}

// Build prepares the family.
func Build(_ context.Context, source *facts.Source) (Facts, error) {
	servers, err := listen.Servers(source.Settings[facts.ServersOption])
	if err != nil {
		return Facts{}, fmt.Errorf("option servers: %w", err)
	}
	r, rev := reader{source.Head, servers}, Facts{BuiltIn: map[string]BuiltIn{}}
	for _, container := range r.Containers {
		if container.Role == facts.RoleInit {
			continue
		}
		known := r.knownServer(container)
		rev.StrayProbes = append(rev.StrayProbes, r.strayProbes(container, known)...)
		for _, listener := range known.Listeners {
			if container.Pod.HostNetwork && listener.Source == listen.FromDefault {
				rev.BuiltIn[fmt.Sprintf("%d/%d", container.Index, listener.Port)] = r.builtIn(container, listener)
			}
		}
	}
	return rev, nil
}

// knownServer spares every other container the reading of its scripts.
func (r reader) knownServer(container *facts.Container) listen.Result {
	image := shell.ParseImage(container.Image)
	if !slices.ContainsFunc(r.servers, func(server listen.Server) bool { return server.Serves(image) }) {
		return listen.Result{}
	}
	return listen.Read(r.Program(container), r.servers)
}

func (r reader) strayProbes(container *facts.Container, known listen.Result) []Probe {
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
func (r reader) answered(prober *facts.Container, probe listen.Probe) bool {
	if address := listen.NormalAddress(probe.Host); address != "" && address != "127.0.0.1" {
		return true
	}
	return slices.ContainsFunc(prober.Pod.Containers, func(container *facts.Container) bool {
		return container.Role != facts.RoleInit && slices.ContainsFunc(listen.Read(r.Program(container), r.servers).Listeners, func(l listen.Listener) bool {
			return l.Port == probe.Port && (l.Bound() || container != prober)
		})
	})
}

func (r reader) builtIn(container *facts.Container, listener listen.Listener) BuiltIn {
	list := "args"
	if container.Raw["command"] != nil && container.Raw["args"] == nil {
		list = "command"
	}
	found := BuiltIn{Uncommon: listener.Uncommon, NextArgument: container.Path.With(list, len(model.List(container.Raw, list)))}
	use := func(user string, path model.Path) {
		found.Users, found.Fields = append(found.Users, "its "+user), append(found.Fields, container.Path.With(path...))
	}
	for i, port := range container.Spec.Ports {
		if int(port.ContainerPort) == listener.Port {
			use("containerPort", model.Path{"ports", i, "containerPort"})
		}
		if int(port.HostPort) == listener.Port {
			use("hostPort", model.Path{"ports", i, "hostPort"})
		}
	}
	for _, probe := range listen.Probes(container.Spec) {
		if probe.Port == listener.Port && probe.Name == "" {
			use(probe.Field, probe.Path)
		}
	}
	for _, service := range r.OfKind("", "Service") {
		if service.Namespace == container.Pod.Namespace && targets(service, container.Pod, listener.Port) {
			found.Users, found.Targeted = append(found.Users, "the target of Service "+service.Name), true
		}
	}
	return found
}

func targets(service *model.Object, pod *facts.Pod, number int) bool {
	spec, _ := facts.Decode[corev1.ServiceSpec](service.Manifest["spec"])
	return len(spec.Selector) > 0 && labels.SelectorFromValidatedSet(spec.Selector).Matches(labels.Set(pod.Labels)) &&
		slices.ContainsFunc(spec.Ports, func(port corev1.ServicePort) bool {
			return port.TargetPort.IntValue() == number || port.TargetPort.String() == "0" && int(port.Port) == number
		})
}
