package listeners

import (
	"cmp"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/gitlint/gitlint/internal/admit/decode"
	"github.com/gitlint/gitlint/internal/eval/facts"
	"github.com/gitlint/gitlint/internal/eval/facts/listeners/listen"
	"github.com/gitlint/gitlint/internal/model"
	"github.com/gitlint/gitlint/internal/syntax/shell"
)

// HostListener is a port that is held on a node.
type HostListener struct {
	Port     int    `json:"port"`
	Protocol string `json:"protocol"`
	// Address is empty for all addresses, and "node" for one that is known only at run time.
	Address string `json:"address"`
	// Source is "flag", "env", "default" (a known server's built-in port), "guess" (controller-runtime's),
	// "declared", "probe", or "node" for a program such as the kubelet.
	Source string `json:"source"`
	// Role is "serving", "metrics", "health" or another word for what the port is for.
	Role string `json:"role"`
	// Setting is the flag or variable that sets the port or, for a built-in port, that could.
	Setting string `json:"setting"`
	// Server is the name of a known server, or of the node's program.
	Server string `json:"server"`
	// NodeAgent is true for a known server that is meant to hold its built-in ports on the node.
	NodeAgent bool `json:"node_agent"`
	// Declared is true where the container lists the port, so that the scheduler knows of it.
	Declared bool `json:"declared"`
	// Probed is true where one of the container's probes uses the port.
	Probed bool `json:"probed"`
	// Intended is a port that the container declares for this role but does not listen on.
	Intended int `json:"intended,omitempty"`
	// Container is the place in input.containers. It is absent for the node's own ports.
	Container *int `json:"container"`
	// Path leads to the field that holds the port, or else to the container.
	Path model.Path `json:"path"`
	// Rivals are the first few earlier listeners that can want the same port, address and node, as
	// places in Facts.OnNodes. The node's come first, then DaemonSets', then declared ones.
	Rivals []int `json:"rivals"`
	// MaybeApart has those of the Rivals that a taint of the nodes may keep away.
	MaybeApart []int `json:"maybe_apart"`
	// BuiltIn is present where Source is "default".
	BuiltIn *BuiltIn `json:"built_in"`

	container    *facts.Container
	hostIP       string
	exceptImages []string
}

func (r *reader) hostListeners(nodePorts []listen.NodePort) []*HostListener {
	var all []*HostListener
	for _, port := range nodePorts {
		all = append(all, &HostListener{
			Port: port.Port, Protocol: cmp.Or(port.Protocol, "TCP"), Address: listen.NormalAddress(port.Address),
			Source: "node", Server: port.Name, exceptImages: port.ExceptImages,
		})
	}
	for _, pod := range r.Pods {
		if model.Field(pod.Workload.Stored(), "spec", "replicas") != int64(0) && !r.IsRepeat(pod.Workload) {
			all = append(all, r.listenersOnHost(pod)...)
		}
	}
	slices.SortStableFunc(all, func(a, b *HostListener) int { return cmp.Compare(a.rank(), b.rank()) })
	linkRivals(all)
	return all
}

func (r *reader) listenersOnHost(pod *facts.Pod) []*HostListener {
	var found []*HostListener
	for _, container := range pod.Containers {
		switch {
		case container.Role == facts.RoleInit:
		case pod.HostNetwork:
			result := r.listeners(container)
			unopened := map[string]int{} // The first port of each role that is only declared or probed.
			for _, listener := range slices.Backward(result.Listeners) {
				if !listener.Bound() {
					unopened[listener.Role] = listener.Port
				}
			}
			for _, listener := range result.Listeners {
				host := r.hostListener(container, listener, result.Server)
				if listener.Bound() && !host.Declared {
					host.Intended = unopened[listener.Role]
				}
				found = append(found, host)
			}
		default:
			found = append(found, hostPorts(container)...)
		}
	}
	found = joinSidecars(found)
	// A probe may ask a sidecar, so it adds nothing where the pod has the port already.
	return slices.DeleteFunc(slices.Clone(found), func(probe *HostListener) bool {
		return probe.Source == listen.FromProbe && slices.ContainsFunc(found, func(other *HostListener) bool {
			return other.Port == probe.Port && (other.Source != listen.FromProbe || *other.Container < *probe.Container)
		})
	})
}

// joinSidecars makes one listener of a port that a container only declares and another is told to
// open, as in a CSI node pod.
func joinSidecars(found []*HostListener) []*HostListener {
	opened := map[int][]*HostListener{}
	for _, listener := range found {
		if listener.Source == listen.FromFlag || listener.Source == listen.FromEnv {
			opened[listener.Port] = append(opened[listener.Port], listener)
		}
	}
	return slices.DeleteFunc(found, func(declared *HostListener) bool {
		others := opened[declared.Port]
		at := slices.IndexFunc(others, func(other *HostListener) bool {
			return other.Protocol == declared.Protocol && other.container != declared.container && !other.Declared
		})
		if declared.Source != listen.FromDeclared || at < 0 {
			return false
		}
		others[at].Declared, others[at].hostIP = true, declared.hostIP
		return true
	})
}

func (r *reader) hostListener(container *facts.Container, listener listen.Listener, server *listen.Server) *HostListener {
	host := &HostListener{
		Port: listener.Port, Protocol: listener.Protocol, Address: listener.Address, Source: listener.Source,
		Role: listener.Role, Setting: listener.Setting, Declared: listener.Declared != nil, Probed: listener.Probed,
		Container: &container.Index, Path: container.Path.With(listener.Path...), container: container,
	}
	if server != nil {
		host.Server, host.NodeAgent = server.Name, server.NodeAgent
	}
	if listener.Source == listen.FromDefault {
		host.BuiltIn = new(r.builtIn(container, listener))
	}
	if host.Declared {
		host.hostIP = listen.NormalAddress(listener.Declared.HostIP)
	}
	return host
}

func hostPorts(container *facts.Container) []*HostListener {
	var found []*HostListener
	for i, port := range container.Spec.Ports {
		if address := listen.NormalAddress(port.HostIP); port.HostPort > 0 {
			found = append(found, &HostListener{
				Port: int(port.HostPort), Protocol: cmp.Or(string(port.Protocol), "TCP"), Address: address,
				Source: listen.FromDeclared, Declared: true, Container: &container.Index,
				Path: container.Path.With("ports", i, "hostPort"), container: container, hostIP: address,
			})
		}
	}
	return found
}

// rank puts first the listener that is least likely to be the one to move.
func (l *HostListener) rank() int {
	if l.container == nil {
		return 0
	}
	rank := 1
	if l.container.Pod.Kind != "DaemonSet" {
		rank += 3
	}
	if !l.Declared {
		rank++
	}
	if l.Source == listen.FromGuess {
		rank++
	}
	return rank
}

// maxRivals keeps many pods on one port from making a list of all their pairs.
const maxRivals = 4

func linkRivals(all []*HostListener) {
	type socket struct {
		port     int
		protocol string
		pod      *facts.Pod
	}
	earlier := map[socket][]int{}
	for i, listener := range all {
		anywhere := socket{port: listener.Port, protocol: listener.Protocol}
		if listener.container != nil {
			inPod := socket{listener.Port, listener.Protocol, listener.container.Pod}
			listener.addRivals(all, earlier[anywhere], false)
			listener.addRivals(all, earlier[inPod], true)
			earlier[inPod] = append(earlier[inPod], i)
		}
		earlier[anywhere] = append(earlier[anywhere], i)
	}
}

func (l *HostListener) addRivals(all []*HostListener, candidates []int, ownPod bool) {
	limit := len(l.Rivals) + maxRivals
	for _, i := range candidates {
		other := all[i]
		samePod := other.container != nil && other.container.Pod == l.container.Pod
		if samePod != ownPod || !l.meets(other) {
			continue
		}
		if other.container != nil && listen.TaintMayPart(placement(l.container.Pod), placement(other.container.Pod)) {
			l.MaybeApart = append(l.MaybeApart, i)
		}
		l.Rivals = append(l.Rivals, i)
		if len(l.Rivals) == limit {
			return
		}
	}
}

func (l *HostListener) meets(other *HostListener) bool {
	// The scheduler and the API server go by what is declared, whatever the programs bind.
	bothClaim := l.Declared && other.Declared && listen.Overlap(l.hostIP, other.hostIP)
	if !bothClaim && !listen.Overlap(l.Address, other.Address) {
		return false
	}
	pod := l.container.Pod
	if other.container == nil {
		return !slices.ContainsFunc(pod.Containers, func(container *facts.Container) bool {
			return slices.ContainsFunc(other.exceptImages, shell.ParseImage(container.Image).Is)
		})
	}
	otherPod := other.container.Pod
	if pod == otherPod {
		return true
	}
	return !listen.Apart(placement(pod), placement(otherPod)) && !takeTurns(pod.Workload, otherPod.Workload) &&
		(bothClaim || !claimOnePort(pod, otherPod))
}

// claimOnePort reports whether the scheduler keeps two pods apart for some port that both declare.
func claimOnePort(a, b *facts.Pod) bool {
	others := claimedPorts(b)
	for _, mine := range claimedPorts(a) {
		for _, theirs := range others {
			if mine.HostPort == theirs.HostPort && mine.Protocol == theirs.Protocol && listen.Overlap(mine.HostIP, theirs.HostIP) {
				return true
			}
		}
	}
	return false
}

// claimedPorts lists the pod's host ports with the API server's defaults.
func claimedPorts(pod *facts.Pod) []corev1.ContainerPort {
	var claimed []corev1.ContainerPort
	for _, container := range pod.Containers {
		for _, port := range container.Spec.Ports {
			if pod.HostNetwork {
				port.HostPort = port.ContainerPort
			}
			if port.HostPort > 0 && container.Role != facts.RoleInit {
				port.Protocol, port.HostIP = cmp.Or(port.Protocol, corev1.ProtocolTCP), listen.NormalAddress(port.HostIP)
				claimed = append(claimed, port)
			}
		}
	}
	return claimed
}

// takeTurns reports whether two workloads never run at once: the hooks of one release, or what
// only an install has and what only an upgrade has.
func takeTurns(a, b *model.Object) bool {
	return a.Owner == b.Owner && (a.Hook != nil && b.Hook != nil || a.Phase != "" && b.Phase != "" && a.Phase != b.Phase)
}

func placement(p *facts.Pod) listen.Placement {
	return listen.Placement{Namespace: p.Namespace, Labels: p.Labels, Spec: &p.Spec}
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

func (r *reader) builtIn(container *facts.Container, listener listen.Listener) BuiltIn {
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
	for _, service := range r.servicesOf(container.Pod) {
		if slices.ContainsFunc(service.ports, func(port corev1.ServicePort) bool {
			return port.TargetPort.IntValue() == listener.Port || port.TargetPort.String() == "0" && int(port.Port) == listener.Port
		}) {
			found.Users, found.Targeted = append(found.Users, "the target of Service "+service.name), true
		}
	}
	return found
}

type service struct {
	name  string
	ports []corev1.ServicePort
}

// servicesOf lists the Services that select a pod.
func (r *reader) servicesOf(pod *facts.Pod) []service {
	if r.services == nil {
		r.services = map[*facts.Pod][]service{}
		for _, object := range r.OfKind("", "Service") {
			spec, _ := decode.As[corev1.ServiceSpec](object.Stored()["spec"])
			for _, selected := range r.selected(object) {
				r.services[selected] = append(r.services[selected], service{object.Name, spec.Ports})
			}
		}
	}
	return r.services[pod]
}
