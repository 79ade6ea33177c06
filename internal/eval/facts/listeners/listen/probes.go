package listen

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/gitlint/gitlint/internal/model"
)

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
