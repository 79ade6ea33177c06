// Package listeners relates the ports that containers open to the probes and Services that use them.
package listeners

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"sync"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/gitlint/gitlint/internal/admit/decode"
	"github.com/gitlint/gitlint/internal/cluster"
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
	// Targets has the way on from each port of a Service that a route calls, where that selects rendered pods.
	Targets []WebhookTarget `json:"targets"`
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
	Move *listen.Move `json:"move"`
}

// reader reads each container's listeners at most once.
type reader struct {
	*facts.Revision
	Facts
	servers []listen.Server
	// called holds the pods behind a webhook's Service.
	called  map[*facts.Pod]bool
	results map[*facts.Container]listen.Result
	// servicesOf has the Services that select each pod. It is built when it is first needed.
	servicesOf func() map[*facts.Pod][]*model.Object
}

// Build prepares the family.
func Build(_ context.Context, source *facts.Source) (Facts, error) {
	servers, serversErr := listen.Servers.In(source)
	nodePorts, portsErr := listen.NodePorts.In(source)
	if err := cmp.Or(serversErr, portsErr); err != nil {
		return Facts{}, err
	}
	r := &reader{
		Revision: source.Head, servers: servers,
		called: map[*facts.Pod]bool{}, results: map[*facts.Container]listen.Result{},
	}
	r.servicesOf = sync.OnceValue(r.indexServices)
	// The routes come first, since a pod that the API server calls is read as a webhook's server.
	r.addRoutes()
	r.OnNodes = r.hostListeners(nodePorts)
	for _, container := range r.Containers {
		if container.Role != facts.RoleInit && container.Pod.BuiltIn() && hasKnownPorts(container) {
			r.addStrayProbes(container)
		}
	}
	return r.Facts, nil
}

func (r *reader) listeners(container *facts.Container) listen.Result {
	result, done := r.results[container]
	if !done {
		result = listen.Read(container, r.called[container.Pod], r.servers)
		r.results[container] = result
	}
	return result
}

func hasKnownPorts(container *facts.Container) bool {
	return container.Pod.Readable(container.Path.With("ports")) && !model.IsUnknown(container.Raw["ports"])
}

func (r *reader) addStrayProbes(container *facts.Container) {
	for _, probe := range listen.Probes(container) {
		found := Probe{Container: container.Index, Field: probe.Field, Path: probe.NumberPath}
		if probe.Port == 0 && len(validation.IsValidPortName(probe.Name)) == 0 {
			for _, port := range container.Spec.Ports {
				if port.Name != "" {
					found.Names = append(found.Names, port.Name)
				}
			}
			found.Name, found.Nearest = probe.Name, model.Nearest(probe.Name, found.Names)
		} else {
			found.Move = r.moveFrom(container, probe)
		}
		if found.Name != "" || found.Move != nil {
			r.StrayProbes = append(r.StrayProbes, found)
		}
	}
}

// moveFrom finds the setting by which a known server has left a probe's port to no one. The scripts of other
// containers are not read for that.
func (r *reader) moveFrom(container *facts.Container, probe listen.Probe) *listen.Move {
	image := shell.ParseImage(container.Image)
	if !slices.ContainsFunc(r.servers, func(server listen.Server) bool { return server.Serves(image) }) {
		return nil
	}
	known := r.listeners(container)
	at := slices.IndexFunc(known.Moves, func(move listen.Move) bool { return move.From == probe.Port })
	if at < 0 || known.Partial || r.answered(container, probe) {
		return nil
	}
	return &known.Moves[at]
}

// answered reports whether another listener of the server, or a sidecar, may have the probe's port.
func (r *reader) answered(prober *facts.Container, probe listen.Probe) bool {
	if address := listen.NormalAddress(probe.Host); address != "" && address != "127.0.0.1" {
		return true
	}
	return slices.ContainsFunc(prober.Pod.Containers, func(container *facts.Container) bool {
		answers := func(l listen.Listener) bool { return l.Port == probe.Port && (l.Bound() || container != prober) }
		return container.Role != facts.RoleInit && slices.ContainsFunc(r.listeners(container).Listeners, answers)
	})
}

// WebhookRoute is the way from the API server to the pods of a webhook or an APIService.
type WebhookRoute struct {
	// Object is the key of the webhook configuration, CRD or APIService, and Path leads to its service.
	Object string     `json:"object"`
	Path   model.Path `json:"path"`
	// Port is the Service's port that the API server calls.
	Port int `json:"port"`
	// Service is the Service's key, and ServicePorts are its TCP ports.
	Service      string `json:"service"`
	ServicePorts []int  `json:"service_ports"`
}

// WebhookTarget is where a Service sends a webhook's calls.
type WebhookTarget struct {
	// Service is the Service's key, and Path leads to its targetPort, or to the port that this defaults to.
	Service string     `json:"service"`
	Path    model.Path `json:"path"`
	// Port is the target's number, and Name its name; one of them is present.
	Port int    `json:"port,omitempty"`
	Name string `json:"name,omitempty"`
	// Pods are those that the Service selects.
	Pods []WebhookPod `json:"pods"`
}

// WebhookPod is a pod behind a webhook's Service.
type WebhookPod struct {
	// Pod is the place in input.pods.
	Pod int `json:"pod"`
	// Port is the target's number in this pod. It is absent where the pod has no port of that name.
	Port int `json:"port,omitempty"`
	// Listeners leaves out a containerPort that the server's own flags or defaults contradict.
	Listeners []listen.Listener `json:"listeners"`
	// Uncertain is true where the pod may listen on the target after all: a port could not be read,
	// or the number is somewhere in its arguments, variables or mounted files.
	Uncertain bool `json:"uncertain"`
}

// callers has the fields by which an object has the API server call a Service.
var callers = []struct{ group, kind, field string }{
	{"admissionregistration.k8s.io", "MutatingWebhookConfiguration", "webhooks[].clientConfig.service"},
	{"admissionregistration.k8s.io", "ValidatingWebhookConfiguration", "webhooks[].clientConfig.service"},
	{"apiregistration.k8s.io", "APIService", "spec.service"},
	{cluster.CRDGroup, cluster.CRDKind, "spec.conversion.webhook.clientConfig.service"},
}

// servicePort is a port that the API server calls.
type servicePort struct {
	service *model.Object
	port    int
}

func (r *reader) addRoutes() {
	followed := map[servicePort][]int{} // Many webhooks and CRDs tend to share one.
	for _, caller := range callers {
		for _, object := range r.OfKind(caller.group, caller.kind) {
			if cluster.IsCRD(object.Ref) && model.Text(object.Stored(), "spec", "conversion", "strategy") != "Webhook" {
				continue
			}
			for path, reference := range cluster.Select(object.Stored(), caller.field) {
				service := r.Find("", "Service", model.Text(reference, "namespace"), model.Text(reference, "name"))
				port, unreadable := decode.As[int](model.Field(reference, "port"))
				if service == nil || len(unreadable) > 0 {
					continue
				}
				to := servicePort{service, cmp.Or(port, 443)}
				if followed[to] == nil {
					followed[to] = r.follow(to)
				}
				if ports := followed[to]; ports != nil {
					r.Routes = append(r.Routes, WebhookRoute{r.Key(object), path, to.port, r.Key(service), ports})
				}
			}
		}
	}
}

// follow adds the target of a Service's port, and returns all its TCP ports. They are nil where Git does not tell.
func (r *reader) follow(to servicePort) []int {
	spec, unreadable := decode.As[corev1.ServiceSpec](to.service.Stored()["spec"])
	isUnknown := len(unreadable) > 0 || model.IsUnknown(model.Field(to.service.Stored(), "spec", "ports"))
	if isUnknown || spec.Type == corev1.ServiceTypeExternalName {
		return nil
	}
	ports, at := []int{}, -1
	for i, port := range spec.Ports {
		if cmp.Or(port.Protocol, corev1.ProtocolTCP) != corev1.ProtocolTCP {
			continue
		}
		ports = append(ports, int(port.Port))
		if int(port.Port) == to.port {
			at = i
		}
	}
	if at >= 0 {
		r.addTarget(to.service, spec.Ports[at], model.Path{"spec", "ports", at})
	}
	return ports
}

func (r *reader) addTarget(service *model.Object, port corev1.ServicePort, path model.Path) {
	target := WebhookTarget{Service: r.Key(service), Path: path.With("targetPort"), Port: port.TargetPort.IntValue()}
	switch {
	case target.Port != 0:
	case port.TargetPort.Type == intstr.String && port.TargetPort.StrVal != "":
		target.Name = port.TargetPort.StrVal
	default:
		target.Path, target.Port = path.With("port"), int(port.Port)
	}
	for _, pod := range r.selected(service) {
		r.called[pod] = true
		target.Pods = append(target.Pods, r.webhookPod(pod, target))
	}
	if target.Pods != nil {
		r.Targets = append(r.Targets, target)
	}
}

func (r *reader) webhookPod(pod *facts.Pod, target WebhookTarget) WebhookPod {
	found := WebhookPod{Pod: pod.Index, Port: target.Port}
	var unsettled []*facts.Container
	partial := false
	for _, container := range pod.Containers {
		if container.Role == facts.RoleInit {
			continue
		}
		result := r.listeners(container)
		partial = partial || result.Partial
		isUnstated := result.Unstated != 0 && result.Unstated == target.Port
		found.Uncertain = found.Uncertain || isUnstated || !hasKnownPorts(container)
		if !result.Settled {
			unsettled = append(unsettled, container)
		}
		for _, listener := range result.Listeners {
			if found.Port == 0 && listener.Declared && listener.Entry.Name == target.Name {
				found.Port = listener.Port
			}
			if listener.Protocol == "TCP" && (listener.Bound() || listener.Probed || !result.Settled) {
				found.Listeners = append(found.Listeners, listener)
			}
		}
	}
	listens := slices.ContainsFunc(found.Listeners, func(l listen.Listener) bool { return l.Port == found.Port })
	if found.Port != 0 && !listens && !found.Uncertain {
		mayListen := func(container *facts.Container) bool { return mentions(container, found.Port) }
		found.Uncertain = partial || slices.ContainsFunc(unsettled, mayListen)
	}
	return found
}

// mentions reports whether a number stands anywhere in what configures a container.
func mentions(container *facts.Container, port int) bool {
	c := container.Process()
	texts := append(slices.Collect(maps.Values(c.Files())), fmt.Sprint(container.Raw["command"], container.Raw["args"]))
	for _, variable := range c.Environment().Variables {
		texts = append(texts, variable.Value)
	}
	return slices.ContainsFunc(texts, func(text string) bool {
		numbers := strings.FieldsFunc(text, func(r rune) bool { return r < '0' || r > '9' })
		return slices.Contains(numbers, strconv.Itoa(port))
	})
}

// selected returns the long-lived pods that a Service picks.
func (r *reader) selected(service *model.Object) []*facts.Pod {
	return slices.DeleteFunc(r.PodsBehind(service), func(pod *facts.Pod) bool {
		return len(pod.Hooks) > 0 || pod.Kind == "Job" || pod.Kind == "CronJob"
	})
}
