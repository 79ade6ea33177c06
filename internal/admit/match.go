package admit

import (
	"maps"
	"slices"
	"strings"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apiserver/pkg/admission/plugin/webhook/predicates/rules"

	"github.com/gitlint/gitlint/internal/admit/engine"
	"github.com/gitlint/gitlint/internal/model"
)

const admissionGroup = admissionv1.GroupName

// Whether a policy or a webhook applies.
const no, maybe, yes = engine.No, engine.Maybe, engine.Yes

// matches follows the server's matching. That has no answer for a namespace that Git does not hold.
func (c *check) matches(criteria *admissionv1.MatchResources, r *request) engine.Truth {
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
		byNamespace = engine.Selects(criteria.NamespaceSelector, withName(own, t.Name), true)
	} else if t.Namespace != "" && criteria.NamespaceSelector != nil {
		namespace, known := c.namespace(t.Namespace)
		byNamespace = engine.Selects(criteria.NamespaceSelector, model.Map(namespace, "metadata", "labels"), known)
	}
	return min(byRules, byNamespace, engine.Selects(criteria.ObjectSelector, own, true))
}

// matchRules answers maybe for a rule about another version, to which the server would convert the object.
func matchRules(named []admissionv1.NamedRuleWithOperations, r *request, exact bool) engine.Truth {
	// Most rules are about other resources, and the server's matcher is slow to say so.
	mayName := func(resource string) bool {
		return strings.HasPrefix(resource, "*") || strings.HasPrefix(resource, r.Resource.Resource)
	}
	best := no
	for _, rule := range named {
		if !slices.ContainsFunc(rule.Resources, mayName) || len(rule.ResourceNames) > 0 && !slices.Contains(rule.ResourceNames, r.Name) {
			continue
		}
		matcher := rules.Matcher{Rule: rule.RuleWithOperations, Attr: r.Attributes(nil, nil)}
		if matcher.Matches() {
			return yes
		}
		if matcher.Rule.APIVersions = []string{"*"}; !exact && matcher.Matches() {
			best = maybe
		}
	}
	return best
}

// namespace returns a Namespace as the server holds it, and whether Git has it. It is nil for an empty name.
func (c *check) namespace(name string) (manifest map[string]any, known bool) {
	if name == "" {
		return nil, false
	}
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
