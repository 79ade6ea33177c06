package references

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/selection"

	"github.com/gitlint/gitlint/internal/cluster"
	"github.com/gitlint/gitlint/internal/eval/facts"
	"github.com/gitlint/gitlint/internal/model"
)

// IdleSelector is a selector that selects nothing, or nothing with a port that its object names.
type IdleSelector struct {
	// Object is the key of what has the selector. Path leads to it, or to the label or port at fault.
	Object string     `json:"object"`
	Path   model.Path `json:"path"`
	// Selector spells it, and Selects is "Pod" or "Service".
	Selector string `json:"selector"`
	Selects  string `json:"selects"`
	// Ports are set where it selects something, which has none of these named ports.
	Ports []string `json:"ports"`
	// Unknown is true where something unrendered could match, and Operated where something that an operator makes could.
	Unknown  bool          `json:"unknown"`
	Operated bool          `json:"operated"`
	Near     *NearMiss     `json:"near"`
	Related  []facts.Place `json:"related"`
}

// selecting is a kind with spec.selector.
type selecting struct {
	group, kind, selects string
	// ports is the list of spec in whose items port names a port of what is selected.
	ports, port string
}

var selectingKinds = []selecting{
	{kind: "Service", selects: "Pod", ports: "ports", port: "targetPort"},
	{group: "policy", kind: "PodDisruptionBudget", selects: "Pod"},
	{group: "monitoring.coreos.com", kind: "ServiceMonitor", selects: "Service", ports: "endpoints", port: "port"},
	{group: "monitoring.coreos.com", kind: "PodMonitor", selects: "Pod", ports: "podMetricsEndpoints", port: "port"},
}

func (r *resolver) selectors(misspelt map[string]bool) []IdleSelector {
	pools := map[string]*pool{"Pod": newPool(), "Service": newPool()}
	for _, object := range slices.Concat(r.Cluster.Objects, r.Cluster.Externals) {
		for _, pod := range r.PodTemplates(object) {
			item := labelled{object: object, path: pod.Path, labels: cluster.LabelSet(pod.Labels)}
			for _, container := range slices.Concat(model.List(pod.Spec, "containers"), model.List(pod.Spec, "initContainers")) {
				item.ports = append(item.ports, model.List(container, "ports")...)
			}
			pools["Pod"].add(item)
		}
		if object.Is("", "Service") {
			item := labelled{object: object, labels: cluster.Labels(object), ports: model.List(object.Stored(), "spec", "ports")}
			if owner := object.Owner; owner != nil {
				maps.Copy(item.labels, ownerLabels(owner))
			}
			pools["Service"].add(item)
		}
	}
	var idle []IdleSelector
	for _, kind := range selectingKinds {
		for _, object := range r.OfKind(kind.group, kind.kind) {
			if r.active(object) && !r.IsRepeat(object) && !misspelt[object.Namespace] && !r.hasOwnEndpoints(object) {
				idle = append(idle, r.idleSelector(object, kind, pools[kind.selects])...)
			}
		}
	}
	return idle
}

// ownerLabels are those that Flux and Helm add to each object as they apply it.
func ownerLabels(owner *model.Owner) labels.Set {
	set := cluster.LabelSet(model.Map(owner.Object.Manifest, "spec", "commonMetadata", "labels"))
	set[owner.Group()+"/name"], set[owner.Group()+"/namespace"] = owner.Name, owner.Namespace
	if owner.Release != nil {
		set["app.kubernetes.io/managed-by"] = "Helm"
	}
	return set
}

func (r *resolver) hasOwnEndpoints(object *model.Object) bool {
	if object.Kind != "Service" {
		return false
	}
	// Without a selector, or as a global Service of Cilium's mesh, it gets them from elsewhere.
	annotations := model.Map(object.Stored(), "metadata", "annotations")
	if len(model.Map(object.Stored(), "spec", "selector")) == 0 || annotations["service.cilium.io/global"] == "true" {
		return true
	}
	return model.Text(object.Stored(), "spec", "type") == "ExternalName" || r.Find("", "Endpoints", object.Namespace, object.Name) != nil ||
		slices.ContainsFunc(r.OfKind("discovery.k8s.io", "EndpointSlice"), func(slice *model.Object) bool {
			return slice.Namespace == object.Namespace && model.Text(slice.Stored(), "metadata", "labels", "kubernetes.io/service-name") == object.Name
		})
}

func (r *resolver) idleSelector(object *model.Object, kind selecting, among *pool) []IdleSelector {
	labelsAt := model.PathOf("spec", "selector", "matchLabels")
	if kind.kind == "Service" {
		labelsAt = labelsAt[:2]
	}
	written, _ := labelsAt.Get(object.Stored())
	idle := IdleSelector{Object: r.source.Head.Key(object), Path: labelsAt[:2], Selects: kind.selects}
	selector := cluster.SelectorOf(object)
	if selector == nil {
		idle.Unknown = true
		return []IdleSelector{idle}
	}
	all, _ := selector.Requirements()
	required := slices.DeleteFunc(slices.Clone(all), func(need labels.Requirement) bool { return slices.Contains(cluster.RuntimeLabels, need.Key()) })
	namespaces := selectedNamespaces(object, among.items)
	var matched []labelled
	for _, namespace := range namespaces {
		matched = append(matched, among.matching(namespace, required)...)
	}
	idle.Selector = selector.String()
	if len(matched) > 0 {
		idle.Ports = missedPorts(object, kind, matched)
		if idle.Ports != nil {
			idle.Path, idle.Related = model.Path{"spec", kind.ports, 0, kind.port}, r.place(matched[0].object, "selected", "metadata", "name")
			idle.Unknown = lacksValues(object) || lacksValues(matched[0].object)
			idle.Operated = slices.ContainsFunc(r.in(matched[0].object.Namespace).operated, func(other *model.Object) bool {
				return slices.Contains(valuesOf(required), other.Name)
			})
			return []IdleSelector{idle}
		}
	}
	if len(matched) > 0 || len(required) == 0 {
		return nil
	}
	makers := r.weigh(&idle, object, required, namespaces)
	namesMaker := slices.ContainsFunc(valuesOf(required), func(value string) bool { return value != "" && slices.Contains(makers, value) })
	if namesMaker && !slices.ContainsFunc(among.items[object.Namespace], isNamesakeOf(object)) {
		return []IdleSelector{idle}
	}
	meant := func(item labelled, how, text string) {
		idle.Near, idle.Related = &NearMiss{How: how, Text: text}, r.place(item.object, "has these labels", item.path.With("metadata", "labels")...)
	}
	var others []labelled
	for _, namespace := range namespaces {
		others = append(others, among.items[namespace]...)
	}
	for _, item := range others {
		key, count := unmet(required, item)
		if count != 1 {
			continue
		}
		wanted, isLabel := model.Field(written, key).(string)
		if has := item.labels[key]; isLabel && model.IsTypo(wanted, has) {
			meant(item, byTypo, key+"="+has)
			idle.Path, idle.Near.Set = labelsAt.With(key), []model.Setting{{Path: labelsAt.With(key), Value: has}}
			break
		}
		// A monitor is often written by hand for what a chart renders, and named after it.
		isNamesake := isNamesakeOf(object)(item) || kind.selects == "Service" && item.object.Name == object.Name
		if has, isSet := item.labels[key]; isNamesake && isSet && len(required) > 1 {
			meant(item, byKey, key+"="+has)
			idle.Path = labelsAt.With(key)
		}
		misplaced := ""
		for other, value := range item.labels {
			if isLabel && value == wanted && (model.IsTypo(key, other) || isNamesake || !idle.Operated && !idle.Unknown) {
				misplaced = max(misplaced, other)
			}
		}
		if misplaced != "" {
			meant(item, byKey, misplaced+"="+wanted)
			idle.Path = labelsAt.With(key)
		}
	}
	return []IdleSelector{idle}
}

// isNamesakeOf recognises what was written together with an object: it has its name and its owner.
func isNamesakeOf(object *model.Object) func(labelled) bool {
	return func(item labelled) bool {
		return item.object.Name == object.Name && item.object.Owner == object.Owner && !strings.Contains(item.object.Group(), ".")
	}
}

func selectedNamespaces(object *model.Object, pool map[string][]labelled) []string {
	rule := model.Map(object.Stored(), "spec", "namespaceSelector")
	if rule["any"] == true {
		return append(slices.Sorted(maps.Keys(pool)), cluster.Any)
	}
	var names []string
	for _, name := range model.List(rule, "matchNames") {
		names = append(names, fmt.Sprint(name))
	}
	if names == nil {
		return []string{object.Namespace}
	}
	return names
}

// missedPorts lists an object's ports if all are names, and what it selects has none of them.
func missedPorts(object *model.Object, kind selecting, matched []labelled) []string {
	var names []string
	for _, entry := range model.List(object.Stored(), "spec", kind.ports) {
		name := model.Text(entry, kind.port)
		hasIt := func(item labelled) bool {
			// An operator or a mesh adds containers to such a pod.
			custom := strings.Contains(item.object.Group(), ".")
			return custom || slices.ContainsFunc(item.ports, func(port any) bool { return mayEqual(model.Text(port, "name"), name) })
		}
		if name == "" || !cluster.Settled(name) || slices.ContainsFunc(matched, hasIt) {
			return nil
		}
		names = append(names, name)
	}
	return names
}

func valuesOf(required []labels.Requirement) (values []string) {
	for _, need := range required {
		values = append(values, need.ValuesUnsorted()...)
	}
	return values
}

// fluxLabel matches a selector for Flux's controllers.
var fluxLabel = regexp.MustCompile(`(source|kustomize|helm|notification|image-\w+)-controller|source-watcher|\bflux\b|control-plane=controller\b`)

// weigh notes what else could match a selector, and returns the names of the makers that gitlint cannot see into.
func (r *resolver) weigh(idle *IdleSelector, object *model.Object, required []labels.Requirement, namespaces []string) (makers []string) {
	text, values := strings.ToLower(idle.Selector), valuesOf(required)
	idle.Unknown = lacksValues(object)
	for _, namespace := range namespaces {
		answer := r.Lookup(cluster.ID{Kind: idle.Selects, Namespace: namespace})
		for _, owner := range answer.Hiders {
			makers = append(makers, namesOf(owner)...)
		}
		idle.Unknown = idle.Unknown || len(answer.Hiders) > 0 || answer.Outside || answer.Unsettled
		// The control plane and the platform's own pods are in no repository.
		platform := namespace == "kube-system" && len(namespaces) == 1 || namespace == "default" && strings.Contains(text, "apiserver")
		// Flux runs, whether or not Git holds its controllers.
		lacksFlux := r.isFluxNamespace(namespace) && r.Find("apps", "Deployment", namespace, "kustomize-controller") == nil
		platform = platform || (lacksFlux || namespace == cluster.Any) && fluxLabel.MatchString(text)
		idle.Operated = idle.Operated || len(answer.Possible) > 0 || platform
		in := r.in(namespace)
		idle.Operated = idle.Operated || in.hasController || in.createsPods && idle.Selects == "Pod"
		for _, other := range in.workloadMakers {
			project, _, _ := strings.Cut(other.Group(), ".")
			makers = append(makers, other.Name)
			idle.Operated = idle.Operated || strings.Contains(text, project) || strings.Contains(text, strings.ToLower(other.Kind)) ||
				slices.ContainsFunc(values, func(value string) bool { return derivesFrom(value, other.Name) })
		}
	}
	// An operator marks what it makes with labels of its own domain.
	idle.Operated = idle.Operated || slices.ContainsFunc(required, func(need labels.Requirement) bool {
		domain, _, prefixed := strings.Cut(need.Key(), "/")
		return prefixed && domain != "app.kubernetes.io"
	})
	return makers
}

func mayMakeOrLabelPods(owner *model.Owner) bool {
	return mayWrite(owner, "create", "pods", "deployments", "statefulsets", "daemonsets", "services") ||
		mayWrite(owner, "patch", "pods") || mayWrite(owner, "update", "pods")
}

// labelled is a pod template or a Service.
type labelled struct {
	object *model.Object
	path   model.Path
	labels labels.Set
	ports  []any
}

// pool has the pod templates, or the Services, of each namespace.
type pool struct {
	items map[string][]labelled
	// byLabel has their places in items. A value that Git does not settle is under cluster.Any.
	byLabel map[label][]int
}

type label struct{ namespace, key, value string }

func newPool() *pool { return &pool{map[string][]labelled{}, map[label][]int{}} }

func (p *pool) add(item labelled) {
	namespace := item.object.Namespace
	for key, value := range item.labels {
		if !cluster.Settled(value) {
			value = cluster.Any
		}
		at := label{namespace, key, value}
		p.byLabel[at] = append(p.byLabel[at], len(p.items[namespace]))
	}
	p.items[namespace] = append(p.items[namespace], item)
}

// matching lists the items of a namespace that may meet all requirements. It tries only those that have the rarest label.
func (p *pool) matching(namespace string, required []labels.Requirement) (matched []labelled) {
	items := p.items[namespace]
	var places []int
	narrowed := false
	for _, need := range required {
		if need.Operator() != selection.Equals {
			continue
		}
		exact, open := p.byLabel[label{namespace, need.Key(), need.ValuesUnsorted()[0]}], p.byLabel[label{namespace, need.Key(), cluster.Any}]
		if !narrowed || len(exact)+len(open) < len(places) {
			places, narrowed = slices.Concat(exact, open), true
		}
	}
	if slices.Sort(places); narrowed {
		items = make([]labelled, len(places))
		for i, at := range places {
			items[i] = p.items[namespace][at]
		}
	}
	for _, item := range items {
		if _, count := unmet(required, item); count == 0 {
			matched = append(matched, item)
		}
	}
	return matched
}

// unmet counts the requirements that an item surely fails, and gives the key of one.
func unmet(required []labels.Requirement, item labelled) (key string, count int) {
	for i := range required {
		if need := &required[i]; !need.Matches(item.labels) && cluster.Settled(item.labels[need.Key()]) {
			key, count = need.Key(), count+1
		}
	}
	return key, count
}
