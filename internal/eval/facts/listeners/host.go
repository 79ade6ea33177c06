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

// HostListener is a port that is held on a node. Its source is "node" for a program such as the kubelet.
type HostListener struct {
	listen.Listener
	// Server is the name of the node's program.
	Server string `json:"server"`
	// NodeAgent is true for a known server that is meant to hold its built-in ports on the node.
	NodeAgent bool `json:"node_agent"`
	// Intended is a port that the container declares for this role but does not listen on.
	Intended int `json:"intended,omitempty"`
	// Container is the place in input.containers. It is absent for the node's own ports.
	Container *int `json:"container"`
	// Rivals are the first few earlier listeners that can want the same port, address and node, as
	// places in Facts.OnNodes. The node's come first, then DaemonSets', then declared ones.
	Rivals []int `json:"rivals"`
	// MaybeApart has those of the Rivals that a taint of the nodes may keep away.
	MaybeApart []int `json:"maybe_apart"`
	// BuiltIn is present where the source is "default".
	BuiltIn *BuiltIn `json:"built_in"`

	// pod is nil for the node's own ports, and ofPod has all the listeners of that pod.
	pod          *facts.Pod
	ofPod        []*HostListener
	exceptImages []string
}

func (r *reader) hostListeners(nodePorts []listen.NodePort) []*HostListener {
	var all []*HostListener
	for _, port := range nodePorts {
		listener := listen.Listener{
			Port: port.Port, Protocol: cmp.Or(port.Protocol, "TCP"), Address: listen.NormalAddress(port.Address),
			Source: "node",
		}
		all = append(all, &HostListener{Listener: listener, Server: port.Name, exceptImages: port.ExceptImages})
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
			found = append(found, r.onHostNetwork(container)...)
		default:
			found = append(found, hostPorts(container)...)
		}
	}
	found = joinSidecars(found)
	for _, listener := range found {
		listener.pod, listener.ofPod = pod, found
	}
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
			return other.Protocol == declared.Protocol && *other.Container != *declared.Container && !other.Declared
		})
		if declared.Source != listen.FromDeclared || at < 0 {
			return false
		}
		others[at].Declared, others[at].Entry = true, declared.Entry
		return true
	})
}

func (r *reader) onHostNetwork(container *facts.Container) (found []*HostListener) {
	result := r.listeners(container)
	unopened := map[string]int{} // The first port of each role that is only declared or probed.
	for _, listener := range slices.Backward(result.Listeners) {
		if !listener.Bound() {
			unopened[listener.Role] = listener.Port
		}
	}
	for _, listener := range result.Listeners {
		host := &HostListener{Listener: listener, Container: &container.Index}
		host.NodeAgent = result.Server != nil && result.Server.NodeAgent
		if listener.Bound() && !listener.Declared {
			host.Intended = unopened[listener.Role]
		}
		if listener.Source == listen.FromDefault {
			host.BuiltIn = r.builtIn(container, listener.Port)
		}
		found = append(found, host)
	}
	return found
}

func hostPorts(container *facts.Container) (found []*HostListener) {
	for i, port := range container.Spec.Ports {
		if port.HostPort > 0 {
			found = append(found, &HostListener{Container: &container.Index, Listener: listen.Listener{
				Port: int(port.HostPort), Protocol: cmp.Or(string(port.Protocol), "TCP"),
				Address: listen.NormalAddress(port.HostIP), Source: listen.FromDeclared, Declared: true, Entry: port,
				Path: container.Path.With("ports", i, "hostPort"),
			}})
		}
	}
	return found
}

// rank puts first the listener that is least likely to be the one to move.
func (l *HostListener) rank() int {
	if l.pod == nil {
		return 0
	}
	rank := 1
	if l.pod.Kind != "DaemonSet" {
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
		if listener.pod != nil {
			inPod := socket{listener.Port, listener.Protocol, listener.pod}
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
		if (other.pod == l.pod) != ownPod || !l.meets(other) {
			continue
		}
		if other.pod != nil && listen.TaintMayPart(l.pod, other.pod) {
			l.MaybeApart = append(l.MaybeApart, i)
		}
		l.Rivals = append(l.Rivals, i)
		if len(l.Rivals) == limit {
			return
		}
	}
}

func (l *HostListener) meets(other *HostListener) bool {
	bothClaim := l.sharesClaim(other)
	switch {
	case !bothClaim && !listen.Overlap(l.Address, other.Address):
		return false
	case other.pod == nil:
		return !slices.ContainsFunc(l.pod.Containers, func(container *facts.Container) bool {
			return slices.ContainsFunc(other.exceptImages, shell.ParseImage(container.Image).Is)
		})
	case l.pod == other.pod:
		return true
	case listen.Apart(l.pod, other.pod) || takeTurns(l.pod.Workload, other.pod.Workload):
		return false
	}
	// The scheduler keeps the pods apart for any other port that both declare.
	return bothClaim || !slices.ContainsFunc(l.ofPod, func(own *HostListener) bool {
		return slices.ContainsFunc(other.ofPod, own.sharesClaim)
	})
}

// sharesClaim reports whether both declare one port. The scheduler and the API server go by that, whatever
// the programs bind.
func (l *HostListener) sharesClaim(other *HostListener) bool {
	return l.Declared && other.Declared && l.Port == other.Port && l.Protocol == other.Protocol &&
		listen.Overlap(listen.NormalAddress(l.Entry.HostIP), listen.NormalAddress(other.Entry.HostIP))
}

// takeTurns reports whether two workloads never run at once: the hooks of one release, or what
// only an install has and what only an upgrade has.
func takeTurns(a, b *model.Object) bool {
	return a.Owner == b.Owner && (a.Hook != nil && b.Hook != nil || a.Phase != "" && b.Phase != "" && a.Phase != b.Phase)
}

// BuiltIn is a listener that no setting has moved.
type BuiltIn struct {
	// Users name what has the port's number. Fields lead to those in the same container, and
	// Targeted is true where a Service is among them.
	Users    []string     `json:"users"`
	Fields   []model.Path `json:"fields"`
	Targeted bool         `json:"targeted"`
	// NextArgument leads to where one more argument would go.
	NextArgument model.Path `json:"next_argument"`
}

func (r *reader) builtIn(container *facts.Container, number int) *BuiltIn {
	list := "args"
	if container.Raw["command"] != nil && container.Raw["args"] == nil {
		list = "command"
	}
	found := &BuiltIn{NextArgument: container.Path.With(list, len(model.List(container.Raw, list)))}
	use := func(user string, path model.Path) {
		found.Users, found.Fields = append(found.Users, "its "+user), append(found.Fields, path)
	}
	for i, port := range container.Spec.Ports {
		if int(port.ContainerPort) == number {
			use("containerPort", container.Path.With("ports", i, "containerPort"))
		}
		if int(port.HostPort) == number {
			use("hostPort", container.Path.With("ports", i, "hostPort"))
		}
	}
	for _, probe := range listen.Probes(container) {
		if probe.Port == number && probe.Name == "" {
			use(probe.Field, probe.Path)
		}
	}
	for _, service := range r.servicesOf()[container.Pod] {
		ports, _ := decode.As[[]corev1.ServicePort](model.Field(service.Stored(), "spec", "ports"))
		if slices.ContainsFunc(ports, func(port corev1.ServicePort) bool {
			return port.TargetPort.IntValue() == number || port.TargetPort.String() == "0" && int(port.Port) == number
		}) {
			found.Users, found.Targeted = append(found.Users, "the target of Service "+service.Name), true
		}
	}
	return found
}

func (r *reader) indexServices() map[*facts.Pod][]*model.Object {
	services := map[*facts.Pod][]*model.Object{}
	for _, service := range r.OfKind("", "Service") {
		for _, pod := range r.selected(service) {
			services[pod] = append(services[pod], service)
		}
	}
	return services
}
