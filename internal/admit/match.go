package admit

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apiserver/pkg/admission/plugin/webhook/predicates/rules"

	"github.com/gitlint/gitlint/internal/admit/decode"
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

// matches follows the server's matching. That has no answer for a namespace that Git does not hold.
func (c *check) matches(criteria *admissionv1.MatchResources, r *request) match {
	if criteria == nil {
		return yes
	}
	t, own := r.target, model.Map(r.Manifest, "metadata", "labels")
	exact := criteria.MatchPolicy != nil && *criteria.MatchPolicy == admissionv1.Exact
	byRules := yes
	if len(criteria.ResourceRules) > 0 {
		byRules = matchRules(criteria.ResourceRules, r, exact)
	}
	if byRules == no || matchRules(criteria.ExcludeResourceRules, r, exact) != no {
		return no
	}
	byNamespace := yes
	if t.Resource.GroupResource() == corev1.Resource("namespaces") {
		byNamespace = matchLabels(criteria.NamespaceSelector, withName(own, t.Name), true)
	} else if t.Namespace != "" && criteria.NamespaceSelector != nil {
		namespace, known := c.namespace(t.Namespace)
		byNamespace = matchLabels(criteria.NamespaceSelector, model.Map(namespace, "metadata", "labels"), known)
	}
	return min(byRules, byNamespace, matchLabels(criteria.ObjectSelector, own, true))
}

// criteriaOf reads what a webhook matches. One without rules matches nothing.
func criteriaOf(webhook any) (criteria admissionv1.MatchResources, isReadable bool) {
	fields := map[string]any{"resourceRules": model.Field(webhook, "rules")}
	maps.Copy(fields, model.Map(webhook))
	criteria, unreadable := decode.As[admissionv1.MatchResources](fields)
	return criteria, len(unreadable) == 0 && len(criteria.ResourceRules) > 0
}

// matchRules answers maybe for a rule about another version, to which the server would convert the object.
func matchRules(named []admissionv1.NamedRuleWithOperations, r *request, exact bool) match {
	// Most rules are about other resources, and the server's matcher is slow to say so.
	mayName := func(resource string) bool {
		return strings.HasPrefix(resource, "*") || strings.HasPrefix(resource, r.Resource.Resource)
	}
	best := no
	for _, rule := range named {
		if !slices.ContainsFunc(rule.Resources, mayName) || len(rule.ResourceNames) > 0 && !slices.Contains(rule.ResourceNames, r.Name) {
			continue
		}
		matcher := rules.Matcher{Rule: rule.RuleWithOperations, Attr: r.attributes(nil, nil)}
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
	object := c.Find("", "Namespace", "", name)
	manifest, _ = c.namespaces.Get(name, func() (map[string]any, error) {
		written := map[string]any{"metadata": map[string]any{"name": name}}
		if mutated := c.mutatedNamespaces[object]; mutated != nil {
			written = mutated
		} else if object != nil {
			written = object.Manifest
		}
		return model.Set(written, model.PathOf("metadata", "labels"), withName(model.Map(written, "metadata", "labels"), name)), nil
	})
	return manifest, object != nil
}

func withName(given map[string]any, namespace string) map[string]any {
	all := map[string]any{corev1.LabelMetadataName: namespace}
	maps.Copy(all, given)
	return all
}
