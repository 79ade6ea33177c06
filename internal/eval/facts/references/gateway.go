package references

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/gitlint/gitlint/internal/cluster"
	"github.com/gitlint/gitlint/internal/model"
)

const gatewayGroup = "gateway.networking.k8s.io"

// refusedByParent follows the steps by which a route attaches to a Gateway's listeners:
// https://gateway-api.sigs.k8s.io/concepts/api-overview/#attaching-routes-to-gateways
func (r *resolver) refusedByParent(reference cluster.Reference, answer cluster.Existence) []Broken {
	route := reference.From
	if reference.Role != cluster.RoleParent || !strings.HasPrefix(reference.To.Group, "gateway.networking.") || len(answer.Providers) != 1 || answer.Providers[0].Made {
		return nil
	}
	gateway := answer.Providers[0].Object
	if strings.HasSuffix(route.Kind, "ListenerSet") {
		if r.admitsNamespace(model.Map(gateway.Stored(), "spec", "allowedListeners", "namespaces"), "None", gateway.Namespace, route.Namespace) {
			return nil
		}
		b := r.broken(reference, lacksAdmission)
		b.Part, b.Unknown = "allowedListeners", lacksValues(gateway) || lacksValues(route)
		b.Related = r.place(gateway, "the Gateway", "metadata", "name")
		return []Broken{b}
	}
	parent, _ := reference.Holder.Get(route.Stored())
	all := model.List(gateway.Stored(), "spec", "listeners")
	if len(all) == 0 {
		return nil
	}
	section, port := model.Text(parent, "sectionName"), model.Field(parent, "port")
	listeners := slices.Clone(all)
	for _, step := range []struct {
		lacks string
		takes func(listener any) bool
	}{
		{lacksListener, func(l any) bool {
			return (section == "" || mayEqual(section, model.Field(l, "name"))) && (port == nil || mayEqual(port, model.Field(l, "port")))
		}},
		{lacksAdmission, func(l any) bool {
			rule := model.Map(l, "allowedRoutes", "namespaces")
			return admitsKind(l, route.Kind) && r.admitsNamespace(rule, "Same", gateway.Namespace, route.Namespace)
		}},
		{lacksHostname, func(l any) bool {
			return sharesHostname(model.Text(l, "hostname"), model.List(route.Stored(), "spec", "hostnames"))
		}},
	} {
		if !slices.ContainsFunc(listeners, step.takes) {
			b := r.refusal(reference, step.lacks, gateway, listeners)
			b.Related = r.place(gateway, "the "+gateway.Kind+"'s listeners", "spec", "listeners")
			return []Broken{b}
		}
		listeners = slices.DeleteFunc(listeners, func(l any) bool { return !step.takes(l) })
	}
	return nil
}

func (r *resolver) refusal(reference cluster.Reference, lacks string, gateway *model.Object, listeners []any) Broken {
	route := reference.From
	parent, _ := reference.Holder.Get(route.Stored())
	b := r.broken(reference, lacks)
	b.Unknown = lacksValues(gateway) || lacksValues(route)
	// The route still serves through another parent.
	if lacks == lacksHostname && len(model.List(route.Stored(), "spec", "parentRefs")) > 1 {
		b.Need = string(model.Wanted)
	}
	section := model.Text(parent, "sectionName")
	for _, listener := range listeners {
		name := model.Text(listener, "name")
		if lacks == lacksHostname {
			name = model.Text(listener, "hostname")
		}
		b.Has = append(b.Has, name)
	}
	if lacks == lacksListener {
		b.Path, b.Part = reference.Holder.With("sectionName"), section
		if port := model.Field(parent, "port"); section == "" || port != nil && slices.Contains(b.Has, section) {
			b.Path, b.Part = reference.Holder.With("port"), strings.TrimSpace(fmt.Sprint(section, " on port ", port))
		}
	}
	b.Has = slices.Compact(b.Has)
	return b
}

func mayEqual(a, b any) bool {
	x, y := fmt.Sprint(a), fmt.Sprint(b)
	return x == y || !cluster.Settled(x) || !cluster.Settled(y)
}

// kindsByProtocol lists the routes that a listener may take where it names none.
var kindsByProtocol = map[string][]string{
	"HTTP": {"HTTPRoute", "GRPCRoute"}, "HTTPS": {"HTTPRoute", "GRPCRoute"},
	"TLS": {"TLSRoute", "TCPRoute"}, "TCP": {"TCPRoute"}, "UDP": {"UDPRoute"},
}

func admitsKind(listener any, kind string) bool {
	if listed := model.List(listener, "allowedRoutes", "kinds"); len(listed) > 0 {
		return slices.ContainsFunc(listed, func(entry any) bool { return mayEqual(model.Text(entry, "kind"), kind) })
	}
	kinds, known := kindsByProtocol[model.Text(listener, "protocol")]
	return !known || slices.Contains(kinds, kind)
}

func (r *resolver) admitsNamespace(rule map[string]any, byDefault, own, namespace string) bool {
	switch cmp.Or(model.Text(rule, "from"), byDefault) {
	case "None":
		return false
	case "Same":
		return mayEqual(own, namespace)
	case "Selector":
		selector, declared := cluster.ParseSelector(model.Map(rule, "selector")), r.Find("", "Namespace", "", namespace)
		if selector == nil || declared == nil || r.IsExternal(declared) {
			return true
		}
		set := cluster.Labels(declared)
		set["kubernetes.io/metadata.name"] = namespace
		return selector.Matches(set) || model.IsUnknown(model.Field(declared.Stored(), "metadata", "labels"))
	}
	return true
}

func sharesHostname(listener string, hostnames []any) bool {
	covers := func(wide, name string) bool {
		suffix, isWildcard := strings.CutPrefix(wide, "*")
		return isWildcard && strings.HasSuffix(name, suffix) || !cluster.Settled(suffix)
	}
	return listener == "" || len(hostnames) == 0 || slices.ContainsFunc(hostnames, func(item any) bool {
		name := fmt.Sprint(item)
		return name == listener || covers(listener, name) || covers(name, listener)
	})
}

// ungranted finds a Gateway API reference into another namespace that no ReferenceGrant there allows.
func (r *resolver) ungranted(reference cluster.Reference) []Broken {
	from, to := reference.From, reference.To
	if from.Group() != gatewayGroup || reference.Role == cluster.RoleParent || to.Namespace == "" || mayEqual(to.Namespace, from.Namespace) {
		return nil
	}
	// A mesh's route, whose parents are Services, needs none.
	if parents := model.List(from.Stored(), "spec", "parentRefs"); len(parents) > 0 && !slices.ContainsFunc(parents, func(p any) bool { return model.Text(p, "kind") != "Service" }) {
		return nil
	}
	for _, grant := range r.OfKind(gatewayGroup, "ReferenceGrant") {
		allowsFrom := slices.ContainsFunc(model.List(grant.Stored(), "spec", "from"), func(entry any) bool {
			return model.Text(entry, "group") == gatewayGroup && model.Text(entry, "kind") == from.Kind && mayEqual(model.Text(entry, "namespace"), from.Namespace)
		})
		allowsTo := slices.ContainsFunc(model.List(grant.Stored(), "spec", "to"), func(entry any) bool {
			group := model.Text(entry, "group")
			return (group == to.Group || group == "core" && to.Group == "") && model.Text(entry, "kind") == to.Kind && mayEqual(cmp.Or(model.Text(entry, "name"), to.Name), to.Name)
		})
		if allowsFrom && allowsTo && mayEqual(grant.Namespace, to.Namespace) {
			return nil
		}
	}
	b := r.broken(reference, lacksGrant)
	b.Path = reference.Holder.With("namespace")
	b.Unknown = r.Lookup(cluster.ID{Group: gatewayGroup, Kind: "ReferenceGrant", Namespace: to.Namespace}).Presence == cluster.Unknown
	return []Broken{b}
}
