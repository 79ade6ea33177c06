package references

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/gitlint/gitlint/internal/cluster"
	"github.com/gitlint/gitlint/internal/model"
)

// missingKeys lists the keys that a Secret or ConfigMap lacks, where Git gives all of them.
func (r *resolver) missingKeys(reference cluster.Reference, answer cluster.Existence) []Broken {
	if len(reference.Parts) == 0 || len(answer.Providers) == 0 || len(answer.Possible) > 0 || !slices.Contains(dataKinds, reference.To.GroupKind()) {
		return nil
	}
	all := r.keysOf(answer.Providers)
	var broken []Broken
	for _, part := range reference.Parts {
		keys := all
		if part.Sort == cluster.PartItem {
			keys = part.Among
		}
		if keys == nil || slices.Contains(keys, part.Name) || !cluster.Settled(part.Name) {
			continue
		}
		b, holder := r.broken(reference, part.Sort), answer.Providers[0].Object
		b.Path, b.Part, b.Has, b.Related = part.Path, part.Name, keys, r.place(holder, "has no such key", "metadata", "name")
		if near := slices.DeleteFunc(slices.Clone(keys), func(key string) bool { return !model.IsTypo(part.Name, key) }); len(near) == 1 {
			b.Near = &NearMiss{How: byTypo, Text: near[0], Set: []model.Setting{{Path: part.Path, Value: near[0]}}}
		}
		// A program of the release may add keys while it runs.
		resource := resourceOf(reference.To.Kind)
		writes := b.Near == nil && holder.Owner != nil && holder.Owner.Release != nil &&
			(mayWrite(holder.Owner, "update", resource) || mayWrite(holder.Owner, "patch", resource))
		b.Unknown = writes || lacksValues(holder) || lacksValues(reference.From)
		if part.Sort == cluster.PartItem { // The volume alone decides.
			b.Related, b.Unknown = nil, lacksValues(reference.From)
		}
		broken = append(broken, b)
	}
	return broken
}

// keysOf is nil unless Git gives every key.
func (r *resolver) keysOf(providers []cluster.Provider) []string {
	var keys []string
	for _, provider := range providers {
		own, object := provider.Keys, provider.Object
		// An object without data is a shell that something else fills, and a stand-in need not be whole.
		if !provider.Made && !cluster.IsFilled(object) && !r.IsExternal(object) && !sharedWithOthers(object) {
			own = slices.Collect(maps.Keys(cluster.Files(object.Stored())))
		}
		if len(own) == 0 || slices.ContainsFunc(own, func(key string) bool { return !cluster.Settled(key) }) {
			return nil
		}
		keys = append(keys, own...)
	}
	return model.Sorted(keys)
}

// sharedWithOthers reports whether Git tells Flux to leave what others write into an object.
func sharedWithOthers(object *model.Object) bool {
	return object.Owner != nil && object.Hook == nil && cluster.WritesWhenResumed(object) != cluster.WritesAlways
}

// missingPorts lists the ports that a Service lacks.
func (r *resolver) missingPorts(reference cluster.Reference, answer cluster.Existence) []Broken {
	to := reference.To
	service := r.Find("", "Service", to.Namespace, to.Name)
	if to.Kind != "Service" || to.Group != "" || len(answer.Providers) != 1 || service == nil {
		return nil
	}
	ports := model.List(service.Stored(), "spec", "ports")
	if len(ports) == 0 || model.Text(service.Stored(), "spec", "type") == "ExternalName" {
		return nil
	}
	var broken []Broken
	for _, part := range reference.Parts {
		with := func(key string) int {
			return slices.IndexFunc(ports, func(port any) bool { return fmt.Sprint(model.Field(port, key)) == part.Name })
		}
		target := with("targetPort")
		if with("port") >= 0 || with("name") >= 0 || !cluster.Settled(part.Name) || target >= 0 && r.takesTargetPort(reference.From) {
			continue
		}
		b := r.broken(reference, part.Sort)
		b.Path, b.Part, b.Related = part.Path, part.Name, r.place(service, "has no such port", "spec", "ports")
		b.Unknown = model.IsUnknown(ports) || lacksValues(service) || lacksValues(reference.From)
		key := "name"
		if _, err := strconv.Atoi(part.Name); err == nil {
			key = "port"
		}
		for _, port := range ports {
			b.Has = append(b.Has, strings.TrimSuffix(fmt.Sprintf("%v (%s)", model.Field(port, "port"), model.Text(port, "name")), " ()"))
		}
		if target >= 0 && model.Field(ports[target], key) != nil {
			meant := model.Field(ports[target], key)
			b.Near = &NearMiss{How: byTargetPort, Text: fmt.Sprint(meant)}
			if !slices.Equal(part.Path, reference.Path) { // The port has a field of its own.
				b.Near.Set = []model.Setting{{Path: part.Path, Value: meant}}
			}
		}
		broken = append(broken, b)
	}
	return broken
}

// takesTargetPort reports whether an Ingress may be served by ingress-nginx, which also matches a
// backend's port against targetPort (serviceEndpoints in its internal/ingress/controller/controller.go).
func (r *resolver) takesTargetPort(route *model.Object) bool {
	if !route.Is("networking.k8s.io", "Ingress") {
		return false
	}
	class := cmp.Or(model.Text(route.Stored(), "spec", "ingressClassName"), model.Text(route.Stored(), "metadata", "annotations", "kubernetes.io/ingress.class"))
	isNginx := func(owner *model.Owner) bool {
		return owner != nil && (owner.Release != nil && owner.Release.Chart.Name == "ingress-nginx" ||
			strings.Contains(strings.Join(namesOf(owner), " "), "ingress-nginx"))
	}
	// Each installation may choose its own value for the controller.
	if known := r.Find(route.Group(), "IngressClass", "", class); known != nil {
		controller := model.Text(known.Stored(), "spec", "controller")
		return strings.Contains(controller, "nginx") && !strings.HasPrefix(controller, "nginx.org/") || isNginx(known.Owner)
	}
	return slices.ContainsFunc(r.Cluster.Owners, isNginx)
}

const gatewayGroup = "gateway.networking.k8s.io"

// refusedByParent follows the steps by which a route attaches to a Gateway's listeners:
// https://gateway-api.sigs.k8s.io/concepts/api-overview/#attaching-routes-to-gateways
func (r *resolver) refusedByParent(reference cluster.Reference, answer cluster.Existence) []Broken {
	route := reference.From
	if reference.Role != cluster.RoleParent || !strings.HasPrefix(reference.To.Group, "gateway.networking.") ||
		len(answer.Providers) != 1 || answer.Providers[0].Made {
		return nil
	}
	gateway := answer.Providers[0].Object
	b := r.broken(reference, lacksAdmission)
	b.Unknown = lacksValues(gateway) || lacksValues(route)
	if strings.HasSuffix(route.Kind, "ListenerSet") {
		rule := model.Map(gateway.Stored(), "spec", "allowedListeners", "namespaces")
		if r.admitsNamespace(rule, "None", gateway.Namespace, route.Namespace) {
			return nil
		}
		b.Part, b.Related = "allowedListeners", r.place(gateway, "the Gateway", "metadata", "name")
		return []Broken{b}
	}
	parent, _ := reference.Holder.Get(route.Stored())
	listeners := slices.Clone(model.List(gateway.Stored(), "spec", "listeners"))
	if len(listeners) == 0 {
		return nil
	}
	section, port := model.Text(parent, "sectionName"), model.Field(parent, "port")
	for _, step := range []struct {
		lacks string
		takes func(listener any) bool
	}{
		{lacksListener, func(l any) bool {
			return (section == "" || mayEqual(section, model.Field(l, "name"))) &&
				(port == nil || mayEqual(port, model.Field(l, "port")))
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
			b.Lacks, b.Related = step.lacks, r.place(gateway, "the "+gateway.Kind+"'s listeners", "spec", "listeners")
			b.describeRefusal(reference, parent, listeners)
			return []Broken{b}
		}
		listeners = slices.DeleteFunc(listeners, func(l any) bool { return !step.takes(l) })
	}
	return nil
}

// describeRefusal says what a route's parentRef asks for, and what the listeners that were left have.
func (b *Broken) describeRefusal(reference cluster.Reference, parent any, listeners []any) {
	// The route still serves through another parent.
	if b.Lacks == lacksHostname && len(model.List(reference.From.Stored(), "spec", "parentRefs")) > 1 {
		b.Need = model.Wanted
	}
	section := model.Text(parent, "sectionName")
	for _, listener := range listeners {
		name := model.Text(listener, "name")
		if b.Lacks == lacksHostname {
			name = model.Text(listener, "hostname")
		}
		b.Has = append(b.Has, name)
	}
	if b.Lacks == lacksListener {
		b.Path, b.Part = reference.Holder.With("sectionName"), section
		if port := model.Field(parent, "port"); section == "" || port != nil && slices.Contains(b.Has, section) {
			b.Path, b.Part = reference.Holder.With("port"), strings.TrimSpace(fmt.Sprint(section, " on port ", port))
		}
	}
	b.Has = slices.Compact(b.Has)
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
