package traffic

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"k8s.io/apimachinery/pkg/labels"

	"github.com/gitlint/gitlint/internal/cluster"
	"github.com/gitlint/gitlint/internal/eval/facts"
	"github.com/gitlint/gitlint/internal/model"
)

// The directions of traffic, as policies spell their lists of rules.
const (
	ingress = "ingress"
	egress  = "egress"
)

// policy is what a NetworkPolicy, or one spec of a CiliumNetworkPolicy, says about one direction.
type policy struct {
	object *model.Object
	// path leads to the spec.
	path model.Path
	// selector is nil where Git does not show which pods it selects.
	selector labels.Selector
	// isolates is true where the selected pods get only what some policy opens.
	isolates bool
	opens    []opening
}

// opening is a port or a range of ports. Without a port it is all of them, and without a protocol any.
type opening struct {
	path           model.Path
	protocol, port string
	end            int
}

// port is a pod's port, with the name that the pod gives it.
type port struct {
	protocol, name string
	number         int
}

func (o opening) covers(p port) bool {
	if o.protocol != "" && o.protocol != p.protocol {
		return false
	}
	first, err := strconv.Atoi(o.port)
	if err != nil {
		return o.port == "" || strings.EqualFold(o.port, p.name)
	}
	return first == 0 || first <= p.number && p.number <= max(first, o.end)
}

func readOpening(path model.Path, entry any, protocol string) opening {
	if (model.Pending{Variables: true}).In(entry) {
		return opening{}
	}
	found := opening{path: path, protocol: strings.ToUpper(cmp.Or(model.Text(entry, "protocol"), protocol))}
	if found.protocol == "ANY" {
		found.protocol = ""
	}
	if written := model.Field(entry, "port"); written != nil {
		found.path, found.port = path.With("port"), fmt.Sprint(written)
	}
	end, _ := model.Field(entry, "endPort").(int64)
	found.end = int(end)
	return found
}

func readKubernetesPolicy(object *model.Object, direction string) policy {
	spec := model.Map(object.Stored(), "spec")
	p := policy{object: object, path: model.PathOf("spec"), selector: cluster.ParseSelector(model.Map(spec, "podSelector"))}
	rules := model.List(spec, direction)
	p.isolates = direction == ingress || len(rules) > 0
	if types := model.List(spec, "policyTypes"); len(types) > 0 {
		p.isolates = slices.ContainsFunc(types, func(t any) bool { return strings.EqualFold(model.Text(t), direction) })
	}
	if !p.isolates { // The rules of a direction that policyTypes leaves out are ignored.
		return p
	}
	for i, rule := range rules {
		if len(model.List(rule, "ports")) == 0 {
			p.opens = append(p.opens, opening{})
		}
		for j, entry := range model.List(rule, "ports") {
			p.opens = append(p.opens, readOpening(p.path.With(direction, i, "ports", j), entry, "TCP"))
		}
	}
	return p
}

func readCiliumPolicy(object *model.Object, path model.Path, spec any, direction string) policy {
	p := policy{object: object, path: path, selector: ciliumSelector(model.Map(spec, "endpointSelector"))}
	rules := model.List(spec, direction)
	p.isolates = len(rules)+len(model.List(spec, direction+"Deny")) > 0 && model.Field(spec, "enableDefaultDeny", direction) != false
	for i, rule := range rules {
		// Unlike in Kubernetes, an empty rule allows nothing.
		if len(model.Map(rule)) > 0 && len(model.List(rule, "toPorts"))+len(model.List(rule, "icmps")) == 0 {
			p.opens = append(p.opens, opening{})
		}
		for j, group := range model.List(rule, "toPorts") {
			if len(model.List(group, "ports")) == 0 {
				p.opens = append(p.opens, opening{})
			}
			for k, entry := range model.List(group, "ports") {
				p.opens = append(p.opens, readOpening(path.With(direction, i, "toPorts", j, "ports", k), entry, "ANY"))
			}
		}
	}
	return p
}

// ciliumSelector is nil for a selector with a label that Cilium derives, such as the pod's account.
func ciliumSelector(fields map[string]any) labels.Selector {
	plain := maps.Clone(fields)
	if written := model.Map(fields, "matchLabels"); written != nil {
		byName := map[string]any{}
		for key, value := range written {
			byName[strings.TrimPrefix(strings.TrimPrefix(key, "k8s:"), "any:")] = value
		}
		plain["matchLabels"] = byName
	}
	selector := cluster.ParseSelector(plain)
	if fields == nil || selector == nil || model.Mentions(selector.String(), "io.kubernetes.", "io.cilium.") {
		return nil
	}
	return selector
}

// otherPolicies are the kinds that can open a port in any namespace, and that are not read.
var otherPolicies = [][2]string{
	{"cilium.io", "CiliumClusterwideNetworkPolicy"},
	{"policy.networking.k8s.io", "AdminNetworkPolicy"}, {"policy.networking.k8s.io", "ClusterNetworkPolicy"},
	{"projectcalico.org", "GlobalNetworkPolicy"}, {"projectcalico.org", "NetworkPolicy"},
	{"crd.projectcalico.org", "GlobalNetworkPolicy"}, {"crd.projectcalico.org", "NetworkPolicy"},
	{"crd.antrea.io", "ClusterNetworkPolicy"}, {"crd.antrea.io", "NetworkPolicy"},
}

// scope is the policies of one namespace for one direction.
type scope struct{ namespace, direction string }

// readPolicies leaves out the namespaces in which something unrendered may open more.
func readPolicies(head *facts.Revision) map[scope][]policy {
	isPresent := func(kind [2]string) bool { return len(head.OfKind(kind[0], kind[1])) > 0 }
	if head.Cluster.Fragment || slices.ContainsFunc(otherPolicies, isPresent) {
		return nil
	}
	all := map[scope][]policy{}
	for _, direction := range []string{ingress, egress} {
		for _, object := range head.OfKind("networking.k8s.io", "NetworkPolicy") {
			in := scope{object.Namespace, direction}
			all[in] = append(all[in], readKubernetesPolicy(object, direction))
		}
		for _, object := range head.OfKind("cilium.io", "CiliumNetworkPolicy") {
			in := scope{object.Namespace, direction}
			for _, field := range []string{"spec", "specs[]"} {
				for path, spec := range cluster.Select(object.Stored(), field) {
					all[in] = append(all[in], readCiliumPolicy(object, path, spec, direction))
				}
			}
		}
	}
	maps.DeleteFunc(all, func(in scope, _ []policy) bool {
		return len(head.Hiders(cluster.ID{Group: "networking.k8s.io", Kind: "NetworkPolicy", Namespace: in.namespace})) > 0
	})
	return all
}

// closing lists the policies that isolate a pod. It is empty where any policy opens one of the ports.
func closing(policies []policy, pod *facts.Pod, ports ...port) []policy {
	if pod.HostNetwork || !pod.BuiltIn() || model.IsUnknown(pod.Raw["hostNetwork"]) {
		return nil
	}
	has := labels.Set(pod.Labels)
	if pod.Kind == "Job" {
		has = labels.Merge(has, cluster.LabelSet(cluster.JobLabels(pod.Name)))
	}
	var isolating []policy
	for _, p := range policies {
		selects, known := selection(p.selector, has)
		if selects && slices.ContainsFunc(p.opens, func(o opening) bool { return slices.ContainsFunc(ports, o.covers) }) {
			return nil
		}
		if selects && known && p.isolates && p.object.Hook == nil {
			isolating = append(isolating, p)
		}
	}
	return isolating
}

// selection counts a label as fitting where Git does not give it, or a controller adds it to each pod.
func selection(selector labels.Selector, has labels.Set) (selects, known bool) {
	if selector == nil {
		return true, false
	}
	needs, _ := selector.Requirements()
	known = true
	for i := range needs {
		need := &needs[i]
		if value, isSet := has[need.Key()]; !cluster.Settled(value) || !isSet && slices.Contains(cluster.RuntimeLabels, need.Key()) {
			known = false
		} else if !need.Matches(has) {
			return false, true
		}
	}
	return true, known
}
