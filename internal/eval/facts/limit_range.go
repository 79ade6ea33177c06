package facts

import (
	"cmp"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/gitlint/gitlint/internal/admit/decode"
	"github.com/gitlint/gitlint/internal/model"
)

// LimitRange is a LimitRange with the defaults that the API server derives for it.
type LimitRange struct {
	Key, Name string
	Items     []corev1.LimitRangeItem
	// requests and limits are the defaults for a container.
	requests, limits map[string]Amount
	// unknown is true where a placeholder hides part of it.
	unknown bool
}

// readLimitRanges returns the LimitRanges of each namespace, by name.
func (f *Revision) readLimitRanges() map[string][]LimitRange {
	byNamespace := map[string][]LimitRange{}
	for _, object := range f.OfKind("", "LimitRange") {
		if !f.IsRepeat(object) {
			byNamespace[object.Namespace] = append(byNamespace[object.Namespace], readLimitRange(f.Key(object), object))
		}
	}
	for _, ranges := range byNamespace {
		slices.SortFunc(ranges, func(a, b LimitRange) int { return cmp.Compare(a.Name, b.Name) })
	}
	return byNamespace
}

func readLimitRange(key string, object *model.Object) LimitRange {
	spec, unreadable := decode.As[corev1.LimitRangeSpec](object.Manifest["spec"])
	r := LimitRange{
		Key: key, Name: object.Name, Items: spec.Limits, unknown: len(unreadable) > 0,
		requests: map[string]Amount{}, limits: map[string]Amount{},
	}
	for i, item := range spec.Limits {
		if item.Type != corev1.LimitTypeContainer {
			continue
		}
		// Later calls win: a default limit falls back on max, a default request on that, then on min.
		limits := r.defaults(i, "max", item.Max)
		maps.Copy(limits, r.defaults(i, "default", item.Default))
		requests := r.defaults(i, "min", item.Min)
		maps.Copy(requests, limits)
		maps.Copy(requests, r.defaults(i, "defaultRequest", item.DefaultRequest))
		maps.Copy(r.limits, limits)
		maps.Copy(r.requests, requests)
	}
	return r
}

func (r *LimitRange) defaults(item int, field string, list corev1.ResourceList) map[string]Amount {
	amounts := AmountsOf(list, FromLimitRange)
	for name, amount := range amounts {
		amount.LimitRange = r.Name
		amount.DefaultAt = &Place{Object: r.Key, Path: model.Path{"spec", "limits", item, field, name}}
		amounts[name] = amount
	}
	return amounts
}
