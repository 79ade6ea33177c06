package listen

import (
	"cmp"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/klog/v2"

	"github.com/gitlint/gitlint/internal/eval/facts"
	"github.com/gitlint/gitlint/internal/model"
)

// Apart reports whether two pods can never share a node. A placeholder in a selector could
// part them, so it counts as doing so.
func Apart(a, b *facts.Pod) bool {
	// Node pools are the usual reason, and the quickest to see.
	for key, value := range a.Spec.NodeSelector {
		if other, isSet := b.Spec.NodeSelector[key]; isSet && other != value {
			return true
		}
	}
	if repels(a, b) || repels(b, a) || onWindows(a) != onWindows(b) {
		return true
	}
	for _, first := range nodeTerms(a) {
		for _, second := range nodeTerms(b) {
			if satisfiable(slices.Concat(first, second)) {
				return false
			}
		}
	}
	return true
}

// TaintMayPart reports whether one pod picks its nodes and tolerates a taint that the other does not. That is
// how a pod gets dedicated nodes, and Git does not show whether they have the taint.
func TaintMayPart(a, b *facts.Pod) bool { return mayBeAlone(a, b) || mayBeAlone(b, a) }

func mayBeAlone(p, other *facts.Pod) bool {
	picksNodes := !slices.ContainsFunc(nodeTerms(p), func(term []corev1.NodeSelectorRequirement) bool {
		return !slices.ContainsFunc(term, func(required corev1.NodeSelectorRequirement) bool {
			return required.Key != corev1.LabelOSStable && required.Key != corev1.LabelArchStable
		})
	})
	return picksNodes && slices.ContainsFunc(p.Spec.Tolerations, func(own corev1.Toleration) bool {
		// Kubernetes' own taints mark a node's trouble, and reserve nothing.
		if own.Key == "" || strings.HasPrefix(own.Key, "node.kubernetes.io/") ||
			own.Effect == corev1.TaintEffectPreferNoSchedule {
			return false
		}
		taint := &corev1.Taint{Key: own.Key, Value: own.Value, Effect: cmp.Or(own.Effect, corev1.TaintEffectNoSchedule)}
		return !slices.ContainsFunc(other.Spec.Tolerations, func(theirs corev1.Toleration) bool {
			return theirs.ToleratesTaint(klog.Background(), taint, false)
		})
	})
}

// onWindows parts a Windows pod from one that names no system, whose Linux image could not run there.
func onWindows(p *facts.Pod) bool { return p.Spec.NodeSelector[corev1.LabelOSStable] == "windows" }

// nodeTerms lists the alternatives that a node can meet, each a list of requirements.
func nodeTerms(p *facts.Pod) [][]corev1.NodeSelectorRequirement {
	const nameField = "metadata.name"
	var always []corev1.NodeSelectorRequirement
	require := func(key, value string) {
		always = append(always, corev1.NodeSelectorRequirement{
			Key: key, Operator: corev1.NodeSelectorOpIn, Values: []string{value},
		})
	}
	for key, value := range p.Spec.NodeSelector {
		require(key, value)
	}
	if p.Spec.NodeName != "" {
		require(nameField, p.Spec.NodeName)
	}
	var terms [][]corev1.NodeSelectorRequirement
	if affinity := p.Spec.Affinity; affinity != nil && affinity.NodeAffinity != nil &&
		affinity.NodeAffinity.RequiredDuringSchedulingIgnoredDuringExecution != nil {
		for _, term := range affinity.NodeAffinity.RequiredDuringSchedulingIgnoredDuringExecution.NodeSelectorTerms {
			terms = append(terms, slices.Concat(always, term.MatchExpressions, term.MatchFields))
		}
	}
	if len(terms) == 0 {
		terms = append(terms, always)
	}
	return terms
}

// satisfiable reports whether some node could meet all the requirements.
func satisfiable(requirements []corev1.NodeSelectorRequirement) bool {
	for _, requirement := range requirements {
		allowed := slices.Clone(requirement.Values)
		for _, other := range requirements {
			if other.Key != requirement.Key {
				continue
			}
			if other.Operator == corev1.NodeSelectorOpDoesNotExist && requirement.Operator != other.Operator && requirement.Operator != corev1.NodeSelectorOpNotIn {
				return false
			}
			allowed = slices.DeleteFunc(allowed, func(value string) bool {
				listed := slices.Contains(other.Values, value)
				return model.IsUnknown(value) || other.Operator == corev1.NodeSelectorOpIn && !listed || other.Operator == corev1.NodeSelectorOpNotIn && listed
			})
		}
		if requirement.Operator == corev1.NodeSelectorOpIn && len(allowed) == 0 {
			return false
		}
	}
	return true
}

// repels reports whether a required anti-affinity keeps p off the nodes of other.
func repels(p, other *facts.Pod) bool {
	if p.Spec.Affinity == nil || p.Spec.Affinity.PodAntiAffinity == nil {
		return false
	}
	terms := p.Spec.Affinity.PodAntiAffinity.RequiredDuringSchedulingIgnoredDuringExecution
	return slices.ContainsFunc(terms, func(term corev1.PodAffinityTerm) bool {
		inScope := term.NamespaceSelector != nil || slices.Contains(term.Namespaces, other.Namespace) ||
			len(term.Namespaces) == 0 && p.Namespace == other.Namespace
		selector, err := metav1.LabelSelectorAsSelector(term.LabelSelector)
		return inScope && err == nil && selector.Matches(labels.Set(other.Labels))
	})
}
