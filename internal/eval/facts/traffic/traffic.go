// Package traffic finds the connections that network policies drop, and the names that a pod cannot resolve.
package traffic

import (
	"cmp"
	"context"
	"regexp"
	"slices"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/gitlint/gitlint/internal/admit/decode"
	"github.com/gitlint/gitlint/internal/cluster"
	"github.com/gitlint/gitlint/internal/eval/facts"
	"github.com/gitlint/gitlint/internal/model"
)

// Facts is input.internal.traffic.
type Facts struct {
	// ClosedPorts lists the ports of pods to which a route or a webhook leads, and that no policy opens.
	ClosedPorts []ClosedPort `json:"closed_ports"`
	// CutOffHooks lists the hooks that call the API server, and that no policy lets out to it.
	CutOffHooks []CutOffHook `json:"cut_off_hooks"`
	// NodeLookups lists the pods that name a Service and ask the node's resolver.
	NodeLookups []NodeLookup `json:"node_lookups"`
}

// ClosedPort is a port of an isolated pod.
type ClosedPort struct {
	// Pod is the place in input.pods.
	Pod  int `json:"pod"`
	Port int `json:"port"`
	// From is the field that sends to ServicePort of a Service.
	From        facts.Place `json:"from"`
	ServicePort int         `json:"service_port"`
	// Policy is an entry that opens the Service's port, if OpensServicePort. Else it is a policy that isolates the pod.
	Policy           facts.Place `json:"policy"`
	OpensServicePort bool        `json:"opens_service_port"`
}

// CutOffHook is a hook's pod without a way to the API server.
type CutOffHook struct {
	// Pod is the place in input.pods, and Command is such as "kubectl apply".
	Pod     int    `json:"pod"`
	Command string `json:"command"`
	// Policy isolates the pod.
	Policy facts.Place `json:"policy"`
}

// NodeLookup is a Service's name in an argument or a variable of a pod on the host network.
type NodeLookup struct {
	// Pod is the place in input.pods, and Path leads to the text.
	Pod  int        `json:"pod"`
	Path model.Path `json:"path"`
	// Service is its namespace and name.
	Service string `json:"service"`
}

var (
	// senders are parts of the names of the kinds that send traffic to a Service.
	senders = []string{"Ingress", "Route", "VirtualService", "TraefikService", "WebhookConfiguration"}
	// tunnels are the ports on which Istio's ambient mode and Linkerd deliver to a pod.
	tunnels = []port{{protocol: "TCP", number: 15008}, {protocol: "TCP", number: 4143}}
	// apiPorts are the usual ports of an API server.
	apiPorts = []port{{"TCP", "https", 443}, {"TCP", "", 6443}, {"TCP", "", 7443}, {"TCP", "", 8443}, {"TCP", "", 16443}}
)

type finder struct {
	*facts.Revision
	Facts
	policies map[scope][]policy
	// judged holds each pod's ports that have been looked at.
	judged map[[2]int]bool
}

// Build prepares the family.
func Build(_ context.Context, source *facts.Source) (Facts, error) {
	f := &finder{Revision: source.Head, policies: readPolicies(source.Head), judged: map[[2]int]bool{}}
	for _, pod := range f.Pods {
		if pod.HostNetwork && pod.BuiltIn() && !f.IsRepeat(pod.Workload) {
			f.addLookup(pod)
		}
		if len(pod.Hooks) > 0 {
			f.addHook(pod)
		}
	}
	if len(f.policies) == 0 {
		return f.Facts, nil
	}
	for _, object := range f.Cluster.Objects {
		if !cluster.Applied(object) || !model.Mentions(object.Kind, senders...) {
			continue
		}
		for _, reference := range f.References(object) {
			switch {
			case reference.To.Kind != "Service":
			case reference.Role == cluster.RoleBackend && len(reference.Parts) > 0:
				f.follow(reference, reference.Parts[0].Name)
			case object.Group() == "admissionregistration.k8s.io":
				holder, _ := reference.Holder.Get(object.Stored())
				number, _ := decode.As[int](model.Field(holder, "port"))
				f.follow(reference, strconv.Itoa(cmp.Or(number, 443)))
			}
		}
	}
	return f.Facts, nil
}

// follow goes from a Service's port, given by its number or its name, to the pods.
func (f *finder) follow(reference cluster.Reference, wanted string) {
	service, policies := f.Get(reference.To), f.policies[scope{reference.To.Namespace, ingress}]
	if service == nil || policies == nil {
		return
	}
	spec, unreadable := decode.As[corev1.ServiceSpec](service.Stored()["spec"])
	at := slices.IndexFunc(spec.Ports, func(p corev1.ServicePort) bool {
		isUDP := reference.From.Kind == "UDPRoute" || reference.From.Kind == "IngressRouteUDP"
		return (p.Name == wanted || strconv.Itoa(int(p.Port)) == wanted) && isUDP == (p.Protocol == corev1.ProtocolUDP)
	})
	if at < 0 || len(unreadable) > 0 {
		return
	}
	from := spec.Ports[at]
	for _, pod := range f.PodsBehind(service) {
		target := targetIn(pod, from)
		if target.number == 0 || pod.Workload.Group() != "apps" || f.judged[[2]int{pod.Index, target.number}] {
			continue
		}
		f.judged[[2]int{pod.Index, target.number}] = true
		if isolating := closing(policies, pod, append([]port{target}, tunnels...)...); isolating != nil {
			policy, opensIt := f.blame(isolating, port{target.protocol, from.Name, int(from.Port)})
			f.ClosedPorts = append(f.ClosedPorts, ClosedPort{
				Pod: pod.Index, Port: target.number, ServicePort: int(from.Port),
				From:   facts.Place{Object: f.Key(reference.From), Path: reference.Path},
				Policy: policy, OpensServicePort: opensIt,
			})
		}
	}
}

// targetIn has no number where the pod has no port of the target's name.
func targetIn(pod *facts.Pod, from corev1.ServicePort) port {
	target := port{protocol: string(cmp.Or(from.Protocol, corev1.ProtocolTCP))}
	if from.TargetPort.Type == intstr.Int {
		target.number = int(cmp.Or(from.TargetPort.IntVal, from.Port))
	}
	for _, container := range pod.Containers {
		for _, declared := range container.Spec.Ports {
			fits := int(declared.ContainerPort) == target.number || declared.Name == from.TargetPort.StrVal
			if fits && declared.Name != "" && string(cmp.Or(declared.Protocol, corev1.ProtocolTCP)) == target.protocol {
				return port{target.protocol, declared.Name, int(declared.ContainerPort)}
			}
		}
	}
	return target
}

// blame prefers an entry that opens the Service's port, and then the policy that opens most.
func (f *finder) blame(isolating []policy, servicePort port) (at facts.Place, opensIt bool) {
	for _, p := range isolating {
		if i := slices.IndexFunc(p.opens, func(o opening) bool { return o.covers(servicePort) }); i >= 0 {
			return facts.Place{Object: f.Key(p.object), Path: p.opens[i].path}, true
		}
	}
	widest := slices.MaxFunc(isolating, func(a, b policy) int { return len(a.opens) - len(b.opens) })
	return facts.Place{Object: f.Key(widest.object), Path: widest.path}, false
}

func (f *finder) addHook(pod *facts.Pod) {
	policies := f.policies[scope{pod.Namespace, egress}]
	var isolating []policy
	for _, event := range pod.Hooks {
		present := slices.DeleteFunc(slices.Clone(policies), func(p policy) bool {
			// The release's own policies do not exist yet, or not any more.
			return p.object.Owner == pod.Workload.Owner && p.object.Hook == nil &&
				(event == "pre-install" || event == "post-delete")
		})
		isolating = append(isolating, closing(present, pod, apiPorts...)...)
	}
	if isolating == nil {
		return
	}
	for _, container := range pod.Containers {
		if calls := container.Process().Calls(); len(calls) > 0 {
			at := facts.Place{Object: f.Key(isolating[0].object), Path: isolating[0].path}
			f.CutOffHooks = append(f.CutOffHooks, CutOffHook{Pod: pod.Index, Command: calls[0].Command, Policy: at})
			return
		}
	}
}

var (
	// address is NAME or NAME.NAMESPACE, with or without .svc, between what may stand around a host.
	address = regexp.MustCompile(`(://|@|^|[\s=,"'])([a-z][a-z0-9-]*)(?:\.([a-z0-9-]+)(\.svc[a-z.]*)?)?(:\d+|/|$)`)
	// hostSetting is a flag or a variable that takes a host without a port.
	hostSetting = regexp.MustCompile(`(?i)(host|server|addr|address|endpoint)=$`)
	// identifier is a flag or a variable whose URL is only a name.
	identifier = regexp.MustCompile(`(?i)^[^=]*(issuer|audience|no_?proxy)`)
)

func (f *finder) addLookup(pod *facts.Pod) {
	asksNode := slices.Contains([]corev1.DNSPolicy{"", corev1.DNSClusterFirst, corev1.DNSDefault}, pod.Spec.DNSPolicy)
	if !asksNode || model.Field(pod.Raw, "dnsConfig", "nameservers") != nil || len(pod.Spec.HostAliases) > 0 {
		return
	}
	for _, container := range pod.Containers {
		for _, field := range []string{"command[]", "args[]", "env[]"} {
			for path, item := range cluster.Select(container.Raw, field) {
				text := cmp.Or(model.Text(item), model.Text(item, "name")+"="+model.Text(item, "value"))
				if service := f.serviceIn(text, pod.Namespace); service != "" {
					f.NodeLookups = append(f.NodeLookups, NodeLookup{Pod: pod.Index, Path: container.Path.With(path...), Service: service})
					return
				}
			}
		}
	}
}

// serviceIn finds a Service of the cluster that a text gives as an address to connect to.
func (f *finder) serviceIn(text, namespace string) string {
	if !strings.ContainsAny(text, ":.") || identifier.MatchString(text) {
		return ""
	}
	for _, match := range address.FindAllStringSubmatch(text, -1) {
		before, name, in, suffix, after := match[1], match[2], cmp.Or(match[3], namespace), match[4], match[5]
		isHost := suffix != "" && after == "" && hostSetting.MatchString(strings.TrimSuffix(text, match[0])+before)
		isAddress := isHost || before == "://" || strings.HasPrefix(after, ":")
		if isAddress && f.Lookup(cluster.ID{Kind: "Service", Namespace: in, Name: name}).Presence == cluster.Present {
			return in + "/" + name
		}
	}
	return ""
}
