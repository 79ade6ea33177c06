// Package listen works out the ports on which a container listens.
package listen

import (
	"cmp"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/gitlint/gitlint/internal/model"
	"github.com/gitlint/gitlint/internal/syntax/shell"
)

// How a listener is known.
const (
	FromFlag     = "flag"
	FromEnv      = "env"
	FromDefault  = "default"
	FromGuess    = "guess"
	FromDeclared = "declared"
	FromProbe    = "probe"
)

// Listener is one port of a container.
type Listener struct {
	Port     int
	Protocol string
	// Address is empty for all addresses.
	Address string
	Role    string
	Source  string
	// Setting is the flag or variable that sets the port or, for a default, that could.
	Setting string
	// Path leads from the container to the field that holds the port; it is empty where none does.
	Path model.Path
	// Declared is the matching entry of the container's ports, or nil.
	Declared *corev1.ContainerPort
	// Probed is true where a probe of the container uses the port.
	Probed bool
	// Uncommon is true for a built-in port that few other programs take.
	Uncommon bool
}

// Move is a built-in port that a setting has made the server leave.
type Move struct {
	// To is 0 where the setting switches the listener off.
	From, To      int
	Role, Setting string
	// Path leads from the container to the setting.
	Path model.Path
}

// Bound reports whether the program is known to open the port, which a containerPort does not tell.
func (l Listener) Bound() bool { return l.Source != FromDeclared && l.Source != FromProbe }

// Container is what to read.
type Container struct {
	shell.Container
	Typed *corev1.Container
	// BehindWebhook is true where the API server is known to call the container's pod.
	BehindWebhook bool
}

// Result is what a container listens on.
type Result struct {
	Listeners []Listener
	// Server is the table's entry, or nil.
	Server *Server
	// Partial is true where a port may be set by something that could not be read.
	Partial bool
	// Settled is true where the serving port is certain, whatever the container declares.
	Settled bool
	// Unstated is a port on which the program may serve though nothing shows it, or 0.
	Unstated int
	Moves    []Move
}

// Read finds a container's listeners.
func Read(c Container, servers []Server) Result {
	if find := c.Find; find != nil { // A port ends up in messages, where no Secret's value may.
		c.Find = func(kind, name string) map[string]any {
			if kind == "Secret" {
				return nil
			}
			return find(kind, name)
		}
	}
	s := readSettings(c.Container)
	r := Result{Server: findServer(servers, c.Image(), s), Partial: s.hiddenFlags}
	var claimed []string
	if r.Server != nil {
		claimed = r.addKnown(s, c.Image())
	}
	runtime := r.Server == nil && looksLikeControllerRuntime(s, c)
	r.addSet(s, claimed, runtime)
	if runtime {
		r.addControllerRuntime(s, c)
	}
	r.addDeclared(c.Typed.Ports)
	r.addProbes(c.Typed)
	return r
}

func findServer(servers []Server, image shell.Image, s settings) *Server {
	for i, server := range servers {
		if server.Serves(image) && (server.Subcommand == "" || slices.Contains(s.words, server.Subcommand)) {
			return &servers[i]
		}
	}
	return nil
}

// addKnown adds the table's listeners, and returns the settings that belong to them.
func (r *Result) addKnown(s settings, image shell.Image) (claimed []string) {
	_, configured := s.first(r.Server.ConfigFlags...)
	for _, builtIn := range r.Server.Listeners {
		names := slices.Concat(builtIn.Flags, builtIn.Env)
		claimed = append(claimed, names...)
		found, isSet := s.first(names...)
		count := len(r.Listeners)
		switch {
		case builtIn.isOff(s) || !isSet && image.Before(builtIn.Since):
		case isSet:
			r.addSetting(found, builtIn.Role, builtIn.Address)
			if _, port, ok := parseAddress(found.value); ok && builtIn.Port != 0 && port != builtIn.Port {
				r.Moves = append(r.Moves, Move{From: builtIn.Port, To: port, Role: builtIn.Role, Setting: found.name, Path: found.path})
			}
		case configured || s.hiddenFlags || s.hiddenEnv && len(builtIn.Env) > 0:
			r.Partial = true
		case builtIn.Port != 0:
			listener := Listener{Port: builtIn.Port, Protocol: "TCP", Address: NormalAddress(builtIn.Address), Role: builtIn.Role, Source: FromDefault, Uncommon: builtIn.Uncommon}
			if len(names) > 0 && !image.Before(builtIn.FlagsSince) {
				listener.Setting = names[0]
			}
			r.Listeners = append(r.Listeners, listener)
		}
		r.Settled = r.Settled || builtIn.Role == Serving && len(r.Listeners) > count
	}
	return claimed
}

func (r *Result) addSetting(found setting, role, defaultAddress string) {
	address, port, ok := parseAddress(found.value)
	r.Partial = r.Partial || !ok
	if port == 0 {
		return
	}
	if !strings.Contains(found.value, ":") {
		address = NormalAddress(defaultAddress)
	}
	source := FromEnv
	if found.isFlag() {
		source = FromFlag
	}
	r.Listeners = append(r.Listeners, Listener{Port: port, Protocol: "TCP", Address: address, Role: role, Source: source, Setting: found.name, Path: found.path})
}

// addSet adds the flags and variables that look like a listener's. Two of them with one port are
// one listener, except in controller-runtime, which opens a socket for each role.
func (r *Result) addSet(s settings, claimed []string, runtime bool) {
	roles := map[int][]string{} // Those that each port has.
	for _, listener := range r.Listeners {
		roles[listener.Port] = append(roles[listener.Port], listener.Role)
	}
	for _, candidate := range s.all {
		if !s.opensPort(candidate) || slices.ContainsFunc(claimed, candidate.is) {
			continue
		}
		if last, _ := s.first(candidate.name); last.value != candidate.value {
			continue
		}
		role := roleOf(candidate.name)
		_, port, _ := parseAddress(candidate.value)
		if port != 0 && roles[port] != nil && (!runtime || !candidate.isFlag() || slices.Contains(roles[port], role)) {
			continue
		}
		roles[port] = append(roles[port], role)
		r.addSetting(candidate, role, s.addresses[role])
		r.Settled = r.Settled || port != 0 && candidate.isFlag() && role == Serving && strings.Contains(plain(candidate.name), "webhook")
	}
}

// addControllerRuntime guesses the library's defaults for a container that serves a webhook.
func (r *Result) addControllerRuntime(s settings, c Container) {
	var webhook, otherServing bool
	for _, port := range c.Typed.Ports {
		webhook = webhook || port.ContainerPort == 9443 || strings.Contains(port.Name, "webhook")
		otherServing = otherServing || port.ContainerPort != 9443 && port.ContainerPort != 8080 && roleOf(port.Name) == Serving
	}
	if !webhook && !c.BehindWebhook && !mountsWebhookCertificate(c.Spec) {
		return
	}
	guess := func(role string, port int, flag string) {
		if !s.mayConfigure(role) && !slices.ContainsFunc(r.Listeners, func(l Listener) bool { return l.Port == port }) {
			r.Listeners = append(r.Listeners, Listener{Port: port, Protocol: "TCP", Role: role, Source: FromGuess, Setting: flag})
		}
	}
	if declaresTCP(c.Typed.Ports, 9443) || !otherServing { // Another declared port may be the program's own default.
		guess(Serving, 9443, "")
	} else if !s.mayConfigure(Serving) {
		r.Unstated = 9443
	}
	guess(Metrics, 8080, "--metrics-bind-address")
}

// addDeclared joins each entry of ports to the listener that it describes, or adds it.
func (r *Result) addDeclared(ports []corev1.ContainerPort) {
	for i := range ports {
		declared := &ports[i]
		port, protocol := int(declared.ContainerPort), cmp.Or(string(declared.Protocol), "TCP")
		if !validPort(port) {
			r.Partial = true
			continue
		}
		path := model.Path{"ports", i, "containerPort"}
		at := slices.IndexFunc(r.Listeners, func(l Listener) bool { return l.Port == port && l.Declared == nil })
		if at < 0 || protocol != "TCP" && (r.Server != nil || declaresTCP(ports, declared.ContainerPort)) {
			r.Listeners = append(r.Listeners, Listener{
				Port: port, Protocol: protocol, Address: NormalAddress(declared.HostIP), Role: roleOf(declared.Name),
				Source: FromDeclared, Path: path, Declared: declared,
			})
			continue
		}
		listener := &r.Listeners[at]
		listener.Declared, listener.Protocol = declared, protocol
		if listener.Path == nil {
			listener.Path = path
		}
	}
}

func declaresTCP(ports []corev1.ContainerPort, number int32) bool {
	return slices.ContainsFunc(ports, func(port corev1.ContainerPort) bool {
		return port.ContainerPort == number && cmp.Or(port.Protocol, corev1.ProtocolTCP) == corev1.ProtocolTCP
	})
}

// Probe is a probe that connects to a port.
type Probe struct {
	// Field is "livenessProbe", "readinessProbe" or "startupProbe".
	Field string
	// Path leads from the container to the probe's port, and NumberPath to the field with its number.
	Path, NumberPath model.Path
	// Name is set where the probe names its port. Port is 0 where the container has no such name.
	Name string
	Port int
	// Host is set where the probe may ask another program on the node.
	Host string
}

// Probes lists a container's probes. As in the kubelet, only its own ports give a name a number.
func Probes(container *corev1.Container) []Probe {
	var found []Probe
	add := func(field, handler, host string, port intstr.IntOrString) {
		path := model.Path{field, handler, "port"}
		probe := Probe{Field: field, Path: path, NumberPath: path, Host: host, Port: port.IntValue()}
		if probe.Port == 0 && port.StrVal != "" {
			probe.Name = port.StrVal
			if at := slices.IndexFunc(container.Ports, func(p corev1.ContainerPort) bool { return p.Name == probe.Name }); at >= 0 {
				probe.Port, probe.NumberPath = int(container.Ports[at].ContainerPort), model.Path{"ports", at, "containerPort"}
			}
		}
		found = append(found, probe)
	}
	probes := []*corev1.Probe{container.LivenessProbe, container.ReadinessProbe, container.StartupProbe}
	for i, field := range []string{"livenessProbe", "readinessProbe", "startupProbe"} {
		switch probe := probes[i]; {
		case probe == nil:
		case probe.HTTPGet != nil:
			add(field, "httpGet", probe.HTTPGet.Host, probe.HTTPGet.Port)
		case probe.TCPSocket != nil:
			add(field, "tcpSocket", probe.TCPSocket.Host, probe.TCPSocket.Port)
		case probe.GRPC != nil:
			add(field, "grpc", "", intstr.FromInt32(probe.GRPC.Port))
		}
	}
	return found
}

func (r *Result) addProbes(container *corev1.Container) {
	for _, probe := range Probes(container) {
		at := slices.IndexFunc(r.Listeners, func(l Listener) bool { return l.Protocol == "TCP" && l.Port == probe.Port })
		switch {
		case at >= 0:
			r.Listeners[at].Probed = true
		case probe.Name == "" && validPort(probe.Port) && probe.Host == "":
			r.Listeners = append(r.Listeners, Listener{Port: probe.Port, Protocol: "TCP", Role: Health, Source: FromProbe, Path: probe.Path, Probed: true})
		}
	}
}
