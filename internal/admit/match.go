package admit

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apiserver/pkg/admission"
	"k8s.io/apiserver/pkg/admission/plugin/webhook/predicates/rules"
	"k8s.io/apiserver/pkg/authentication/user"

	"github.com/gitlint/gitlint/internal/model"
)

const admissionGroup = admissionv1.GroupName

// match says whether a policy or a webhook applies. The least of several holds for them all.
type match int

const (
	no match = iota
	maybe
	yes
)

// target is a request as admission sees it before it reads the object.
type target struct {
	gvk             schema.GroupVersionKind
	resource        schema.GroupVersionResource
	namespace, name string
	labels          map[string]any
	operation       admission.Operation
}

func (c *check) targetOf(s submission, from source) target {
	t := target{
		gvk: schema.FromAPIVersionAndKind(s.APIVersion, s.Kind), namespace: s.Namespace, name: s.Name,
		labels: model.Map(s.Manifest, "metadata", "labels"), operation: admission.Create,
	}
	if t.resource, _ = meta.UnsafeGuessKindToResource(t.gvk); from.plural != "" {
		t.resource.Resource = from.plural
	} else if strings.HasSuffix(s.Kind, "ay") || strings.HasSuffix(s.Kind, "ey") {
		t.resource.Resource = strings.ToLower(s.Kind) + "s"
	}
	if clusterScoped, _ := c.Scope(t.gvk.GroupKind()); clusterScoped {
		t.namespace = ""
	}
	if s.before != nil {
		t.operation = admission.Update
	}
	return t
}

func (t target) attributes(object, old runtime.Object) admission.Attributes {
	return admission.NewAttributesRecord(object, old, t.gvk, t.namespace, t.name, t.resource, "", t.operation, nil, false, &user.DefaultInfo{})
}

// matches follows the server's matching. That has no answer for a namespace that Git does not hold.
func (c *check) matches(criteria *admissionv1.MatchResources, t target) match {
	if criteria == nil {
		return yes
	}
	exact := criteria.MatchPolicy != nil && *criteria.MatchPolicy == admissionv1.Exact
	byRules := yes
	if len(criteria.ResourceRules) > 0 {
		byRules = matchRules(criteria.ResourceRules, t, exact)
	}
	if byRules == no || matchRules(criteria.ExcludeResourceRules, t, exact) != no {
		return no
	}
	byNamespace := yes
	if t.resource.GroupResource() == corev1.Resource("namespaces") {
		byNamespace = matchLabels(criteria.NamespaceSelector, withName(t.labels, t.name), true)
	} else if t.namespace != "" {
		namespace, known := c.namespace(t.namespace)
		byNamespace = matchLabels(criteria.NamespaceSelector, model.Map(namespace, "metadata", "labels"), known)
	}
	return min(byRules, byNamespace, matchLabels(criteria.ObjectSelector, t.labels, true))
}

// matchRules answers maybe for a rule about another version, to which the server would convert the object.
func matchRules(named []admissionv1.NamedRuleWithOperations, t target, exact bool) match {
	best := no
	for _, rule := range named {
		if len(rule.ResourceNames) > 0 && !slices.Contains(rule.ResourceNames, t.name) {
			continue
		}
		matcher := rules.Matcher{Rule: rule.RuleWithOperations, Attr: t.attributes(nil, nil)}
		if matcher.Matches() {
			return yes
		}
		if matcher.Rule.APIVersions = []string{"*"}; !exact && matcher.Matches() {
			best = maybe
		}
	}
	return best
}

// matchLabels takes a label that is not given as absent only if the labels are whole.
func matchLabels(selector *metav1.LabelSelector, given map[string]any, whole bool) match {
	if selector == nil {
		return yes
	}
	parsed, err := metav1.LabelSelectorAsSelector(selector)
	if err != nil {
		return maybe
	}
	requirements, _ := parsed.Requirements()
	result := yes
	for _, requirement := range requirements {
		set := labels.Set{}
		value, has := given[requirement.Key()]
		if has {
			set[requirement.Key()] = fmt.Sprint(value)
		}
		if !has && !whole || model.IsUnknown(value) || model.IsUnknown(strings.Join(requirement.ValuesUnsorted(), "")) {
			result = maybe
		} else if !requirement.Matches(set) {
			return no
		}
	}
	return result
}

// namespace returns a Namespace as the server holds it, and whether Git has it.
func (c *check) namespace(name string) (manifest map[string]any, known bool) {
	manifest = map[string]any{"metadata": map[string]any{"name": name}}
	object := c.Find("", "Namespace", "", name)
	if object != nil {
		manifest = object.Manifest
	}
	return model.Set(manifest, model.PathOf("metadata", "labels"), withName(model.Map(manifest, "metadata", "labels"), name)), object != nil
}

func withName(given map[string]any, namespace string) map[string]any {
	all := map[string]any{corev1.LabelMetadataName: namespace}
	maps.Copy(all, given)
	return all
}

// mutator is a webhook or a policy that may change objects before they are checked.
type mutator struct {
	name     string
	criteria *admissionv1.MatchResources
}

// readMutators leaves out what does not decode, which is reported as an object.
func (c *check) readMutators() []mutator {
	var all []mutator
	for _, object := range c.OfKind(admissionGroup, "MutatingWebhookConfiguration") {
		for _, webhook := range model.List(object.Manifest, "webhooks") {
			criteria := maps.Clone(model.Map(webhook))
			if named := model.List(webhook, "rules"); len(named) > 0 {
				criteria["resourceRules"] = named
				if decoded, err := decode[admissionv1.MatchResources](criteria); err == nil {
					all = append(all, mutator{object.String(), decoded})
				}
			}
		}
	}
	for _, object := range c.OfKind(admissionGroup, "MutatingAdmissionPolicy") {
		if decoded, err := decode[admissionv1.MatchResources](model.Map(object.Manifest, "spec", "matchConstraints")); err == nil && len(decoded.ResourceRules) > 0 {
			all = append(all, mutator{object.String(), decoded})
		}
	}
	return all
}

// mutatorOf names what may change a request's object, or gives "".
func (c *check) mutatorOf(t target) string {
	for _, m := range c.mutators() {
		if t.gvk.Group != admissionGroup && c.matches(m.criteria, t) != no {
			return m.name
		}
	}
	return ""
}

func decode[T any](fields map[string]any) (*T, error) {
	decoded := new(T)
	return decoded, runtime.DefaultUnstructuredConverter.FromUnstructured(fields, decoded)
}
