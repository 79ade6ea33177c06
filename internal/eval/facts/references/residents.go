package references

import (
	"slices"
	"strings"
	"sync"

	"github.com/gitlint/gitlint/internal/cluster"
	"github.com/gitlint/gitlint/internal/model"
)

// residents sorts the objects of a namespace once, since each broken reference there asks the same of them.
type residents struct {
	// operated are the custom resources of whose operator nothing is known, and workloadMakers all whose operator may
	// start pods.
	operated, workloadMakers []*model.Object
	// ofChart has the objects of releases by the name of their chart.
	ofChart map[string][]*model.Object
	// createsPods is true where a Role allows that, and hasController where a workload's owner may make or label pods.
	createsPods, hasController bool
	// spelling has, for each text and word, the objects whose spec holds it.
	spelling func() map[string][]*model.Object
}

// in describes a namespace, or with "" the cluster-scoped objects.
func (g *graph) in(namespace string) *residents {
	in, _ := g.residents.Get(namespace, func() (*residents, error) { return g.findResidents(namespace), nil })
	return in
}

func (g *graph) findResidents(namespace string) *residents {
	objects, seen := g.inNamespace[namespace], map[*model.Owner]bool{}
	in := &residents{ofChart: map[string][]*model.Object{}}
	in.spelling = sync.OnceValue(func() map[string][]*model.Object { return byWords(objects) })
	for _, object := range objects {
		owner := object.Owner
		if owner != nil && owner.Release != nil {
			in.ofChart[owner.Release.Chart.Name] = append(in.ofChart[owner.Release.Chart.Name], object)
		}
		if g.HasUnknownOperator(object) {
			in.operated = append(in.operated, object)
		}
		switch {
		case g.MakesWorkloads(object):
			in.workloadMakers = append(in.workloadMakers, object)
		case object.Kind == "Role": // Whoever has it may run in another namespace or cluster.
			in.createsPods = in.createsPods || allows(object, "create", "pods")
		case owner != nil && !seen[owner] && object.Group() == "apps":
			seen[owner], in.hasController = true, in.hasController || mayMakeOrLabelPods(owner)
		}
	}
	return in
}

func byWords(objects []*model.Object) map[string][]*model.Object {
	holders := map[string][]*model.Object{}
	for _, object := range slices.DeleteFunc(slices.Clone(objects), func(o *model.Object) bool { return cluster.IsCRD(o.Ref) }) {
		model.Texts(object.Stored()["spec"], func(text string) bool {
			for _, word := range append(strings.FieldsFunc(text, endsName), text) {
				if known := holders[word]; len(known) == 0 || known[len(known)-1] != object {
					holders[word] = append(known, object)
				}
			}
			return false
		})
	}
	return holders
}
