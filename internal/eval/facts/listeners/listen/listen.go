// Package listen works out the ports on which a container listens.
package listen

import (
	"cmp"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/gitlint/gitlint/internal/eval/facts"
	"github.com/gitlint/gitlint/internal/model"
)

// How a listener is known.
const (
	FromFlag = "flag"
	FromEnv  = "env"
	// FromDefault is a known server's built-in port, and FromGuess is controller-runtime's.
	FromDefault  = "default"
	FromGuess    = "guess"
	FromDeclared = "declared"
	FromProbe    = "probe"
)

// Listener is one port of a container.
type Listener struct {
	Port     int    `json:"port"`
	Protocol string `json:"protocol"`
	// Address is empty for all addresses, and NodeAddress for one that is known only at run time.
	Address string `json:"-"`
	// Role is "serving", "metrics", "health" or another word for what the port is for.
	Role string `json:"role"`
	// Source is one of the constants above.
	Source string `json:"source"`
	// Setting is the flag or variable that sets the port or, for a built-in port, that could.
	Setting string `json:"setting"`
	// Path leads to the field that holds the port, or else to the container.
	Path model.Path `json:"path"`
	// Declared is true where the container lists the port, so that the scheduler knows of it. Entry is that item.
	Declared bool                 `json:"declared"`
	Entry    corev1.ContainerPort `json:"-"`
	// Probed is true where a probe of the container uses the port.
	Probed bool `json:"probed"`
	// Uncommon is true for a built-in port that few other programs take.
	Uncommon bool `json:"uncommon"`
}

// Move is a built-in port that a setting has made the server leave.
type Move struct {
	From int `json:"from"`
	// To is absent where the setting switches the listener off.
	To      int        `json:"to,omitempty"`
	Role    string     `json:"role"`
	Setting string     `json:"setting"`
	Path    model.Path `json:"path"`
}

// Bound reports whether the program is known to open the port, which a containerPort does not tell.
func (l Listener) Bound() bool { return l.Source != FromDeclared && l.Source != FromProbe }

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

// Read finds a container's listeners. behindWebhook is true where the API server is known to call its pod.
func Read(c *facts.Container, behindWebhook bool, servers []Server) Result {
	s := readSettings(c)
	r := Result{Server: findServer(servers, s), Partial: s.hiddenFlags}
	var claimed []string
	if r.Server != nil {
		claimed = r.addKnown(s)
	}
	runtime := r.Server == nil && s.looksLikeControllerRuntime(behindWebhook)
	r.addSet(s, claimed, runtime)
	if runtime {
		r.addControllerRuntime(s, behindWebhook)
	}
	r.addDeclared(c)
	r.addProbes(c)
	return r
}

func findServer(servers []Server, s settings) *Server {
	for i, server := range servers {
		if server.Serves(s.image) && (server.Subcommand == "" || slices.Contains(s.words, server.Subcommand)) {
			return &servers[i]
		}
	}
	return nil
}

// addKnown adds the table's listeners, and returns the settings that belong to them.
func (r *Result) addKnown(s settings) (claimed []string) {
	_, configured := s.first(r.Server.ConfigFlags...)
	for _, builtIn := range r.Server.Listeners {
		names := slices.Concat(builtIn.Flags, builtIn.Env)
		claimed = append(claimed, names...)
		found, isSet := s.first(names...)
		count := len(r.Listeners)
		switch {
		case builtIn.isOff(s) || !isSet && s.image.Before(builtIn.Since):
		case isSet:
			r.addSetting(found, builtIn.Role, builtIn.Address)
			if _, port, ok := parseAddress(found.value); ok && builtIn.Port != 0 && port != builtIn.Port {
				r.Moves = append(r.Moves, Move{builtIn.Port, port, builtIn.Role, found.name, found.path})
			}
		case configured || s.hiddenFlags || s.hiddenEnv && len(builtIn.Env) > 0:
			r.Partial = true
		case builtIn.Port != 0:
			listener := Listener{
				Port: builtIn.Port, Protocol: "TCP", Address: NormalAddress(builtIn.Address), Role: builtIn.Role,
				Source: FromDefault, Path: s.container.Path, Uncommon: builtIn.Uncommon,
			}
			if len(names) > 0 && !s.image.Before(builtIn.FlagsSince) {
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
	r.Listeners = append(r.Listeners, Listener{
		Port: port, Protocol: "TCP", Address: address, Role: role, Source: source,
		Setting: found.name, Path: found.path,
	})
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
func (r *Result) addControllerRuntime(s settings, behindWebhook bool) {
	var webhook, otherServing bool
	for _, port := range s.container.Spec.Ports {
		webhook = webhook || port.ContainerPort == 9443 || strings.Contains(port.Name, "webhook")
		otherServing = otherServing ||
			port.ContainerPort != 9443 && port.ContainerPort != 8080 && roleOf(port.Name) == Serving
	}
	if !webhook && !behindWebhook && !s.mountsWebhookCertificate() {
		return
	}
	guess := func(role string, port int, flag string) {
		if !s.mayConfigure(role) && !slices.ContainsFunc(r.Listeners, func(l Listener) bool { return l.Port == port }) {
			r.Listeners = append(r.Listeners, Listener{
				Port: port, Protocol: "TCP", Role: role, Source: FromGuess, Setting: flag, Path: s.container.Path,
			})
		}
	}
	// Another declared port may be the program's own default.
	if declaresTCP(s.container.Spec.Ports, 9443) || !otherServing {
		guess(Serving, 9443, "")
	} else if !s.mayConfigure(Serving) {
		r.Unstated = 9443
	}
	guess(Metrics, 8080, "--metrics-bind-address")
}

// addDeclared joins each entry of ports to the listener that it describes, or adds it.
func (r *Result) addDeclared(c *facts.Container) {
	for i, declared := range c.Spec.Ports {
		port, protocol := int(declared.ContainerPort), cmp.Or(string(declared.Protocol), "TCP")
		if !validPort(port) {
			r.Partial = true
			continue
		}
		path := c.Path.With("ports", i, "containerPort")
		at := slices.IndexFunc(r.Listeners, func(l Listener) bool { return l.Port == port && !l.Declared })
		if at < 0 || protocol != "TCP" && (r.Server != nil || declaresTCP(c.Spec.Ports, declared.ContainerPort)) {
			r.Listeners = append(r.Listeners, Listener{
				Port: port, Protocol: protocol, Address: NormalAddress(declared.HostIP), Role: roleOf(declared.Name),
				Source: FromDeclared, Path: path, Declared: true, Entry: declared,
			})
			continue
		}
		listener := &r.Listeners[at]
		listener.Declared, listener.Entry, listener.Protocol = true, declared, protocol
		if slices.Equal(listener.Path, c.Path) {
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
	// Path leads to the probe's port, and NumberPath to the field with its number.
	Path, NumberPath model.Path
	// Name is set where the probe names its port. Port is 0 where the container has no such name.
	Name string
	Port int
	// Host is set where the probe may ask another program on the node.
	Host string
}

// Probes lists a container's probes. As in the kubelet, only its own ports give a name a number.
func Probes(c *facts.Container) []Probe {
	var found []Probe
	add := func(field, handler, host string, port intstr.IntOrString) {
		path := c.Path.With(field, handler, "port")
		probe := Probe{Field: field, Path: path, NumberPath: path, Host: host, Port: port.IntValue()}
		if probe.Port == 0 && port.StrVal != "" {
			probe.Name = port.StrVal
			isNamed := func(p corev1.ContainerPort) bool { return p.Name == probe.Name }
			if at := slices.IndexFunc(c.Spec.Ports, isNamed); at >= 0 {
				probe.Port = int(c.Spec.Ports[at].ContainerPort)
				probe.NumberPath = c.Path.With("ports", at, "containerPort")
			}
		}
		found = append(found, probe)
	}
	probes := []*corev1.Probe{c.Spec.LivenessProbe, c.Spec.ReadinessProbe, c.Spec.StartupProbe}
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

func (r *Result) addProbes(container *facts.Container) {
	for _, probe := range Probes(container) {
		isAsked := func(l Listener) bool { return l.Protocol == "TCP" && l.Port == probe.Port }
		switch at := slices.IndexFunc(r.Listeners, isAsked); {
		case at >= 0:
			r.Listeners[at].Probed = true
		case probe.Name == "" && validPort(probe.Port) && probe.Host == "":
			r.Listeners = append(r.Listeners, Listener{
				Port: probe.Port, Protocol: "TCP", Role: Health, Source: FromProbe, Path: probe.Path, Probed: true,
			})
		}
	}
}
