package references

import (
	"slices"

	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/selection"

	"github.com/gitlint/gitlint/internal/cluster"
	"github.com/gitlint/gitlint/internal/model"
)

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
