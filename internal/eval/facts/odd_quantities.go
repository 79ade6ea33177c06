package facts

import (
	"slices"
	"strings"

	"github.com/gitlint/gitlint/internal/model"
)

// OddQuantity is a quantity that does not parse, or a size that is written in thousandths of a byte.
type OddQuantity struct {
	Object string     `json:"object"`
	Path   model.Path `json:"path"`
	// Written is the manifest's value, of whatever type.
	Written any `json:"written"`
	// IsSize is true where the quantity counts bytes.
	IsSize bool `json:"is_size"`
	// Amount is absent where the value does not parse.
	Amount *Amount `json:"amount"`
}

type quantityReader struct {
	facts *Revision
	odd   []OddQuantity
}

func (f *Revision) oddQuantities(claims map[string][]volumeClaim) []OddQuantity {
	r := &quantityReader{facts: f}
	for _, pod := range f.Pods {
		r.pod(pod)
	}
	for _, namespace := range sortedKeys(claims) {
		for _, claim := range claims[namespace] {
			r.list(claim.source, claim.Path.With("resources", "requests"))
		}
	}
	for _, quota := range f.OfKind("", "ResourceQuota") {
		r.list(quota, model.PathOf("spec", "hard"))
	}
	for _, ranges := range f.OfKind("", "LimitRange") {
		for i := range model.List(ranges.Manifest, "spec", "limits") {
			for _, field := range []string{"min", "max", "default", "defaultRequest"} {
				r.list(ranges, model.Path{"spec", "limits", i, field})
			}
		}
	}
	return r.odd
}

func (r *quantityReader) pod(pod *Pod) {
	holders := []model.Path{pod.Path}
	for _, container := range pod.Containers {
		holders = append(holders, container.Path)
	}
	for _, holder := range holders {
		r.list(pod.Workload, holder.With("resources", "requests"))
		r.list(pod.Workload, holder.With("resources", "limits"))
	}
	for i, volume := range model.List(pod.Raw, "volumes") {
		if size := model.Field(volume, "emptyDir", "sizeLimit"); size != nil {
			r.quantity(pod.Workload, pod.Path.With("volumes", i, "emptyDir"), "sizeLimit", size)
		}
	}
}

func (r *quantityReader) list(object *model.Object, path model.Path) {
	value, _ := path.Get(object.Manifest)
	list := model.Map(value)
	for _, name := range sortedKeys(list) {
		r.quantity(object, path, name, list[name])
	}
}

func (r *quantityReader) quantity(object *model.Object, parent model.Path, name string, written any) {
	if written == nil || r.facts.unsettled(object, written) {
		return
	}
	amount, parsed := ParseAmount(written)
	text, _ := written.(string)
	if parsed && !strings.HasSuffix(text, "m") {
		return
	}
	odd := OddQuantity{Object: r.facts.Key(object), Path: parent.With(name), Written: written, IsSize: countsBytes(name)}
	if parsed {
		odd.Amount = &amount
	}
	// A quota that is too small shows in the pods that it refuses.
	if !parsed || odd.IsSize && object.Kind != "ResourceQuota" {
		r.odd = append(r.odd, odd)
	}
}

func countsBytes(name string) bool {
	name = name[strings.LastIndex(name, ".")+1:]
	return isHugePages(name) || slices.Contains([]string{"memory", "storage", "ephemeral-storage", "sizeLimit"}, name)
}
