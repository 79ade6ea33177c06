package kyverno

import (
	"context"
	"slices"
	"strings"

	"github.com/kyverno/kyverno/ext/wildcard"
	"github.com/kyverno/kyverno/pkg/engine/wildcards"
	"github.com/kyverno/kyverno/pkg/utils/kube"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/gitlint/gitlint/internal/admit/engine"
	"github.com/gitlint/gitlint/internal/cluster"
	"github.com/gitlint/gitlint/internal/model"
)

type truth = engine.Truth

const no, maybe, yes = engine.No, engine.Maybe, engine.Yes

func is(holds bool) truth {
	if holds {
		return yes
	}
	return no
}

// sees says whether a request reaches the policy, past the exemptions of Kyverno's ConfigMap.
func (p *program) sees(ctx context.Context, r *engine.Request) truth {
	caller := r.Header().UserInfo
	if p.Namespace != "" && p.Namespace != r.Namespace || p.config.ToFilter(r.GVK, "", r.Namespace, r.Name) ||
		p.config.IsExcluded(caller.Username, caller.Groups, nil, nil) {
		return no
	}
	seen := p.cel.holds(ctx, r, p.conditions)
	byRole := p.Settings["excludeRoles"]+p.Settings["excludeClusterRoles"] != ""
	byName := !r.User.Known() && p.Settings["excludeUsernames"] != ""
	if byRole || byName || model.IsUnknown(p.Settings["resourceFilters"]) {
		return min(seen, maybe)
	}
	return seen
}

// criteria is a legacy rule's match or exclude.
type criteria struct {
	Any, All []filter
	filter
}

type filter struct {
	Resources struct {
		Kinds, Names, Namespaces, Operations []string
		Name                                 string
		Annotations                          map[string]string
		Selector, NamespaceSelector          *metav1.LabelSelector
	}
	Subjects            []rbacv1.Subject
	Roles, ClusterRoles []string
}

func (c *criteria) filters() []*filter {
	all := []*filter{&c.filter}
	for _, list := range [][]filter{c.Any, c.All} {
		for i := range list {
			all = append(all, &list[i])
		}
	}
	return all
}

func (c *criteria) matches(r *engine.Request) truth {
	switch {
	case len(c.Any) > 0:
		return anyOf(c.Any, func(f filter) truth { return f.matches(r) })
	case len(c.All) > 0:
		return -anyOf(c.All, func(f filter) truth { return -f.matches(r) })
	}
	return c.filter.matches(r)
}

func anyOf[T any](items []T, test func(T) truth) truth {
	result := no
	for _, item := range items {
		result = max(result, test(item))
	}
	return result
}

// matches is no for an empty filter.
func (f *filter) matches(r *engine.Request) truth {
	var tests []truth
	test := func(patterns []string, test func(string) truth) {
		if len(patterns) > 0 {
			tests = append(tests, anyOf(patterns, test))
		}
	}
	wanted, metadata := &f.Resources, model.Map(r.Object, "metadata")
	test(wanted.Kinds, func(selector string) truth {
		group, version, kind, subresource := kube.ParseKindSelector(selector)
		ofAPI := min(like(group, r.GVK.Group), like(version, r.GVK.Version))
		return min(ofAPI, like(kind, r.GVK.Kind), like(subresource, ""))
	})
	test(wanted.Operations, func(operation string) truth { return is(operation == string(r.Operation)) })
	test(wanted.Namespaces, func(pattern string) truth { return like(pattern, r.Scope()) })
	for _, patterns := range [][]string{wanted.Names, strings.Fields(wanted.Name)} {
		test(patterns, func(pattern string) truth {
			// The end of a made pod's name is not known, so a pattern that goes on from its start may fit.
			if r.Made && strings.HasPrefix(pattern, model.Text(metadata, "generateName")) {
				return max(maybe, like(pattern, r.Name))
			}
			return like(pattern, r.Name)
		})
	}
	for key, pattern := range wanted.Annotations {
		found := no
		for name, value := range model.Map(metadata, "annotations") {
			found = max(found, min(like(key, name), like(pattern, model.Text(value))))
		}
		tests = append(tests, found)
	}
	if wanted.Selector != nil {
		tests = append(tests, selects(wanted.Selector, r.Object, true))
	}
	if wanted.NamespaceSelector != nil {
		tests = append(tests, min(is(r.GVK.Kind != "Namespace"), selectsNamespace(wanted.NamespaceSelector, r)))
	}
	if len(f.Subjects) > 0 {
		tests = append(tests, anyOf(f.Subjects, func(subject rbacv1.Subject) truth { return isCaller(subject, r) }))
	}
	test(slices.Concat(f.Roles, f.ClusterRoles), func(string) truth { return maybe })
	if len(tests) == 0 {
		return no
	}
	return slices.Min(tests)
}

// like compares a text with a pattern that may have * and ?.
func like(pattern, text string) truth {
	if pattern != "*" && pattern != "?*" && model.IsUnknown(pattern+text) {
		return maybe
	}
	return is(wildcard.Match(pattern, text))
}

func isCaller(subject rbacv1.Subject, r *engine.Request) truth {
	switch caller := r.Header().UserInfo; {
	case caller.Username == "":
		return maybe
	case subject.Kind == rbacv1.GroupKind:
		return anyOf(caller.Groups, func(group string) truth { return like(subject.Name, group) })
	case subject.Kind == rbacv1.ServiceAccountKind:
		return like("system:serviceaccount:"+subject.Namespace+":"+subject.Name, caller.Username)
	default:
		return like(subject.Name, caller.Username)
	}
}

func selectsNamespace(selector *metav1.LabelSelector, r *engine.Request) truth {
	return selects(selector, r.NamespaceObject, r.NamespaceKnown || r.NamespaceObject == nil)
}

// selects lets a selector have wildcards.
func selects(selector *metav1.LabelSelector, object map[string]any, whole bool) truth {
	if selector == nil {
		return yes
	}
	given := model.Map(object, "metadata", "labels")
	return engine.Selects(wildcards.ReplaceInSelector(selector, cluster.LabelSet(given)), given, whole)
}
